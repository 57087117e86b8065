import type { JSX } from 'preact';
import type { TagView, View } from '../model.js';
import { ask, onFields, run } from './link.js';

/** Handlers that outline an element in the source while the pointer or the focus is here. */
export function outlining(target: number | string): Record<string, () => unknown> {
  const [on, off] = [() => ask('highlight', target), () => ask('highlight', null)];
  return { onPointerEnter: on, onFocusIn: on, onPointerLeave: off, onFocusOut: off };
}

export function Tags({ view: { tags, settings } }: { view: View }): JSX.Element {
  return (
    <section aria-label="Tags">
      <div class="row">
        <h2 class="grow">Tags</h2>
        <label>
          <input
            type="checkbox"
            checked={settings.forwarding}
            onChange={() => run('change', { forwarding: !settings.forwarding })}
          />{' '}
          Forward clicks, keys, input and submit
        </label>
      </div>
      {tags.length === 0 && (
        <p class="empty">
          A tag pairs an element of the source with the renderer's element that has the same <code>data-tap-tag</code>.
          Tag the input and the button to drive both tabs at once, and the answer to compare them.
        </p>
      )}
      <ul class="tags">
        {tags.map((tag) => (
          <Tag key={tag.name} tag={tag} />
        ))}
      </ul>
    </section>
  );
}

function Tag({ tag: { name, selector, inSource, inRenderer, undelivered } }: { tag: TagView }): JSX.Element {
  const isPaired = !!inSource && !!inRenderer;
  return (
    <li aria-label={name} {...outlining(name)}>
      <div class="row">
        <b class="grow">{name}</b>
        {isPaired && <span class="badge good">paired{inSource > 1 && ` · ${inSource} elements`}</span>}
        {inSource === 0 && <span class="badge bad">stale</span>}
        {inRenderer === 0 && <span class="badge warning">not in the renderer</span>}
        {(inSource === undefined || inRenderer === undefined) && <span class="badge">needs both tabs</span>}
        <button
          class="quiet"
          aria-label={`Remove ${name}`}
          title="Remove"
          onClick={() => (void ask('highlight', null), run('tag', name, null))}
        >
          ✕
        </button>
      </div>
      <form onSubmit={onFields((field) => run('tag', name, field('selector')))}>
        <input
          key={selector}
          name="selector"
          aria-label={`Selector of ${name}`}
          title="A Playwright selector. Enter applies it."
          required
          spellcheck={false}
          defaultValue={selector}
        />
      </form>
      {inSource === 0 && (
        <p class="faint">
          Nothing in the source matches now. If the page has changed for good, edit the selector, or tag the new element
          with this name.
        </p>
      )}
      {inRenderer === 0 && (
        <p class="faint">
          Add <code>data-tap-tag="{name}"</code> to its counterpart in the renderer.
        </p>
      )}
      {!!inRenderer && undelivered && (
        <p class="faint">The last action was not forwarded: the renderer {undelivered}.</p>
      )}
    </li>
  );
}
