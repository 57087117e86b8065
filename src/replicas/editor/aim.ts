import type { FrameTimers } from '../../browser/timers-script.js';
import type { Piece, Scan } from './scan.js';

export interface Aim {
  /** Picks one of the places between words, counting round. Without it, the selection stays as it is. */
  gap?: number;
  /** A caret that is outside any word stays where it is: moving it would end a composition. */
  keepsCaret?: boolean;
  /** How many words to select from there. */
  words?: number;
  /** Text that the page itself enters at once. With `isSentLater`, only if real input could not be guarded. */
  input?: { type: 'insertFromPaste' | 'insertText'; text: string; isSentLater?: boolean };
  /** No input follows. */
  onlySelects?: boolean;
}

/** `lost`: no input was seen and yet the text changed, so a second try might type it twice. */
export type Landing = 'arrived' | 'missed' | 'lost';

/** What an editor such as Monaco takes its input from. No event comes before that input, so none can stop it. */
interface EditContext extends EventTarget {
  selectionStart: number;
  selectionEnd: number;
  updateText(start: number, end: number, text: string): void;
}
declare const TextUpdateEvent: new (type: string, init: object) => Event;

export type GuardedWindow = Window & { [key: symbol]: (() => Landing) | undefined };

/**
 * Runs in the page. Places the caret, and guards the input that follows: a remote edit may move the caret into a word
 * before it comes. Such an input is stopped before the app sees it, and the guard tells so when it is lifted.
 */
