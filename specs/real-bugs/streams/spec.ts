import type { Page } from '@playwright/test';

/** The one spec of all the apps. It has default settings, no tape, and no hint at any bug. */
export function specFor(appUrl: string, buttons: string[] = []) {
  const press = (name: string) => ({
    sameResult: true,
    run: (page: Page) => page.getByRole('button', { name }).click(),
  });
  return {
    ...(buttons.length > 0 && { actions: Object.fromEntries(buttons.map((name) => [name, press(name)])) }),
    url: '**/api/**',
    async run(page: Page) {
      await page.goto(appUrl);
      await page.getByRole('button', { name: 'Ask' }).click();
    },
    read: (page: Page) => page.locator('body').innerText(),
  };
}
