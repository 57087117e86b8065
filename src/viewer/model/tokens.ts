import { count, escapeRegExp } from '../../base/words.js';
import { caption } from './captions.js';
import type { Timeline } from './timeline.js';
import { wordsIn } from './values.js';

export interface TokenStep {
  index: number;
  text: string;
  /** Here the token was lost or doubled. */
  isHarm: boolean;
}

/** How many tokens are looked for in every message. */
export const MAX_FOLLOWED = 12;

/** Who wrote a token, which messages carried it, and where it appeared, doubled and vanished. */
export function tokenHistory(timeline: Timeline, token: string): TokenStep[] {
  const steps: TokenStep[] = [];
  const tell = (index: number, isHarm = false): number => steps.push({ index, text: caption(timeline, index), isHarm });
  for (const [index, event] of timeline.events.entries()) {
    if (event.type === 'action' && event.token === token) tell(index);
  }
  for (const { send, sentAt, heldAt, ends } of timeline.messages) {
    if (!`${send.label} ${wordsIn(send.data)}`.includes(token)) continue;
    const [from, to] = [send.from, send.to].map((lane) => timeline.lane(lane).label);
    const text = `${from} → ${to}${heldAt === undefined ? '' : ', held'}: ${send.label}`;
    steps.push({ index: sentAt, text, isHarm: false });
    for (const end of ends) if (timeline.events[end]!.type === 'drop') tell(end, true);
  }
  for (const { label, states } of timeline.lanes) {
    let before = 0;
    for (const [index, state] of states.all()) {
      const copies = wordsIn(state).split(token).length - 1;
      if (copies === before) continue;
      const text = copies === 0 ? 'no longer has it' : copies === 1 ? 'has it' : `has it ${count(copies, 'time')}`;
      steps.push({ index, text: `${label} ${text}.`, isHarm: copies !== 1 });
      before = copies;
    }
  }
  return steps.sort((one, other) => one.index - other.index);
}

/** `text` in parts, of which every second one is a token that the violation names. */
export function splitAtBlamed({ violation }: Timeline, text: string): string[] {
  const tokens =
    violation?.tokens?.slice(0, MAX_FOLLOWED).filter((token) => token !== '' && text.includes(token)) ?? [];
  if (tokens.length === 0) return [text];
  return text.split(new RegExp(`(${tokens.map(escapeRegExp).join('|')})`));
}
