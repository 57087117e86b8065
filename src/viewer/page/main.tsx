import { render } from 'preact';
import { App, openTrace } from './app.js';

const embedded = document.getElementById('trace')!;
render(<App first={openTrace(embedded.textContent, embedded.dataset.name!)} />, document.getElementById('app')!);
