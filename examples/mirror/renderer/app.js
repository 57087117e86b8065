import { DeltaDecoder } from './delta.js';
import { EventSourceParserStream, Markdown, createElement, createRoot, htm, useState } from './libraries.js';

const html = htm.bind(createElement);

/** Yields the answer so far. No server has this endpoint: the mirror, or a tape, answers it. */
async function* answerTo(prompt) {
  const response = await fetch('/api/chat', { method: 'POST', body: JSON.stringify({ prompt }) });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const decoder = new DeltaDecoder();
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  let isDone = false;
  for await (const { event, data } of events) {
    if (event === 'delta_encoding' && data !== '"v1"') throw new Error(`Unknown encoding ${data}.`);
    if (event === 'delta') decoder.apply(JSON.parse(data));
    isDone ||= data === '[DONE]';
    yield decoder.text;
  }
  if (!isDone) throw new Error('The answer ended early.');
}

function Chat() {
  const [prompt, setPrompt] = useState('');
  const [answer, setAnswer] = useState('');
  const [status, setStatus] = useState('Ready');

  async function send(event) {
    event.preventDefault();
    setPrompt('');
    setAnswer('');
    setStatus('Answering…');
    try {
      for await (const text of answerTo(prompt)) setAnswer(text);
      setStatus('Done');
    } catch (error) {
      setStatus(`Failed: ${error.message}`);
    }
  }

  return html`
    <main>
      <h1>My renderer</h1>
      <article data-tap-tag="answer"><${Markdown}>${answer}<//></article>
      <p role="status">${status}</p>
      <form onSubmit=${send}>
        <input
          data-tap-tag="prompt"
          aria-label="Prompt"
          value=${prompt}
          onChange=${(event) => setPrompt(event.target.value)}
        />
        <button data-tap-tag="send" disabled=${prompt === ''}>Send</button>
      </form>
    </main>
  `;
}

createRoot(document.getElementById('root')).render(createElement(Chat));
