import { SetupError } from '../base/errors.js';
import { validatorOf } from './validators.js';

/** Returns `value` as a `T` if it fits `schemas/<name>.json`. `where` starts the error otherwise. */
export function validated<T>(name: string, value: unknown, where: string): T {
  const validate = validatorOf(name);
  if (validate(value)) return value as T;
  const { instancePath, message, params } = validate.errors![0]!;
  const detail: unknown = params.allowedValues ?? params.allowedValue ?? params.tagValue;
  const subject = instancePath === '' ? 'it' : instancePath;
  throw new SetupError(`${where} is not valid: ${subject} ${message}${detail ? ` (${JSON.stringify(detail)})` : ''}.`);
}
