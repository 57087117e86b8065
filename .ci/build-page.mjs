// Bundles the timeline's page into dist/page, from where it is put into every timeline.html.
import { readFileSync, rmSync } from 'node:fs';
import { Ajv } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';
import { COMMON, licencesOf } from './bundling.mjs';

const SCHEMAS = ['trace', 'moirae-trace'];
const BUNDLED_LIBRARIES = ['preact', 'diff', 'ajv'];

// ajv compiles with `new Function`, which the page's content security policy forbids.
const precompiledValidators = {
  name: 'precompiled-validators',
  setup({ onLoad }) {
    onLoad({ filter: /format[\\/]validators\.ts$/ }, () => {
      const ajv = new Ajv({ allowUnionTypes: true, code: { source: true, esm: true } });
      for (const name of SCHEMAS)
        ajv.addSchema(JSON.parse(readFileSync(`src/format/schemas/${name}.json`, 'utf8')), name);
      const exported = Object.fromEntries(SCHEMAS.map((name, index) => [`schema${index}`, name]));
      const byName = SCHEMAS.map((name, index) => `'${name}': schema${index}`).join(', ');
      const lookUp = `const byName = { ${byName} }; export const validatorOf = (name) => byName[name];`;
      return { contents: `${standaloneCode(ajv, exported)}\n${lookUp}` };
    });
  },
};

export async function buildPage() {
  // What tsc made of the page imports preact, which users do not have.
  rmSync('dist/src/viewer/page', { recursive: true, force: true });
  await build({
    ...COMMON,
    entryPoints: ['src/viewer/page/main.tsx', 'src/viewer/page/main.css'],
    footer: licencesOf(BUNDLED_LIBRARIES),
    plugins: [precompiledValidators],
  });
}
