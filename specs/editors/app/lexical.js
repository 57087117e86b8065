import { registerRichText } from '@lexical/rich-text';
import * as collab from '@lexical/yjs';
import { $getRoot, COMMAND_PRIORITY_EDITOR, REDO_COMMAND, UNDO_COMMAND, createEditor } from 'lexical';
import * as Y from 'yjs';
import { startWithParagraph } from './main.js';

export function lexical(parent, doc, provider, name) {
  parent.innerHTML = '<div contenteditable="true"></div><div class="hint">Write here</div><div></div>';
  const [root, hint, carets] = parent.children;
  const editor = createEditor({
    onError(error) {
      throw error;
    },
  });
  editor.setRootElement(root);
  registerRichText(editor);
  const text = () =>
    editor.getEditorState().read(() =>
      $getRoot()
        .getChildren()
        .map((block) => block.getTextContent())
        .join('\n'),
    );

  const binding = collab.createBinding(editor, provider, 'main', doc, new Map([['main', doc]]));
  binding.cursorsContainer = carets;
  const shared = binding.root.getSharedType();
  collab.initLocalState(provider, name, '#cc3300', true, {});
  provider.awareness.on('update', () => collab.syncCursorPositions(binding, provider));
  shared.observeDeep((events, { origin }) => {
    if (origin !== binding) collab.syncYjsChangesToLexical(binding, provider, events, origin instanceof Y.UndoManager);
  });
  editor.registerUpdateListener(
    ({ prevEditorState, editorState, dirtyElements, dirtyLeaves, normalizedNodes, tags }) => {
      hint.hidden = text() !== '';
      if (tags.has('skip-collab')) return;
      collab.syncLexicalUpdateToYjs(
        binding,
        provider,
        prevEditorState,
        editorState,
        dirtyElements,
        dirtyLeaves,
        normalizedNodes,
        tags,
      );
    },
  );
  const history = collab.createUndoManager(binding, shared);
  editor.registerCommand(UNDO_COMMAND, () => (history.undo(), true), COMMAND_PRIORITY_EDITOR);
  editor.registerCommand(REDO_COMMAND, () => (history.redo(), true), COMMAND_PRIORITY_EDITOR);
  startWithParagraph(doc, '__type');

  return {
    text,
    setEnabled(isEnabled) {
      editor.setEditable(isEnabled);
      root.contentEditable = String(isEnabled);
    },
  };
}
