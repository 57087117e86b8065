import type { World, Worlds } from '../run/world.js';
import type { MemoryApp } from './app.js';
import { Escapes } from './escapes.js';
import { installGlobals } from './globals/install.js';
import { MemoryWorld } from './world.js';

/** Makes Worlds in memory. From the first of them until `close`, the globals are virtual for the app's code. */
export class MemoryWorlds implements Worlds {
  readonly escapes = new Escapes();
  private uninstall?: () => void;

  constructor(private readonly app: MemoryApp) {}

  make({ seed }: { seed: number }): World {
    this.uninstall ??= installGlobals();
    return new MemoryWorld(this.app, seed, this.escapes);
  }

  async close(): Promise<void> {
    this.uninstall?.();
    this.uninstall = undefined;
  }
}
