// How both simulators find the line at which work has escaped them.

/** Its `stack` is made into text only when it is read, which is the costly part. */
export interface Origin {
  stack?: string;
}

export function stackHere(maxFrames: number): Origin {
  const [origin, limit] = [{}, Error.stackTraceLimit];
  Error.stackTraceLimit = maxFrames;
  Error.captureStackTrace(origin, stackHere);
  Error.stackTraceLimit = limit;
  return origin;
}

/** The innermost first. */
export function framesIn({ stack }: Origin): string[] {
  const [, ...frames] = String(stack).split('\n');
  return frames.map((frame) => frame.trim());
}

/** It names a line of a file, and that is not one of Node's own. */
export function isSourceFrame(frame: string): boolean {
  return /:\d+\)?$/.test(frame) && !/[ (]node:/.test(frame);
}
