/** An SVG element, as data: timeline.svg writes it out, and the page renders it. Its text is never markup. */
export interface Shape {
  tag: string;
  attributes: Record<string, string | number | undefined>;
  children: (Shape | string)[];
}

export function shape(tag: string, attributes: Shape['attributes'], ...children: (Shape | string | false)[]): Shape {
  return { tag, attributes, children: children.filter((child) => child !== false) };
}

export function markup(node: Shape | string): string {
  if (typeof node === 'string') return escaped(node);
  const attributes = Object.entries(node.attributes)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${typeof value === 'number' ? rounded(value) : escaped(value!)}"`);
  return `<${node.tag}${attributes.join('')}>${node.children.map(markup).join('')}</${node.tag}>`;
}

/** Text for XML or HTML. XML has no way to write most control characters, or half of a surrogate pair. */
export function escaped(text: string): string {
  return text
    .replace(/[^\P{Cc}\t\n]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** A template for path data. */
export function path(words: TemplateStringsArray, ...numbers: number[]): string {
  return String.raw(words, ...numbers.map(rounded));
}

function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}
