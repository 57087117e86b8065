import type { Page } from '@playwright/test';
import { EVENTS, tapeOf } from './support.js';

/** A small app, as the body of an async function. It renders `text` with `show`. */
export const WHOLE = `show(await (await fetch('/api/chat')).text())`;
export const EACH_CHUNK = (body: string) =>
  `let text = ''; for await (const chunk of (await fetch('/api/chat')).body) { ${body} }`;

export function campaign(page: Page, app: string) {
  const script = `const show = (text) => (document.body.textContent = text); show(''); void (async () => { ${app} })()`;
  return {
    tape: tapeOf(EVENTS),
    page,
    run: (page: Page) => page.evaluate(`{ ${script} }`),
    read: (page: Page) => page.evaluate(() => document.body.textContent!),
    graceMs: 200,
  };
}
