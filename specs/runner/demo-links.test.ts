import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { linkMissingPackages } from '../../src/cli/demo.js';

test("a demo is linked anew once npm's cache has been cleared", () => {
  // Outside the project, whose own packages would be found.
  const folder = mkdtempSync(join(tmpdir(), 'faults-demo-'));
  try {
    const link = join(folder, 'node_modules', 'playwright-faults');
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(join(folder, 'gone'), link, 'junction');
    linkMissingPackages(folder);
    expect(existsSync(join(link, 'package.json'))).toBe(true);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
