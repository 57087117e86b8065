import { codecOf } from './codec.js';

const BADGE_EVERY_MS = 4000;
const REFUSALS = [404, 409];

const QUERIES = {
  Doc: 'query Doc($doc: ID!, $since: Int!) { changes(doc: $doc, since: $since) }',
  Save: 'mutation Save($doc: ID!, $ops: [Op!]!, $since: Int) { save(doc: $doc, ops: $ops, since: $since) }',
  Badge: 'query Badge($doc: ID!) { unread(doc: $doc) }',
};

/** The server's HTTP API, as REST or as GraphQL. A call rejects unless the app's own server has answered it. */
export function apiOf(design, { origin, runId }) {
  const codec = codecOf(design);
  const base = `${origin}/docs/${runId}`;

  async function request(method, url, value, timeoutMs) {
    const aborter = timeoutMs ? new AbortController() : undefined;
    const timer = aborter && setTimeout(() => aborter.abort(), timeoutMs);
    try {
      const content = value && { body: codec.encode(value), headers: { 'content-type': codec.type } };
      const response = await fetch(url, { method, ...content, signal: aborter?.signal });
      const text = await response.text();
      if (!response.ok && !REFUSALS.includes(response.status)) throw new Error(`${method} gave ${response.status}`);
      return codec.decode(text);
    } finally {
      clearTimeout(timer);
    }
  }
  const call = (method, url, value) => request(method, url, value, design.timeoutMs);

  if (design.graphql) {
    async function ask(operationName, variables) {
      const body = { operationName, query: QUERIES[operationName], variables: { doc: runId, ...variables } };
      return (await call('POST', `${origin}/graphql`, body)).data;
    }
    // A badge is not worth a retry.
    const askForBadge = () => void ask('Badge').catch(() => {});
    if (design.graphql === 'badgeOnTimer') setInterval(askForBadge, BADGE_EVERY_MS);
    return {
      read: async (since) => (await ask('Doc', { since })).changes,
      async write(ops, since) {
        if (design.graphql === 'badgeOnWrite') askForBadge();
        return (await ask('Save', { ops, since })).save;
      },
    };
  }

  return {
    read: (since) => call('GET', `${base}/changes?since=${since}`),
    waitForChange: (since) => request('GET', `${base}/changes?since=${since}&wait`),
    merge: (payload) => call('POST', `${base}/merge`, { payload }),
    write(ops, since) {
      if (design.sends !== 'put') return call('POST', `${base}/ops`, { ops, since });
      return call('PUT', `${base}/fields/${ops[0].key}`, { value: ops[0].value, since });
    },
  };
}
