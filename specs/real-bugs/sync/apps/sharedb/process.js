// Its client was written for a bundler that supplies this.
globalThis.process = { nextTick: (task) => queueMicrotask(task) };
