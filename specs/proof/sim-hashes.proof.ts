// NODE_BINARIES=/path/to/node22:/path/to/node24 npm run proof -- sim-hashes
import { execFileSync } from 'node:child_process';
import { isDeepStrictEqual } from 'node:util';
import { test } from '@playwright/test';
import { scriptOf } from '../sim/bundle.js';
import { PINNED_HASHES } from '../sim/pinned.js';
import { gate } from './gate.js';
import { NODES } from './shell.js';

test('the pinned traces are the same on Node 20, 22 and 24', async () => {
  test.skip(NODES.length === 1, 'NODE_BINARIES must list the paths of the other versions of Node');
  const contents = `import { traceHashes } from './specs/sim/pinned.ts';
    console.log(JSON.stringify({ version: process.versions.node, hashes: traceHashes() }));`;
  const script = await scriptOf(contents);

  const results = NODES.map((node) => JSON.parse(execFileSync(node, [script], { encoding: 'utf8' })));
  const same = results.filter(({ hashes }) => isDeepStrictEqual(hashes, PINNED_HASHES)).map(({ version }) => version);
  await gate({
    name: 'sim: pinned trace hashes',
    target: 'the same on Node 20, 22 and 24',
    measured: `the same on ${same.join(', ')} (${same.length} of ${results.length} tried)`,
    passed:
      same.length === results.length &&
      [20, 22, 24].every((major) => same.some((version) => version.startsWith(`${major}.`))),
  });
});
