import { type Page, expect, test } from '@playwright/test';
import { adviceOf } from '../../dist/src/cli/tap/advice.js';
import { attachingTo } from '../../dist/src/cli/tap/chrome.js';
import { Controller } from '../../dist/src/cli/tap/controller.js';
import { viewOf } from '../../dist/src/cli/tap/view.js';
import { got, heldStreams, startChrome, startReading, until } from '../mirror/support.js';
import { startSite } from '../tap/support.js';
import type { Move } from './quint.js';

type Trace = Move<any>[];

/** Each action with the situation that it meets. */
function situationsIn(trace: Trace) {
  return trace.slice(1).map(({ action }, index) => {
    const { isConnected, source, streams, request } = trace[index].state;
    const asking = ['waiting', 'playing'].includes(request.state) ? request.state : 'idle';
    const hasNew = streams.some(({ isSpent }: any) => !isSpent);
    const detail =
      action === 'ask' ? [source === 'open', streams.at(-1)?.state, hasNew] : [streams.at(-1)?.state === 'live'];
    return [action, isConnected, asking, ...detail].join(' ');
  });
}

/** Few traces that meet many situations, the richest first. */
export function covering(traces: Trace[], limit: number) {
  const [met, chosen] = [new Set<string>(), [] as Trace[]];
  const gain = (trace: Trace) => new Set(situationsIn(trace).filter((each) => !met.has(each))).size;
  while (chosen.length < limit) {
    const best = traces.reduce((one, other) => (gain(other) > gain(one) ? other : one));
    if (gain(best) === 0) break;
    chosen.push(best.slice(0, situationsIn(best).findLastIndex((each) => !met.has(each)) + 2));
    for (const situation of situationsIn(best)) met.add(situation);
  }
  return { chosen, met: met.size, of: new Set(traces.flatMap(situationsIn)).size };
}

/** Does each move to the command's real controller, in a real browser, and compares all that the user can see after it. */
export async function replay(traces: Trace[]) {
  const [chrome, app, site] = await Promise.all([startChrome(), startSite(), startSite()]);
  try {
    for (const [index, trace] of traces.entries()) {
      const options = { settingsFile: test.info().outputPath(`${index}.json`), outFolder: '', redact: [], log() {} };
      const controller = new Controller(attachingTo(chrome.address), options);
      const streams = heldStreams(app);
      const tabs: Record<string, Page | undefined> = {};
      const sent: number[] = [];
      const send = () => streams.responses.at(-1)!.write(`${sent.length - 1}.${sent[sent.length - 1]++} `);
      const close = (role: string) => tabs[role]!.close().then(() => (tabs[role] = undefined));
      async function open(role: 'source' | 'renderer', url: string) {
        const [page] = await Promise.all([chrome.context.waitForEvent('page'), controller.open(role, url)]);
        await (tabs[role] = page).waitForURL(`${url}/`);
      }
      const moves: Record<string, () => unknown> = {
        async init() {
          chrome.plug();
          await controller.change({ endpoints: [{ from: '**/backend/chat', to: '/api/chat' }], speed: 1000 });
          controller.mirror.library.waitMs = Infinity;
          await controller.start(undefined);
        },
        openSource: () => open('source', app.url),
        openRenderer: () => open('renderer', site.url),
        startStream: () => streams.start(tabs.source!).then(() => (sent.push(0), send())),
        sendChunk: send,
        endStream: () => streams.responses.at(-1)!.end(),
        ask: () => startReading(tabs.renderer!, '/api/chat'),
        closeSource: () => close('source'),
        closeRenderer: () => close('renderer'),
        loseChrome: () => chrome.unplug(),
        reconnect: () => chrome.plug(),
      };
      try {
        for (const [at, { action, state }] of trace.entries()) {
          await moves[action]();
          const story = trace.slice(0, at + 1).map((move) => move.action);
          await until(() => observed(controller, tabs.renderer), story.join(' ')).toEqual(predicted(state));
        }
      } finally {
        await controller.close();
        for (const page of Object.values(tabs)) await page?.close();
      }
    }
  } finally {
    await chrome.close();
    for (const each of [app, site]) each.close();
  }
}

async function observed(controller: Controller, renderer: Page | undefined) {
  const response = renderer && (await got(renderer));
  const view = viewOf(controller);
  const { next } = adviceOf(view);
  return {
    chrome: view.chrome,
    tabs: [view.source.state, view.renderer.state],
    advice: ['wait', 'source', 'renderer'].includes(next) ? next : 'go on',
    streams: view.endpoints[0].streams.map(({ state, chunks, isSpent }) => ({ state, chunks, isSpent })).reverse(),
    open: [view.requests.waiting.length, view.requests.playing.length],
    response: response && { end: response.end, body: response.status === 404 ? 'refused' : response.chunks.join('') },
  };
}

function predicted({ isConnected, source, renderer, streams, request }: any) {
  const { state, stream, chunks } = request;
  const ends: any = {
    waiting: 'open',
    playing: 'open',
    refused: 'complete',
    dropped: expect.stringMatching(/broken|complete/),
  };
  const bodies: any = { refused: 'refused', dropped: expect.any(String) };
  const body = bodies[state] ?? Array.from({ length: chunks }, (_, chunk) => `${stream}.${chunk} `).join('');
  return {
    chrome: isConnected ? 'connected' : 'lost',
    tabs: [source, renderer].map((tab) => (tab !== 'open' ? tab : isConnected ? 'live' : 'closed')),
    advice: !isConnected ? 'wait' : source !== 'open' ? 'source' : renderer !== 'open' ? 'renderer' : 'go on',
    streams,
    open: [Number(state === 'waiting'), Number(state === 'playing')],
    response: state === 'none' ? undefined : { end: ends[state] ?? state, body },
  };
}
