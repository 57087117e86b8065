import { SetupError } from '../../base/errors.js';
import { type Rule, aFunction, anInteger, fields } from '../../base/options.js';
import { type AnyOptions, MAX_CLIENTS, OPTION_RULES, type Spec, specOf } from '../options.js';
import type { BrowserOption, SimReplicasOptions } from './types.js';

const NAME = 'sim.replicas';

const IN_ITS_PLACE: Record<BrowserOption, string> = {
  setup: 'Set a run up in `serve`.',
  prepare: 'Log in inside `open`.',
  create: 'Make the document in `serve`, or in `open` of client 0, which comes first.',
  teardown: 'A run leaves nothing behind.',
  editor: 'There is no page: give `read` and `actions`.',
  server: 'The simulator restarts the server that `serve` gives, and moves its clock.',
  url: 'Faults touch all traffic.',
};

const RULES: Record<string, Rule> = {
  ...Object.fromEntries(Object.entries(OPTION_RULES).filter(([name]) => !(name in IN_ITS_PLACE))),
  serve: aFunction,
  clients: anInteger(1, MAX_CLIENTS),
};

export function resolveSimOptions(options: SimReplicasOptions): Spec {
  for (const [name, advice] of Object.entries(IN_ITS_PLACE))
    if (name in Object(options)) throw new SetupError(`${NAME} has no option "${name}". ${advice}`);
  fields(RULES, ['serve', 'open', 'read', 'actions'])(options, NAME);
  // The World opens the clients and restarts the server.
  const inWorld = { open() {}, read: options.read.bind(options), server: { restart() {} } };
  const spec = specOf({ ...options, ...inWorld } as unknown as AnyOptions, { isSimulated: true });
  if (spec.faults.hide) throw new SetupError(`${NAME} has no fault "hide": a simulated client has no tab to hide.`);
  return spec;
}
