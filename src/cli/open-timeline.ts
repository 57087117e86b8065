import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Prints where a timeline is, and opens it in the user's browser if someone is there to see it. */
export async function openTimeline(file: string): Promise<void> {
  console.log(`Timeline: ${file}`);
  const { CI, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
  const hasDisplay = process.platform !== 'linux' || !!(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME);
  if (!process.stdout.isTTY || CI || !hasDisplay) return;
  const { default: open } = await import('open');
  // Under WSL the browser is a Windows program, to which `open` can only translate a path.
  await open(WSL_DISTRO_NAME ? resolve(file) : pathToFileURL(file).href);
}
