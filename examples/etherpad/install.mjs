import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const NAME = 'ep_etherpad-lite';
const VERSION = '1.8.14'; // the only one on npm

/** Installs Etherpad in `root`, laid out like a checkout of it, unless it is there. */
export function install(root) {
  const link = join(root, 'node_modules', NAME);
  if (existsSync(link)) return;
  console.error(`Installing Etherpad ${VERSION} in ${root}. This takes a minute or two, once.`);
  rmSync(root, { recursive: true, force: true });
  const download = join(root, 'download');
  for (const folder of ['download', 'node_modules', 'var']) mkdirSync(join(root, folder), { recursive: true });

  // Without the override, npm fetches sqlite3 from GitHub, though it is optional and left out.
  const manifest = { private: true, dependencies: { [NAME]: VERSION }, overrides: { sqlite3: '5.0.2' } };
  writeFileSync(join(download, 'package.json'), JSON.stringify(manifest));
  const flags = '--install-strategy=shallow --omit=optional --ignore-scripts --no-audit --no-fund --loglevel=error';
  execSync(`npm install ${flags}`, { cwd: download, stdio: 'inherit' });

  renameSync(join(download, 'node_modules', NAME), join(root, 'src'));
  rmSync(download, { recursive: true });
  // Etherpad finds its plugins with `npm ls`, which would otherwise list the project above.
  writeFileSync(join(root, 'package.json'), JSON.stringify({ private: true, dependencies: { [NAME]: 'file:src' } }));
  // Last, so that an install that was cut short starts over.
  symlinkSync(join(root, 'src'), link, 'junction');
}
