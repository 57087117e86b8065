import type { Ctx, Process } from 'playwright-faults/sim';
import * as Y from 'yjs';

export interface PeerState {
  /** Every update that this peer has applied, as it would keep them in IndexedDB. */
  saved: Uint8Array[];
  text: string;
}

/** Insert `text` at this share of the document's length. */
export interface Edit {
  share: number;
  text: string;
}

type Sync = { type: 'update'; update: Uint8Array } | { type: 'have'; vector: Uint8Array };

/** A real Yjs document that sends each edit at once, and asks now and then for what it has missed. */
export class Peer implements Process<PeerState, Edit> {
  persistent = ['saved'] as const;
  private readonly doc = new Y.Doc();

  init(ctx: Ctx<PeerState>): PeerState {
    // Yjs would draw this id from the real world. Each life of a peer needs a new one.
    this.doc.clientID = ctx.randomInt(1, 0x7fffffff);
    ctx.setTimer('sync', ctx.randomInt(100, 300));
    return { saved: [], text: '' };
  }

  onRestart(ctx: Ctx<PeerState>): void {
    for (const update of ctx.state.saved) Y.applyUpdate(this.doc, update);
    ctx.state.text = this.doc.getText().toJSON();
  }

  onRequest(ctx: Ctx<PeerState>, { share, text }: Edit): void {
    const before = Y.encodeStateVector(this.doc);
    this.doc.getText().insert(Math.floor(share * ctx.state.text.length), text);
    const update = Y.encodeStateAsUpdate(this.doc, before);
    this.save(ctx, update);
    ctx.broadcast({ type: 'update', update });
  }

  onTimer(ctx: Ctx<PeerState>): void {
    ctx.broadcast({ type: 'have', vector: Y.encodeStateVector(this.doc) });
    ctx.setTimer('sync', 300);
  }

  onMessage(ctx: Ctx<PeerState>, from: number, message: Sync): void {
    if (message.type === 'have') {
      return ctx.send(from, { type: 'update', update: Y.encodeStateAsUpdate(this.doc, message.vector) });
    }
    Y.applyUpdate(this.doc, message.update);
    this.save(ctx, message.update);
  }

  private save({ state }: Ctx<PeerState>, update: Uint8Array): void {
    state.saved.push(update);
    state.text = this.doc.getText().toJSON();
  }
}
