import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeWhole } from '../base/files.js';
import type { FixtureKind, TestIdentity } from '../format/counterexample.js';
import { type Finding, redactFinding } from '../format/finding.js';
import { redactJson } from '../secrets/redact.js';
import type { Covered, Totals } from './campaign.js';
import type { Part } from './settings.js';

/** How far a violation has come. `shrinking` at the start of an attempt means that the one before it was cut short. */
export type Phase = 'found' | 'shrinking' | 'minimized' | 'reported';

export interface CampaignSummary extends Totals {
  test: TestIdentity;
  part: Part;
  kind: FixtureKind;
  seed: number;
  /** `found` is a counterexample that `search` returned, and so no failure. An `error` is told in `warnings`. */
  status: 'passed' | 'failed' | 'found' | 'vacuous' | 'error';
  durationMs: number;
  coverage: Covered;
  /** What a passing campaign prints of its coverage. */
  lines: string[];
  warnings: string[];
}

/** What one attempt of a test leaves for the next, and for the reporter. */
export interface TestState {
  campaigns: CampaignSummary[];
  violation?: { phase: Phase; findings: Finding[] };
  hasOurRetries?: boolean;
}

export interface Progress {
  /** Changes when there is news that should stay on the screen. */
  headline: string;
  status: string;
}

/** The hidden attachment that takes a test's `TestState`, less its trace, to reporters and through merged shards. */
export const STATE_ATTACHMENT = '_playwright-faults';

export function redactState({ campaigns, violation, hasOurRetries }: TestState): TestState {
  return {
    campaigns: campaigns.map((each) => ({
      ...each,
      ...redactJson({ coverage: each.coverage, lines: each.lines, warnings: each.warnings }),
    })),
    violation: violation && { ...violation, findings: violation.findings.map(redactFinding) },
    hasOurRetries,
  };
}

/** A test's files, rewritten atomically: they outlive a worker that dies. */
export class Journal {
  private readonly stateFile: string;
  private readonly progressFile: string;
  private readonly unsavedFile: string;

  constructor(outputDir: string, testId: string) {
    this.stateFile = join(outputDir, '.playwright-faults', `${testId}.json`);
    this.progressFile = join(outputDir, '.playwright-faults', `${testId}.progress.json`);
    this.unsavedFile = join(outputDir, '.playwright-faults', `${testId}.unsaved`);
  }

  /** A violation was seen, and could not be written. */
  get hasUnsavedViolation(): boolean {
    return existsSync(this.unsavedFile);
  }

  readState(): TestState {
    return read<TestState>(this.stateFile) ?? { campaigns: [] };
  }

  writeState(state: TestState): void {
    try {
      writeWhole(this.stateFile, JSON.stringify(redactState(state)));
    } catch (error) {
      // An empty file still fits on a full disk.
      if (state.violation) writeFileSync(this.unsavedFile, '');
      throw error;
    }
  }

  readProgress(): Progress | undefined {
    return read<Progress>(this.progressFile);
  }

  writeProgress(progress: Progress): void {
    try {
      writeWhole(this.progressFile, JSON.stringify(redactJson(progress)));
    } catch {
      // A full disk is reported with the result, which it must not cost.
    }
  }

  clear(): void {
    for (const file of [this.stateFile, this.progressFile, this.unsavedFile]) rmSync(file, { force: true });
  }
}

function read<T>(file: string): T | undefined {
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as T) : undefined;
}
