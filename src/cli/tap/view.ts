import { isLocal } from '../../tap/mirror/local.js';
import type { Mirror } from '../../tap/mirror/mirror.js';
import type { Role } from '../../tap/mirror/protocol.js';
import type { SourceStream } from '../../tap/mirror/source-streams.js';
import { normalizedPath } from '../../tap/tape/catalogue.js';
import { type Controller, bareAddress } from './controller.js';
import type { EndpointView, SideView, StreamView, View } from './model.js';

const MAX_LISTED_STREAMS = 50;
const STREAM_TYPE = /event-stream|ndjson|jsonl|json-seq/;
// A large file also comes in many chunks, but in a hurry.
const MIN_STREAMING_MS = 300;

export function viewOf(controller: Controller): View {
  const { mirror, settings } = controller;
  const { source, renderer, library, player } = mirror;
  const waiting = [...library.waiting];
  const playing = [...player.plays].filter(({ state, request }) => state !== 'over' && !waiting.includes(request));
  return {
    chrome: controller.chrome.state,
    tabs: controller.tabs.map(({ id, title, page }) => {
      return {
        id,
        title: title.replace(/^(\S+)\?\S*$/, '$1'),
        url: bareAddress(page.url()),
        isLocal: isLocal(page.url()),
      };
    }),
    source: sideOf(controller, 'source'),
    renderer: sideOf(controller, 'renderer'),
    settings,
    endpoints: endpointsOf(controller),
    requests: {
      waiting: waiting.map(({ url }) => url.pathname),
      playing: playing.map(({ request }) => request.url.pathname),
      others: unexposedPaths(mirror),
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
    ...controller.tagger.view,
    timelineRevision: mirror.timeline.revision,
    notices: controller.notices,
    outFolder: controller.options.outFolder,
  };
}

function unexposedPaths({ renderer, library }: Mirror): string[] {
  const paths = renderer?.otherRequests.map((endpoint) => endpoint.replace(/^\S+ /, '')) ?? [];
  const isExposed = (path: string): boolean =>
    renderer!.isLocal &&
    URL.canParse(path, renderer!.page.url()) &&
    library.claims({ url: new URL(path, renderer!.page.url()) });
  return [...new Set(paths.filter((path) => !isExposed(path)).map(globOf))];
}

function sideOf(controller: Controller, role: Role): SideView {
  const { mirror, chosen } = controller;
  const side = mirror[role];
  if (!side || !chosen[role]) return { state: 'none' };
  if (side.isGone) return { state: 'closed' };
  if (controller.hasFailed(side.page)) return { state: 'failed', tab: chosen[role] };
  return { state: role === 'renderer' && !isLocal(side.page.url()) ? 'away' : 'live', tab: chosen[role] };
}

function endpointsOf({ mirror, settings }: Controller): EndpointView[] {
  const byName = new Map<string, SourceStream[]>();
  for (const sourceStream of mirror.sourceStreams.all)
    if (!byName.get(sourceStream.endpoint)?.push(sourceStream)) byName.set(sourceStream.endpoint, [sourceStream]);
  const { routes } = mirror.library;
  const seen = [...byName].map(([name, sourceStreams]): EndpointView => {
    const { stream } = sourceStreams.at(-1)!.feed;
    const exposure = routes.findIndex((route) => route.carries(stream));
    const path = globOf(normalizedPath(stream.url!));
    return {
      name,
      isStreaming: sourceStreams.some(isStreaming),
      isDismissed: settings.dismissed.includes(name),
      exposure: exposure < 0 ? undefined : exposure,
      suggestion: { from: `**${path}`, to: path, method: stream.method },
      streams: sourceStreams
        .slice(-MAX_LISTED_STREAMS)
        .map((sourceStream) => streamOf(sourceStream, mirror))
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

function streamOf(sourceStream: SourceStream, { library }: Mirror): StreamView {
  const { id, state, bytes, isSpent, feed } = sourceStream;
  const { status, chunks, end } = feed.stream;
  const startedAt = Math.round(performance.timeOrigin + sourceStream.startedAt);
  const isPinned = library.pinned === sourceStream;
  return { id, state, status, chunks: chunks.length, bytes, ms: end.ms, startedAt, isSpent, isPinned };
}

function isStreaming({ feed: { stream } }: SourceStream): boolean {
  if (stream.kind === 'websocket' || STREAM_TYPE.test(stream.headers['content-type'] ?? '')) return true;
  return stream.chunks.length > 2 && stream.end.ms - stream.chunks[0]!.ms > MIN_STREAMING_MS;
}

function globOf(path: string): string {
  return path.replace(/[\\*{}]/g, '\\$&').replace(/\/:id(?=\/|$)/g, '/*');
}
