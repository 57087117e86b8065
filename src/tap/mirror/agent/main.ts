// The script that goes into the renderer, and into the source once it is tagged. The build bundles it.
import {
  type Agent,
  type ElementAgent,
  type FoundElement,
  MAX_ELEMENTS,
  type Report,
  type Role,
  TAG_ATTRIBUTES,
  cssString,
} from '../protocol.js';
import { Bindings } from './bindings.js';
import { UserWatch } from './user-watch.js';
import { interestOf, isControl, isSecret, isVisible, shownBy, textOf } from './controls.js';
import { labelOf, roleOf, selectorsOf } from './describe.js';
import { listen } from './events.js';
import { Performer } from './perform.js';
import { Picker } from './picker.js';

/** The agent becomes the global `name`, and reports through the CDP binding `${name}Report`. */
export function install(name: string, role: Role): void {
  const globals = globalThis as unknown as Record<string, ((text: string) => void) | undefined>;
  if (globals[name]) return;
  const report = (message: Report): void => globals[`${name}Report`]?.(JSON.stringify(message));
  const lifetime = new AbortController();
  const ids = new WeakMap<Element, number>();
  const known = new Map<number, WeakRef<Element>>();
  // From the clock, so that an id from before a reload names nothing after it.
  let lastId = Math.floor(performance.timeOrigin) * 1000;
  let isChangeTold = false;

  const picker = new Picker((element) => report({ type: 'picked', element: element && described(element) }));
  const bindings = new Bindings(changed, (node) => node === picker.outline);
  const user = new UserWatch(bindings, report);
  const performer = new Performer(report);
  const listeners = role === 'source' ? user.listeners : performer.listeners;

  function changed(): void {
    listenToUser();
    if (!isChangeTold) report({ type: 'changed' });
    isChangeTold = true;
  }

  function listenToUser(): void {
    // First, so that what picks an element is not forwarded either.
    listen(picker.listeners, lifetime.signal);
    listen(listeners, lifetime.signal);
    listen({ input: changed }, lifetime.signal);
  }

  function described(element: Element): FoundElement {
    if (!ids.has(element)) known.set(++lastId, new WeakRef(element));
    if (!ids.has(element)) ids.set(element, lastId);
    return {
      id: ids.get(element)!,
      role: roleOf(element),
      label: labelOf(element),
      why: interestOf(element) ?? 'picked',
      tag: bindings.of(element)?.tag,
      isSecret: isSecret(element),
    };
  }

  function* everyElement(root: Document | ShadowRoot): Generator<Element> {
    for (const element of root.querySelectorAll('*')) {
      yield element;
      if (!element.shadowRoot) continue;
      bindings.observe(element.shadowRoot);
      yield* everyElement(element.shadowRoot);
    }
  }

  const agent: Agent & ElementAgent = {
    bind(elements, tag) {
      isChangeTold = false;
      bindings.bind(tag, elements);
      return { count: elements.length, shown: shownBy(elements) };
    },
    discover() {
      isChangeTold = false;
      for (const [id, element] of known) if (!element.deref()) known.delete(id);
      const found = [...everyElement(document)].filter((element) => interestOf(element) && isVisible(element));
      // A chat's long history comes before its composer.
      return found.slice(-MAX_ELEMENTS).map(described);
    },
    tagNames() {
      const names = [...everyElement(document)].flatMap((element) =>
        TAG_ATTRIBUTES.flatMap((name) => element.getAttribute(name) ?? []),
      );
      return [...new Set(names)];
    },
    selectors(id) {
      const element = known.get(id)?.deref();
      return element?.isConnected ? selectorsOf(element) : [];
    },
    highlight(target) {
      const byTag = typeof target === 'string' ? bindings.elementsOf(target).at(-1) : undefined;
      picker.highlight(typeof target === 'number' ? known.get(target)?.deref() : byTag);
    },
    texts() {
      const selectors = TAG_ATTRIBUTES.flatMap((attribute) =>
        [...document.querySelectorAll(`[${attribute}]`)]
          .filter((element) => !isControl(element) && element.localName !== 'form')
          .map((element) => `[${attribute}=${cssString(element.getAttribute(attribute)!)}]`),
      );
      return (selectors.length > 0 ? [...new Set(selectors)] : ['body']).map((selector) => {
        return { selector, texts: [...document.querySelectorAll(selector)].map(textOf) };
      });
    },
    isOnly: (elements, id) => elements.length === 1 && elements[0] === known.get(id)?.deref(),
    keepTags: (names) => bindings.keep(names),
    settle: (doubt) => user.settle(doubt),
    perform: (elements, action) => performer.perform(elements, action),
    pick: (isOn) => picker.switch(isOn),
    dispose() {
      lifetime.abort();
      picker.switch(false);
      bindings.dispose();
      delete globals[name];
      delete globals[`${name}Report`];
    },
  };
  Object.defineProperty(globalThis, name, { value: agent, configurable: true });
  listenToUser();
  if (window === top) report({ type: 'loaded', url: location.href });
}
