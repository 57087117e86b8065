import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that the build has bundled for the browser. */
export function bundlePath(name: 'agent.js' | 'control.js' | 'control.css'): string {
  return join(dirname(createRequire(import.meta.url).resolve('playwright-faults/package.json')), 'dist/page', name);
}
