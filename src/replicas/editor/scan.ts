/** A run of text, or an empty line, and where it is in the DOM. */
export interface Piece {
  /** Its index in the text. */
  start: number;
  length: number;
  node: Node;
  offset: number;
}

export interface Scan {
  /** What takes the input: the located element, or the first field or editing host inside it. */
  host: HTMLElement;
  /** Set if the selection is kept as two indices, and not in the DOM. */
  field?: Pick<HTMLInputElement, 'type' | 'selectionStart' | 'selectionEnd' | 'setSelectionRange'>;
  /** Set if `host` does not show that. */
  isEnabled?: boolean;
  text: string;
  pieces: Piece[];
  /** The editor draws only the part of its document that is near the screen. */
  isPartial: boolean;
}

/** Runs in the page. Reads an editor by DOM conventions alone, which docs/editors.md lists. */
export function scan(element: Element): Scan {
  const isHost = element.matches('input, textarea, [contenteditable]') || (element as HTMLElement).isContentEditable;
  const inner = isHost
    ? null
    : (element.querySelector('[contenteditable]') ?? element.querySelector('textarea, input'));
  const host = (inner ?? element) as HTMLElement;
  if (host.matches('input, textarea')) {
    const field = host as HTMLInputElement;
    return { host, field, text: field.value, pieces: [], isPartial: false };
  }

  const pieces: Piece[] = [];
  let text = '';
  let isLineOpen = false;
  let isPartial = false;

  function add(node: Node, offset: number, run = ''): void {
    if (!isLineOpen && pieces.length > 0) text += '\n';
    isLineOpen = true;
    pieces.push({ start: text.length, length: run.length, node, offset });
    text += run;
  }

  // A break ends its line and opens none, so the one that props up the end of a block adds nothing.
  function breakLine(node: Node, offset: number): void {
    if (!isLineOpen) add(node, offset);
    isLineOpen = false;
  }

  function addText(node: Text, keepsBreaks: boolean): void {
    if (!keepsBreaks && !isLineOpen && /^\s*\n\s*$/.test(node.data)) return;
    for (const { 0: run, index } of node.data.matchAll(/\n|[^\n\u200b\u2060\ufeff]+/g)) {
      if (run === '\n' && keepsBreaks) breakLine(node, index);
      // Browsers swap spaces for no-break spaces as they see fit, and only on the client that typed them.
      else add(node, index, run.replace(/[\n\u00a0]/g, ' '));
    }
  }

  function visit(parent: HTMLElement, isContent: boolean): void {
    const { display, whiteSpace } = getComputedStyle(parent);
    if (display === 'none' && parent !== host) return;
    if (parent.localName === 'div' && !parent.firstChild && parent.style.height)
      isPartial ||= isContent || parseFloat(parent.style.width) > 200;
    const isBlock = isContent && (parent === host || !/^(inline|contents|ruby|math)/.test(display));
    const piecesBefore = pieces.length;
    if (isBlock) isLineOpen = false;
    parent.childNodes.forEach((node, index) => {
      if (node.nodeType === Node.TEXT_NODE && isContent) addText(node as Text, !/^(normal|nowrap)$/.test(whiteSpace));
      const child = node as HTMLElement;
      if (node.nodeType !== Node.ELEMENT_NODE || child.ariaHidden === 'true') return;
      const editable = child.getAttribute('contenteditable');
      if (child.localName !== 'br') visit(child, editable === null ? isContent : editable !== 'false');
      else if (isContent) breakLine(parent, index);
    });
    if (isBlock && pieces.length === piecesBefore) add(parent, 0);
    if (isBlock) isLineOpen = false;
  }

  visit(host, true);
  return { host, text, pieces, isPartial };
}
