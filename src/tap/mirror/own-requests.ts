import { serverChunks } from '../../format/tape.js';
import type { Feed } from '../feed.js';
import { Recorder } from '../record/recorder.js';
import type { LiveLibrary } from './live-library.js';
import type { Renderer } from './renderer.js';
import { Showing } from './script.js';
import { SourceStream } from './source-streams.js';

/**
 * Notes in the renderer's script what it gets from its own server. A spec answers a URL from the start of the page
 * to its end, so its tape also needs what came from there while the URL was not exposed.
 */
export async function recordOwnRequests(renderer: Renderer, library: LiveLibrary): Promise<Recorder> {
  let { script } = renderer;
  let recorder: Recorder | undefined;

  function onFeed(feed: Feed): void {
    if (script !== renderer.script) for (const { sourceStream } of script.own) sourceStream?.release();
    script = renderer.script;
    const { kind, method = 'GET', url } = feed.stream;
    const showing = new Showing({ kind, method, url: new URL(url!) });
    showing.sourceStream = new SourceStream(0, feed, () => recorder);
    script.begin(showing);
    let seen = 0;
    void feed.changed.until(() => {
      const { chunks, end } = feed.stream;
      showing.hasHead = feed.hasHead;
      for (const _ of serverChunks({ chunks: chunks.slice(seen) })) showing.chunkTimes.push(performance.now());
      seen = chunks.length;
      if (feed.hasEnded) showing.end = { at: performance.now(), how: end.how };
      return feed.hasEnded;
    });
  }

  const matches = (url: URL): boolean => renderer.isLocal && !library.claims({ url });
  return (recorder = await Recorder.start(renderer.page, { matches, onFeed }));
}
