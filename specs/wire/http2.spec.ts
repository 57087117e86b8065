import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'playwright-faults';
import { startEchoApp, test } from '../support/echo-app.js';

test.use({ ignoreHTTPSErrors: true });

const OPEN_STREAM = `new Promise((onopen) =>
  Object.assign(new EventSource('/events?' + Math.random()), { onopen, onmessage: ({ data }) => seen.push(data) }))`;
const openStreams = (client: any, amount: number) =>
  client.page.evaluate(`Promise.all(Array.from({ length: ${amount} }, () => ${OPEN_STREAM})).then(() => {})`);

test('six open streams block a write only where the server has no HTTP/2', async ({ replicas }) => {
  for (const [protocol, outcome] of [
    ['https', 'blocked'],
    ['h2 and https', 200],
  ] as const) {
    const echo = await startEchoApp(protocol);
    const [client] = (await replicas.launch(echo.app)).clients as any[];
    await openStreams(client, 6);
    const write = client.page.evaluate(`post('x')`).catch(() => {});
    const blocked = sleep(200, 'blocked');
    expect(await (outcome === 200 ? write : Promise.race([write, blocked]))).toBe(outcome);
    echo.close();
  }
});

test('faults work over HTTP/2', async ({ replicas }) => {
  const echo = await startEchoApp('h2');
  const [client] = (await replicas.launch(echo.app)).clients as any[];
  const post = (body: string) => client.page.evaluate(`post('${body}')`);
  const sees = (...seen: unknown[]) => expect.poll(() => client.read(), { intervals: [10] }).toEqual(seen);
  const gets = (...bodies: string[]) => expect.poll(() => echo.received, { intervals: [10] }).toEqual(bodies);
  const emit = (text: string) => [...echo.streams].at(-1).write(text);

  const outcomes = { loseResponse: 'network error', resend: 200, httpError: 503, offline: 'network error' };
  for (const [fault, outcome] of Object.entries(outcomes)) {
    await client[fault]();
    expect(await post(fault), fault).toBe(outcome);
  }
  await client.page.addScriptTag({ url: '/worker' });
  await client.online();
  expect(echo.received.splice(0)).toEqual(['loseResponse', 'resend', 'resend']);

  await client.hold('up');
  const held = post('held');
  await client.page.waitForTimeout(50);
  expect(echo.received).toEqual([]);
  echo.dropConnections();
  await client.release();
  expect(await held, 'it outlives the connection that the server closed').toBe(200);
  expect(echo.received.splice(0)).toEqual(['held']);

  await openStreams(client, 1);
  await client.page.evaluate(
    `(function connect() { return socket().then(() => ws.addEventListener('close', connect)); })()`,
  );
  await client.duplicate('up');
  await client.page.evaluate(`ws.send('doubled')`);
  await gets('doubled', 'doubled');
  await client.drop('down');
  emit('data: dropped\n\ndata: kept\n\n');
  await sees('kept');

  await client.halfOpen();
  emit('data: swallowed\n\n');
  echo.send('swallowed');
  expect(await post('new')).toBe(200);
  await client.heal();
  await sees('kept', 'closed 1006');
  await gets('doubled', 'doubled', 'new', 'closed 1006');
  await expect.poll(() => echo.streams.size).toBe(2);

  const body = client.page.evaluate(
    `fetch('/events').then((answer) => (seen.push('head'), answer.text())).catch(() => 'broken')`,
  );
  await sees('kept', 'closed 1006', 'head');
  await client.cut();
  expect(await body, 'a cut response does not look whole').toBe('broken');

  await client.page.evaluate(`void fetch('/long-poll', { method: 'POST', duplex: 'half',
    body: new ReadableStream({ start: (upload) => upload.enqueue(new TextEncoder().encode('first piece')) }) })`);
  const upload = () =>
    echo.requests
      .find(({ url }) => url === '/long-poll')
      ?.read()
      ?.toString();
  await expect.poll(upload, { message: 'a streamed body goes on before its end' }).toBe('first piece');
  echo.close();
});
