import type { ReplicasOptions } from 'playwright-faults';
import type { AppFiles, Site } from './site.js';
import * as specs from './specs.js';

export interface Bug extends AppFiles {
  name: string;
  buggy: string;
  /** Missing where no fix is known. */
  fixed?: string;
  /** The release does not find it, or lacks an option of its spec. */
  isBeyondRelease?: boolean;
  spec: (site: Site) => ReplicasOptions<any, any>;
}

export const BUGS: Bug[] = [
  {
    name: 'hocuspocus-unload',
    buggy: '3.2.4',
    fixed: '3.4.4',
    page: 'hocuspocus/page.js',
    server: 'hocuspocus/slow-store.js',
    spec: specs.savedList,
  },
  {
    name: 'hocuspocus-json',
    buggy: 'storing JSON',
    fixed: 'storing the update',
    page: 'hocuspocus/page.js',
    server: 'hocuspocus/file-store.js',
    spec: specs.restartingList,
  },
  {
    name: 'y-prosemirror',
    library: 'y-prosemirror',
    buggy: '1.2.9',
    fixed: '1.2.12',
    page: 'prosemirror/page.js',
    server: 'prosemirror/server.js',
    spec: specs.editor,
  },
  {
    name: 'y-websocket',
    library: 'y-websocket',
    buggy: '1.3.7',
    fixed: '1.3.8',
    page: 'presence/page.js',
    server: 'yjs-server.js',
    spec: specs.listWithPeople,
  },
  {
    name: 'socket.io-client',
    library: 'socket.io-client',
    buggy: '4.8.1',
    fixed: '4.8.2',
    page: 'chat/page.js',
    server: 'chat/server.js',
    spec: specs.chat,
  },
  {
    name: 'rxdb',
    library: 'rxdb',
    buggy: '15.5.0',
    fixed: '15.6.1',
    page: 'rxdb/page.js',
    server: 'rxdb/server.js',
    spec: specs.list,
  },
  {
    name: 'automerge-repo',
    buggy: '2.5.6',
    page: 'automerge/page.js',
    server: 'automerge/server.js',
    spec: specs.list,
  },
  {
    name: 'sharedb',
    library: 'sharedb',
    buggy: '1.0.0-beta.29',
    fixed: '1.1.0',
    page: 'sharedb/page.js',
    server: 'sharedb/server.js',
    spec: specs.list,
  },
  {
    name: 'y-partyserver',
    library: 'y-partyserver',
    buggy: '1.0.0',
    fixed: '2.1.4',
    page: 'party/page.js',
    server: 'party/server.js',
    spec: specs.listWithClock,
    isBeyondRelease: true,
  },
  {
    name: 'quill',
    library: 'quill',
    buggy: '2.0.2',
    fixed: '1.3.7',
    page: 'quill/page.js',
    server: 'yjs-server.js',
    spec: specs.editorWithoutEmoji,
    isBeyondRelease: true,
  },
  {
    name: 'swr',
    buggy: 'adding to the saved list',
    fixed: 'adding to the shown list',
    page: 'rest/swr-page.js',
    server: 'rest/server.js',
    spec: specs.steadyList,
    isBeyondRelease: true,
  },
  {
    name: 'tinybase',
    library: 'tinybase',
    buggy: '7.3.2',
    fixed: '7.3.5',
    page: 'tinybase/page.js',
    server: 'tinybase/server.js',
    spec: specs.limitedList,
    isBeyondRelease: true,
  },
  {
    name: 'workbox',
    library: 'workbox-background-sync',
    buggy: '4.1.1',
    fixed: '4.3.1',
    page: 'rest/workbox-page.js',
    serviceWorker: 'rest/workbox-worker.js',
    server: 'rest/server.js',
    spec: specs.growingList,
    isBeyondRelease: true,
  },
];
