import { type Realm, currentRealm } from '../realm.js';
import { PageEvents, fire } from './events.js';
import { DELIVERY_MS, Page, currentPage } from './page.js';

const openChannels = new WeakMap<Realm, Set<BroadcastChannel>>();

const ownerOfNew = (): Realm => currentRealm() ?? currentPage();

/** It reaches the pages of one client, or the server alone. Node's own would go round the network, to every host. */
export class BroadcastChannel extends PageEvents {
  readonly name: string;
  readonly #realm = ownerOfNew();

  static {
    this.addHandlers('message', 'messageerror');
  }

  constructor(name: unknown) {
    super(ownerOfNew());
    this.name = String(name);
    openChannels.set(this.#realm, (openChannels.get(this.#realm) ?? new Set<BroadcastChannel>()).add(this));
  }

  postMessage(message: unknown): void {
    const sender = this.#realm;
    sender.assertRunningHere('a BroadcastChannel', "If a library syncs a browser's tabs with it, turn that off.");
    if (!this.#isOpen) throw new DOMException('Channel is closed', 'InvalidStateError');
    if (sender.isEnded) return;
    const origin = sender instanceof Page ? sender.url.origin : '';
    for (const realm of sender instanceof Page ? sender.profile.pages : [sender]) {
      for (const channel of openChannels.get(realm) ?? []) {
        if (channel === this || channel.name !== this.name) continue;
        const data = structuredClone(message);
        realm.after(DELIVERY_MS, () => channel.#isOpen && fire(channel, 'message', { data, origin }));
      }
    }
  }

  close(): void {
    openChannels.get(this.#realm)!.delete(this);
  }

  /** As Node's has it. */
  unref(): this {
    return this;
  }

  get #isOpen(): boolean {
    return openChannels.get(this.#realm)!.has(this);
  }
}
