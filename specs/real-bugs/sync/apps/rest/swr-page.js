import { createElement as h, useEffect } from 'react';
import { createRoot } from 'react-dom/client';
import useSWR from 'swr';
import { element, room, untilDone } from '../list.js';
import { load, onChange, save } from './client.js';

// One write at a time, so that the last answer has every item.
let writes = Promise.resolve();
const saveInTurn = (text) => (writes = writes.then(() => untilDone(() => save(text))));

function List() {
  const { data: texts, mutate } = useSWR(room, () => untilDone(load));
  useEffect(() => onChange(mutate), [mutate]);
  if (!texts) return null;

  function onSubmit(event) {
    event.preventDefault();
    const text = event.target.elements.text.value;
    event.target.reset();
    const optimisticData = (saved, shown) => [...(process.env.VERSION === 'buggy' ? saved : shown), text];
    void mutate(saveInTurn(text), { optimisticData });
  }
  const field = h('input', { name: 'text', 'aria-label': 'New item' });
  return h('main', {}, h('form', { onSubmit }, field), h('ul', {}, ...texts.map((text) => h('li', {}, text))));
}

createRoot(document.body.appendChild(element('div'))).render(h(List));
