import { test } from '@playwright/test';
import { build } from 'esbuild';
import { ROOT } from '../support/runner.js';

/** Makes a script that any Node can run, from code that imports TypeScript files. The package stays as it was built. */
export async function scriptOf(contents: string) {
  const outfile = test.info().outputPath('script.mjs');
  const stdin = { contents, resolveDir: ROOT };
  await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  return outfile;
}
