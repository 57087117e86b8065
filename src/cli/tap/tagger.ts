import { SetupError } from '../../base/errors.js';
import type { Mirror } from '../../tap/mirror/mirror.js';
import type { Probe } from '../../tap/mirror/probe.js';
import type { Source } from '../../tap/mirror/source.js';
import { causeOf } from './chrome.js';
import type { View } from './model.js';

type TaggerView = Pick<View, 'elements' | 'rendererTags' | 'picked' | 'isPicking'>;

const LIST_MS = 400;

/** Lists, outlines and picks the source's elements, and finds selectors for them. */
export class Tagger {
  private state: (TaggerView & { source: Source }) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly mirror: Mirror) {}

  /** All of it ends with its tab. */
  get view(): TaggerView {
    const { source, ...rest } = this.state ?? {};
    return source?.isGone === false ? rest : {};
  }

  async list(): Promise<void> {
    const { probe, state } = await this.enter();
    const elements = await probe.ask('discover');
    if (state !== this.state || state.source.isGone) return;
    state.elements = elements ?? state.elements ?? [];
    this.mirror.changed.notify();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => state.source.isGone || void this.list().catch(() => {}), LIST_MS);
  }

  async pick(isOn: boolean): Promise<void> {
    const { probe, state } = await this.enter();
    await probe.ask('pick', isOn);
    Object.assign(state, { isPicking: isOn, picked: undefined });
    if (isOn) await state.source.page.bringToFront();
    this.mirror.changed.notify();
  }

  /** By an element's id, or by its tag. */
  async highlight(target: number | string | null): Promise<void> {
    const { source } = this.mirror;
    if (source?.hasScript && !source.isGone) await (await source.probed()).ask('highlight', target);
  }

  /** The most lasting selector that finds this element and no other. */
  async selectorOf(id: number): Promise<string> {
    const { probe, state } = await this.enter();
    for (const selector of (await probe.ask('selectors', id)) ?? []) {
      if (!(await probe.askAbout(state.source.page.locator(selector), 'isOnly', id))) continue;
      if (state.picked?.id === id) state.picked = undefined;
      return selector;
    }
    throw new SetupError('That element is no longer in the page. Choose it again.');
  }

  async check(selector: string): Promise<void> {
    const { state } = await this.enter();
    try {
      await state.source.page.locator(selector).count();
    } catch (error) {
      throw new SetupError(`That is not a selector: ${causeOf(error)}.`);
    }
  }

  stop(): void {
    clearTimeout(this.timer);
    this.state = undefined;
  }

  private async enter(): Promise<{ probe: Probe; state: NonNullable<Tagger['state']> }> {
    const { source, changed } = this.mirror;
    if (!source || source.isGone) throw new SetupError('Choose the source tab first.');
    const state = this.state?.source === source ? this.state : (this.state = { source });
    source.onPicked = (picked) => (Object.assign(state, { picked, isPicking: false }), changed.notify());
    // Not waited for: a renderer that shows a dialog answers nothing.
    void this.mirror.renderer?.tagNames().then((names) => ((state.rendererTags = names), changed.notify()));
    const isNew = !source.hasScript;
    const probe = await source.probed();
    // A new script says that its page has loaded, which must not end the pick that it was put there for.
    if (isNew) await probe.ask('highlight', null);
    return { probe, state };
  }
}
