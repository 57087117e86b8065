/**
 * A driver with no browser, for tests of the search and of attempts. A plan is a list of numbers, and `judge` says
 * which check it fails, if any. By default that is one with both a 3 and a 7.
 */
export function toyDriver({
  judge = (numbers) => numbers.includes(3) && numbers.includes(7) && 'pair',
  ...overrides
} = {}) {
  const driver = {
    kind: 'sim',
    deterministic: false,
    passes: [],
    /** Every run so far. */
    history: [],
    rehearse: async () => undefined,
    generate: (dice) => ({ steps: Array.from({ length: 20 }, () => dice.int(0, 9)) }),
    async run(plan, options) {
      driver.history.push({ plan, ...options });
      const check = await judge(plan.steps, options);
      const work = { steps: plan.steps.length, actions: 0 };
      if (!check) return { verdict: 'pass', ...work };
      const failure = { check, message: `${plan.steps.join(' ')} is wrong`, actions: [], faults: [] };
      return { verdict: 'fail', ...work, plan, failure };
    },
    revive: (plan) => plan,
    kindOf: () => 'action',
    weigh: () => [],
    describe: (plan) => plan.steps.map((step) => `take ${step}`),
    coverage: () => ({ faults: {}, actions: {}, missing: [], lines: ['Covered: digits'], warnings: [] }),
    ...overrides,
  };
  return driver;
}
