import { traceText } from '../../src/format/trace.js';

/** What an app might hold that a page, a picture or Markdown could take for its own. */
export const HOSTILE = `<b id="in">$&</script><!--<script>]]></text><img src=x onerror="alert(1)">&lt; **bold** [a](b) \`\`\` |`;

/** Every string that a trace can hold is `text`. */
export function traceFullOf(text: string) {
  const [lane, other] = [text, `${text}2`];
  const lanes = [lane, other].map((id) => ({ id, label: id }));
  const data = { [text]: text };
  return traceText({ kind: text, title: text, lanes }, [
    { t: 0, type: 'state', lane, value: { role: text, term: text, ...data } },
    { t: 0, type: 'state', lane: other, value: text },
    { t: 1, type: 'patch', lane, patch: [{ op: 'add', path: '/more', value: data }] },
    { t: 2, type: 'action', lane, text, token: text, data },
    { t: 3, type: 'fault', id: 1, fault: text, lanes: [lane], text, groups: [[lane], [other]] },
    { t: 4, type: 'send', id: 1, from: lane, to: other, label: text, data },
    { t: 5, type: 'drop', id: 1, reason: text },
    { t: 6, type: 'heal', id: 1, text },
    { t: 7, type: 'timer', lane, name: text },
    { t: 8, type: 'log', lane, level: 'error', text, data },
    { t: 9, type: 'operation', lane, text, end: 10 },
    { t: 11, type: 'screenshot', lane, mediaType: 'image/png', base64: text },
    { t: 12, type: 'violation', check: text, message: text, lanes: [lane], tokens: [`${text}3`] },
  ]);
}
