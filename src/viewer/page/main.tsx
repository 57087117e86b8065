import { render } from 'preact';
import { App, openTrace } from './app.js';

const embedded = document.getElementById('trace')!;
const first = openTrace(embedded.textContent, embedded.dataset.name!);
if (first.timeline) first.timeline.header.title ??= embedded.dataset.title || undefined;
render(<App first={first} />, document.getElementById('app')!);
