import { createRequire } from 'node:module';
import type { Ajv, ValidateFunction } from 'ajv';
import { SetupError } from './errors.js';

const require = createRequire(import.meta.url);
const validators = new Map<string, ValidateFunction>();
let ajv: Ajv | undefined;

/** Returns `value` as a `T` if it fits `schemas/<name>.json`. `where` starts the error otherwise. */
export function validated<T>(name: string, value: unknown, where: string): T {
  const validate = validators.get(name) ?? compile(name);
  if (validate(value)) return value as T;
  const { instancePath, message, params } = validate.errors![0]!;
  const detail: unknown = params.allowedValues ?? params.allowedValue ?? params.tagValue;
  const subject = instancePath === '' ? 'it' : instancePath;
  throw new SetupError(`${where} is not valid: ${subject} ${message}${detail ? ` (${JSON.stringify(detail)})` : ''}.`);
}

function compile(name: string): ValidateFunction {
  // Loaded on first use: most workers never read a stored file.
  ajv ??= new (require('ajv') as typeof import('ajv')).Ajv({ discriminator: true, allowUnionTypes: true });
  const validate = ajv.compile(require(`./schemas/${name}.json`) as object);
  validators.set(name, validate);
  return validate;
}
