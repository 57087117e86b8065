import type { Page } from '@playwright/test';
import { tapeOf } from './support.js';

export const WORDS = ['The ', '**ferry ', 'leaves** ', 'at ', 'nine.'];
export const sse = (words: string[]) => words.map((word) => `data: ${JSON.stringify(word)}\n\n`);

export type Shown = { text: string; status: string };

/** A chat page with two chats. `change` is script that replaces some of the functions of `app`. */
function pageWith(change: string) {
  return `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
  <button id=send>Send</button><button id=stop hidden>Stop</button><button id=other>Other</button><p id=status></p><p id=log></p>
  <script>
    const $ = (id) => document.getElementById(id);
    const app = {
      open: 'a',
      chats: { a: '', b: '' },
      draw: () => ($('log').textContent = app.chats[app.open]),
      setStatus: (status) => (($('status').textContent = status), ($('stop').hidden = status !== 'busy')),
      add: (chat, word) => ((app.chats[chat] += word), app.draw()),
      stop: () => (app.asking.abort(), app.setStatus('stopped')),
      async send(url = '/api/chat') {
        app.asking?.abort();
        const [chat, asking] = [app.open, (app.asking = new AbortController())];
        app.chats[chat] = '';
        app.setStatus('busy');
        try {
          await app.receive(chat, await fetch(url, asking));
          if ($('status').textContent === 'busy') app.setStatus('ready');
        } catch {
          if (!asking.signal.aborted) app.setStatus('failed');
        }
      },
      async receive(chat, { body }) {
        let rest = '';
        for await (const text of body.pipeThrough(new TextDecoderStream())) {
          const events = (rest + text).split('\\n\\n');
          rest = events.pop();
          for (const event of events) app.add(chat, JSON.parse(event.slice(5)));
        }
      },
    };
    $('send').onclick = () => app.send();
    $('stop').onclick = () => app.stop();
    $('other').onclick = () => ((app.open = 'b'), app.draw());
    ${change}
  </script>`;
}

export const click = (id: string) => (page: Page) => page.evaluate(`document.getElementById('${id}').click()`);
export const stop = { when: (page: Page) => page.locator('#stop').isVisible(), run: click('stop') };

/** A campaign on that page, with a tape of `WORDS`. */
export function chat(site: { url: string; routes: Record<string, any> }, change = '') {
  site.routes['/'] = (_: unknown, response: any) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(pageWith(change));
  return {
    tape: tapeOf(sse(WORDS)),
    run: async (page: Page) => {
      await page.goto(site.url);
      await click('send')(page);
    },
    read: (page: Page) => page.evaluate<Shown>(`({ text: $('log').textContent, status: $('status').textContent })`),
    graceMs: 150,
  };
}
