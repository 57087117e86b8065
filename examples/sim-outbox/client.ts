import type { Note } from './server.js';

const MAX_BACK_OFF_MS = 30_000;

/** Shows a new note at once, and keeps it in an outbox until the server's list has it. */
export class NotesClient {
  private saved: Note[] = [];
  private outbox: Note[] = JSON.parse(localStorage.getItem('outbox') ?? '[]');
  private sending = Promise.resolve();

  constructor(private readonly origin: string) {
    new EventSource(`${origin}/events`).onmessage = ({ data }) => {
      this.saved = JSON.parse(data);
      this.keep(this.outbox.filter(({ id }) => !this.saved.some((note) => note.id === id)));
    };
    for (const note of this.outbox) this.send(note);
  }

  get texts() {
    return [...this.saved, ...this.outbox].map(({ text }) => text);
  }

  add(text: string) {
    const note = { id: crypto.randomUUID(), text };
    this.keep([...this.outbox, note]);
    this.send(note);
  }

  private keep(outbox: Note[]) {
    this.outbox = outbox;
    localStorage.setItem('outbox', JSON.stringify(outbox));
  }

  private send(note: Note) {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(note) };
    this.sending = this.sending.then(async () => {
      for (let waitMs = 500; ; waitMs = Math.min(2 * waitMs, MAX_BACK_OFF_MS)) {
        const response = await fetch(`${this.origin}/notes`, request).catch(() => undefined);
        if (response?.ok) return;
        await new Promise((resolve) => setTimeout(resolve, waitMs));
      }
    });
  }
}
