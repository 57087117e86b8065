import { SetupError } from '../../base/errors.js';
import { framesIn, isSourceFrame, stackHere } from '../../search/stack.js';

export const MAX_FRAMES = 60;
const OUR_FRAME = /[\\/]src[\\/](?:replicas|wire|browser)[\\/][\w\\/-]+\.[jt]s:/;
const OF_A_LIBRARY = /[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)(?!.*node_modules)/;

export const LOADED_TOO_EARLY =
  'It was loaded before the simulation, and has kept the real function. Load it, and all that imports it, with ' +
  '`await import()` inside `serve` or `open`, and nowhere else in this Playwright project.';

/** What the app's code has done in one campaign that a simulation cannot follow. */
export class Escapes {
  private first?: SetupError;

  /** `what` follows the host's name, as in "set a real timer". */
  note(host: string, what: string, advice: string, frames = framesHere()): SetupError {
    const error = new SetupError(escapeInWords(host, what, advice, frames));
    this.first ??= error;
    return error;
  }

  /** An escape takes the place of a run's result, and of any error that has followed from it. */
  watch<T>(run: Promise<T>): Promise<T> {
    return run.finally(() => this.first && Promise.reject(this.first));
  }
}

function escapeInWords(host: string, what: string, advice: string, frames: readonly string[]): string {
  const places = frames.filter(isAppFrame);
  const library = OF_A_LIBRARY.exec(places[0] ?? '')?.[1];
  const caller = library && places.find((frame) => !OF_A_LIBRARY.test(frame));
  const lines = [places[0], caller].flatMap((frame) => (frame ? `  ${frame}` : []));
  const heading = `In the simulation, ${host} ${what}${library ? `, in the library "${library}"` : ''}.`;
  return [heading, ...lines, advice].join('\n');
}

/** The lines of the stack, the innermost first. */
export function framesHere(): string[] {
  return framesIn(stackHere(MAX_FRAMES));
}

/** It is a line of the app or of a library, and not Node's or ours. */
export function isAppFrame(frame: string): boolean {
  return isSourceFrame(frame) && !OUR_FRAME.test(frame);
}
