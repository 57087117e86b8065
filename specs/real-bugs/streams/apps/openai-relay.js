import { Stream } from 'openai/streaming';
import { mount } from './page.js';

// The back end holds the key, and passes the completion on with `toReadableStream()`.
mount(async function* () {
  const { body } = await fetch('/api/relay', { method: 'POST', body: 'Hello' });
  for await (const part of Stream.fromReadableStream(body, new AbortController())) yield part.choices[0].delta.content;
});
