// Installs JupyterLab in .jupyter/, unless it is there or JUPYTER names another, and gives it an empty home.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const PACKAGES = ['jupyterlab=4.6.4', 'jupyter-collaboration=4.2.1'];
const SETTINGS = {
  // Nothing should leave this machine.
  'apputils-extension/notification': { fetchNews: 'false', checkForUpdates: false },
  // All cells are drawn, so that each can be clicked.
  'notebook-extension/tracker': { windowingMode: 'none' },
};
const path = (name) => fileURLToPath(new URL(`.jupyter/${name}`, import.meta.url));

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

export default function install() {
  if (!process.env.JUPYTER && !existsSync(path('installed'))) {
    console.error(`Installing ${PACKAGES.join(' and ')} in ${path('')}. This takes a minute, once.`);
    const create = ['create', '--yes', '--quiet', '--prefix', path('programs'), '--channel', 'conda-forge'];
    if (spawnSync('micromamba', [...create, ...PACKAGES], { stdio: 'inherit' }).status !== 0)
      throw new Error('JupyterLab could not be installed. Install micromamba, or set JUPYTER to your `jupyter-lab`.');
    // Last, so that an install that was cut short starts over.
    write(path('installed'), '');
  }
  rmSync(path('home'), { recursive: true, force: true });
  mkdirSync(path('home/notebooks'), { recursive: true });
  for (const [name, settings] of Object.entries(SETTINGS))
    write(path(`home/.jupyter/lab/user-settings/@jupyterlab/${name}.jupyterlab-settings`), JSON.stringify(settings));
}
