import { Chat, createElement, createRoot, htm, useChat, useState } from '../vendor/browser.mjs';
import { htmlOf, mistake } from './markdown.js';

const html = htm.bind(createElement);
const STATUS = { submitted: 'Thinking…', streaming: 'Answering…', ready: 'Ready', error: 'Failed' };

async function load(id) {
  const { messages, isAnswering } = await (await fetch(`/api/chat/${id}/messages`)).json();
  const chat = new Chat({ id, messages });
  if (isAnswering) void chat.resumeStream();
  return chat;
}

function Message({ message: { role, parts } }) {
  const shown = parts.map((part) => {
    if (part.type === 'text') return html`<div dangerouslySetInnerHTML=${{ __html: htmlOf(part) }} />`;
    if (part.type !== 'tool-weather') return null;
    return html`<p className="tool">${part.output ? 'Looked up the weather.' : 'Looking up the weather…'}</p>`;
  });
  return createElement('article', { className: role }, ...shown);
}

function Conversation({ chat }) {
  const { messages, status, sendMessage, regenerate, stop } = useChat({ chat, experimental_throttle: 16 });
  const [isStopped, setStopped] = useState(false);
  const isBusy = !isStopped && (status === 'submitted' || status === 'streaming');

  async function onStop() {
    // MISTAKE "stop-goes-on": Stop tells the server, and the page goes on showing what is already on its way.
    if (mistake !== 'stop-goes-on') await stop();
    setStopped(true);
    await fetch(`/api/chat/${chat.id}/stop`, { method: 'POST' });
  }

  async function ask(request) {
    // MISTAKE "two-answers": a new question does not end the answer to the last one.
    if (mistake !== 'two-answers') await stop();
    setStopped(false);
    await request();
  }

  function onSubmit(event) {
    event.preventDefault();
    const text = event.currentTarget.elements.question.value;
    void ask(() => sendMessage({ text }));
  }

  return html`
    <form onSubmit=${onSubmit}>
      <input name="question" aria-label="Question" defaultValue="What is the weather like?" />
      <button>Send</button>
      <button type="button" disabled=${!isBusy} onClick=${onStop}>Stop</button>
      <button type="button" disabled=${messages.length === 0} onClick=${() => ask(regenerate)}>Regenerate</button>
    </form>
    <p role="status">${isStopped ? 'Stopped' : STATUS[status]}</p>
    <div role="log">${messages.map((message, index) => html`<${Message} key=${index} message=${message} />`)}</div>
  `;
}

function App({ chats }) {
  const [open, setOpen] = useState('Travel');
  const tab = (name) =>
    html`<button key=${name} aria-current=${name === open} onClick=${() => setOpen(name)}>${name}</button>`;
  return html`<nav key="tabs">${Object.keys(chats).map(tab)}</nav>
    <${Conversation} key=${open} chat=${chats[open]} />`;
}

// An address with no visitor in it starts with empty chats, and a reload finds them again.
const address = new URL(location.href);
if (!address.searchParams.has('visitor')) address.searchParams.set('visitor', crypto.randomUUID());
history.replaceState(null, '', address);
const visitor = address.searchParams.get('visitor');
const [Travel, Recipes] = await Promise.all([load(`${visitor}-travel`), load(`${visitor}-recipes`)]);
createRoot(document.querySelector('main')).render(html`<${App} chats=${{ Travel, Recipes }} />`);
