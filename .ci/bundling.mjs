// What the bundles for the browser have in common.
import { readFileSync } from 'node:fs';

export const COMMON = { outdir: 'dist/page', bundle: true, minify: true, target: 'es2023' };

/** A footer with the licences of the libraries in a bundle. */
export function licencesOf(libraries) {
  const licences = libraries.map((name) => `${name}:\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);
  return { js: `/* This page includes these libraries.\n\n${licences.join('\n').replaceAll('\r', '')}*/` };
}
