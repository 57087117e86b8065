import { syncBuiltinESMExports } from 'node:module';
import { replaceEmitters } from './emitters.js';
import { replacePageGlobals } from './page.js';
import { replaceRandomness } from './randomness.js';
import { replaceRealWork } from './real-work.js';
import { Replacements } from './replacements.js';
import { replaceSockets } from './sockets.js';
import { replaceTime } from './time.js';
import { replaceUncaught } from './uncaught.js';

const PARTS = [
  replaceTime,
  replaceRandomness,
  replacePageGlobals,
  replaceSockets,
  replaceEmitters,
  replaceUncaught,
  replaceRealWork,
];

const replacements = new Replacements();
let userCount = 0;

/** Makes the globals virtual inside realms, until the result is called. Outside realms they behave as before. */
export function installGlobals(): () => void {
  if (userCount++ === 0) {
    for (const replace of PARTS) replace(replacements);
    syncBuiltinESMExports();
  }
  return () => {
    if (--userCount > 0) return;
    replacements.undo();
    syncBuiltinESMExports();
  };
}
