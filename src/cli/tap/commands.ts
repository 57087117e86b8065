import { SetupError } from '../../format/errors.js';
import { aString, anInteger, anything, fields, oneOf, rule } from '../../format/options.js';
import type { Take } from '../../tap/mirror/takes.js';
import { addressOf } from './chrome.js';
import type { Desk } from './desk.js';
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

export function commandsOf(desk: Desk): Commands {
  const { mirror, tagger } = desk;

  function takeOf(id: number): Take {
    const take = mirror.takes.all.find((each) => each.id === id);
    if (!take) throw new SetupError('That stream is no longer kept.');
    return take;
  }

  return {
    reopen: () => desk.chrome.reopen(),
    choose: (role, tab) => (aRole(role, 'The role'), desk.choose(role, tab)),
    open: (role, address) => (aRole(role, 'The role'), desk.open(role, addressOf(address))),
    async expose(index, exposure) {
      const { endpoints } = desk.settings;
      anInteger(0, endpoints.length)(index ?? 0, 'The endpoint');
      if (exposure) aGlob(exposure.from, "The source's pattern");
      if (exposure) aGlob(exposure.to, "The renderer's URL");
      const hidden = mirror.takes.all.filter((take) => !mirror.isExposed(take));
      const added = exposure ? [exposure] : [];
      await desk.change({ endpoints: endpoints.toSpliced(index ?? endpoints.length, 1, ...added) });
      // Of what came before, the renderer should get the latest.
      for (const take of hidden.filter((each) => mirror.isExposed(each)).slice(0, -1)) take.isSpent = true;
    },
    change(changes) {
      fields({ dismissed: anything, faults: anything, speed: anything, forwarding: anything })(changes, 'The page');
      return desk.change(changes);
    },
    pin: (stream) => void (mirror.library.pinned = stream === null ? undefined : takeOf(stream)),
    inspect: (stream, skipped) => inspectionOf(takeOf(stream), skipped),
    chunks: (stream) => chunksText(desk, takeOf(stream)),
    saveTape(name, streams, replacing) {
      const takes = streams?.map(takeOf) ?? mirror.takes.all.filter((take) => mirror.isExposed(take));
      return saveTape(desk, name, takes, replacing);
    },
    writeSpec: (name, replacing, isDraft) => writeSpec(desk, name, replacing, isDraft),
    list: () => tagger.list(),
    pick: (isOn) => tagger.pick(isOn),
    highlight: (target) => tagger.highlight(target),
    async tag(name, target) {
      const { tags } = desk.settings;
      aString(name, "A tag's name");
      if (target === null)
        return desk.change({ tags: Object.fromEntries(Object.entries(tags).filter(([tag]) => tag !== name)) });
      if (!Object.hasOwn(tags, name)) aTagName(name, "A tag's name");
      if (typeof target === 'string') await tagger.check(target);
      const selector = typeof target === 'string' ? target : await tagger.selectorOf(target);
      await desk.change({ tags: { ...desk.settings.tags, [name]: selector } });
    },
    timeline(since) {
      const { rows, revision } = mirror.timeline;
      return { rows: rows.filter((row) => row.revision > since), firstId: rows[0]?.id ?? revision + 1, revision };
    },
    clearTimeline: () => mirror.timeline.clear(),
    dismissNotice: (id) => void (desk.notices = desk.notices.filter((notice) => notice.id !== id)),
  };
}
