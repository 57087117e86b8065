// Preloaded into the processes that tests start. Playwright starts a worker after each failure, and each would compile
// its bundles anew, which is a third of its time. Node has such a cache of its own only from version 22 on.
const { createHash } = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const { Script } = require('node:vm');

const FOLDER = path.join(__dirname, '../../node_modules/.cache/compiled');
// Not the rest of Playwright: code from a cache cannot call `import()`.
const BUNDLE = /[\\/]playwright(?:-core)?[\\/]lib[\\/].*(?:Bundle|expect)\.js$/;

const compile = Module.prototype._compile;
Module.prototype._compile = function (source, filename, ...rest) {
  if (!BUNDLE.test(filename)) return compile.call(this, source, filename, ...rest);
  // A cache holds the functions that its process has called, so a runner and a worker each have their own.
  const key = [process.version, path.basename(process.argv[1] ?? ''), filename, statSync(filename).mtimeMs].join();
  const file = path.join(FOLDER, createHash('sha256').update(key).digest('hex'));
  const cachedData = existsSync(file) ? readFileSync(file) : undefined;
  const script = new Script(Module.wrap(source), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.on('exit', () => {
      mkdirSync(FOLDER, { recursive: true });
      writeFileSync(`${file}.${process.pid}`, script.createCachedData());
      renameSync(`${file}.${process.pid}`, file);
    });
  }
  const { exports } = this;
  return script
    .runInThisContext()
    .call(exports, exports, Module.createRequire(filename), this, filename, path.dirname(filename));
};
