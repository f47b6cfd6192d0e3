import { createDecoder, type Decoder, type Schema } from '../arguments/decoder.js';
import { refusesJsonForString } from '../arguments/read-input.js';
import { answerChecksIn, type TextCheck } from '../checks/answer-checks.js';
import type { RunLog } from '../diagnostics/record/run-log.js';
import { requireChecks, requireToolNames } from '../tools/named-checks.js';
import { checkKeys, type Keys } from '../values/check-options.js';
import { requireModel } from './model/language-model.js';
import type { AgentOptions } from './options.js';
import { DEFAULT_LIMITS, limitsFor, type RunLimits, SETTING_KEYS } from './run/limits.js';
import { receiversOf, Team } from './team.js';
import { Toolbox } from './toolbox.js';

/** An agent's options, validated and prepared once for all its runs. */
export interface Blueprint {
  readonly options: AgentOptions<unknown, unknown, Schema | undefined>;
  readonly limits: RunLimits;
  readonly toolbox: Toolbox;
  readonly output: Decoder<unknown> | undefined;
  readonly answerChecks: readonly TextCheck[];
  /** Set if the agent has handoffs. The team is built on first use, when all its agents have been defined. */
  readonly team: (() => Team) | undefined;
  /** Set on the receiver of a handoff: the limits that it would have if it were run directly. */
  readonly own?: RunLimits | undefined;
  /** Returns the toolbox that has this tool. After a handoff, that can be an earlier agent's toolbox. */
  toolboxWith(toolName: string): Toolbox;
}

const AGENT_KEYS: Keys<AgentOptions> = {
  ...SETTING_KEYS,
  name: 1,
  description: 1,
  handoffs: 1,
  model: 1,
  instructions: 1,
  tools: 1,
  checks: 1,
  strictTools: 1,
  jsonForString: 1,
  output: 1,
  checkAnswer: 1,
  prepareStep: 1,
};

/** The key under which an agent holds its blueprint. */
export const BLUEPRINT: unique symbol = Symbol.for('onrecord.v1.agent');

/**
 * Gives the log what checks need and the record lacks: the agent's instructions, prices and tools. If the run starts
 * with a handoff's receiver, it also records that agent's name.
 */
export function describeAgent(log: RunLog, { options, toolbox, own }: Blueprint): void {
  if (own && log.state.activeAgent === undefined) log.change({ activeAgent: options.name });
  log.setting.instructions = options.instructions;
  log.setting.receiverPrices = own?.prices;
  log.offer(toolbox.offered);
}

/** Returns the run's active agent, or undefined if the record names an agent that `first` can't hand off to. */
export function activeIn(log: RunLog, first: Blueprint): Blueprint | undefined {
  const team = first.team?.();
  const { activeAgent } = log.state;
  if (!team) return activeAgent === undefined ? first : undefined;
  return team.member(activeAgent ?? team.holderOf(log) ?? first.options.name);
}

/** Returns an `Agent`'s blueprint. */
export function blueprintOf(agent: object): Blueprint {
  return Reflect.get(agent, BLUEPRINT);
}

/** Validates an agent's options, and builds its blueprint. @throws TypeError or RangeError for an invalid option. */
export function blueprintFrom(options: Blueprint['options']): Blueprint {
  if (typeof options?.name !== 'string' || options.name === '') {
    throw new TypeError('An agent needs a name: new Agent({ name, model }).');
  }
  checkKeys('An agent', options, AGENT_KEYS, 'strict');
  requireModel(options.model);
  refusesJsonForString(options.jsonForString);
  const { checks, handoffs, prepareStep } = options;
  if (checks) requireChecks(checks);
  const toolbox = new Toolbox(options.tools ?? [], options);
  if (checks && !handoffs) requireToolNames('checks', checks, toolbox.names, prepareStep !== undefined);
  const output =
    options.output && createDecoder(options.output, { root: 'value', jsonForString: options.jsonForString });
  let team: Team | undefined;
  const blueprint: Blueprint = {
    options: { ...options },
    limits: limitsFor({ limits: DEFAULT_LIMITS, output }, options),
    toolbox,
    output,
    answerChecks: answerChecksIn(options.checkAnswer),
    team: handoffs && ((): Team => (team ??= new Team(blueprint))),
    toolboxWith: () => toolbox,
  };
  if (handoffs && typeof handoffs !== 'function') receiversOf(options);
  return blueprint;
}
