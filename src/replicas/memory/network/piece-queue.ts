/** A body whose pieces wait for one reader. It makes one promise for each, where a generator makes several. */
export class PieceQueue implements AsyncIterableIterator<Buffer> {
  private readonly pieces: Buffer[] = [];
  private ending?: { error?: Error };
  private wake?: () => void;

  write(bytes: Buffer): void {
    this.pieces.push(bytes);
    this.wake?.();
  }

  /** What came before an error is still read. */
  end(error?: Error): void {
    this.ending ??= { error };
    this.wake?.();
  }

  next(): Promise<IteratorResult<Buffer>> {
    return new Promise((resolve, reject) => {
      const answer = (): void => {
        const value = this.pieces.shift();
        this.wake = undefined;
        if (value) resolve({ value });
        else if (this.ending?.error) reject(this.ending.error);
        else if (this.ending) resolve({ done: true, value });
        else this.wake = answer;
      };
      answer();
    });
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
