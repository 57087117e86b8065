import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Page, expect, test } from '@playwright/test';
import { writeTrace } from '../../src/viewer/artifacts.js';
import { longRun } from '../viewer/traces.js';
import { gate, median } from './gate.js';

const OPENINGS = 5;
const MOVES = 120;

/** From the start of navigation to the first frame that shows the violation. */
async function openMs(page: Page, url: string) {
  await page.goto('about:blank');
  await page.goto(url);
  const ms = await page.evaluate(
    () => new Promise<number>((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
  );
  expect(await page.getByRole('status').textContent()).toContain('logMatching fails');
  return ms;
}

/** Drags the scrubber over all events, a move in each frame, and gives the time from each frame to the next. */
async function frameTimes(page: Page, size: number) {
  await page.getByLabel('key events only').uncheck();
  const times = await page.getByRole('slider').evaluate(async (slider: HTMLInputElement, moves) => {
    const nextFrame = () => new Promise<number>((done) => requestAnimationFrame(() => done(performance.now())));
    const stamps = [await nextFrame()];
    for (let move = 1; move <= moves; move++) {
      slider.valueAsNumber = Math.round((Number(slider.max) * move) / moves);
      slider.dispatchEvent(new Event('input', { bubbles: true }));
      stamps.push(await nextFrame());
    }
    return stamps.slice(1).map((stamp, index) => stamp - stamps[index]);
  }, MOVES);
  await expect(page.getByTestId('shown')).toContainText(`${size.toLocaleString('en-US')} of`);
  return times.toSorted((a, b) => a - b);
}

async function measure(page: Page, size: number) {
  const folder = test.info().outputPath(String(size));
  const trace = longRun(size);
  const started = performance.now();
  await writeTrace(trace, folder);
  const writeMs = performance.now() - started;
  const openings = [];
  for (let n = 0; n < OPENINGS; n++)
    openings.push(await openMs(page, pathToFileURL(join(folder, 'timeline.html')).href));
  const frames = await frameTimes(page, size);
  const p95 = frames[Math.floor(MOVES * 0.95)];
  return { size, megabytes: trace.length / 1e6, writeMs, openMs: median(openings), frameMs: median(frames), p95 };
}

test('a trace of 200,000 events opens quickly and scrubs smoothly', async ({ page }) => {
  const [small, large] = [await measure(page, 2000), await measure(page, 200_000)];
  await gate({
    name: 'Opening a timeline of 200,000 events',
    target: 'about 2 s (at most 2.2)',
    measured: `${(large.openMs / 1000).toFixed(2)} s, the median of ${OPENINGS}`,
    passed: large.openMs <= 2200,
    table: [
      ['Events', 'MB', 'Write ms', 'Open ms', 'Frame ms, median', 'Frame ms, p95'],
      ...[small, large].map((row) => Object.values(row).map((value) => Number(value.toFixed(1)))),
    ],
  });
  await gate({
    name: 'Scrubbing 200,000 events',
    target: 'at least 30 frames a second, and a frame at most twice as long as with 2,000 events',
    measured: `${Math.round(1000 / large.frameMs)} frames a second; ${(large.frameMs / small.frameMs).toFixed(2)} times as long`,
    passed: large.frameMs <= 1000 / 30 && large.frameMs <= 2 * small.frameMs,
  });
});
