import { distance } from 'fastest-levenshtein';
import { type TapeStream, parseUrl } from '../../format/tape.js';
import { MASK } from '../../secrets/marks.js';
import { isDocument } from '../tape/answers.js';
import { areIds, isId } from '../tape/ids.js';

/** `sure`: no other route would look so. `possible`: a neighbouring route may. */
export type Nearness = 'sure' | 'possible';

// Nearly all routes of an app share these, so they are no sign of kinship.
const COMMON_SEGMENT = /^(_?api|rest|t?rpc|public|ws|v\d\w*)$/;
const MAX_TYPOS = 2;

/** What was redacted can be anything. */
export function fits(recorded: string, actual: string): boolean {
  const [first = '', ...rest] = recorded.split(MASK);
  const last = rest.pop();
  if (last === undefined) return recorded === actual;
  // A RegExp would try every way to share a long body among its many gaps.
  let end = first.length;
  for (const part of rest) {
    const at = actual.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return actual.startsWith(first) && actual.slice(end).endsWith(last);
}

/** Whether two paths are the same but for their ids. */
export function fitsPath(recorded: string, actual: string): boolean {
  return fits(recorded, actual) || allFit(recorded.split('/'), actual.split('/'), fitsSegment);
}

/** How close a request comes to a stream that it does not fit. */
export function nearnessOf(
  stream: TapeStream,
  request: { kind: string; method: string; url: URL },
): Nearness | undefined {
  if (stream.url === undefined || stream.kind !== request.kind) return undefined;
  const [recorded, actual] = [segmentsOf(parseUrl(stream.url)), segmentsOf(request.url)];
  const isAtPath = allFit(recorded, actual, fitsLoosely);
  const nearness =
    (stream.method ?? request.method) !== request.method
      ? isAtPath && 'possible'
      : isAtPath
        ? 'sure'
        : nearnessOfPaths(recorded, actual);
  // A tape made of a whole session has many plain responses, and each has neighbours.
  return nearness && !isDocument(stream) ? nearness : undefined;
}

function nearnessOfPaths(recorded: string[], actual: string[]): Nearness | undefined {
  if (recorded.length !== actual.length) {
    const [short, long] = recorded.length < actual.length ? [recorded, actual] : [actual, recorded];
    const fitsWithout = (index: number): boolean => {
      const rest = long.toSpliced(index, 1);
      return short === recorded ? allFit(short, rest, fitsLoosely) : allFit(rest, short, fitsLoosely);
    };
    return short.some(isName) && long.some((_, index) => fitsWithout(index)) ? 'possible' : undefined;
  }
  const places = [...recorded.keys()].filter((index) => !fitsLoosely(recorded[index]!, actual[index]!));
  if (places.every((index) => isId(recorded[index]!))) {
    // `/chat/history` may be a route beside `/chat/:id`. Between two names, or with digits in it, a word is an id.
    const isParameter = (index: number): boolean =>
      recorded.slice(0, index).some(isName) &&
      (recorded.slice(index + 1).some(isName) || /^(?=.{6})(\D*\d){2}/.test(actual[index]!));
    return places.every(isParameter) ? 'sure' : 'possible';
  }
  const [place, ...others] = places.filter((index) => !isId(recorded[index]!)) as [number, ...number[]];
  if (others.length > 0) return undefined;
  const isTypo = distance(recorded[place]!, actual[place]!) <= Math.min(MAX_TYPOS, recorded[place]!.length / 4);
  return isTypo || recorded.toSpliced(place, 1).some(isName) ? 'possible' : undefined;
}

function fitsSegment(recorded: string, actual: string): boolean {
  if (fits(recorded, actual)) return true;
  // An id may have a file's ending, or an action such as `:stream`.
  const [ending = ''] = /[.:][a-z]\w*$/i.exec(recorded) ?? [];
  const stem = (segment: string): string => segment.slice(0, segment.length - ending.length);
  return actual.endsWith(ending) && areIds(stem(recorded), stem(actual));
}

function fitsLoosely(recorded: string, actual: string): boolean {
  return recorded.toLowerCase() === actual.toLowerCase() || fitsSegment(recorded, actual);
}

function allFit(recorded: string[], actual: string[], fit: typeof fits): boolean {
  return recorded.length === actual.length && recorded.every((segment, index) => fit(segment, actual[index]!));
}

function segmentsOf({ pathname }: URL): string[] {
  return pathname.split('/').filter(Boolean);
}

function isName(segment: string): boolean {
  return !COMMON_SEGMENT.test(segment) && !isId(segment);
}
