import { SetupError } from '../../base/errors.js';
import { type TapeStream, bodyOf } from '../../format/tape.js';
import { asksForStream, isDocument, nonAnswerOf } from '../tape/answers.js';
import { endpointOf } from '../tape/catalogue.js';
import { printable } from './story.js';

const MAX_TOLD = 3;
const MAX_EXCERPT = 120;

/** Throws if these streams of a tape lack the answer that a campaign is to test. */
export function checkAnswered(streams: readonly TapeStream[], name: string): void {
  const answers = streams.filter((stream) => !nonAnswerOf(stream));
  const answered = new Set(answers.map(endpointOf));
  const hasStream = answers.some((stream) => !isDocument(stream));
  // Beside a real stream, a visitor's 401 or an empty reply to a command is part of the app's normal work.
  const lacking = streams.filter((stream) => {
    if (answered.has(endpointOf(stream))) return false;
    return !hasStream || (asksForStream(stream) && !nonAnswerOf(stream)!.isEmpty);
  });
  if (lacking.length > 0) throw noAnswerError(lacking, name);
}

export function noAnswerError(nonAnswers: readonly TapeStream[], name: string): SetupError {
  const advice =
    'Give the server what it lacks, such as a key or a login, or pass a "tape" of a real answer. To test how the page shows this very response, set expectError: true.';
  return new SetupError(`There is no answer to fuzz in ${name}:\n\n${nonAnswerLines(nonAnswers)}\n\n${advice}`);
}

export function nonAnswerLines(nonAnswers: readonly TapeStream[]): string {
  const lines = nonAnswers.map((stream) => {
    const body = printable(bodyOf(stream), MAX_EXCERPT);
    return `  ${endpointOf(stream)} ${nonAnswerOf(stream)!.what}${body && `: «${body}»`}`;
  });
  return [...new Set(lines)].slice(0, MAX_TOLD).join('\n');
}
