import type { Page } from '@playwright/test';
import { SetupError, messageOf } from '../../base/errors.js';
import { isLocal, notLocalError } from '../../tap/mirror/local.js';
import { Mirror } from '../../tap/mirror/mirror.js';
import type { Role } from '../../tap/mirror/protocol.js';
import { type TapSettings, checkedSettings, readSettings, writeSettings } from '../../tap/mirror/settings.js';
import { noop } from '../../tap/noop.js';
import type { Redact } from '../../tap/tape/redact.js';
import { type Connector, causeOf } from './chrome.js';
import { Connection, type Tab } from './connection.js';
import { Tagger } from './tagger.js';

export interface ControllerOptions {
  settingsFile: string;
  outFolder: string;
  redact: Redact;
  /** For the terminal, since the control page goes with its browser. */
  log(message: string): void;
}

const ROLES = ['source', 'renderer'] as const;
const MAX_NOTICES = 5;
const OPEN_TIMEOUT_MS = 15_000;

/** One run of the `tap` command: a mirror, the browser that it works in, and the settings that steer it. */
export class Controller {
  readonly mirror: Mirror;
  readonly chrome: Connection;
  readonly tagger: Tagger;
  settings: TapSettings;
  notices: { id: number; text: string }[] = [];
  /** The tabs that the user chose, by Chrome's ids. */
  readonly chosen: Partial<Record<Role, string>> = {};
  private controlUrl: string | undefined;
  private readonly unopened = new WeakSet<Page>();
  private lastNotice = 0;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly connector: Connector,
    readonly options: ControllerOptions,
  ) {
    this.settings = readSettings(options.settingsFile);
    const warn = (text: string): void => this.tell(text);
    this.mirror = new Mirror({ recordsAll: true, warn, onEscape: warn, hide: (work) => work() });
    this.tagger = new Tagger(this.mirror);
    this.chrome = new Connection(connector, {
      onChange: () => this.mirror.changed.notify(),
      onConnected: () => this.inTurn(() => this.resume()),
      onGone: () => this.lose(),
    });
  }

  /** The tabs to choose from. */
  get tabs(): Tab[] {
    return this.chrome.tabs.filter(({ page }) => !this.isControlPage(page.url()));
  }

  /** Connects, opens these addresses unless they are open, and shows the control page if there is one. */
  async start(controlUrl: string | undefined, addresses: Partial<Record<Role, string>> = {}): Promise<void> {
    for (const role of ROLES) if (addresses[role]) this.settings[role] = bareAddress(addresses[role]);
    await this.apply();
    await this.chrome.reopen();
    for (const role of ROLES.toReversed()) {
      const address = addresses[role];
      if (address && !this.chosen[role]) await this.open(role, address).catch((error) => this.tell(messageOf(error)));
    }
    this.controlUrl = controlUrl;
    await this.showControlPage();
  }

  choose(role: Role, id: string): Promise<void> {
    return this.inTurn(async () => {
      const tab = this.tabs.find((each) => each.id === id);
      if (!tab) throw new SetupError('That tab has been closed.');
      await this.assign(role, tab);
      if (tab.page.url() !== 'about:blank') await this.change({ [role]: bareAddress(tab.page.url()) });
    });
  }

  /** Its tab shows the browser's error page, or is still blank after we tried. */
  hasFailed(page: Page): boolean {
    return page.url().startsWith('chrome-error:') || (page.url() === 'about:blank' && this.unopened.has(page));
  }

  /** Opens a new tab, or uses the one that failed. It is watched before it loads, so that its first requests count. */
  open(role: Role, address: string): Promise<void> {
    return this.inTurn(async () => {
      if (role === 'renderer' && !isLocal(address)) throw notLocalError(address);
      const failed = this.tabs.find(({ id, page }) => id === this.chosen[role] && this.hasFailed(page));
      const tab = failed ?? (await this.newTab());
      if (!failed) await this.assign(role, tab);
      await this.change({ [role]: bareAddress(address) });
      await tab.page.goto(address, { waitUntil: 'commit', timeout: OPEN_TIMEOUT_MS }).catch((error: unknown) => {
        this.unopened.add(tab.page);
        this.mirror.changed.notify();
        throw new SetupError(`The ${role} did not open: ${causeOf(error)}.`);
      });
      this.notices = this.notices.filter(({ text }) => !text.startsWith(`The ${role} did not open`));
    });
  }

  /** Nothing changes unless the new settings are valid, and written. */
  async change(changes: Partial<TapSettings>): Promise<void> {
    const settings = { ...this.settings, ...checkedSettings(changes, 'The setting') };
    const hasChanged = JSON.stringify(settings) !== JSON.stringify(this.settings);
    if (hasChanged || changes.source || changes.renderer) writeSettings(this.options.settingsFile, settings);
    this.settings = settings;
    await this.apply();
  }

  tell(text: string): void {
    const others = this.notices.filter((notice) => notice.text !== text);
    this.notices = [...others, { id: ++this.lastNotice, text }].slice(-MAX_NOTICES);
    this.mirror.changed.notify();
  }

  async close(): Promise<void> {
    this.tagger.stop();
    await this.mirror.stop();
    await this.chrome.close();
  }

  private async apply(): Promise<void> {
    const { mirror } = this;
    const { endpoints, faults, speed, forwarding, tags } = this.settings;
    mirror.expose(endpoints);
    mirror.isForwarding = forwarding;
    mirror.player.speed = speed;
    if (mirror.player.faults !== faults) mirror.player.fired.clear();
    mirror.player.faults = faults;
    await mirror.setTags(
      new Map(Object.entries(tags).map(([tag, selector]) => [tag, (page) => page.locator(selector)])),
    );
  }

  private async assign(role: Role, { id, page }: Tab): Promise<void> {
    await (role === 'source' ? this.mirror.setSource(page) : this.mirror.setRenderer(page));
    this.chosen[role] = id;
  }

  /** Finds the tabs again: the very same ones, or, in a new browser, those at the addresses that we remember. */
  private async resume(): Promise<void> {
    for (const role of ROLES) {
      const there = this.chrome.isSameBrowser
        ? []
        : this.tabs.filter(({ page }) => bareAddress(page.url()) === this.settings[role]);
      const tab = this.tabs.find(({ id }) => id === this.chosen[role]) ?? (there.length === 1 ? there[0] : undefined);
      if (tab) await this.assign(role, tab).catch(noop);
    }
    if (this.controlUrl) this.options.log('Chrome is connected again.');
    // The connection holds without it, and its address works in any tab.
    await this.showControlPage().catch(() => this.options.log(`Open the control page at ${this.controlUrl}`));
  }

  private lose(): void {
    void this.mirror.stop();
    const next = this.connector.isOurs
      ? 'Chrome has quit. Press Enter to open it again'
      : 'The connection to Chrome is lost. Trying again';
    this.options.log(`${next}. What was recorded is kept until Ctrl-C, and the control page works in any browser.`);
  }

  private async showControlPage(): Promise<void> {
    if (!this.controlUrl || this.chrome.tabs.some(({ page }) => this.isControlPage(page.url()))) return;
    await (await this.newTab()).page.goto(this.controlUrl);
  }

  /** A Chrome that was just launched has a blank tab to spare. */
  private async newTab(): Promise<Tab> {
    const isSpare = ({ id, page }: Tab): boolean =>
      this.connector.isOurs && page.url() === 'about:blank' && !Object.values(this.chosen).includes(id);
    return this.tabs.find(isSpare) ?? this.chrome.newTab();
  }

  private isControlPage(url: string): boolean {
    return !!this.controlUrl && url.startsWith(this.controlUrl);
  }

  /** Changes of tab happen one at a time. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(noop);
    return result;
  }
}

/** An address without its query, login and fragment, any of which may be a secret. */
export function bareAddress(address: string): string {
  if (!URL.canParse(address)) return address;
  return Object.assign(new URL(address), { username: '', password: '', search: '', hash: '' }).href;
}
