export { WebSocketServer } from 'ws';
export { setupWSConnection } from '@y/websocket-server/utils';
