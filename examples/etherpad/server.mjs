// Starts Etherpad on loopback with settings.json and an empty database. It is installed in .etherpad/ on first use.
import { copyFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install } from './install.mjs';

const root = fileURLToPath(new URL('.etherpad', import.meta.url));
install(root);
copyFileSync(new URL('settings.json', import.meta.url), join(root, 'settings.json'));
rmSync(join(root, 'var/dirty.db'), { force: true });
process.chdir(root);

// Nothing should leave this machine, and Etherpad has no setting to turn its update check off.
const require = createRequire(join(root, 'src/'));
Object.assign(require('./node/utils/UpdateCheck'), { check() {}, needsUpdate() {}, getLatestVersion() {} });
process.env.npm_config_update_notifier = 'false';
await require('./node/server').start();
