import { inspect } from 'node:util';
import { decode } from '../format/codec.js';
import { tokenAt } from '../format/tokens.js';
import type { Spec } from './options.js';
import { type ActionStep, type FaultStep, INSTANT, type ReplicasPlan, type Step } from './plan.js';

/** Any other fault that can heal does so by `heal`. */
const HEALERS: Partial<Record<FaultStep['kind'], string>> = {
  offline: 'online',
  crash: 'relaunch',
  freeze: 'thaw',
  hide: 'show',
  newTab: 'closeTab',
};

const literal = (value: unknown): string =>
  inspect(value, { depth: null, breakLength: Infinity, maxArrayLength: null, maxStringLength: null });

/** A plan as a test that uses `replicas.launch`. */
export function scriptOf(plan: ReplicasPlan, spec: Spec): string {
  const lines: string[] = [];
  let lasting: FaultStep[] = [];
  plan.steps.forEach((step, index) => {
    if (plan.checkpoints.some((at) => at <= step.at && at > (plan.steps[index - 1]?.at ?? Infinity))) {
      lines.push(...orderedReleases(lasting), 'await group.converge();');
      lasting = [];
    }
    const healing = lasting.filter(({ until = Infinity }) => until <= step.at);
    lasting = lasting.filter((fault) => !healing.includes(fault));
    lines.push(
      ...healing.flatMap(healLine),
      `await ${step.kind === 'action' ? actionCall(step) : faultCall(step)};`,
      ...pauseLine(step, plan),
    );
    if (step.kind !== 'action') lasting.push(step);
  });

  const clientCount = Math.max(...plan.clients) + 1;
  const names = Array.from({ length: clientCount }, (_, index) => `client${index}`);
  const hasOwnOptions = !!spec.readOnly?.length || spec.clients.some((options) => Object.keys(options).length > 0);
  const body = [
    '// `app` is the options that the campaign was given: share them with defineApp.',
    `const group = await replicas.launch(${hasOwnOptions ? 'app' : `{ ...app, clients: ${clientCount} }`});`,
    ...plan.joins.map(({ client }) => `// In the plan, client ${client} opens late. Here it is there from the start.`),
    `const [${names.join(', ')}] = group.clients;`,
    ...lines,
    ...orderedReleases(lasting),
    'await group.check();',
  ];
  return [`test('the counterexample', async ({ replicas }) => {`, ...body.map((line) => `  ${line}`), '});'].join('\n');
}

function actionCall({ client, action, at, args }: ActionStep): string {
  return `client${client}.act(${literal(action)}, { token: '${tokenAt(at)}'${args ? `, args: ${literal(decode(args.value))}` : ''} })`;
}

function faultCall(step: FaultStep): string {
  if (step.kind === 'serverRestart') return 'group.restartServer()';
  const args = [
    'direction' in step && literal(step.direction),
    'status' in step && step.status,
    'maxMs' in step && step.maxMs,
    'byMs' in step && step.byMs,
    'reads' in step && step.reads && '{ reads: true }',
    'letsOpen' in step && step.letsOpen && '{ letsOpen: true }',
  ];
  return `client${step.client}.${step.kind}(${args.filter(Boolean).join(', ')})`;
}

/** `converge` and `check` would let all that is held through at once. */
function orderedReleases(lasting: readonly FaultStep[]): string[] {
  return lasting.filter((step) => step.kind === 'hold' && step.release).flatMap(healLine);
}

function healLine(step: FaultStep): string[] {
  if (step.kind === 'serverRestart' || INSTANT.includes(step.kind)) return [];
  if (step.kind === 'hold')
    return [
      `await client${step.client}.release(${[step.direction, step.release].filter(Boolean).map(literal).join(', ')});`,
    ];
  const healer = HEALERS[step.kind];
  return [`await client${step.client}.${healer ? `${healer}()` : `heal(${literal(step.kind)})`};`];
}

function pauseLine({ pace }: Step, { learned }: ReplicasPlan): string[] {
  const ms = pace === 'synced' ? learned.syncMs : pace;
  return typeof ms === 'number' ? [`await client0.page.waitForTimeout(${ms});`] : [];
}
