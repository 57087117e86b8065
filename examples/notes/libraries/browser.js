export * as Y from 'yjs';
export { WebsocketProvider } from 'y-websocket';
