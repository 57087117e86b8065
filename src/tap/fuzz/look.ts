import type { Page } from '@playwright/test';
import { TIMED_OUT, within } from '../../browser/callback.js';

/** What a user sees of the whole page, whatever `read` picks from it. */
export interface Look {
  /** How many are rendered. */
  elements: number;
  /** It shows no text, no picture and no control. */
  isEmpty: boolean;
  /** Its text, and the controls that can be used. */
  key: string;
}

const LIMIT_MS = 1000;

/** Gives nothing for a page that is busy, or on its way to another. */
export async function lookAt(page: Page): Promise<Look | undefined> {
  const look = await within(LIMIT_MS, page.evaluate(describeDocument)).catch(() => undefined);
  return look === TIMED_OUT ? undefined : look;
}

/** Whether the app has gone from the page, as when an error unmounts it. A bare page that only lacks its answer has not. */
export function isBlank(look: Look | undefined, usualElements: number): boolean {
  return !!look?.isEmpty && usualElements > 0 && look.elements <= usualElements / 2;
}

/** Runs in the page. */
function describeDocument(): Look {
  const elementsIn = (root: ParentNode | null): Element[] =>
    Array.from(root?.querySelectorAll(':not(script, style, link, template, noscript)') ?? []).flatMap((element) => [
      element,
      ...elementsIn(element.shadowRoot),
    ]);
  const isShown = (element: Element | null): boolean =>
    // Such an element has no box of its own, and shows its text in its parent's.
    element && getComputedStyle(element).display === 'contents'
      ? isShown(element.parentElement ?? (element.getRootNode() as ShadowRoot).host)
      : !!element?.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const hasText = (parent: ParentNode | null): boolean =>
    Array.from(parent?.childNodes ?? []).some((node) => node instanceof Text && node.data.trim());
  const elements = elementsIn(document.body).filter(isShown);
  const controls = elements.filter((each) =>
    each.matches('button, input, textarea, select, img, svg, canvas, video, iframe'),
  );
  const showsText =
    (isShown(document.body) && hasText(document.body)) ||
    elements.some((each) => hasText(each) || hasText(each.shadowRoot));
  return {
    elements: elements.length,
    isEmpty: !showsText && controls.length === 0,
    key: JSON.stringify([document.body?.innerText.trim(), controls.map((each) => each.matches(':disabled'))]),
  };
}
