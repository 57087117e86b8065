// Bundles the control page of the tap command, and the script that the mirror puts into pages, into dist/page.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const BUNDLED_LIBRARIES = ['preact', 'diff'];
const COMMON = { outdir: 'dist/page', bundle: true, minify: true, target: 'es2023' };

export async function buildMirror() {
  const licences = BUNDLED_LIBRARIES.map((name) => `${name}:\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);
  // Only the bundles are used.
  for (const folder of ['cli/tap/page', 'tap/mirror/agent']) rmSync(`dist/src/${folder}`, { recursive: true });
  await Promise.all([
    build({ ...COMMON, entryPoints: { agent: 'src/tap/mirror/agent/main.ts' }, globalName: 'agent' }),
    build({
      ...COMMON,
      entryPoints: { control: 'src/cli/tap/page/main.tsx' },
      footer: { js: `/* This page includes these libraries.\n\n${licences.join('\n').replaceAll('\r', '')}*/` },
    }),
    build({ ...COMMON, entryPoints: { control: 'src/cli/tap/page/main.css' } }),
  ]);
}
