import type { TapeStream } from '../../format/tape.js';
import { isCredentialName } from '../../secrets/names.js';

// A browser cannot add a header to a WebSocket, so apps pass their key as one of its protocols.
export const PROTOCOL_HEADER = 'sec-websocket-protocol';

const WORD = /^([A-Z]?[a-z]{0,15}|[A-Z]{1,6})\d{0,2}$/;

/** Whether a protocol may be a key, given all that the client offered: `['bearer', key]` is common. */
export function isSecretProtocol(protocol: string, offered: string[]): boolean {
  const before = offered[offered.indexOf(protocol) - 1] ?? '';
  return (
    !isName(protocol) ||
    isCredentialName(protocol) ||
    (isName(before) && /^[\w-]*(token|bearer|auth\w*|key)$/i.test(before))
  );
}

export function protocolsIn(headers: Record<string, string> = {}): string[] {
  return headers[PROTOCOL_HEADER]?.split(/[,\s]+/).filter(Boolean) ?? [];
}

/** The keys among a stream's protocols, with and without a prefix such as `bearer.`. */
export function keysInProtocols({ headers, requestHeaders }: TapeStream): string[] {
  const keys = [...protocolsIn(requestHeaders), ...protocolsIn(headers)].filter((protocol) => !isName(protocol));
  return keys.flatMap((key) => [key, key.replace(/^([a-z_-]+\.)+/i, '')]);
}

/** Such as `graphql-transport-ws` or `v12.stomp`. */
function isName(protocol: string): boolean {
  return protocol.split(/[._+-]/).every((word) => WORD.test(word));
}
