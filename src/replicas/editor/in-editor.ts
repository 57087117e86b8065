import type { Locator } from '@playwright/test';
import { scanMonaco } from './monaco.js';
import { scan } from './scan.js';

export type Script<Arg, Result> = (scanEditor: () => ReturnType<typeof scan>, arg: Arg) => Result | Promise<Result>;
type InPage<Target, Result> = (target: Target, arg: unknown) => Promise<Result>;

/** Makes a function that runs `script` in an editor's frame. Playwright sends one function, so the scans are spliced in. */
export function inEditor<Arg, Result>(script: Script<Arg, Result>): (editor: Locator, arg: Arg) => Promise<Result> {
  const scanEditor = `() => (${String(scanMonaco)})(element) ?? (${String(scan)})(element)`;
  const call = `await (${String(script)})(${scanEditor}, arg)`;
  const onOne = pageFunction<Element, Result>(`async (element, arg) => ${call}`);
  const onAll = pageFunction<Element[], [Result] | undefined>(
    `async ([element, other], arg) => element && !other ? [${call}] : undefined`,
  );
  return async (editor, arg) => {
    // `evaluateAll` takes one round trip. `evaluate` takes three, but waits for the editor and refuses two matches.
    const quick = await editor.evaluateAll(onAll, arg).catch((error: Error) => {
      if (!error.message.includes('Failed to find frame')) throw error;
    });
    return quick ? quick[0] : editor.evaluate(onOne, arg);
  };
}

function pageFunction<Target, Result>(source: string): InPage<Target, Result> {
  const standIn = (): never => {
    throw new Error('This function only runs in a page.');
  };
  return Object.assign(standIn, { toString: () => source });
}
