import { DOMPurify, marked } from '../vendor/browser.mjs';
import { eventsOf, mistake } from './events.js';

const form = document.querySelector('form');
const status = document.querySelector('[role=status]');
const log = document.querySelector('[role=log]');

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  log.replaceChildren();
  status.textContent = 'Thinking…';
  try {
    await showAnswer(form.elements.question.value);
    status.textContent = 'Done';
  } catch (error) {
    // MISTAKE "spin-for-ever": after a disconnect, nothing tells the user that no more will come.
    if (mistake === 'spin-for-ever') return;
    status.textContent = `Failed: ${error.message}`;
  }
});

async function showAnswer(question) {
  const response = await fetch('/api/chat', { method: 'POST', body: JSON.stringify({ question }) });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  let markdown = '';
  for await (const data of eventsOf(response.body)) {
    if (data === '[DONE]') return;
    markdown += JSON.parse(data).text;
    log.innerHTML = DOMPurify.sanitize(marked.parse(markdown));
  }
  throw new Error('the answer broke off');
}
