import OpenAI from 'openai';
import { mount } from './page.js';

const openai = new OpenAI({ baseURL: `${location.origin}/api/v1`, apiKey: 'none', dangerouslyAllowBrowser: true });

mount(async function* () {
  const messages = [{ role: 'user', content: 'Hello' }];
  const parts = await openai.chat.completions.create({ model: 'gpt', messages, stream: true });
  for await (const part of parts) yield part.choices[0].delta.content;
});
