import { SSE } from 'sse.js';

// It reads with XMLHttpRequest, and gives its events to listeners.
document.body.innerHTML = '<button>Ask</button><pre role="log"></pre>';
const [button, log] = document.body.children;
button.addEventListener('click', () => {
  const source = new SSE('/api/words', { start: false });
  source.addEventListener('word', ({ data }) => log.append(JSON.parse(data).text));
  source.stream();
});
