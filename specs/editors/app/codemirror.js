import { standardKeymap } from '@codemirror/commands';
import { Compartment, EditorState } from '@codemirror/state';
import { EditorView, keymap, placeholder } from '@codemirror/view';
import { yCollab, yUndoManagerKeymap } from 'y-codemirror.next';

export function codemirror(parent, doc, provider) {
  const readOnly = new Compartment();
  const view = new EditorView({
    parent,
    extensions: [
      keymap.of([...yUndoManagerKeymap, ...standardKeymap]),
      placeholder('Write here'),
      readOnly.of([]),
      yCollab(doc.getText(), provider.awareness),
    ],
  });
  return {
    text: () => view.state.doc.toString(),
    // The element stays editable, and CodeMirror drops what is typed.
    setEnabled: (isEnabled) => view.dispatch({ effects: readOnly.reconfigure(EditorState.readOnly.of(!isEnabled)) }),
  };
}
