// The page's address names a moment: an event, and its file if that is not the trace that the page came with.

/** A trace that the user has opened. Most are called trace.jsonl, so the size tells them apart. */
export interface TraceFile {
  name: string;
  size: number;
}

export function addressOf(index: number, file: TraceFile | undefined): string {
  const ofFile = file && { of: file.name, bytes: String(file.size) };
  return `#${new URLSearchParams({ event: String(index + 1), ...ofFile }).toString()}`;
}

export function linkedMoment(): { index: number; file?: TraceFile } {
  const fields = new URLSearchParams(location.hash.slice(1));
  const name = fields.get('of');
  return {
    index: Number(fields.get('event')) - 1,
    ...(name !== null && { file: { name, size: Number(fields.get('bytes')) } }),
  };
}

/** A download may have been given another name. */
export function isSameFile(one: TraceFile | undefined, other: TraceFile | undefined): boolean {
  return one?.size === other?.size;
}
