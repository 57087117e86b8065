import Quill from 'quill';
import 'quill/dist/quill.core.css';
import { QuillBinding } from 'y-quill';

export function quill(parent, doc) {
  const view = new Quill(parent, { modules: { history: { userOnly: true } } });
  return new QuillBinding(doc.getText(), view);
}
