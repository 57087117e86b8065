export { isCredentialName } from './secrets/names.js';
export { REDACTED, redactUrl, withoutQueries } from './secrets/redact.js';
