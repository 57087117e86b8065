// Starts the renderer on PORT, and the source app on the port after it.
import { rendererApp } from './renderer/server.mjs';
import { sourceApp } from './source/server.mjs';

const port = Number(process.env.PORT ?? 4340);

sourceApp().listen(port + 1, '127.0.0.1', () => {
  rendererApp().listen(port, '127.0.0.1');
  console.log(`npx playwright-faults tap --source 127.0.0.1:${port + 1} --renderer 127.0.0.1:${port}`);
});
