import { messageOf } from '../../base/errors.js';
import { clipped, indented } from '../../base/words.js';
import { callUser } from '../../browser/callback.js';
import { redactText } from '../../secrets/redact.js';
import type { Violation } from '../checks/check.js';
import { startOfLastSteps } from '../checks/index.js';
import { nameOf } from '../history/events.js';
import type { Facts } from '../history/facts.js';
import { traceOf } from '../history/trace.js';
import { CALLBACK_MS } from './limits.js';
import type { LiveRun } from './live-run.js';
import { logEndInWords } from './server-log.js';

const LAST_STEPS = 15;
const LINES_PER_CLIENT = 5;
// The browser's own note on each connection that a fault has ended. The steps tell that already.
const OF_A_FAULT = /^(?:Failed to load resource: net::|WebSocket connection to )/;

/** Ends the run's history with a violation, and gives all that shows it. */
export async function evidenceOf(
  run: LiveRun,
  violation: Violation,
  withScreenshots: boolean,
): Promise<{ detail?: string; trace: string }> {
  const { history, present } = run;
  const { check, message, lanes, tokens } = violation;
  for (const { device, lane } of withScreenshots ? present : []) {
    const image = await device.screenshot();
    if (image) history.add({ type: 'screenshot', lane, mediaType: 'image/jpeg', base64: image.toString('base64') });
  }
  await run.world.learnSecrets();
  history.add({
    type: 'violation',
    check,
    message,
    lanes: lanes.length > 0 ? lanes : undefined,
    tokens: tokens?.length ? tokens : undefined,
  });
  const detail = [violation.detail, whatTheConcernedSaid(history.facts, violation), await serverLog(run)]
    .filter(Boolean)
    .join('\n\n');
  return { detail: detail || undefined, trace: traceOf(history) };
}

/** The steps may be what brought the server down. */
export async function withLastSteps(error: Error, run: LiveRun): Promise<Error> {
  const steps = run.story.length > 0 && `The run's last steps:\n${indented(run.story.slice(-LAST_STEPS).join('\n'))}`;
  error.message = [error.message, steps, await serverLog(run)].filter(Boolean).join('\n\n');
  return error;
}

function whatTheConcernedSaid(facts: Facts, { lanes, edits = [] }: Violation): string {
  const since = Math.min(startOfLastSteps(facts), ...edits.map(({ began }) => began.index));
  const concerned = lanes.length > 0 ? [...edits.map(({ lane }) => lane), ...lanes] : [...facts.lanes.keys()];
  return whatPagesSaid(facts, concerned, since);
}

/** Their console errors and dialogs after the event with this index. */
export function whatPagesSaid(facts: Facts, lanes: readonly string[], since: number): string {
  const lines = [...new Set(lanes)].flatMap((lane) => {
    const said = facts
      .lane(lane)
      .said.filter(
        ({ index, text }) => index > since && !(OF_A_FAULT.test(text) && facts.lane(lane).disturbances.length > 0),
      );
    const told = said.map(
      ({ how, text }) => `${nameOf(lane)}, ${how}: ${JSON.stringify(clipped(redactText(text), 200))}`,
    );
    return [...new Set(told)].slice(-LINES_PER_CLIENT);
  });
  return lines.length > 0 ? `What the pages said:\n${indented(lines.join('\n'))}` : '';
}

async function serverLog({ spec, world }: LiveRun): Promise<string> {
  const ask = async (): Promise<string> => String(await spec.server!.log!(world.run));
  const log = spec.server?.log
    ? await callUser('`server.log`', CALLBACK_MS.usual, ask).catch(messageOf)
    : world.serverLog;
  return logEndInWords(log ?? '');
}
