import { callUser, within } from '../browser/callback.js';
import { messageOf } from '../format/errors.js';
import { indented } from '../format/words.js';
import type { Breach } from './checks.js';
import { LIMITS_MS } from './client.js';
import type { Cluster } from './cluster.js';
import type { Session } from './session.js';

const LOG_LINES = 15;
const SCREENSHOT_LIMIT_MS = 3000;

/** Ends the run's trace with a breach, and gives all that shows it. */
export async function evidenceOf(
  cluster: Cluster,
  breach: Breach,
  withScreenshots: boolean,
): Promise<{ detail?: string; trace: string }> {
  const { check, message, lanes, tokens } = breach;
  if (withScreenshots) await addScreenshots(cluster);
  await cluster.learnSecrets();
  cluster.trace.add({ type: 'violation', check, message, lanes, tokens });
  const detail = [breach.detail, await serverLog(cluster)].filter(Boolean).join('\n\n');
  return { detail: detail || undefined, trace: cluster.trace.text() };
}

/** The steps may be what brought the server down. */
export async function withLastSteps(error: Error, { story, cluster }: Session): Promise<Error> {
  const steps = story.length > 0 && `The run's last steps:\n${indented(story.slice(-LOG_LINES).join('\n'))}`;
  error.message = [error.message, steps, await serverLog(cluster)].filter(Boolean).join('\n\n');
  return error;
}

async function addScreenshots({ present, trace }: Cluster): Promise<void> {
  for (const { page, lane } of present) {
    const image = await within(SCREENSHOT_LIMIT_MS, page.screenshot({ type: 'jpeg', quality: 70, scale: 'css' })).catch(
      () => undefined,
    );
    if (Buffer.isBuffer(image))
      trace.add({ type: 'screenshot', lane, mediaType: 'image/jpeg', base64: image.toString('base64') });
  }
}

async function serverLog({ app, run }: Cluster): Promise<string | undefined> {
  if (!app.server?.log) return undefined;
  const log = String(await callUser('`server.log`', LIMITS_MS.callback, () => app.server!.log!(run)).catch(messageOf));
  return log.trim() && `The server's log ends:\n${indented(log.trimEnd().split(/\r?\n/).slice(-LOG_LINES).join('\n'))}`;
}
