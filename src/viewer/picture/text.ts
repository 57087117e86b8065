import type { Timeline } from '../model/timeline.js';
import { splitAtBlamed } from '../model/tokens.js';
import { type Shape, shape } from './shapes.js';

/** SVG does not lay out text, and Node cannot measure it, so widths are estimated: for Arial, and a little wide. */
export interface Font {
  size: number;
  isMono?: boolean;
  isBold?: boolean;
}

function widthOfCharacter(character: string, { size, isMono, isBold }: Font): number {
  if (character >= '\u2e80') return size * 1.1;
  if (isMono) return size * 0.605;
  const ems = /[ijl.,:;'|!]/.test(character)
    ? 0.25
    : /[ ftrI()[\]{}/"“”-]/.test(character)
      ? 0.32
      : /[mwMW@%…—→✕]/.test(character)
        ? 0.92
        : /[A-Z]/.test(character)
          ? 0.7
          : 0.555;
  return size * ems * (isBold ? 1.08 : 1);
}

/** As much of `text` as fits on one line. */
export function fitted(text: string, maxWidth: number, font: Font): { text: string; width: number } {
  const line = text.slice(0, 1000).replace(/\s*\n\s*/g, ' ');
  const dots = widthOfCharacter('…', font);
  let [width, length] = [0, 0];
  let cut = { text: '…', width: dots };
  for (const character of line) {
    width += widthOfCharacter(character, font);
    length += character.length;
    if (width > maxWidth) return cut;
    if (width + dots <= maxWidth) cut = { text: `${line.slice(0, length)}…`, width: width + dots };
  }
  return { text: line, width };
}

/** `text` in at most `maxLines` lines, broken at spaces where it has them. */
export function wrapped(text: string, maxWidth: number, font: Font, maxLines: number): string[] {
  const lines: string[] = [];
  let rest = text.trim();
  while (rest !== '' && lines.length < maxLines - 1) {
    const paragraph = rest.slice(0, 1000).split('\n', 1)[0]!;
    const fit = fitted(paragraph, maxWidth, font).text;
    const space = fit.lastIndexOf(' ');
    const length = fit === paragraph ? fit.length : space > 0 ? space : Math.max(1, fit.length - 1);
    lines.push(rest.slice(0, length));
    rest = rest.slice(length).trimStart();
  }
  return rest === '' ? lines : [...lines, fitted(rest, maxWidth, font).text];
}

/** `text`, with the tokens that were lost or doubled picked out. */
export function withBlame(timeline: Timeline, text: string): (Shape | string)[] {
  return splitAtBlamed(timeline, text).map((part, at) => (at % 2 ? shape('tspan', { class: 'blame' }, part) : part));
}
