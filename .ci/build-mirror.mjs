// Bundles the control page of the tap command, and the script that the mirror puts into pages, into dist/page.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { COMMON, licencesOf } from './bundling.mjs';

const BUNDLED_LIBRARIES = ['preact', 'diff'];

export async function buildMirror() {
  // Only the bundles are used.
  for (const folder of ['cli/tap/page', 'tap/mirror/agent']) rmSync(`dist/src/${folder}`, { recursive: true });
  await Promise.all([
    build({ ...COMMON, entryPoints: { agent: 'src/tap/mirror/agent/main.ts' }, globalName: 'agent' }),
    build({
      ...COMMON,
      entryPoints: { control: 'src/cli/tap/page/main.tsx' },
      footer: licencesOf(BUNDLED_LIBRARIES),
    }),
    build({ ...COMMON, entryPoints: { control: 'src/cli/tap/page/main.css' } }),
  ]);
}
