import { Ollama } from 'ollama/browser';
import { mount } from './page.js';

const ollama = new Ollama({ host: location.origin });

mount(async function* () {
  const parts = await ollama.chat({ model: 'llama', messages: [{ role: 'user', content: 'Hello' }], stream: true });
  for await (const part of parts) yield part.message.content;
});
