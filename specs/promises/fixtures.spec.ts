import { expect, test } from 'playwright-faults';
import promised from './api.json' with { type: 'json' };

test('the fixtures have the methods that they promised', ({ replicas, tap, sim }) => {
  for (const [name, fixture] of Object.entries({ replicas, tap, sim }))
    expect(Object.keys(fixture)).toEqual(expect.arrayContaining(promised.fixtures[name]));
});
