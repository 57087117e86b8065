import { setupWSConnection } from '@y/websocket-server/utils';
import { WebSocketServer } from 'ws';

// y-websocket's own server, on the same port as Vite's hot-reload socket.
const sync = {
  name: 'sync',
  configureServer({ httpServer }) {
    const sockets = new WebSocketServer({ noServer: true });
    httpServer.on('upgrade', (request, socket, head) => {
      if (!request.url.startsWith('/sync/')) return;
      sockets.handleUpgrade(request, socket, head, (connection) => setupWSConnection(connection, request));
    });
  },
};

export default {
  plugins: [sync],
  // Vite reloads every page when a report is written beside the app.
  server: { host: '127.0.0.1', strictPort: true, watch: { ignored: ['**/*-report/**', '**/test-results/**'] } },
};
