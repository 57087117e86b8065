import { createRequire } from 'node:module';
import type { Ajv, ValidateFunction } from 'ajv';

const require = createRequire(import.meta.url);
const validators = new Map<string, ValidateFunction>();
let ajv: Ajv | undefined;

/** The validator of `schemas/<name>.json`. In the timeline's page, the build puts precompiled ones in this file's place. */
export function validatorOf(name: string): ValidateFunction {
  // Loaded on first use: most workers never read a stored file.
  ajv ??= new (require('ajv') as typeof import('ajv')).Ajv({ discriminator: true, allowUnionTypes: true });
  if (!validators.has(name)) validators.set(name, ajv.compile(require(`./schemas/${name}.json`) as object));
  return validators.get(name)!;
}
