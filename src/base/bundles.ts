import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The text of a file that the build has bundled for the browser. */
export function readBundle(name: 'agent.js' | `${'control' | 'main'}.${'js' | 'css'}`): string {
  const root = dirname(createRequire(import.meta.url).resolve('playwright-faults/package.json'));
  return readFileSync(join(root, 'dist/page', name), 'utf8');
}
