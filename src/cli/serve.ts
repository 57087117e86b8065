import { indented } from '../base/words.js';
import { aMatch, aNumericSpeed, aPort } from '../tap/options.js';
import type { Match } from '../tap/replay/library.js';
import { Player } from '../tap/replay/player.js';
import { libraryOf } from '../tap/replay/replay.js';
import { servePlayer } from '../tap/replay/serve.js';
import { loadTape } from '../tap/tape/store.js';
import { numberOf } from './flags.js';

export interface ServeFlags {
  port?: string;
  speed?: string;
  match?: string;
}

export async function serve(file: string, flags: ServeFlags): Promise<void> {
  const port = numberOf(flags.port ?? '0', '--port', aPort);
  const speed = numberOf(flags.speed ?? '1', '--speed', aNumericSpeed);
  const match = flags.match?.split(',').map((part) => part.trim()) ?? [];
  aMatch(match, '--match');

  const { tape, name } = loadTape(file);
  const library = libraryOf(tape, name, { match: match as Match[] });
  const player = new Player(library, { speed });
  player.onMiss = () => console.error(player.misses.pop()!.message);
  player.onEvent = ({ request }, event) => {
    if (event.type === 'head') console.log(`${request.method} ${request.url.pathname} ${event.status}`);
  };
  // This server outlives a test, so any site that is open in a browser could find its port.
  const { origin } = await servePlayer(player, { port, isLocalOnly: true });
  console.log(`Serving ${file} at ${origin}\n${indented(library.endpoints.join('\n'))}\nCtrl-C stops it.`);
}
