import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type FoundElement, MAX_ELEMENTS } from '../../../tap/mirror/protocol.js';
import type { TagView, View } from '../model.js';
import { ask, onFields, run } from './link.js';
import { Tags, outlining } from './tags.js';

const REASONS = {
  native: '',
  picked: '',
  role: 'ARIA role',
  react: 'React handler',
  focusable: 'focusable',
  live: 'live region',
};

export function Elements({ view }: { view: View }): JSX.Element {
  const { elements, picked, isPicking } = view;
  const [search, setSearch] = useState('');
  const [chosen, choose] = useState<FoundElement>();
  const words = search.toLowerCase().split(/\s+/);
  const matching = elements?.filter(({ role, label, why, tag = '' }) =>
    words.every((word) => `${role} ${label} ${REASONS[why]} ${tag}`.toLowerCase().includes(word)),
  );
  const naming = picked ?? chosen;
  const hasSource = view.source.state === 'live';
  function stopNaming(): void {
    choose(undefined);
    if (picked) void ask('pick', false);
  }
  return (
    <div class="elements">
      <section aria-label="Elements of the source">
        <div class="row">
          <h2 class={elements ? '' : 'grow'}>In the source</h2>
          {elements && (
            <input
              class="grow"
              type="search"
              aria-label="Search elements"
              placeholder="Search by role or label"
              onInput={(event) => setSearch(event.currentTarget.value)}
            />
          )}
          <button disabled={!hasSource} aria-pressed={!!isPicking} onClick={() => run('pick', !isPicking)}>
            Pick in the page
          </button>
        </div>
        {isPicking && (
          <p class="note">
            Click an element in the source tab; the app does not get that click. ↑ takes its parent, and Esc gives up.
          </p>
        )}
        {naming && <Naming key={naming.id} element={naming} view={view} onDone={stopNaming} />}
        {!matching && (
          <div class="empty">
            <p>
              {!hasSource
                ? 'Choose the source tab first.'
                : view.hasScript
                  ? 'See what can be tagged.'
                  : 'So far the source is only watched. Listing or picking puts a script there, which reads and listens.'}
            </p>
            <button class="primary" disabled={!hasSource} onClick={() => run('list')}>
              List elements
            </button>
          </div>
        )}
        {matching && (
          <ul class="found scroll grow">
            {matching.map((element) => (
              <li key={element.id} class="row" {...outlining(element.id)}>
                <span class="badge role">{element.role}</span>
                <span class="grow clip">{element.label || <span class="faint">no label</span>}</span>
                <span class="faint">{element.isSecret ? 'password: never forwarded' : REASONS[element.why]}</span>
                {element.tag && <span class="badge good">{element.tag}</span>}
                {!element.tag && !element.isSecret && (
                  <button
                    aria-label={`Tag ${element.role} ${element.label}`}
                    onClick={() => (stopNaming(), choose(element))}
                  >
                    Tag
                  </button>
                )}
              </li>
            ))}
            {matching.length === 0 && <li class="empty">No element matches.</li>}
            {elements!.length === MAX_ELEMENTS && (
              <li class="faint">These are the last {MAX_ELEMENTS}. Pick others in the page.</li>
            )}
          </ul>
        )}
      </section>
      <Tags view={view} />
    </div>
  );
}

function Naming({ element, view, onDone }: { element: FoundElement; view: View; onDone: () => void }): JSX.Element {
  const { id, role, label } = element;
  const { tags, rendererTags = [] } = view;
  const tagOf = (name: string): TagView | undefined => tags.find((tag) => tag.name === name.trim());
  const words = (label.toLowerCase().match(/\p{L}[\p{L}\d]*/gu) ?? [role]).slice(0, 2).join('-');
  const [name, setName] = useState(
    [words, ...tags.map((_, index) => `${words}-${index + 2}`)].find((each) => !tagOf(each))!,
  );
  const replaced = tagOf(name);
  const offered = rendererTags.filter((each) => !tagOf(each));
  const tag = onFields(async (field) => (await run('tag', field('name'), id)) && onDone());
  return (
    <form class="row wrap naming" onSubmit={tag}>
      <span class="badge role">{role}</span>
      <span class="grow clip">{label}</span>
      <span class="faint">Tag as</span>
      <input
        name="name"
        aria-label="Tag name"
        required
        value={name}
        onInput={(event) => setName(event.currentTarget.value)}
        ref={focusOnce}
      />
      <button class="primary">{replaced ? 'Replace it' : 'Add tag'}</button>
      <button type="button" onClick={onDone}>
        Cancel
      </button>
      {replaced && (
        <p class="note">
          "{replaced.name}" is the tag of <code>{replaced.selector}</code> now.
        </p>
      )}
      {offered.length > 0 && (
        <p class="row wrap">
          <span class="faint">The renderer has</span>
          {offered.map((each) => (
            <button key={each} type="button" aria-pressed={each === name} onClick={() => setName(each)}>
              {each}
            </button>
          ))}
        </p>
      )}
    </form>
  );
}

function focusOnce(input: HTMLInputElement | null): void {
  input?.focus();
  input?.select();
}
