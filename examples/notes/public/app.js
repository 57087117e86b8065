import { saveInput } from '/binding.js';
import { WebsocketProvider, Y } from '/libraries.js';

const doc = new Y.Doc();
const text = doc.getText();
const history = new Y.UndoManager(text, { trackedOrigins: new Set(['input']), captureTimeout: 0 });
const textarea = document.querySelector('textarea');
new WebsocketProvider(`ws://${location.host}`, location.pathname.slice(1), doc);

textarea.addEventListener('input', () => doc.transact(() => saveInput(text, textarea.value), 'input'));

textarea.addEventListener('keydown', (event) => {
  if (event.key.toLowerCase() !== 'z' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (event.shiftKey) history.redo();
  else history.undo();
});

// Applying each change in place keeps the caret where it was.
text.observe(({ delta, transaction }) => {
  if (transaction.origin === 'input') return;
  let index = 0;
  for (const { retain = 0, insert = '', delete: deleted = 0 } of delta) {
    if (!retain) textarea.setRangeText(insert, index, index + deleted, 'preserve');
    index += retain + insert.length;
  }
});
