import { isDeepStrictEqual } from 'node:util';
import { SetupError } from '../../base/errors.js';
import { aString, anInteger, anything, fields, oneOf, rule } from '../../base/options.js';
import type { SourceStream } from '../../tap/mirror/source-streams.js';
import { addressOf } from './chrome.js';
import type { Controller } from './controller.js';
import { inspectionOf } from './inspect.js';
import { chunksText, saveTape, writeSpec } from './keep.js';
import type { Commands } from './model.js';

const aRole = oneOf(['source', 'renderer']);
const aGlob = rule(
  'a path such as /api/chat, a whole URL, or a glob that starts with **',
  (glob) => typeof glob === 'string' && /^(\/|\*|(http|ws)s?:\/\/)/.test(glob),
);
const aTagName = rule(
  'a letter, and then letters, digits, dots, colons, dashes or underscores',
  (name) => typeof name === 'string' && /^\p{L}[\p{L}\d.:_-]{0,63}$/u.test(name),
);

export function commandsOf(controller: Controller): Commands {
  const { mirror, tagger } = controller;

  function streamById(id: number): SourceStream {
    const sourceStream = mirror.sourceStreams.all.find((each) => each.id === id);
    if (!sourceStream) throw new SetupError('That stream is no longer kept.');
    return sourceStream;
  }

  return {
    reopen: () => controller.chrome.reopen(),
    choose: (role, tab) => (aRole(role, 'The role'), controller.choose(role, tab)),
    open: (role, address) => (aRole(role, 'The role'), controller.open(role, addressOf(address))),
    async expose(index, exposure) {
      const { endpoints } = controller.settings;
      anInteger(0, endpoints.length)(index ?? 0, 'The endpoint');
      if (exposure) aGlob(exposure.from, "The source's pattern");
      if (exposure) aGlob(exposure.to, "The renderer's URL");
      // It was asked for twice before the page had heard of the first time.
      if (index === null && endpoints.some((each) => isDeepStrictEqual(each, exposure))) return;
      const hidden = mirror.sourceStreams.all.filter((sourceStream) => !mirror.isExposed(sourceStream));
      const added = exposure ? [exposure] : [];
      await controller.change({ endpoints: endpoints.toSpliced(index ?? endpoints.length, 1, ...added) });
      // Of what came before, the renderer should get the latest.
      for (const sourceStream of hidden.filter((each) => mirror.isExposed(each)).slice(0, -1))
        sourceStream.isSpent = true;
    },
    change(changes) {
      fields({ dismissed: anything, faults: anything, speed: anything, forwarding: anything })(changes, 'The page');
      return controller.change(changes);
    },
    pin: (stream) => void (mirror.library.pinned = stream === null ? undefined : streamById(stream)),
    inspect: (stream, skipped) => inspectionOf(streamById(stream), skipped),
    chunks: (stream) => chunksText(controller, streamById(stream)),
    saveTape: (name, streams, replacing) =>
      saveTape(controller, name, streams?.map(streamById) ?? mirror.exposedStreams, replacing),
    writeSpec: (name, replacing, isDraft) => writeSpec(controller, name, replacing, isDraft),
    list: () => tagger.list(),
    pick: (isOn) => tagger.pick(isOn),
    highlight: (target) => tagger.highlight(target),
    async tag(name, target) {
      const { tags } = controller.settings;
      aString(name, "A tag's name");
      if (target === null)
        return controller.change({ tags: Object.fromEntries(Object.entries(tags).filter(([tag]) => tag !== name)) });
      if (!Object.hasOwn(tags, name)) aTagName(name, "A tag's name");
      if (typeof target === 'string') await tagger.check(target);
      const selector = typeof target === 'string' ? target : await tagger.selectorOf(target);
      await controller.change({ tags: { ...controller.settings.tags, [name]: selector } });
    },
    timeline(since) {
      const { rows, revision } = mirror.timeline;
      return { rows: rows.filter((row) => row.revision > since), firstId: rows[0]?.id ?? revision + 1, revision };
    },
    clearTimeline: () => mirror.timeline.clear(),
    dismissNotice: (id) => void (controller.notices = controller.notices.filter((notice) => notice.id !== id)),
  };
}
