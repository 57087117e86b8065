import type { Rule } from '../base/options.js';

export function numberOf(text: string, flag: string, check: Rule): number {
  const number = text.trim() === '' ? NaN : Number(text);
  check(Number.isNaN(number) ? text : number, flag);
  return number;
}
