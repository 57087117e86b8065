// What the diagram writes beside an event. A search finds all of it.
import { effectText, healText, operationText, phaseText, stateText } from './captions.js';
import type { Timeline } from './timeline.js';
import { inline } from './values.js';

export interface Label {
  kind:
    'action' | 'unshown' | 'fault' | 'heal' | 'error' | 'violation' | 'operation' | 'role' | 'state' | 'note' | 'quiet';
  text: string;
}

/** For what happens on a lane. */
export function labelOf(timeline: Timeline, index: number): Label | undefined {
  const event = timeline.events[index]!;
  switch (event.type) {
    case 'action': {
      const effect = effectText(event);
      // It goes first, as a long text loses its end.
      return effect ? { kind: 'unshown', text: `${effect}: ${event.text}` } : { kind: 'action', text: event.text };
    }
    case 'fault':
      return { kind: 'fault', text: event.text };
    case 'heal':
      return { kind: 'heal', text: healText(timeline, index) };
    case 'violation':
      return { kind: 'violation', text: `✕ ${event.check} fails` };
    case 'operation':
      return { kind: event.unplaceable ? 'error' : 'operation', text: operationText(event) };
    case 'state':
    case 'patch': {
      const phase = timeline.phaseAt.get(index);
      const text = phase ? phaseText(phase) : '';
      return text ? { kind: 'role', text } : { kind: 'state', text: stateText(timeline, index, 56) };
    }
    case 'log': {
      const text = event.data === undefined ? event.text : `${event.text} ${inline(event.data, 60)}`;
      if (event.level === 'error') return { kind: 'error', text: `error: ${text}` };
      return { kind: event.lane === undefined ? 'note' : 'quiet', text };
    }
    case 'timer':
      return { kind: 'quiet', text: `timer ${event.name}` };
    case 'screenshot':
      return { kind: 'quiet', text: 'screenshot' };
    default:
      return undefined;
  }
}

/** For what happens to a message. Nothing is written where it simply arrives. */
export function messageLabelOf({ events, messageAt }: Timeline, index: number): string {
  const event = events[index]!;
  if (event.type === 'send') return messageAt[index]!.heldAt === undefined ? event.label : `held: ${event.label}`;
  if (event.type === 'drop') return event.reason === 'loss' ? 'lost' : `lost: ${event.reason}`;
  return event.type === 'deliver' && event.duplicate ? 'again' : '';
}
