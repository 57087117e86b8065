import type { Message, Timeline } from './timeline.js';

/** The message whose arrival on `lane` led at once to the event at `index`. In a simulation, that is its handler's. */
export function causeOf({ events, messageAt }: Timeline, index: number, lane?: string): Message | undefined {
  for (let before = index - 1; events[before]?.t === events[index]!.t; before--) {
    const { type } = events[before]!;
    if (type === 'timer' || type === 'action' || type === 'heal') return undefined;
    if (type !== 'deliver') continue;
    return lane === undefined || messageAt[before]!.send.to === lane ? messageAt[before] : undefined;
  }
  return undefined;
}

/** The messages that led, one to the next, to the violation: the last first. */
export function chainToViolation(timeline: Timeline, maxLength: number): Message[] {
  const chain: Message[] = [];
  let message = timeline.violation && causeOf(timeline, timeline.violation.index);
  while (message && chain.length < maxLength) {
    chain.push(message);
    message = causeOf(timeline, message.sentAt, message.send.from);
  }
  return chain;
}

/** The messages that a lane sent straight before and after a fault that is over at once: the two sides of a cut. */
export function aroundFaults({ events, messageAt }: Timeline): Message[] {
  return events.flatMap((event, index) => {
    if (event.type !== 'fault' || event.id !== undefined) return [];
    return [-1, 1].flatMap((way) => {
      const neighbour = events[index + way]?.type === 'state' ? index + 2 * way : index + way;
      const message = messageAt[neighbour];
      return message && event.lanes.includes(message.send.from) ? message : [];
    });
  });
}

/** In a stream, an action's place is told by the messages on both sides of it. */
export function aroundActions({ header, events, messages }: Timeline): Message[] {
  return events.flatMap(({ type }, index) => {
    if (type !== 'action' || header.kind !== 'tap') return [];
    const before = messages.findLastIndex(({ sentAt }) => sentAt < index);
    return messages.slice(Math.max(0, before), before + 2);
  });
}
