import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';

/** Signed by nothing. */
export function madeUpJwt(claims: object = { sub: 'ann', exp: 1 }) {
  const parts = [{ alg: 'HS256' }, claims, 'a made-up signature of some length'];
  return parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
}

/** The text of every file in a folder, and of those inside zip files and Playwright's HTML report, by their paths. */
export function textsIn(folder: string) {
  const texts = new Map<string, string>();
  function add(name: string, content: Uint8Array) {
    const text = Buffer.from(content).toString('latin1');
    const embedded = /data:application\/zip;base64,([\w+/=]{100,})/.exec(text)?.[1];
    const zip = name.endsWith('.zip') ? content : embedded && Buffer.from(embedded, 'base64');
    texts.set(name, text);
    for (const [inner, bytes] of Object.entries(zip ? unzipSync(zip) : {})) add(`${name}/${inner}`, bytes);
  }
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }))
    if (statSync(join(folder, name)).isFile()) add(join(folder, name), readFileSync(join(folder, name)));
  return texts;
}
