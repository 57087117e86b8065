// What the command tells its control page, and what the page can ask of it.
import type { FoundElement, Role } from '../../tap/mirror/protocol.js';
import type { TapSettings } from '../../tap/mirror/settings.js';
import type { SourceStream } from '../../tap/mirror/source-streams.js';
import type { Row } from '../../tap/mirror/timeline.js';
import type { ChromeState } from './connection.js';

export type Exposure = TapSettings['endpoints'][number];

export interface SideView {
  /** `failed`: the tab's address did not load. `away`: the renderer's tab shows a page that is not local. */
  state: 'none' | 'live' | 'closed' | 'failed' | 'away';
  tab?: string;
}

export interface StreamView {
  id: number;
  state: SourceStream['state'];
  status: number;
  chunks: number;
  bytes: number;
  ms: number;
  /** On the clock of `Date.now()`. */
  startedAt: number;
  isSpent: boolean;
  isPinned: boolean;
}

export interface EndpointView {
  /** Such as `POST example.com/c/:id/stream`. */
  name: string;
  isStreaming: boolean;
  isDismissed: boolean;
  /** Its place in the settings' endpoints, if it is exposed. */
  exposure?: number;
  /** Patterns to start from. */
  suggestion: Exposure;
  /** The newest first. */
  streams: StreamView[];
}

export interface TagView {
  name: string;
  selector: string;
  /** How many elements it finds; left out while there is no such tab. */
  inSource?: number;
  inRenderer?: number;
  undelivered?: string;
}

export interface View {
  chrome: ChromeState;
  tabs: { id: string; title: string; url: string; isLocal: boolean }[];
  source: SideView;
  renderer: SideView;
  settings: TapSettings;
  endpoints: EndpointView[];
  /** The paths of the renderer's requests that wait for a stream, that are being answered, and that are not ours. */
  requests: { waiting: string[]; playing: string[]; others: string[] };
  /** How many streams the renderer has got since its page loaded. */
  shown: number;
  tags: TagView[];
  hasScript: boolean;
  elements?: FoundElement[];
  /** The names that the renderer's elements have in `data-tap-tag`. */
  rendererTags?: string[];
  picked?: FoundElement;
  isPicking?: boolean;
  timelineRevision: number;
  notices: { id: number; text: string }[];
  outFolder: string;
}

export interface Inspection {
  url: string;
  contentType: string;
  headersMs: number;
  gap?: string;
  /** From `skipped` on, as many as fit in one answer. `text` is clipped, and shows stray bytes as `\xNN`. */
  chunks: {
    ms: number;
    bytes: number;
    text: string;
    /** The first and the last event that it has bytes of, from 0 as in a fault. One that the source sent has none. */
    events?: [first: number, last: number];
  }[];
  skipped: number;
  /** The bytes that came in each equal slice of the stream's time. */
  rate: number[];
}

export type Kept =
  | { files: string[]; command?: string }
  /** These files are there, and the user has not agreed to replace them all. Nothing was written. */
  | { taken: string[] }
  /** The spec failed at this line when it was tried. Nothing was written. */
  | { failure: { code: string; message: string } };

export interface Commands {
  reopen(): Promise<void>;
  choose(role: Role, tab: string): Promise<void>;
  open(role: Role, address: string): Promise<void>;
  /** Replaces the exposure at `index`, or adds one. Without an exposure, it takes that one away. */
  expose(index: number | null, exposure: Exposure | null): Promise<void>;
  change(changes: Partial<Pick<TapSettings, 'dismissed' | 'faults' | 'speed' | 'forwarding'>>): Promise<void>;
  pin(stream: number | null): void;
  inspect(stream: number, skipped: number): Inspection;
  chunks(stream: number): Promise<string>;
  /** `replacing` has the files that the user has agreed to lose. */
  saveTape(name: string, streams: number[] | null, replacing: string[]): Promise<Kept>;
  /** A draft is written without being tried. */
  writeSpec(name: string, replacing: string[], isDraft: boolean): Promise<Kept>;
  list(): Promise<void>;
  pick(isOn: boolean): Promise<void>;
  highlight(target: number | string | null): Promise<void>;
  /** By an element's id, or by a selector. Without either, it takes the tag away. */
  tag(name: string, target: number | string | null): Promise<void>;
  /** The rows that have changed since that revision, and the id of the first that is still kept. */
  timeline(revision: number): { rows: Row[]; firstId: number; revision: number };
  clearTimeline(): void;
  dismissNotice(id: number): void;
}

export interface Request {
  id: number;
  command: keyof Commands;
  args: unknown[];
}

export type Message = { view: View } | { id: number; result?: unknown; error?: string };

export const CHUNKS_PER_PAGE = 200;
