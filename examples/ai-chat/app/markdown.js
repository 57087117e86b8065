import { DOMPurify, marked } from '../vendor/browser.mjs';

export const mistake = new URLSearchParams(location.search).get('mistake');

export function htmlOf({ text, state }) {
  // MISTAKE "slow-renderer": it renders a finished answer once for each of its words, as if to fade them in one by one.
  if (mistake === 'slow-renderer' && state === 'done')
    for (const { index } of text.matchAll(/\S+/g)) DOMPurify.sanitize(marked.parse(text.slice(0, index)));
  // MISTAKE "raw-markdown": bold text shows its asterisks until its end has come.
  const isBoldOpen = mistake !== 'raw-markdown' && text.split('**').length % 2 === 0;
  return DOMPurify.sanitize(marked.parse(isBoldOpen ? `${text.trimEnd()}**` : text));
}
