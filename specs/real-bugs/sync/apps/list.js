// What the pages share: the document's name from the address, a list with a field to add to it, and retries.
export const room = location.pathname.slice(1);
export const socketUrl = `ws://${location.host}`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Shows the field and the list, and returns the function that fills the list with texts. */
export function mountList({ add, remove }) {
  const input = element('input', { ariaLabel: 'New item' });
  const list = element('ul');
  function onsubmit(event) {
    event.preventDefault();
    add(input.value);
    input.value = '';
  }
  const removeButton = (index) => element('input', { type: 'button', value: 'Remove', onclick: () => remove(index) });
  document.body.append(element('form', { onsubmit }, input), list);
  return (texts) =>
    list.replaceChildren(...texts.map((text, index) => element('li', {}, text, remove ? removeButton(index) : '')));
}

export function mountYArray(items) {
  const show = mountList({ add: (text) => items.push([text]), remove: (index) => items.delete(index) });
  items.observe(() => show(items.toArray()));
  show(items.toArray());
}

export async function untilDone(request) {
  try {
    return await request();
  } catch {
    await new Promise((resolve) => setTimeout(resolve, 250));
    return untilDone(request);
  }
}
