import { indented } from '../../base/words.js';

const SHOWN_LINES = 15;

/** Empty if the log is. */
export function logEndInWords(log: string): string {
  const lines = log.trimEnd().split(/\r?\n/).slice(-SHOWN_LINES);
  return log.trim() && `The server's log ends:\n${indented(lines.join('\n'))}`;
}
