import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../../format/words.js';

const SHOWN_AT_FIRST = 3000;

/** Text that may be too long to lay out at every move of the cursor. */
export function LongText({ text }: { text: string }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  if (text === '') return <i class="faint">empty</i>;
  if (isWhole || text.length <= SHOWN_AT_FIRST) return <>{text}</>;
  return (
    <>
      {text.slice(0, SHOWN_AT_FIRST)}{' '}
      <button class="link" onClick={() => setWhole(true)}>
        show {count(text.length - SHOWN_AT_FIRST, 'more character')}
      </button>
    </>
  );
}
