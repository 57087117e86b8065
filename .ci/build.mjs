// Compiles the package, bundles each example's libraries into its vendor/ folder, and copies the demos to dist/.
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { buildMirror } from './build-mirror.mjs';
import { buildPage } from './build-page.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const emptyModule = (name) => ({
  name: `empty ${name}`,
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`^${name}$`) }, ({ path }) => ({ path, namespace: 'empty' }));
    onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: 'module.exports = {};' }));
  },
});

const VENDOR_BUNDLES = {
  browser: { platform: 'browser', define: { 'process.env.NODE_ENV': '"production"' } },
  server: {
    platform: 'node',
    // y-websocket's server loads this native module only to store documents, which no example asks of it.
    plugins: [emptyModule('y-leveldb')],
    // Bundled CommonJS libraries still call require() for Node's own modules.
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  },
};
const LEFT_OUT_OF_DEMOS = ['libraries', 'test-results', 'playwright-report', 'faults-report'];

async function buildExample(folder) {
  for (const [name, options] of Object.entries(VENDOR_BUNDLES)) {
    const entry = join(folder, 'libraries', `${name}.js`);
    if (!existsSync(entry)) continue;
    const outfile = join(folder, 'vendor', `${name}.mjs`);
    await build({
      entryPoints: [entry],
      outfile,
      bundle: true,
      minify: true,
      lineLimit: 200,
      format: 'esm',
      ...options,
    });
  }
  if (!existsSync(join(folder, 'demo.json'))) return;
  const { name } = JSON.parse(readFileSync(join(folder, 'demo.json'), 'utf8'));
  const filter = (path) => !LEFT_OUT_OF_DEMOS.includes(basename(path));
  cpSync(folder, join('dist/demos', name), { recursive: true, filter });
}

rmSync('dist', { recursive: true, force: true });
const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });
// tsc writes its output despite a type error, so the build goes on, and fails at its end.
process.exitCode = status ?? 1;
chmodSync('dist/src/cli/main.js', 0o755);
cpSync('src/format/schemas', 'dist/src/format/schemas', { recursive: true });
// Examples name our reporter as a user does, and Playwright looks for it in node_modules alone.
if (!existsSync('node_modules/playwright-faults')) symlinkSync('..', 'node_modules/playwright-faults', 'junction');
await Promise.all([buildPage(), buildMirror()]);
await Promise.all(readdirSync('examples').map((name) => buildExample(join('examples', name))));
