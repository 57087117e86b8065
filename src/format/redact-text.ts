import { REDACTED, isCredentialName } from './redact-url.js';

// No match holds a quote or a backslash, so that JSON stays JSON.
const USER_AND_PASSWORD = /(?<=:\/\/)[^\s"'\\/?#@<>]+@/g;
const PARAMETER = /(?<=[?&#])([\w.%[\]-]{1,64})=[^\s"'\\&#<>“”]+/g;
const AUTHORIZATION = /\b(Bearer|Basic) (?=[\w.~+/=-]*[\d=])[\w.~+/=-]{12,}/g;

/** Text, or JSON, without the credentials of the URLs and `Authorization` values in it. Browsers' errors quote whole URLs. */
export function redactText(text: string): string {
  return text
    .replace(USER_AND_PASSWORD, '')
    .replace(PARAMETER, (whole, name: string) => (isCredentialName(name) ? `${name}=${REDACTED}` : whole))
    .replace(AUTHORIZATION, `$1 ${REDACTED}`);
}
