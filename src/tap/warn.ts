import { redactText } from '../secrets/redact.js';

export type Warn = (message: string) => void;

export function warnOnConsole(message: string): void {
  console.warn(`tap: ${redactText(message)}`);
}