export async function aim(
  scanEditor: () => Scan,
  { gap, keepsCaret, words = 0, input, onlySelects, timersKey }: Aim & { timersKey: string },
): Promise<'disabled' | 'readOnly' | 'missed' | 'arrived' | 'guardedInPage' | 'guardedInFrame'> {
  const guardKey = Symbol.for('playwright-faults.guard');
  const guarded = window as unknown as GuardedWindow;
  // An action that was given up on has left its guard.
  guarded[guardKey]?.();
  const { host, field } = scanEditor();
  const { editContext } = host as { editContext?: EditContext | null };
  const root = host.getRootNode() as Document;
  const selection = (): Selection => root.getSelection()!;
  const isEnabled = (): boolean =>
    (field && scanEditor().isEnabled) ?? host.matches(':read-write:not([aria-readonly=true], [aria-disabled=true])');
  let isRange = false;

  function pointAt(pieces: Piece[], index: number): [Node, number] {
    const { node, offset, start } = pieces.find(({ start, length }) => index <= start + length)!;
    return [node, offset + index - start];
  }

  function indexAt({ pieces, text }: Scan, node: Node, offset: number): number {
    const point = new Range();
    point.setStart(node, offset);
    const piece = pieces.find((piece) => point.comparePoint(piece.node, piece.offset + piece.length) >= 0);
    return piece ? piece.start + (piece.node === node ? Math.max(0, offset - piece.offset) : 0) : text.length;
  }

  function place(): void {
    if (gap === undefined || (keepsCaret && isOnTarget())) return;
    const { text, pieces } = scanEditor();
    const gaps = [...new Set([0, ...Array.from(text.matchAll(/\s/g), ({ index }) => index + 1), text.length])];
    const first = gap % Math.max(1, gaps.length - (words > 0 ? 1 : 0));
    const [from, to] = [gaps[first]!, gaps[Math.min(first + words, gaps.length - 1)]!];
    isRange = from < to;
    if (!field) selection().setBaseAndExtent(...pointAt(pieces, from), ...pointAt(pieces, to));
    else if (field.selectionStart !== null) field.setSelectionRange(from, to);
    else throw new Error(`An input of type "${field.type}" has no caret to place. Write actions that use \`fill\`.`);
    // The browser's own event comes later, and until then an editor would put its old selection back on any redraw.
    if (!field) document.dispatchEvent(new Event('selectionchange'));
  }

  function isOnTarget(): boolean {
    if (!isEnabled() || !host.contains(root.activeElement)) return false;
    if (gap === undefined) return true;
    const now = scanEditor();
    const { anchorNode, anchorOffset, focusNode, focusOffset } = selection();
    if (!field && !(host.contains(anchorNode) && host.contains(focusNode))) return false;
    const ends = now.field
      ? [now.field.selectionStart!, now.field.selectionEnd!]
      : [indexAt(now, anchorNode!, anchorOffset), indexAt(now, focusNode!, focusOffset)];
    const isInWord = (index: number): boolean => index > 0 && /^\w\w/.test(now.text.slice(index - 1, index + 1));
    return (ends[0] !== ends[1]) === isRange && !ends.some(isInWord);
  }

  // Typing, pasting and composing all end with a key coming up, and some editors look for changes only then.
  function releaseKey(): void {
    host.dispatchEvent(new KeyboardEvent('keyup', { key: 'Unidentified', bubbles: true, composed: true }));
  }

  function updateText(context: EditContext, text: string): void {
    const [updateRangeStart, updateRangeEnd] = [context.selectionStart, context.selectionEnd];
    const caret = updateRangeStart + text.length;
    context.updateText(updateRangeStart, updateRangeEnd, text);
    const update = { text, updateRangeStart, updateRangeEnd, selectionStart: caret, selectionEnd: caret };
    context.dispatchEvent(new TextUpdateEvent('textupdate', update));
  }

  function enterHere({ type: inputType, text }: NonNullable<Aim['input']>): void {
    const isPaste = inputType === 'insertFromPaste';
    if (editContext && !isPaste) return updateText(editContext, text);
    const dataTransfer = new DataTransfer();
    dataTransfer.setData('text/plain', text);
    const init = { bubbles: true, cancelable: true, composed: true };
    // Firefox ignores `clipboardData` in the constructor.
    const paste = Object.defineProperty(new ClipboardEvent('paste', init), 'clipboardData', { value: dataTransfer });
    const content = isPaste && !field ? { dataTransfer } : { data: text };
    const isUnhandled =
      (!isPaste || host.dispatchEvent(paste)) &&
      host.dispatchEvent(new InputEvent('beforeinput', { ...init, inputType, ...content }));
    if (isUnhandled) document.execCommand('insertText', false, text);
  }

  if (!isEnabled()) return scanEditor().isEnabled === false ? 'readOnly' : 'disabled';
  if (!document.hasFocus()) window.focus();
  if (!host.contains(root.activeElement)) host.focus();
  // In Firefox only one window has the focus, and an editor in another is not told of its own.
  if (!document.hasFocus()) host.dispatchEvent(new FocusEvent('focus'));
  // Twice, because an editor that has just got the focus may take the first move for the browser's, and revert it.
  for (let round = 0; round < (field ? 1 : 2); round++) {
    place();
    await Promise.resolve();
  }
  // Some editors read the selection only after a timer, and until then would put input at the old one.
  await (Reflect.get(window, Symbol.for(timersKey)) as FrameTimers | undefined)?.selectionTaken();
  if (!isOnTarget()) return 'missed';
  if (onlySelects) return 'arrived';

  if (input && (!input.isSentLater || editContext)) {
    enterHere(input);
    releaseKey();
    return 'arrived';
  }

  const textBefore = scanEditor().text;
  const listening = new AbortController();
  let landing: Landing | undefined;
  function guard(event: Event): void {
    if (!event.isTrusted) return;
    // A composition cannot be stopped, but its start comes early enough to move the caret.
    if (event.type === 'compositionstart' && !isOnTarget() && isEnabled()) place();
    landing = !event.cancelable || event.type === 'compositionstart' || isOnTarget() ? 'arrived' : 'missed';
    // What follows a key that arrived is the editor's own doing.
    if (landing === 'arrived' && event.type === 'keydown') listening.abort();
    if (landing === 'arrived') return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  for (const type of ['keydown', 'beforeinput', 'compositionstart'])
    window.addEventListener(type, guard, { capture: true, signal: listening.signal });
  for (const type of ['compositionstart', 'textupdate'])
    editContext?.addEventListener(type, guard, { signal: listening.signal });
  guarded[guardKey] = () => {
    const wasKey = listening.signal.aborted;
    listening.abort();
    if (landing === 'arrived' && !wasKey) releaseKey();
    delete guarded[guardKey];
    return landing ?? (scanEditor().text === textBefore ? 'missed' : 'lost');
  };
  return window === window.top ? 'guardedInPage' : 'guardedInFrame';
}

/** Runs in the page. */
export function liftGuard(): Landing {
  return (window as unknown as GuardedWindow)[Symbol.for('playwright-faults.guard')]?.() ?? 'lost';
}
