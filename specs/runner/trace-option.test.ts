import { type TestInfo, expect, test } from '@playwright/test';
import { wantsWholeTrace } from '../../dist/fixtures/stage.js';
import { traceWhen } from '../../dist/fixtures/undocumented/trace-when.js';

test("`test.use` overrules the project's `trace`, and our own value for it does not", () => {
  const inEffect = ['off', { mode: 'retain-on-failure' }, traceWhen(() => false)] as const;
  const wanted = (trace?: string) =>
    inEffect.map((each) => wantsWholeTrace({ project: { use: { trace } } } as TestInfo, each));
  expect(wanted('on')).toEqual([false, true, true]);
  expect(wanted()).toEqual([false, true, false]);
});
