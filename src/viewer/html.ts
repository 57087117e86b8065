import { createHash } from 'node:crypto';
import { readBundle } from '../base/bundles.js';
import { escaped } from './picture/shapes.js';
import { PICTURE_STYLES } from './picture/styles.js';

/** The content of timeline.html: the page, with the text of a trace in it. It may load nothing and send nothing. */
export function timelineHtml(trace: string, name: string, title = ''): string {
  const [script, styles] = [readBundle('main.js'), readBundle('main.css')];
  const hash = createHash('sha256').update(script).digest('base64');
  // In JSON a "<" can only be inside a string, where this escape means the same.
  const data = trace.replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Timeline</title>
<style>${PICTURE_STYLES}${styles}</style>
</head>
<body>
<noscript>The timeline needs JavaScript. timeline.svg shows the key events without it.</noscript>
<div id="app"></div>
<script id="trace" type="application/jsonl" data-name="${escaped(name)}" data-title="${escaped(title)}">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}
