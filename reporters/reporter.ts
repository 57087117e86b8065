import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { FullConfig, Reporter, TestCase, TestResult } from '@playwright/test/reporter';
import { messageOf } from '../src/base/errors.js';
import { aString, anything, fields } from '../src/base/options.js';
import { cutShort } from '../src/search/cut-short.js';
import { Journal, STATE_ATTACHMENT, type TestState } from '../src/search/journal.js';
import { ourReporterIndex, reportFolder } from '../src/search/report-folder.js';
import { writeFinding } from '../src/viewer/artifacts.js';
import { campaignMessage } from '../src/viewer/message.js';
import { ProgressDisplay } from './progress.js';
import { fitRetries } from './retries.js';
import { type FinishedTest, writeSummary } from './summary.js';

export interface ReporterOptions {
  /** Relative to the config. Default: `faults-report`. */
  outputFolder?: string;
}

// These redraw lines that they printed, and would write over a status line of ours.
const REDRAWING_REPORTERS = ['list', 'line', 'dot'];

/** Shows progress, puts each minimized result on the first tab of the HTML report, and writes the summary. */
export default class FaultsReporter implements Reporter {
  private config!: FullConfig;
  private progress?: ProgressDisplay;
  private readonly tests = new Set<TestCase>();
  private isTerminated = false;
  /** CI ends a job by SIGTERM, at which Playwright would die on the spot. At SIGINT it writes its reports. */
  private readonly onTerminate = (): void => {
    this.isTerminated = true;
    process.kill(process.pid, 'SIGINT');
  };

  constructor(private readonly options: ReporterOptions = {}) {
    // Playwright adds options of its own, and `onlyFailures` under --list.
    const given = Object.entries(options).filter(([name]) => !name.startsWith('_') && name !== 'onlyFailures');
    fields({ outputFolder: aString, configDir: anything })(Object.fromEntries(given), 'The playwright-faults reporter');
  }

  printsToStdio(): boolean {
    return false;
  }

  onBegin(config: FullConfig): void {
    this.config = config;
    process.once('SIGTERM', this.onTerminate);
    const names = config.reporter.map(([name]) => name);
    // Stdout may be another reporter's JSON or XML.
    const isStdoutData = config.reporter.some(
      ([name, options]) => ['json', 'junit'].includes(name) && !options?.outputFile,
    );
    this.progress = new ProgressDisplay(
      isStdoutData ? process.stderr : process.stdout,
      !names.some((name) => REDRAWING_REPORTERS.includes(name)),
    );
  }

  onTestBegin(test: TestCase, { retry }: TestResult): void {
    if (retry === 0) fitRetries(test, journalOf(test));
    this.progress?.watch(test.id, test.title, journalOf(test));
  }

  onStdOut(): void {
    this.progress?.clear();
  }

  onTestEnd(test: TestCase): void {
    this.progress?.unwatch(test.id);
    this.tests.add(test);
    // The HTML reporter reads results in its `onEnd`, which comes before ours if it is listed first.
    if (this.isAfterHtml() && test.results.length > test.retries) showOnFirstTab(test);
  }

  async onEnd(): Promise<void> {
    this.progress?.stop();
    if (!this.config || process.argv.includes('--list')) return;
    const finished: FinishedTest[] = [];
    for (const test of this.tests) {
      const last = test.results.at(-1)!;
      const state = attachedState(last) ?? journalOf(test).readState();
      if (state.violation && !hasCounterexample(last)) {
        // What is attached has no trace. Only merged shards have nothing else.
        state.violation = journalOf(test).readState().violation ?? state.violation;
        await recover(state.violation, last);
      }
      showOnFirstTab(test);
      finished.push({ state, attachments: last.attachments });
    }
    try {
      writeSummary(reportFolder(this.config, this.options.outputFolder), finished);
    } catch (error) {
      warn(error);
    }
  }

  async onExit(): Promise<void> {
    process.off('SIGTERM', this.onTerminate);
    if (this.isTerminated) process.kill(process.pid, 'SIGTERM');
  }

  private isAfterHtml(): boolean {
    return this.config.reporter.slice(0, ourReporterIndex(this.config)).some(([name]) => name === 'html');
  }
}

function journalOf(test: TestCase): Journal {
  return new Journal(test.parent.project()!.outputDir, test.id);
}

function attachedState({ attachments }: TestResult): TestState | undefined {
  const { body, path } = attachments.find(({ name }) => name === STATE_ATTACHMENT) ?? {};
  const bytes = body ?? (path ? readFileSync(path) : undefined);
  return bytes && (JSON.parse(bytes.toString()) as TestState);
}

function hasCounterexample({ attachments }: TestResult): boolean {
  return attachments.some(({ name }) => name === 'counterexample.json');
}

/** Reports a violation that no attempt lived to report. */
async function recover(violation: NonNullable<TestState['violation']>, result: TestResult): Promise<void> {
  violation.findings = cutShort(violation.findings);
  const message = campaignMessage(violation.findings);
  result.errors.push({ message: `Error: ${message}` });
  console.error(`\n${message}\n`);
  for (const [index, finding] of violation.findings.entries()) {
    if (finding.isStored) continue;
    const files = await writeFinding(finding, dirname(finding.file), index).catch((error) => (warn(error), []));
    result.attachments.push(...files);
  }
}

/** A full disk must not keep the other tests' findings from being told. */
function warn(error: unknown): void {
  console.error(`Warning: ${messageOf(error)}`);
}

/** The HTML report opens on the first attempt, which knows only the plan as it was found. */
function showOnFirstTab({ results }: TestCase): void {
  const [first, last] = [results[0]!, results.at(-1)!];
  if (!hasCounterexample(last) || hasCounterexample(first)) return;
  first.errors = last.errors;
  first.error = last.errors[0];
  first.attachments.push(...last.attachments.filter(({ name }) => name !== STATE_ATTACHMENT));
}
