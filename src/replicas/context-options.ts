import type { BrowserContextOptions } from '@playwright/test';
import { type Rule, anObject, isTypoOf, unknownName } from '../base/options.js';

const USUAL: (keyof BrowserContextOptions)[] = [
  'baseURL',
  'bypassCSP',
  'colorScheme',
  'deviceScaleFactor',
  'extraHTTPHeaders',
  'geolocation',
  'hasTouch',
  'httpCredentials',
  'ignoreHTTPSErrors',
  'isMobile',
  'locale',
  'permissions',
  'proxy',
  'serviceWorkers',
  'storageState',
  'timezoneId',
  'userAgent',
  'viewport',
];

/** Playwright ignores a misspelt option, and the client would run logged out. Its other names vary by version. */
export const someContextOptions: Rule = (value, name) => {
  anObject(value, name);
  const typo = Object.keys(value as object).find((key) => isTypoOf(key, USUAL));
  if (typo) throw unknownName(`${name} has no option`, typo, USUAL);
};
