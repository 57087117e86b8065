import { isLocal } from '../../tap/mirror/local.js';
import type { Mirror } from '../../tap/mirror/mirror.js';
import type { Role } from '../../tap/mirror/protocol.js';
import type { Take } from '../../tap/mirror/takes.js';
import { normalizedPath } from '../../tap/tape/catalogue.js';
import { type Desk, bareAddress } from './desk.js';
import type { EndpointView, SideView, StreamView, View } from './model.js';

const MAX_LISTED_STREAMS = 50;
const STREAM_TYPE = /event-stream|ndjson|jsonl|json-seq/;
// A large file also comes in many chunks, but in a hurry.
const MIN_STREAMING_MS = 300;

export function viewOf(desk: Desk): View {
  const { mirror, settings } = desk;
  const { source, renderer, library, player } = mirror;
  const waiting = [...library.waiting];
  const playing = [...player.plays].filter(({ state, request }) => state !== 'over' && !waiting.includes(request));
  return {
    chrome: desk.chrome.state,
    tabs: desk.tabs.map(({ id, title, page }) => {
      return {
        id,
        title: title.replace(/^(\S+)\?\S*$/, '$1'),
        url: bareAddress(page.url()),
        isLocal: isLocal(page.url()),
      };
    }),
    source: sideOf(desk, 'source'),
    renderer: sideOf(desk, 'renderer'),
    settings,
    endpoints: endpointsOf(desk),
    requests: {
      waiting: waiting.map(({ url }) => url.pathname),
      playing: playing.map(({ request }) => request.url.pathname),
      others: [...new Set(renderer?.otherRequests.map((endpoint) => globOf(endpoint.replace(/^\S+ /, ''))))],
    },
    shown: renderer?.isGone === false ? renderer.script.streamCount : 0,
    tags: Object.entries(settings.tags).map(([name, selector]) => ({
      name,
      selector,
      inSource: source?.watch?.sightings.get(name)?.count,
      inRenderer: renderer?.watch?.sightings.get(name)?.count,
      undelivered: mirror.undelivered.get(name),
    })),
    hasScript: source?.isGone === false && source.hasScript,
    ...desk.tagger.view,
    timelineRevision: mirror.timeline.revision,
    notices: desk.notices,
    outFolder: desk.options.outFolder,
  };
}

function sideOf({ mirror, chosen }: Desk, role: Role): SideView {
  const side = mirror[role];
  if (!side || !chosen[role]) return { state: 'none' };
  if (side.isGone) return { state: 'closed' };
  return { state: role === 'renderer' && !isLocal(side.page.url()) ? 'away' : 'live', tab: chosen[role] };
}

function endpointsOf({ mirror, settings }: Desk): EndpointView[] {
  const byName = new Map<string, Take[]>();
  for (const take of mirror.takes.all) if (!byName.get(take.endpoint)?.push(take)) byName.set(take.endpoint, [take]);
  const { routes } = mirror.library;
  const seen = [...byName].map(([name, takes]): EndpointView => {
    const { stream } = takes.at(-1)!.feed;
    const exposure = routes.findIndex((route) => route.carries(stream));
    const path = globOf(normalizedPath(stream.url!));
    return {
      name,
      isStreaming: takes.some(isStreaming),
      isDismissed: settings.dismissed.includes(name),
      exposure: exposure < 0 ? undefined : exposure,
      suggestion: { from: `**${path}`, to: path, method: stream.method },
      streams: takes
        .slice(-MAX_LISTED_STREAMS)
        .map((take) => streamOf(take, mirror))
        .reverse(),
    };
  });
  // What the settings expose is listed before the app has asked for it.
  const awaited = settings.endpoints.flatMap((suggestion, exposure) => {
    const name = `${suggestion.method ?? '*'} ${suggestion.from}`;
    const isSeen = seen.some((endpoint) => endpoint.exposure === exposure);
    return isSeen ? [] : { name, isStreaming: false, isDismissed: false, exposure, suggestion, streams: [] };
  });
  const rank = (endpoint: EndpointView): number => (endpoint.exposure !== undefined ? 0 : endpoint.isStreaming ? 1 : 2);
  return [...seen, ...awaited].sort((one, other) => rank(one) - rank(other));
}

function streamOf(take: Take, { library }: Mirror): StreamView {
  const { id, state, bytes, isSpent, feed } = take;
  const { status, chunks, end } = feed.stream;
  const startedAt = Math.round(performance.timeOrigin + take.startedAt);
  const isPinned = library.pinned === take;
  return { id, state, status, chunks: chunks.length, bytes, ms: end.ms, startedAt, isSpent, isPinned };
}

function isStreaming({ feed: { stream } }: Take): boolean {
  if (stream.kind === 'websocket' || STREAM_TYPE.test(stream.headers['content-type'] ?? '')) return true;
  return stream.chunks.length > 2 && stream.end.ms - stream.chunks[0]!.ms > MIN_STREAMING_MS;
}

function globOf(path: string): string {
  return path.replace(/[\\*{}]/g, '\\$&').replace(/\/:id(?=\/|$)/g, '/*');
}
