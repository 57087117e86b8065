// What the name of a header, parameter, cookie, field or variable says of its value.

const CREDENTIAL_PART =
  /auth(?!or(?!i[sz]))|token|secret|passw|passphrase|pwd|key$|keyid|credential|cookie|sess(?:ion|id)|signature|jwt|bearer|ticket|[cx]srf|^code$/i;
const CREDENTIAL_WORD = /^(?:sig|sid|sess|tok|tkn|creds?|pass|pw|otp)$/;
const ID_WORD = new RegExp(
  `^(?:${[
    'id|uuid|guid|hash|slug|name|v|version|rev|revision|cursor|offset|since|after|before|etag',
    'room|doc|document|chat|conversation|thread|channel|topic|message|item|board|page|file|model|run',
    'workspace|project|team|org|organi[sz]ation|tenant|device',
  ].join('|')})s?$`,
);
// Their names sound like credentials, and apps read them.
const HARMLESS_HEADER = /^(?:access-control-|:authority$|(?:\w+-)*(?:ratelimit-|idempotency-key$)|www-authenticate$)/i;
// Their values are random, and no secrets.
const BOOKKEEPING_HEADER = /^(?:sec|if|next|(?:x-)?b3)\b|trace|baggage|nonce|idempot|correlat|request/i;
const STANDARD_REQUEST_HEADER =
  /^(?::\w+|accept(?:-\w+)?|cache-control|connection|content-(?:type|length|encoding)|host|last-event-id|origin|pragma|range|referer|sec-(?:ch|fetch)-[\w-]+|upgrade|user-agent)$/i;

function wordsIn(name: string): string[] {
  return name.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/).flatMap((word) => word.toLowerCase() || []);
}

export function isCredentialName(name: string): boolean {
  return CREDENTIAL_PART.test(name) || wordsIn(name).some((word) => CREDENTIAL_WORD.test(word));
}

export function isCredentialHeader(name: string): boolean {
  return isCredentialName(name) && !HARMLESS_HEADER.test(name);
}

/** One that browsers send and that holds no credential. An app's own header may hold one under any name. */
export function isStandardRequestHeader(name: string): boolean {
  return STANDARD_REQUEST_HEADER.test(name);
}

/** One that the app has made up, and that may hold a credential under any name. */
export function isOwnRequestHeader(name: string): boolean {
  return !isStandardRequestHeader(name) && !BOOKKEEPING_HEADER.test(name);
}

/** Such as `chatId` or `room`: its value looks random, and only names something. */
export function isIdName(name: string): boolean {
  return !isCredentialName(name) && ID_WORD.test(wordsIn(name).at(-1) ?? '');
}

/** Where a client asks for a credential. */
export function isLoginPath(path: string): boolean {
  return /(?:^|\/)(?:[\w.-]*[._-])?(?:log[_-]?in|sign[_-]?(?:in|up)|o?auth(?:enticate|ori[sz]e)?|token|ticket)\/?$/i.test(
    path,
  );
}
