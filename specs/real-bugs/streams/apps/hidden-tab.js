import { fetchEventSource } from '@microsoft/fetch-event-source';

document.body.innerHTML = '<button>Ask</button><pre role="log"></pre>';
const [button, log] = document.body.children;
button.addEventListener('click', () =>
  fetchEventSource('/api/words', {
    method: 'POST',
    body: JSON.stringify({ question: 'Hello' }),
    openWhenHidden: IS_FIXED,
    onmessage: ({ data }) => log.append(JSON.parse(data).text),
  }),
);
