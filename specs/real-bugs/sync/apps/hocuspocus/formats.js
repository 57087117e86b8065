import * as Y from 'yjs';

const AS_JSON = {
  encode: (document) => JSON.stringify(document.getArray('items')),
  load: (document, stored) => document.getArray('items').push(JSON.parse(stored)),
};
const AS_UPDATE = { encode: Y.encodeStateAsUpdate, load: Y.applyUpdate };

export const formatOf = (version) => (version === 'buggy' ? AS_JSON : AS_UPDATE);
