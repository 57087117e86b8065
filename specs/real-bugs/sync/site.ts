import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const FOLDER = fileURLToPath(new URL('.', import.meta.url));

export type Version = 'buggy' | 'fixed';
export type Site = Awaited<ReturnType<typeof startApp>>;

export interface AppFiles {
  /** All three are paths under apps/. */
  page: string;
  server: string;
  serviceWorker?: string;
  /** The browser's import that stands for `<library>-buggy` or `<library>-fixed`. */
  library?: string;
}

/** One app on one version of its library, with its server in a process of its own. */
export async function startApp({ page, server, serviceWorker, library }: AppFiles, version: Version) {
  const folder = mkdtempSync(join(tmpdir(), 'sync-bug-'));
  await build({
    absWorkingDir: FOLDER,
    entryPoints: { page: `apps/${page}`, ...(serviceWorker && { worker: `apps/${serviceWorker}` }) },
    outdir: join(folder, 'public'),
    publicPath: '/',
    alias: library ? { [library]: `${library}-${version}` } : {},
    define: { 'process.env.VERSION': JSON.stringify(version) },
    loader: { '.wasm': 'file' },
    bundle: true,
    minify: true,
    format: 'esm',
  });

  async function listen(port: number) {
    const child = fork(join(FOLDER, 'serve.js'), [JSON.stringify({ server, version, folder, port })], { execArgv: [] });
    const exited = once(child, 'exit');
    const [answer] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
    if (!answer) throw new Error(`apps/${server} did not start.`);
    async function stop() {
      if (child.connected) child.disconnect();
      await exited;
    }
    return { port: answer as number, stop };
  }

  let running = await listen(0);
  return {
    url: `http://127.0.0.1:${running.port}`,
    restart: async () => {
      await running.stop();
      running = await listen(running.port);
    },
    close: async () => {
      await running.stop();
      rmSync(folder, { recursive: true });
    },
  };
}
