import { mkdirSync } from 'node:fs';
import { type BrowserContext, chromium } from '@playwright/test';
import { SetupError, messageOf } from '../../base/errors.js';
import { firstLine } from '../../base/words.js';
import { isLocal } from '../../tap/mirror/local.js';
import { findBrowser } from '../find-browser.js';

/** A way to get a browser. */
export interface Connector {
  /** A browser that we launch is ours to close. One that we attach to is only let go of, and may come back. */
  isOurs: boolean;
  connect(): Promise<BrowserContext>;
}

const CONNECT_TIMEOUT_MS = 15_000;

export function launching(profile: string, headless: boolean): Connector {
  const browser = findBrowser({ needsWindow: !headless });
  if (!browser) throw new SetupError('There is no Chrome here. Install one, set CHROME_PATH to one, or use --attach.');
  const { DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (!headless && process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY)
    throw new SetupError('There is no display for a window of Chrome. Use --attach, or --headless.');
  return {
    isOurs: true,
    async connect() {
      try {
        // It will hold logins.
        mkdirSync(profile, { recursive: true, mode: 0o700 });
        return await chromium.launchPersistentContext(profile, {
          ...browser,
          headless,
          // A person uses this browser, on real sites.
          chromiumSandbox: !headless && process.getuid?.() !== 0,
          viewport: null,
          colorScheme: null,
          handleSIGINT: false,
          handleSIGTERM: false,
          handleSIGHUP: false,
        });
      } catch (error) {
        const isTaken = /ProcessSingleton|existing browser session|already in use/i.test(messageOf(error));
        const cause = isTaken ? 'another Chrome is using it. Close that, or give another --profile' : causeOf(error);
        throw new SetupError(`Cannot launch Chrome with the profile ${profile}: ${cause}.`);
      }
    },
  };
}

/** `target` is a port, or the address of a CDP endpoint. */
export function attachingTo(target: string): Connector {
  const address = /^\d+$/.test(target) ? `http://127.0.0.1:${target}` : withScheme(target);
  if (!/^(http|ws)s?:/.test(address) || !isLocal(address)) {
    throw new SetupError(
      `--attach must be a port or an address on this machine, such as http://127.0.0.1:9222, but is "${target}".`,
    );
  }
  return {
    isOurs: false,
    async connect() {
      try {
        const browser = await chromium.connectOverCDP(address, { noDefaults: true, timeout: CONNECT_TIMEOUT_MS });
        return browser.contexts()[0]!;
      } catch (error) {
        throw new SetupError(
          `Cannot attach to ${address}: ${causeOf(error)}. Start Chrome with --remote-debugging-port=${new URL(address).port} and a --user-data-dir of its own.`,
        );
      }
    },
  };
}

/** What a user types for a tab, as a URL. */
export function addressOf(text: string): string {
  const address = withScheme(text.trim());
  if (URL.canParse(address) && /^(https?|file):/.test(address)) return new URL(address).href;
  throw new SetupError(`"${text}" is not the address of a page, such as http://localhost:5173.`);
}

function withScheme(text: string): string {
  if (/^[a-z][\w+.-]*:(?!\d+(\/|$))/i.test(text)) return text;
  return `${isLocal(`http://${text}`) ? 'http' : 'https'}://${text}`;
}

/** Playwright's errors start with the name of the call, and go on with its log. */
export function causeOf(error: unknown): string {
  return firstLine(messageOf(error))
    .replace(/^\w+\.\w+: /, '')
    .replace(/\.$/, '');
}
