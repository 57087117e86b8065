import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../../base/words.js';
import type { Timeline } from '../model/timeline.js';
import { splitAtBlamed } from '../model/tokens.js';

const SHOWN_AT_FIRST = 3000;

/** Text that may be too long to lay out at every move of the cursor. With `blameBy`, lost and doubled tokens are marked. */
export function LongText({ text, blameBy }: { text: string; blameBy?: Timeline }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  if (text === '') return <i class="faint">empty</i>;
  const shown = isWhole ? text : text.slice(0, SHOWN_AT_FIRST);
  const parts = blameBy ? splitAtBlamed(blameBy, shown) : [shown];
  return (
    <>
      {parts.map((part, at) => (at % 2 ? <mark>{part}</mark> : part))}
      {shown !== text && (
        <button class="link" onClick={() => setWhole(true)}>
          … show {count(text.length - SHOWN_AT_FIRST, 'more character')}
        </button>
      )}
    </>
  );
}
