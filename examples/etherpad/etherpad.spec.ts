import { test } from 'playwright-faults';
import { etherpad } from './pad.js';

test.replicas('a pad converges', async ({ replicas, request }) => {
  await replicas.fuzz({ ...etherpad(request), budgetMs: 120_000 });
});
