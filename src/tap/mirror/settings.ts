import { existsSync } from 'node:fs';
import { prettyJson, readText, writeWhole } from '../../base/files.js';
import { aListOf } from '../../base/options.js';
import { checkFormat, parseJson } from '../../format/json.js';
import { validated } from '../../format/schema.js';
import { type PlacedFault, aStreamFault } from '../replay/faults.js';

/** What the `tap` command remembers. schemas/tap-settings.json describes its file. */
export interface TapSettings {
  /** The addresses of the two tabs, without their queries. */
  source?: string;
  renderer?: string;
  endpoints: { from: string; to: string; method?: string }[];
  /** Endpoints as the catalogue names them. */
  dismissed: string[];
  /** A Playwright selector in the source, for each name. */
  tags: Record<string, string>;
  faults: PlacedFault[];
  speed: number;
  forwarding: boolean;
}

const HEAD = { format: 'playwright-faults/tap-settings', version: 1 };
const MAX_FILE_BYTES = 1024 * 1024;

/** The defaults if there is no such file. Fields that this release does not know are carried along. */
export function readSettings(file: string): TapSettings {
  const defaults = { endpoints: [], dismissed: [], tags: {}, faults: [], speed: 1, forwarding: true };
  if (!existsSync(file)) return defaults;
  const content = parseJson(readText(file, MAX_FILE_BYTES), file);
  checkFormat(content, 'tap-settings', HEAD.version, file);
  return { ...defaults, ...checkedSettings(content as Partial<TapSettings>, file) };
}

export function checkedSettings<Given extends Partial<TapSettings>>(settings: Given, where: string): Given {
  validated('tap-settings', { ...HEAD, ...settings }, where);
  aListOf(aStreamFault)(settings.faults ?? [], `${where}: faults`);
  return settings;
}

export function writeSettings(file: string, settings: TapSettings): void {
  writeWhole(file, prettyJson({ ...HEAD, ...settings }));
}
