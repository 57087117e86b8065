import { nameOf } from '../history/events.js';
import type { Check } from './check.js';

export const recovers: Check = {
  byDefault: true,
  stages: ['checkpoint', 'end'],
  *violations({ lanes }) {
    for (const { id, readError } of lanes.values()) {
      if (readError === undefined) continue;
      const message = `${nameOf(id)} does not work once all faults are healed`;
      yield { check: 'recovers', message, detail: readError, lanes: [id] };
    }
  },
};
