#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { HarnessError, SetupError } from '../base/errors.js';

const { version, description } = createRequire(import.meta.url)('playwright-faults/package.json') as {
  version: string;
  description: string;
};

// Each command is imported when it runs, so that the others start quickly.
const program = new Command('playwright-faults')
  .description(description)
  .version(version)
  .showHelpAfterError('(see --help)');

program
  .command('demo')
  .description('copy an example to ./faults-demo and run it')
  .argument('[fixture]', 'replicas, tap or sim', 'replicas')
  .action(async (name: string) => (await import('./demo.js')).demo(name));

program
  .command('view')
  .description('open the timeline of a trace')
  .argument('<file>', "a trace (ours or moirae's), or a counterexample.json with its trace.jsonl beside it")
  .option('--out <html>', 'write the page to this file, and do not open it')
  .action(async (file: string, options: { out?: string }) => (await import('./view.js')).view(file, options));

program
  .command('keep')
  .description('store a counterexample beside its spec, to be replayed before each search')
  .argument('<counterexample>', 'a counterexample.json')
  .action(async (file: string) => (await import('./keep.js')).keep(file));

program
  .command('serve')
  .description('answer requests from a tape, on loopback')
  .argument('<tape>', 'a tape file')
  .option('--port <port>', 'the port (default: any free one)')
  .option('--speed <factor>', '1 is the recorded timing, and Infinity has no waits')
  .option('--match <parts>', 'what has to match besides method and path: query, body or query,body')
  .action(async (file: string, flags: object) => (await import('./serve.js')).serve(file, flags));

program
  .command('tap')
  .description('watch a streaming app in Chrome, and mirror it live into your own UI')
  .option('--source <url>', 'open the real app')
  .option('--renderer <url>', 'open your own UI, on localhost')
  .option('--attach <port>', 'use a Chrome that runs with this --remote-debugging-port, or this CDP address')
  .option('--profile <folder>', 'the profile of the Chrome that is launched (default: ~/.playwright-faults/chrome)')
  .option('--headless', 'launch Chrome with no window')
  .option('--settings <file>', 'where endpoints and tags are kept', 'playwright-faults.tap.json')
  .option('--out <folder>', 'where tapes and specs go (default: ./tests if it is there, or else here)')
  .option('--redact <pattern...>', 'regular expressions for secrets of your own')
  .option('--port <port>', 'the port of the control page (default: any free one)')
  .action(async (flags: { settings: string }) => (await import('./tap.js')).tap(flags));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SetupError || error instanceof HarnessError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
