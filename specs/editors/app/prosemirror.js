import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { Decoration, DecorationSet, EditorView } from 'prosemirror-view';
import { redo, undo, yCursorPlugin, ySyncPlugin, yUndoPlugin } from 'y-prosemirror';

export function prosemirror(parent, doc, provider) {
  const hint = () => Object.assign(document.createElement('span'), { textContent: 'Write here' });
  const plugins = [
    ySyncPlugin(doc.getXmlFragment()),
    yCursorPlugin(provider.awareness),
    yUndoPlugin(),
    keymap({ 'Mod-z': undo, 'Mod-Shift-z': redo, ...baseKeymap }),
  ];
  const view = new EditorView(parent, {
    state: EditorState.create({ schema, plugins }),
    decorations: ({ doc }) =>
      doc.content.size > 2 ? null : DecorationSet.create(doc, [Decoration.widget(1, hint, { key: 'hint' })]),
  });
  return {
    text: () => view.state.doc.content.content.map((block) => block.textContent).join('\n'),
    setEnabled: (isEnabled) => view.setProps({ editable: () => isEnabled }),
  };
}
