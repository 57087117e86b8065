import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { expect } from '@playwright/test';
import { WebSocketServer } from 'ws';
import { listen } from '../support/loopback.js';
import { test } from '../support/runner.js';
import { madeUpJwt, textsIn } from '../support/secrets.js';
import { attachment } from '../support/toy-project.js';

// Each reaches the app in a way of its own, and only the JWT can be told by its look.
const SECRETS = {
  typedInPrepare: 'correct horse 17',
  typedInOpen: 'swordfish',
  cookie: 'made-up-cookie-0815',
  stored: 'Zq8vK2mXw9Lp4Rt7Yb3N',
  header: 'staging-pass-99',
  basic: 'basic-pass-77',
  loginAnswer: 'f3a91c07be5d4826a0c4e1b7',
  inPage: 'u7Hq2Zr9Kx4Vm1Tb8Wn5Jd',
  csrf: 'made-up-csrf-2207',
  byRequest: 'Vb4nR8tKq2Lx7Zc5Wm9P',
  inDatabase: 'made-up-refresh-3141',
  protocol: 'Hd6sJ3fGy8Nq1Xk4Tz7B',
  jwt: madeUpJwt(),
  inArgs: madeUpJwt({ sub: 'bob' }),
};

const LOGIN = `<input type=password onchange="fetch('/login', { method: 'POST', body: new URLSearchParams({ password: value }) })
  .then((answer) => answer.json()).then(({ value }) => { window.name = value; document.title = 'in'; })">`;
const APP = `<meta name=csrf-token content=${SECRETS.csrf}><link rel=stylesheet href=/style.css><input type=password><ul></ul><script>
  const socket = new WebSocket('ws://' + location.host + '/ws?tok=' + localStorage.state + '&t=${SECRETS.inPage}', '${SECRETS.protocol}');
  indexedDB.open('app').onupgradeneeded = ({ target }) => target.result.createObjectStore('kv').put('${SECRETS.inDatabase}', 'token');
  socket.onopen = () => {
    socket.send(new TextEncoder().encode('\\x02\\x00${SECRETS.jwt}\\x01${SECRETS.inPage}'));
    socket.send(JSON.stringify({ value: window.name }));
    console.error('Signed in with', window.name, localStorage.state, '${SECRETS.jwt}', '${SECRETS.inDatabase}', window.given);
  };
  function add(item) {
    document.querySelector('ul').append(Object.assign(document.createElement('li'), { textContent: item }));
    fetch('/items', { method: 'POST', body: JSON.stringify({ item, cred: window.name }) });
  }
</script>`;

/** Its clients never learn of each other's items. */
function startApp() {
  const server = createServer(({ url }, response) => {
    const send = (type: string, body: string, more = {}) =>
      response.writeHead(200, { 'content-type': type, ...more }).end(body);
    if (url === '/style.css') send('text/css', 'li { color: teal }');
    else if (url === '/items') send('application/json', '{"saved":true}');
    else if (url === '/grant') send('application/json', `{"token":"${SECRETS.byRequest}"}`);
    else if (url !== '/login') send('text/html', url === '/door' ? LOGIN : APP);
    else
      send('application/json', `{"value":"${SECRETS.loginAnswer}"}`, { 'set-cookie': `s=${SECRETS.cookie}; HttpOnly` });
  });
  new WebSocketServer({ server }).on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
  return listen(server);
}

const specFor = (origin: string) => `import fc from 'fast-check';
import { test } from 'playwright-faults';
const secrets = JSON.parse(process.env.GIVEN);
const client = {
  extraHTTPHeaders: { 'x-stage': secrets.header },
  httpCredentials: { username: 'ann', password: secrets.basic },
  storageState: { cookies: [], origins: [{ origin: '${origin}', localStorage: [{ name: 'state', value: secrets.stored }] }] },
};
test.replicas('logs in', ({ replicas }) => replicas.fuzz({
  clients: [client, client], runs: 0, shrinkBudgetMs: 0, graceMs: 100,
  async prepare(page) {
    await page.goto('${origin}/door');
    await page.locator('input').fill(secrets.typedInPrepare);
    await page.keyboard.press('Enter');
    await page.waitForFunction('document.title');
    const { token } = await (await page.request.post('${origin}/grant', { headers: { 'x-unset': undefined } })).json();
    await page.addInitScript((given) => Object.assign(window, { given }), token);
  },
  async open(page) {
    await page.goto('${origin}/');
    await page.locator('input').fill(secrets.typedInOpen);
  },
  read: async (page) => ({ items: await page.locator('li').allTextContents(), user: await page.evaluate('name') }),
  actions: { add: { args: fc.constant(secrets.inArgs), run: (page, { token }) => page.evaluate(\`add('\${token}')\`) } },
}));`;

function traceOf(result: any) {
  const { path } = attachment(result, 'trace');
  return [...textsIn(dirname(path))].flatMap(([file, text]) => (file.startsWith(`${path}/`) ? text : [])).join('');
}

test('no file holds a login', async ({ project }) => {
  const app = await startApp();
  project.write({ 'login.spec.js': specFor(app.origin) });
  const env = { GIVEN: JSON.stringify(SECRETS), PLAYWRIGHT_HTML_OPEN: 'never' };
  const { output, tests } = await project.test(['--reporter=line,html,blob,playwright-faults/reporter'], env);
  app.close();
  const folders = ['test-results', 'faults-report', 'playwright-report', 'blob-report'];
  const texts = new Map([['the output', output], ...folders.flatMap((folder) => [...textsIn(project.path(folder))])]);
  const leaks = Object.entries(SECRETS).flatMap(([name, secret]) =>
    [...texts].filter(([, text]) => text.includes(secret)).map(([file]) => `${name} in ${file}`),
  );
  expect(output).toMatch(/convergence[^]*[a-z]{3}\d{3}/);
  expect(leaks).toEqual([]);
  const trace = traceOf(tests[0].results.at(-1));
  expect(trace.match(/\/door|getAllKeys|"name":"(set-)?cookie"/gi)).toBeNull();
  for (const shown of [/client \d: add/, /\["LI",\{\},"[a-z]{3}\d{3}"\]/, /color: teal/, /"saved":true/, /Signed in/])
    expect(shown.test(trace), String(shown)).toBe(true);
});

test('with `trace` on, the last attempt alone is traced: whole, and with all clients', async ({ project }) => {
  const app = await startApp();
  project.write({ 'login.spec.js': specFor(app.origin) });
  const { tests } = await project.test(['--trace=on'], { GIVEN: JSON.stringify(SECRETS) });
  app.close();
  const [first, second, last] = tests[0].results;
  expect(attachment(second, 'trace')).toBeUndefined();
  expect(last.attachments.filter(({ name }) => name === 'trace')).toHaveLength(1);
  expect(readFileSync(attachment(last, 'trace').path, 'latin1')).toMatch(/0-trace\.trace[^]*1-trace\.trace/);
  expect(traceOf(last).includes(SECRETS.typedInPrepare)).toBe(true);
  expect(first.steps.join('\n'), "the search's calls are no steps").not.toMatch(/navigate|goto|fill/i);
  expect(last.steps).toContainEqual(expect.stringMatching(/^client \d: add/));
});
