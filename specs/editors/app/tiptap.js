import { Editor } from '@tiptap/core';
import { Collaboration } from '@tiptap/extension-collaboration';
import { StarterKit } from '@tiptap/starter-kit';

export function tiptap(element, document) {
  const basics = StarterKit.configure({ undoRedo: false });
  return new Editor({ element, extensions: [basics, Collaboration.configure({ document })] });
}
