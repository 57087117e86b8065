// Monaco's DOM holds only the lines on the screen, and not its selection. So it is asked through its own API.
import type { Scan } from './scan.js';

interface Position {
  lineNumber: number;
  column: number;
}

/** The part of `monaco.editor.ICodeEditor` that is used. */
interface MonacoEditor {
  getDomNode(): HTMLElement | null;
  getRawOptions(): { readOnly?: boolean };
  getModel(): { getValue(): string; getOffsetAt(position: Position): number; getPositionAt(offset: number): Position };
  getSelection(): { getStartPosition(): Position; getEndPosition(): Position };
  setSelection(range: Record<`${'start' | 'end'}${'LineNumber' | 'Column'}`, number>): void;
}

/** Runs in every frame before the app does. With `globalAPI`, a bundled Monaco puts itself at `window.monaco` too. */
export function exposeMonaco(): void {
  const standIn = { globalAPI: true };
  let environment: object | undefined = standIn;
  Object.defineProperty(window, 'MonacoEnvironment', {
    configurable: true,
    get() {
      if (!('monaco' in window)) Reflect.set((environment ??= standIn), 'globalAPI', true);
      // The app may set its own only if there is none.
      else if (environment === standIn && Object.keys(standIn).length === 1) environment = undefined;
      return environment;
    },
    set(value: object) {
      environment = value;
    },
  });
}

/** Runs in the page. Undefined unless the element is a Monaco editor, holds one, or is part of one. */
export function scanMonaco(element: Element): Scan | undefined {
  const EDITOR = '.monaco-editor[data-uri]';
  const inner = element.querySelector(`${EDITOR}, [contenteditable]`);
  const root = element.closest(EDITOR) ?? (element.matches('[contenteditable]') ? null : inner?.closest(EDITOR));
  if (!root) return undefined;
  const api = (window as { monaco?: { editor: { getEditors?(): MonacoEditor[] } } }).monaco;
  const editor = api?.editor.getEditors?.().find((each) => each.getDomNode() === root);
  if (!editor)
    throw new Error(
      'This is a Monaco editor, and `window.monaco` does not know it. Use Monaco 0.34 or later, and give `replicas` ' +
        'the option `editor`. Or have the page set `window.monaco`.',
    );
  const model = editor.getModel();
  const field: Scan['field'] = {
    type: 'monaco',
    selectionStart: model.getOffsetAt(editor.getSelection().getStartPosition()),
    selectionEnd: model.getOffsetAt(editor.getSelection().getEndPosition()),
    setSelectionRange(from, to) {
      const [start, end] = [model.getPositionAt(from!), model.getPositionAt(to!)];
      editor.setSelection({
        startLineNumber: start.lineNumber,
        startColumn: start.column,
        endLineNumber: end.lineNumber,
        endColumn: end.column,
      });
    },
  };
  const host = root.querySelector<HTMLElement>('.native-edit-context, textarea.inputarea')!;
  const isEnabled = !editor.getRawOptions().readOnly;
  return { host, field, isEnabled, text: model.getValue(), pieces: [], isPartial: false };
}
