import { createDecoder, type Decoder, type Schema } from '../arguments/decoder.js';
import { refusesJsonForString } from '../arguments/read-input.js';
import { answerChecksIn, type TextCheck } from '../checks/answer-checks.js';
import type { RunLog } from '../diagnostics/record/run-log.js';
import { requireChecks, requireToolNames } from '../tools/named-checks.js';
import { checkKeys, type Keys } from '../values/check-options.js';
import { requireModel } from './model/language-model.js';
import type { AgentOptions } from './options.js';
import { DEFAULT_LIMITS, type RunLimits, SETTING_KEYS, withSettings } from './run/limits.js';
import { Toolbox } from './toolbox.js';

/** An agent's options, checked and made ready once for all its runs. */
export interface Blueprint {
  readonly options: AgentOptions<unknown, unknown, Schema | undefined>;
  readonly limits: RunLimits;
  readonly toolbox: Toolbox;
  readonly output: Decoder<unknown> | undefined;
  readonly answerChecks: readonly TextCheck[];
}

const AGENT_KEYS: Keys<AgentOptions> = {
  ...SETTING_KEYS,
  name: 1,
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

/** Tells a run's checks what its agent has that is not on record. */
export function describeAgent(log: RunLog, { options, toolbox }: Blueprint): void {
  log.setting.instructions = options.instructions;
  log.offer(toolbox.offered);
}

/** What is behind an agent. */
export function blueprintOf(agent: object): Blueprint {
  return Reflect.get(agent, BLUEPRINT);
}

/** @throws TypeError or RangeError for a mistake in the options, naming the fix. */
export function blueprintFrom(options: Blueprint['options']): Blueprint {
  if (typeof options?.name !== 'string' || options.name === '') {
    throw new TypeError('An agent needs a name: new Agent({ name, model }).');
  }
  checkKeys('An agent', options, AGENT_KEYS, 'strict');
  requireModel(options.model);
  refusesJsonForString(options.jsonForString);
  const toolbox = new Toolbox(options.tools ?? [], options);
  if (options.checks) {
    requireChecks(options.checks);
    requireToolNames('checks', options.checks, toolbox.names, options.prepareStep !== undefined);
  }
  return {
    options: { ...options },
    limits: withSettings(DEFAULT_LIMITS, options),
    toolbox,
    output: options.output && createDecoder(options.output, { root: 'value', jsonForString: options.jsonForString }),
    answerChecks: answerChecksIn(options.checkAnswer),
  };
}
