import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename } from 'node:path';
import type { Reporter, TestCase, TestResult } from '@playwright/test/reporter';
import type { Gate } from './gate.js';

const FOLDER = 'proof-report';

/** A figure may quote a failure's message, or a program's output. */
const cellOf = (value: string | number) => String(value).trim().replaceAll('|', '\\|').replaceAll('\n', ' ');

function markdownTable([header = [], ...rows]: (string | number)[][]) {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.map(cellOf).join(' | ')} |`).join('\n');
}

/** The gates of one proof that have the same header share a table. */
function joinedTables(gates: (Gate & { proof: string })[]) {
  const joined = new Map<string, { title: string; table: (string | number)[][] }>();
  for (const { proof, name, table } of gates) {
    if (!table) continue;
    const key = `${proof} ${table[0]!.join()}`;
    const before = joined.get(key)?.table;
    joined.set(key, before ? { title: proof, table: [...before, ...table.slice(1)] } : { title: name, table });
  }
  return [...joined.values()];
}

/** Writes every gate, with its figure and verdict, to proof-report/ as JSON and Markdown. */
export default class GateReporter implements Reporter {
  private readonly gates: (Gate & { proof: string })[] = [];

  printsToStdio = () => false;

  onTestEnd(test: TestCase, result: TestResult) {
    const proof = basename(test.location.file, '.proof.ts');
    const gates: Gate[] = result.attachments
      .filter(({ name }) => name === 'gate')
      .map(({ body }) => JSON.parse(String(body)));
    const brokeOff = !['passed', 'skipped'].includes(result.status) && gates.every(({ passed }) => passed);
    if (brokeOff) gates.push({ name: test.title, target: 'runs to its end', measured: result.status, passed: false });
    this.gates.push(...gates.map((gate) => ({ proof, ...gate })));
  }

  onEnd() {
    const machine = `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`;
    const rows = this.gates.map((gate) => [
      gate.proof,
      gate.name,
      gate.target,
      gate.measured,
      gate.passed ? 'pass' : 'MISS',
    ]);
    const tables = joinedTables(this.gates).flatMap(({ title, table }) => [`## ${title}`, markdownTable(table)]);
    const summary = markdownTable([['Proof', 'Gate', 'Target', 'Measured', 'Verdict'], ...rows]);
    const markdown = `${['# Proof', machine, summary, ...tables].join('\n\n')}\n`;
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(`${FOLDER}/proof.json`, `${JSON.stringify({ machine, gates: this.gates }, null, 2)}\n`);
    writeFileSync(`${FOLDER}/proof.md`, markdown);
    console.log(`\n${markdown}`);
  }
}
