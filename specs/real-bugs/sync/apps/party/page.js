import YProvider from 'y-partyserver/provider';
import * as Y from 'yjs';
import { mountYArray, room, untilDone } from '../list.js';

const fetchToken = async () => (await fetch('/api/token')).json();

const doc = new Y.Doc();
const provider = new YProvider(location.host, room, doc, { params: () => untilDone(fetchToken) });
provider.once('synced', () => mountYArray(doc.getArray('items')));
