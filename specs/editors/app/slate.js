import { YjsEditor, withYHistory, withYjs } from '@slate-yjs/core';
import { createElement } from 'react';
import { createRoot } from 'react-dom/client';
import { Editor, createEditor } from 'slate';
import { Editable, Slate, withReact } from 'slate-react';
import * as Y from 'yjs';
import { startWithParagraph } from './main.js';

export function slate(parent, doc) {
  startWithParagraph(doc, 'type');
  const editor = withReact(withYHistory(withYjs(createEditor(), doc.get('root', Y.XmlText))));
  YjsEditor.connect(editor);
  // Slate leaves all formatting to the app.
  function onKeyDown(event) {
    if (event.key !== 'b' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    Editor.addMark(editor, 'bold', true);
  }
  const renderLeaf = ({ attributes, children, leaf }) =>
    createElement(leaf.bold ? 'strong' : 'span', attributes, children);
  const editable = createElement(Editable, { onKeyDown, renderLeaf });
  createRoot(parent).render(createElement(Slate, { editor, initialValue: editor.children }, editable));
  return editor;
}
