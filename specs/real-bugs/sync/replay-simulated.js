// Runs one plan on the buggy version of a simulated app, and writes its trace.
import { readFileSync, writeFileSync } from 'node:fs';
import { SimReplicasDriver } from '../../../dist/src/replicas/memory/driver.js';
import * as apps from './simulated.js';

const [name, planFile, traceFile] = process.argv.slice(2);
const driver = SimReplicasDriver.for(new Map(Object.entries(apps)).get(name)('buggy'));
const { trace = '' } = await driver.run(JSON.parse(readFileSync(planFile, 'utf8')), { purpose: 'confirm' });
await driver.close();
writeFileSync(traceFile, trace);
