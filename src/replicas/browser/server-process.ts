import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { get as getHttp } from 'node:http';
import { get as getHttps } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { SetupError } from '../../base/errors.js';
import { seconds } from '../../base/words.js';
import { TIMED_OUT, within } from '../../browser/callback.js';
import { redactText } from '../../secrets/redact.js';
import { logEndInWords } from '../run/server-log.js';
import type { StopSignal } from '../types.js';
import { LIMITS_MS } from './limits.js';

const MAX_LOG_LENGTH = 64_000;
const ASK_AGAIN_MS = 50;
// As for `webServer`, a server that redirects or wants a login is up.
const FIRST_BAD_STATUS = 404;
// Its input ends when this process does, also by a signal that no handler sees.
const KILL_GROUP_AT_END_OF_INPUT = 'read line; kill -s KILL -- "-$0"';

export interface ServerCommand {
  command: string;
  url: string;
  cwd?: string;
  env?: Record<string, string>;
}

/** The app's server, where `server.command` is given. It has a process group of its own, which ends with it. */
export class ServerProcess {
  /** Set if it has ended by itself. */
  problem?: string;
  private output = '';
  private child?: ChildProcess;
  private ended: Promise<unknown> = Promise.resolve();
  private started?: Promise<void>;
  private isStopping = false;
  private isClosed = false;

  constructor(private readonly options: ServerCommand) {}

  /** What it has printed in the run under way. */
  get log(): string {
    return stripVTControlCharacters(this.output);
  }

  /** Starts it for the first run. */
  async beginRun(): Promise<void> {
    if (!this.problem) this.output = '';
    await (this.started ??= this.start());
  }

  async restart(signal: StopSignal): Promise<void> {
    // A restart would hide that it had crashed.
    if (this.problem) throw new Error(this.problem);
    await this.stop(signal);
    this.output += `(restarted after ${signal})\n`;
    await this.start();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.stop('SIGTERM');
  }

  private async start(): Promise<void> {
    const { url } = this.options;
    if ((await statusOf(url)) !== undefined)
      throw new SetupError(
        `Something answers at ${url} already, so \`server.command\` was not started. Stop that, and take it out of ` +
          '`webServer`. Tests that run at the same time each need a port of their own.',
      );
    if (this.isClosed) return;
    this.spawn();
    const deadline = performance.now() + LIMITS_MS.serverStart;
    for (let status; (status = await statusOf(url)) === undefined || status >= FIRST_BAD_STATUS;) {
      if (!this.child) throw this.errorWithLog(this.problem ?? 'The test ended while its server was starting.');
      if (performance.now() > deadline)
        throw this.errorWithLog(
          `${seconds(LIMITS_MS.serverStart)} after \`server.command\` started, ${url} ` +
            `${status ? `answers ${status}` : 'does not answer'}. Check \`server.url\`.`,
        );
      await sleep(ASK_AGAIN_MS);
    }
  }

  private spawn(): void {
    const { command, cwd, env } = this.options;
    // The fourth pipe shows that the server still runs, also if its output is redirected and its shell has gone.
    const child = spawn(command, {
      cwd,
      env: { ...process.env, ...env },
      shell: true,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    child.on(
      'error',
      () => (this.problem = `\`server.command\` could not be started in ${cwd}. Check \`server.cwd\`.`),
    );
    if (child.pid === undefined) return;
    for (const stream of [child.stdout!, child.stderr!])
      stream.setEncoding('utf8').on('data', (text) => (this.output = (this.output + text).slice(-MAX_LOG_LENGTH)));
    const killer = spawn('/bin/sh', ['-c', KILL_GROUP_AT_END_OF_INPUT, String(child.pid)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    child.on('close', (code, signal) => {
      this.child = undefined;
      if (!this.isStopping) this.problem = `\`server.command\` ended by itself, with ${signal ?? `exit code ${code}`}.`;
      killer.stdin.end();
    });
    [this.child, this.isStopping] = [child, false];
    this.ended = Promise.all([once(child, 'close'), once(killer, 'close')]);
  }

  private async stop(first: StopSignal): Promise<void> {
    this.isStopping = true;
    for (const signal of [first, 'SIGKILL']) {
      if (this.child) signalGroup(this.child.pid!, signal);
      if ((await within(LIMITS_MS.serverStop, this.ended)) !== TIMED_OUT) return;
    }
    // What has left the group cannot be found, but must not keep this process alive.
    for (const stream of this.child?.stdio ?? []) stream?.destroy();
    await this.ended;
  }

  private errorWithLog(message: string): SetupError {
    return new SetupError(redactText([message, logEndInWords(this.log)].filter(Boolean).join('\n\n')));
  }
}

function signalGroup(id: number, signal: string): void {
  try {
    process.kill(-id, signal);
  } catch {
    // It has just ended.
  }
}

/** Undefined if nothing answers. */
function statusOf(url: string): Promise<number | undefined> {
  const get = url.startsWith('https:') ? getHttps : getHttp;
  const options = { agent: false, rejectUnauthorized: false, signal: AbortSignal.timeout(LIMITS_MS.serverAnswer) };
  return new Promise((resolve) =>
    get(url, options, (response) => resolve(response.destroy().statusCode)).on('error', () => resolve(undefined)),
  );
}
