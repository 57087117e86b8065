import { pathToFileURL } from 'node:url';
import { type Page, test as base, expect } from '@playwright/test';
import { writeTrace } from '../../src/viewer/artifacts.js';

/** Writes a trace's pictures, and opens one from file://. The page must throw nothing and ask for nothing else. */
export const test = base.extend<{ show: (trace: string, file?: string) => Promise<void> }>({
  async show({ page }, use, testInfo) {
    const problems: string[] = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('request', (request) => /\/timeline\.\w+$|^data:/.test(request.url()) || problems.push(request.url()));
    let written = 0;
    await use(async (trace, file = 'timeline.html') => {
      const folder = testInfo.outputPath(String(written++));
      await writeTrace(trace, folder);
      await page.goto(`${pathToFileURL(folder).href}/${file}`);
    });
    expect(problems).toEqual([]);
  },
});

export const captionOf = (page: Page) => page.getByRole('status');
export const stateOf = (page: Page, lane: string) =>
  page.getByRole('article', { name: lane, exact: true }).getByTestId('state');
export const diagramOf = (page: Page) => page.getByRole('group', { name: 'Sequence diagram' });
