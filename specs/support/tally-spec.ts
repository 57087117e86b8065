const spec = (guard: string) => `
    import { test } from 'playwright-faults';
    class Tally {
      init(ctx) { ctx.broadcast({ type: 'vote' }); return { voters: [] }; }
      onMessage({ state }, from) { if (${guard}) state.voters.push(from); }
    }
    test.sim('tally', ({ sim }) => sim.fuzz({
      nodes: 3, process: Tally, until: { simTime: 100 }, seed: 1,
      invariants: { once: ({ nodes }) => nodes.every(({ state }) => !state || new Set(state.voters).size === state.voters.length) },
      faults: ['duplicate', 'drop', 'freeze'],
    }));`;

/** A sim spec whose nodes count a vote that arrives twice, and one whose nodes do not. */
export const TALLY = { mistaken: spec('true'), correct: spec('!state.voters.includes(from)') };
