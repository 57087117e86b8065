import type { Page } from '@playwright/test';
import { expect } from 'playwright-faults';
import { type PageError, watchPageErrors } from '../../dist/src/browser/page-errors.js';
import { test } from './support.js';

const url = (source: string) => JSON.stringify(`/run.js?${encodeURIComponent(source)}`);
const throws = (name: string) => `throw new Error('${name}')`;
const rejects = (name: string) => `Promise.reject(new Error('${name}'))`;
const worker = (source: string, options = '{}') => `new Worker(${url(source)}, ${options})`;
const CANCEL = '(event) => event.preventDefault()';

test('each error of every worker and frame is reported once, unless the app handles it', async ({
  context,
  page,
  site,
}) => {
  site.routes['/run.js'] = (request, response) =>
    response
      .writeHead(200, { 'content-type': 'text/javascript' })
      .end(decodeURIComponent(request.url!.slice('/run.js?'.length)));
  site.routes['/frame'] = (_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<script>${worker(throws('worker of a frame'))}; ${throws('frame')}</script>`);
  const errors: PageError[] = [];
  const open = async (tab: Page) => {
    await watchPageErrors(await context.newCDPSession(tab), (error) => errors.push(error));
    await tab.goto(site.url);
  };
  const reported = () =>
    errors
      .filter(({ isRevoked }) => !isRevoked)
      .map(({ text, isRejection }) => text + (isRejection ? ' (rejection)' : ''))
      .sort();
  const second = await context.newPage();
  await Promise.all([open(page), open(second)]);

  await second.evaluate(`onerror = () => true; void ${worker(throws('handled by the window'))}`);
  const shared = `new SharedWorker(${url(`${rejects('shared')}; ${throws('shared')}`)})`;
  await page.evaluate(`
    ${worker(throws('handled by its maker'))}.onerror = ${CANCEL};
    ${worker(`addEventListener('error', ${CANCEL}); ${throws('handled by itself')}`)};
    ${worker(worker(throws('handled two levels up')))}.onerror = ${CANCEL};
    ${worker(`const late = ${rejects('caught late')}; setTimeout(() => late.catch(() => {}), 50)`)};
    ${worker(`${rejects('classic')}; ${throws('classic')}`)};
    ${worker(throws('module'), "{ type: 'module' }")};
    ${worker(`await 0; ${throws('module, later')}`, "{ type: 'module' }")};
    ${worker(worker(`${rejects('nested')}; ${throws('nested')}`))};
    ${worker(`close(); ${throws('closing')}`)};
    ${shared};
    navigator.serviceWorker.register(${url(`${rejects('service')}; oninstall = () => { ${throws('service')} }`)});
    document.body.innerHTML = '<img src="/run.js?"><iframe src="http://localhost:${site.port}/frame"></iframe>';
    void setTimeout(() => { ${throws('page')} });
  `);
  await second.evaluate(`void ${shared}`);
  const both = ['classic', 'nested', 'shared', 'service'].flatMap((name) => [name, `${name} (rejection)`]);
  const expected = [...both, 'module', 'module, later', 'closing', 'frame', 'worker of a frame', 'page'].map(
    (name) => `Error: ${name}`,
  );
  await expect.poll(reported).toEqual(expected.sort());

  // The service worker tells of its old errors again, and the shared worker starts anew.
  await Promise.all([page.goto('about:blank'), second.close()]);
  await page.goto(site.url);
  await page.setContent('');
  await page.evaluate(`${shared}; void ${worker(throws('after a load'))}`);
  await expect
    .poll(reported)
    .toEqual([...expected, 'Error: after a load', 'Error: shared', 'Error: shared (rejection)'].sort());
  expect(errors.find(({ text, isRejection }) => text === 'Error: classic' && !isRejection)!.frames).toContain(
    '/run.js',
  );
});
