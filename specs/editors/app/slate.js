import { YjsEditor, withYHistory, withYjs } from '@slate-yjs/core';
import { createElement } from 'react';
import { createRoot } from 'react-dom/client';
import { createEditor } from 'slate';
import { Editable, Slate, withReact } from 'slate-react';
import * as Y from 'yjs';
import { startWithParagraph } from './main.js';

export function slate(parent, doc) {
  startWithParagraph(doc, 'type');
  const editor = withReact(withYHistory(withYjs(createEditor(), doc.get('root', Y.XmlText))));
  YjsEditor.connect(editor);
  createRoot(parent).render(createElement(Slate, { editor, initialValue: editor.children }, createElement(Editable)));
  return editor;
}
