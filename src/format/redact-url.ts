export const REDACTED = 'REDACTED';

const CREDENTIAL_NAME =
  /auth|token|secret|passw|pwd|key$|keyid|credential|cookie|session|signature|jwt|bearer|ticket|^(sig|sid|code)$/i;

/** Whether a header or query parameter of this name is likely to carry a credential. */
export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name);
}

/** The URL without its user, password and fragment, and with the values of credential parameters replaced. */
export function redactUrl(url: string | URL): URL {
  const redacted = new URL(url);
  redacted.username = redacted.password = redacted.hash = '';
  for (const name of new Set(redacted.searchParams.keys())) {
    if (isCredentialName(name)) redacted.searchParams.set(name, REDACTED);
  }
  return redacted;
}

/** Text in which no URL has its query, which may carry a credential. */
export function withoutQueries(text: string): string {
  return text.replace(/\b((?:http|ws)s?:\/\/[^\s?'"]*)\?[^\s:)'"]*/g, '$1');
}
