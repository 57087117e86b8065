/** The user's options, callbacks or files are wrong. Never a counterexample; the message says what to do next. */
export class SetupError extends Error {
  override name = 'SetupError';
}

/** Something that the run stands on broke: the browser, the app's server, the disk. Never a counterexample. */
export class HarnessError extends Error {
  override name = 'HarnessError';
}

export function loopbackUnreachable(listener: string): HarnessError {
  return new HarnessError(
    `The browser cannot reach ${listener}, which listens on this machine's loopback. A remote browser (connectOptions) must run on the same machine, or be given exposeNetwork: '<loopback>'.`,
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** In Chromium's words, or Firefox's. */
export function isProxyUnreachable(error: unknown): boolean {
  return /ERR_PROXY_CONNECTION_FAILED|NS_ERROR_PROXY_CONNECTION_REFUSED/.test(messageOf(error));
}
