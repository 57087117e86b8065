// An ordinary list on each library, for `sim.replicas`. None names a trigger.
import { automergeRepo } from './automerge-repo.js';
import { hocuspocus } from './hocuspocus.js';
import { sharedb } from './sharedb.js';
import { tinybase } from './tinybase.js';
import { yWebsocket } from './y-websocket.js';

export const APPS = {
  sharedb,
  hocuspocus,
  'y-websocket': yWebsocket,
  tinybase: tinybase(),
  'tinybase-channel': tinybase('list'),
  'automerge-repo': automergeRepo,
};
