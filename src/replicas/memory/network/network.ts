import { learnSecrets } from '../../../secrets/known.js';
import { namedIn, secretsInRequestHeaders, secretsInUrl } from '../../../secrets/origins.js';
import { relayHttp } from '../../../wire/http-relay.js';
import { Link } from '../../../wire/link.js';
import { Activity } from '../../../wire/quiet.js';
import { relayWebSocket } from '../../../wire/websocket-relay.js';
import type { Wiring } from '../../../wire/wiring.js';
import type { Random } from '../random.js';
import { outsideRealms } from '../realm.js';
import type { Server } from '../server.js';
import type { VirtualClock } from '../time/virtual-clock.js';
import { MemoryHop, type MemoryRequest, type Receiver } from './hop.js';
import { ServerConnections } from './server-connection.js';

// No name under .test exists, so a request that slips past the simulation reaches nobody.
const ORIGIN = new URL('http://app.test');

// A page in memory loads no assets, so all its traffic is data.
const TRAFFIC: Wiring['traffic'] = {
  kindOf: async (request) => (request as MemoryRequest).kind,
  turnsOutData: () => true,
  isDataSocket: () => true,
  isHotReloadGreeting: () => false,
  isOwn: (url) => url.origin === ORIGIN.origin,
};
// The one server also stands for every third party, so a request may be sent to any of them twice.
const UPSTREAM: Wiring['upstream'] = { isLocal: async () => true, noteReached() {}, noteError() {} };

/** One client's way to the server, through the same link and relays as a browser's. */
export class Network {
  readonly origin = ORIGIN;
  readonly wiring: Wiring;
  private readonly connections: ServerConnections;
  private readonly sent: MemoryRequest[] = [];

  constructor(
    readonly clock: VirtualClock,
    server: () => Server,
    random: Random,
    readonly hasThirdParties: boolean,
  ) {
    this.connections = new ServerConnections(server, random);
    const link = new Link(clock);
    const activity = new Activity(clock);
    this.wiring = { clock, link, spareLink: link, traffic: TRAFFIC, upstream: UPSTREAM, awaited: new Map(), activity };
  }

  /** `receiver` is called outside the page's realm, perhaps before this returns. */
  send(request: MemoryRequest, receiver: Receiver): MemoryHop {
    this.sent.push(request);
    const hop = new MemoryHop(request, receiver, this.connections);
    if (request.isWebSocket) outsideRealms(() => relayWebSocket(this.wiring, hop));
    else void outsideRealms(() => relayHttp(this.wiring, hop));
    return hop;
  }

  learnSecrets(): void {
    for (const { url, headers } of this.sent.splice(0))
      learnSecrets([...secretsInUrl(url), ...secretsInRequestHeaders(namedIn(headers as Record<string, string>))]);
  }

  close(): void {
    this.wiring.link.close();
  }
}
