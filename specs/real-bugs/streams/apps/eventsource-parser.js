import { EventSourceParserStream } from 'eventsource-parser/stream';
import { mount } from './page.js';

mount(async function* () {
  const { body } = await fetch('/api/notes');
  const events = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) yield data;
});
