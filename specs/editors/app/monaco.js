import { editor as monacoEditor } from 'monaco-editor/editor/editor.api';
import { MonacoBinding } from 'y-monaco';

export function monaco(parent, doc, provider) {
  parent.style.height = '120px';
  const view = monacoEditor.create(parent, { wordWrap: 'on', minimap: { enabled: false } });
  const binding = new MonacoBinding(doc.getText(), view.getModel(), new Set([view]), provider.awareness);
  return {
    text: () => binding.monacoModel.getValue(),
    setEnabled: (isEnabled) => view.updateOptions({ readOnly: !isEnabled }),
    moveCaret: () => view.trigger('test', 'cursorRight'),
  };
}
