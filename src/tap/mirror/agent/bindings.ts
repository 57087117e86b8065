import { markSecret } from './controls.js';

export interface Bound {
  tag: string;
  index: number;
}

const OBSERVED = { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true };

/** Which elements carry which tag. Node resolves the locators, so this is always a little behind the page. */
export class Bindings {
  private readonly tags = new Map<string, { elements: Element[]; boundAt: number; sureUpTo: number }>();
  private readonly observer = new MutationObserver((records) => this.note(records));
  private readonly changedInside = new WeakMap<Node, number>();
  private readonly changedItself = new WeakMap<Node, number>();
  private version = 0;

  constructor(
    private readonly onChange: () => void,
    private readonly isOurs: (node: Node) => boolean,
  ) {
    this.observe(document);
  }

  /** An observer does not see into shadow roots. */
  observe(root: Node): void {
    this.observer.observe(root, OBSERVED);
  }

  bind(tag: string, elements: Element[]): void {
    for (const element of elements) if (element.getRootNode() !== document) this.observe(element.getRootNode());
    // The locator was resolved some time before this call, but after the last.
    this.tags.set(tag, { elements, boundAt: this.version, sureUpTo: this.tags.get(tag)?.boundAt ?? this.version });
  }

  keep(names: string[]): void {
    for (const name of this.tags.keys()) if (!names.includes(name)) this.tags.delete(name);
  }

  elementsOf(tag: string): Element[] {
    return this.tags.get(tag)?.elements ?? [];
  }

  of(element: Element): Bound | undefined {
    const found = [...this.tags].find(([, { elements }]) => elements.includes(element));
    return found && { tag: found[0], index: found[1].elements.indexOf(element) };
  }

  /** Whether the element has changed, or come, since the tags were last bound. */
  isInDoubt(element: Element): boolean {
    if (this.tags.size === 0) return true;
    const sureUpTo = Math.min(...[...this.tags.values()].map((tag) => tag.sureUpTo));
    const isNew = (versions: WeakMap<Node, number>, node: Node): boolean => (versions.get(node) ?? 0) > sureUpTo;
    return isNew(this.changedInside, element) || lineOf(element).some((node) => isNew(this.changedItself, node));
  }

  /** Takes in the changes that the observer has not been told of yet. */
  catchUp(): void {
    this.note(this.observer.takeRecords());
  }

  dispose(): void {
    this.observer.disconnect();
  }

  private note(records: MutationRecord[]): void {
    const theirs = records.filter(({ target, addedNodes, removedNodes }) => {
      return ![target, ...addedNodes, ...removedNodes].some(this.isOurs);
    });
    if (theirs.length === 0) return;
    const version = ++this.version;
    for (const { target, addedNodes, attributeName, oldValue } of theirs) {
      if (attributeName === 'type' && oldValue?.toLowerCase() === 'password') markSecret(target as Element);
      for (const node of attributeName ? [target] : addedNodes) this.changedItself.set(node, version);
      if (this.changedInside.get(target) === version) continue;
      for (const node of lineOf(target)) this.changedInside.set(node, version);
    }
    this.onChange();
  }
}

/** A node and its ancestors, through shadow roots. */
function lineOf(start: Node): Node[] {
  const line: Node[] = [];
  for (let node: Node | null = start; node; node = node instanceof ShadowRoot ? node.host : node.parentNode) {
    line.push(node);
  }
  return line;
}
