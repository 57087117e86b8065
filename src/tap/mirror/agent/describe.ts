import { TAG_ATTRIBUTES, cssString } from '../protocol.js';
import { isField, isSecret, textOf } from './controls.js';

const IMPLIED_ROLES: Record<string, string> = { a: 'link', textarea: 'textbox', select: 'combobox' };
const INPUT_ROLES: Record<string, string> = { submit: 'button', reset: 'button', range: 'slider' };
const TEST_IDS = [...TAG_ATTRIBUTES, 'data-testid', 'data-test-id', 'data-test'];
const DESCRIPTIONS = ['name', 'aria-label', 'placeholder', 'title', 'role', 'type'];
// Frameworks number their ids anew at each load, as in ":r1:", "_r_1_" and "ember1234".
const GENERATED_ID = /[:«]|_r_|\d{3}|^(radix|headlessui|mui|react-aria)/i;
const MAX_LABEL = 80;

export function roleOf(element: Element): string {
  const given = element.getAttribute('role');
  if (given) return given;
  if (element instanceof HTMLInputElement)
    return INPUT_ROLES[element.type] ?? (isField(element) ? 'textbox' : element.type);
  return IMPLIED_ROLES[element.localName] ?? (isField(element) ? 'textbox' : element.localName);
}

/** Never what was typed into a field. */
export function labelOf(element: Element): string {
  const labelledBy = element.getAttribute('aria-labelledby')?.split(' ') ?? [];
  const labels = [...labelledBy.map((id) => document.getElementById(id)), ...labelsOf(element)];
  const candidates = [
    element.getAttribute('aria-label'),
    labels.map((label) => (label ? textOf(label) : '')).join(' '),
    isField(element) || isSecret(element) ? '' : textOf(element),
    element.matches('[type=submit], [type=button]') ? element.getAttribute('value') : '',
    ...['placeholder', 'title', 'name', 'data-testid', 'id'].map((name) => element.getAttribute(name)),
  ];
  return (candidates.find((text) => text?.trim()) ?? '').replace(/\s+/g, ' ').trim().slice(0, MAX_LABEL);
}

function labelsOf(element: Element): Element[] {
  return [...((element as HTMLInputElement).labels ?? [])];
}

/** Playwright selectors, the most lasting first. Only the last is sure to find this element alone. */
export function selectorsOf(element: Element): string[] {
  const label = labelOf(element);
  const byRole = label && label.length < MAX_LABEL ? [`role=${roleOf(element)}[name=${cssString(label)}s]`] : [];
  return [...ownSelectors(element), ...byRole, cssPathOf(element)];
}

/** CSS that finds this element alone, from the nearest ancestor that has a name of its own. */
export function cssPathOf(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const scope = root instanceof ShadowRoot ? `${cssPathOf(root.host)} ` : '';
  const own = ownSelectors(element).find((selector) => root.querySelectorAll(selector).length === 1);
  if (own) return scope + own;
  const name = CSS.escape(element.localName);
  const twins = [...(element.parentNode?.children ?? [])].filter((each) => each.localName === element.localName);
  const step = twins.length > 1 ? `${name}:nth-of-type(${twins.indexOf(element) + 1})` : name;
  const { parentElement } = element;
  return parentElement && element !== document.body ? `${cssPathOf(parentElement)} > ${step}` : scope + step;
}

function ownSelectors(element: Element): string[] {
  const by = (names: string[], prefix: string): string[] =>
    names.flatMap((name) => {
      const value = element.getAttribute(name);
      return value ? `${prefix}[${name}=${cssString(value)}]` : [];
    });
  const id = element.getAttribute('id');
  const byId = id && !GENERATED_ID.test(id) ? [`#${CSS.escape(id)}`] : [];
  return [...by(TEST_IDS, ''), ...byId, ...by(DESCRIPTIONS, CSS.escape(element.localName))];
}
