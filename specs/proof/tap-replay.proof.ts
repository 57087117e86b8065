import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createGzip } from 'node:zlib';
import { chunksOf, readTape } from 'playwright-faults/tape';
import { Dice } from '../../src/search/dice.js';
import { SSE, cutAt, fetched, latin1, sharedStreams, streaming, tapeOf, test } from '../tap/support.js';
import { gate, median } from './gate.js';

test.beforeEach(({ page, site }) => page.goto(site.url));

test('record, then replay', async ({ page, tap, site, file }) => {
  const dice = await Dice.from(1);
  const chunked = (body: Buffer) =>
    cutAt(
      body,
      Array.from({ length: dice.int(1, 12) }, () => dice.int(1, body.length)),
    );
  const text = Buffer.from('data: {"text":"naïve 😀 日本語"}\r\n\r\n'.repeat(20));
  const binary = Buffer.from(Array.from({ length: 5000 }, () => dice.int(0, 255)));
  const cases = [
    ...sharedStreams().map(({ body }) => ({ group: 'shared files', body, route: streaming(chunked(body)) })),
    ...Array.from({ length: 200 }, () => ({ group: 'random chunkings', body: text, route: streaming(chunked(text)) })),
    {
      group: 'binary',
      body: binary,
      route: streaming(chunked(binary), 15, { 'content-type': 'application/octet-stream' }),
    },
    {
      group: 'gzip',
      body: text,
      async route(_: unknown, response: import('node:http').ServerResponse) {
        const gzip = createGzip();
        gzip.pipe(response.writeHead(200, { ...SSE, 'content-encoding': 'gzip' }));
        for (const chunk of chunked(text))
          await sleep(
            15,
            gzip.write(chunk, () => gzip.flush()),
          );
        gzip.end();
      },
    },
  ];

  const recording = await tap.record(page);
  const live = [];
  for (const { route } of cases) {
    site.routes['/api/chat'] = route;
    live.push((await fetched(page)).chunks);
  }
  await recording.save(file);
  await recording.stop();
  await tap.replay(page, file, { speed: Infinity });
  const tally = new Map<string, [number, number]>();
  for (const [index, { group, body }] of cases.entries()) {
    const { chunks } = await fetched(page);
    const [same, of] = tally.get(group) ?? [0, 0];
    tally.set(group, [
      same + Number(isDeepStrictEqual(chunks, live[index]) && chunks.join('') === latin1(body)),
      of + 1,
    ]);
  }
  await gate({
    name: 'a replay has the recorded bytes and chunk boundaries',
    target: 'in every case',
    measured: [...tally].map(([group, [same, of]]) => `${group} ${same} of ${of}`).join('; '),
    passed: [...tally.values()].every(([same, of]) => same === of),
  });
});

test('instant responses', async ({ page, tap, site }) => {
  site.routes['/api/now'] = (request, response) => response.end(request.url);
  const recording = await tap.record(page);
  await page.evaluate(async () => {
    for (let n = 0; n < 100; n++) await (await fetch(`/api/now?n=${n}`)).text();
  });
  const tape = await recording.tape();
  const whole = tape.streams.filter(
    (_, stream) => chunksOf(tape, { stream })[0]?.data === `/api/now?n=${stream}`,
  ).length;
  await gate({
    name: 'instant responses',
    target: 'none lost in 100',
    measured: `${100 - whole} lost`,
    passed: whole === 100,
  });
});

test('timing', async ({ page, tap, site }) => {
  const chunks = Array.from({ length: 500 }, (_, index) => `data: ${String(index).padStart(3)}\n\n`);
  async function errorsAt(path: string) {
    const got = await fetched(page, path);
    const arrivals = got.chunks.flatMap((chunk, index) =>
      Array<number>(chunk.length / chunks[0].length).fill(got.times[index]),
    );
    // Connecting takes a while, which shifts every chunk alike. The first twenty say by how much.
    const late = arrivals.map((time, index) => time - index * 10);
    const shift = median(late.slice(0, 20));
    const errors = late.map((each) => Math.abs(each - shift)).sort((a, b) => a - b);
    return { median: median(errors), p99: errors[494], drift: median(late.slice(-20)) - shift };
  }
  site.routes['/delays'] = streaming(chunks, 10);
  const baseline = await errorsAt('/delays');
  await tap.replay(page, tapeOf(chunks, {}, 10));
  const ours = await errorsAt('/api/chat');
  const cells = (errors: typeof ours) => Object.values(errors).map((ms) => `${ms.toFixed(1)} ms`);
  await gate({
    name: 'timing error over 500 chunks in 5 s',
    target: 'median at most 2 ms, p99 at most 15 ms, drift within 2 ms',
    measured: cells(ours).join(', '),
    passed: ours.median <= 2 && ours.p99 <= 15 && Math.abs(ours.drift) <= 2,
    table: [
      ['Replay', 'Median', 'p99', 'Drift'],
      ['tap.replay', ...cells(ours)],
      ['a delay per chunk', ...cells(baseline)],
    ],
  });
});

test('a 20 MB stream', async ({ page, tap, site, file }) => {
  setFlagsFromString('--expose-gc');
  const heldMb = () => (
    runInNewContext('gc(), gc()'),
    (process.memoryUsage().heapUsed + process.memoryUsage().external) / 1e6
  );
  const piece = `data: ${JSON.stringify({ text: 'é'.repeat(40) + 'x'.repeat(901) })}\n\n`.repeat(10);
  const bytesRead = () =>
    page.evaluate(async () => {
      let bytes = 0;
      for await (const chunk of (await fetch('/api/chat')).body as any) bytes += chunk.length;
      return bytes;
    });

  async function measure(mb: number) {
    site.routes['/api/chat'] = streaming(Array<string>(mb * 100).fill(piece), 0);
    const [before, start] = [heldMb(), performance.now()];
    const recording = await tap.record(page, { redact: /sk-\w+/ });
    const live = await bytesRead();
    await recording.save(file);
    await recording.stop();
    const recordS = (performance.now() - start) / 1000;
    const memory = heldMb() - before;
    const replayStart = performance.now();
    const replay = await tap.replay(page, file, { speed: Infinity });
    const isWhole = (await bytesRead()) === live && live === mb * 1e6 && readTape(file).streams.length === 1;
    await replay.stop();
    return {
      mb,
      isWhole,
      recordS,
      replayS: (performance.now() - replayStart) / 1000,
      memory,
      fileMb: statSync(file).size / 1e6,
    };
  }
  await measure(1);
  const [small, large] = [await measure(5), await measure(20)];
  const growth = (['recordS', 'replayS', 'memory'] as const).map((key) => large[key] / small[key]);
  await gate({
    name: 'a 20 MB stream against one of 5 MB',
    target: 'both whole; time to record, time to replay and memory held grow at most 6 times',
    measured: growth.map((factor) => `${factor.toFixed(1)} times`).join(', '),
    passed: small.isWhole && large.isWhole && growth.every((factor) => factor <= 6),
    table: [
      ['Stream', 'Record and save', 'Load and replay', 'Memory held', 'Tape'],
      ...[small, large].map(({ mb, recordS, replayS, memory, fileMb }) => [
        `${mb} MB`,
        `${recordS.toFixed(1)} s`,
        `${replayS.toFixed(1)} s`,
        `${memory.toFixed(0)} MB`,
        `${fileMb.toFixed(1)} MB`,
      ]),
    ],
  });
});
