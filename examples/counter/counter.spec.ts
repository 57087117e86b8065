import { test } from 'playwright-faults';
import { FORMS, counterApp } from './counter-app.js';

for (const via of FORMS) {
  test.replicas(`the counter adds up via ${via}`, async ({ replicas }) => {
    await replicas.fuzz(counterApp(via));
  });
}
