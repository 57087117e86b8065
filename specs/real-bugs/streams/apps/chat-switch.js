import { useChat } from 'ai/react';
import { createElement as element, useState } from 'react';
import { createRoot } from 'react-dom/client';

function App() {
  const [id, setId] = useState('trips');
  const { messages, append, sendMessage } = useChat({ id });
  const ask = () => (sendMessage ? sendMessage({ text: 'Hello' }) : append({ role: 'user', content: 'Hello' }));
  const textOf = ({ content, parts }) => content ?? parts.map(({ text }) => text).join('');
  return element(
    'main',
    null,
    element('button', { onClick: ask }, 'Ask'),
    element('button', { onClick: () => setId('work') }, 'Next chat'),
    ...messages.map((message) => element('p', null, textOf(message))),
  );
}

createRoot(document.body.appendChild(document.createElement('div'))).render(element(App));
