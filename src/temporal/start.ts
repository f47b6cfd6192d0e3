import type { RunInput, RunOptions } from '../agent/options.js';
import { DEFAULT_LIMITS, SETTING_KEYS, withSettings } from '../agent/run/limits.js';
import { inputMessagesOf, readInput } from '../agent/run/read-conversation.js';
import { reviveHistory } from '../diagnostics/json/revive-record.js';
import { runToJson } from '../diagnostics/json/save-record.js';
import { metadataFrom } from '../diagnostics/record/metadata.js';
import { sealMessage } from '../diagnostics/record/request-chain.js';
import { resumedRunIdOf } from '../diagnostics/record/resumed-run.js';
import { newRun, type Start } from '../journal/entry-format.js';
import type { Keys } from '../values/check-options.js';
import { classOf } from '../values/errors.js';
import { identityOf } from '../values/identity.js';
import type { JsonValue } from '../values/json-value.js';
import { saveAllFields } from '../values/saved-value.js';
import { kindOf } from '../values/value-kind.js';

/** The options of `runs.start`: those of `agent.run` that can be sent to a worker, and `id`. */
export interface StartOptions<Context = unknown>
  extends Omit<RunOptions<Context>, 'signal' | 'approve' | 'onEvent' | 'fallbackModels' | 'stopWhen'> {
  /**
   * The id of the run and its workflow. Defaults to a new UUID. If you start the same agent, input and context under
   * this id again, you get the first run.
   */
  readonly id?: string | undefined;
}

/** The option names that `start` knows. It includes those in `LOCAL_ONLY`, which have their own error messages. */
export const START_KEYS: Keys<StartOptions & RunOptions> = {
  ...SETTING_KEYS,
  signal: 1,
  context: 1,
  metadata: 1,
  history: 1,
  approvals: 1,
  id: 1,
};

const LOCAL_ONLY = {
  signal: 'Call run.cancel() instead.',
  approve: 'Give it to the agent on the worker, or answer with run.decide().',
  onEvent: 'Give it to the agent on the worker.',
  stopWhen: 'Give it to the agent on the worker.',
  fallbackModels: 'Give them to the agent on the worker.',
};

/** Throws for a function or a class instance, because neither would reach the worker intact. */
function requireData(value: unknown, path: string, seen = new Set<unknown>()): void {
  if (value === null || !['object', 'function', 'symbol'].includes(typeof value) || seen.has(value)) return;
  const kind = typeof value === 'object' ? kindOf(value) : 'instance';
  if (kind === 'instance') {
    const fix = 'Pass data, such as an id, and let the tool look the rest up.';
    const what = typeof value === 'object' ? `an instance of ${classOf(value)}` : `a ${typeof value}`;
    throw new TypeError(`${path} is ${what}, which can't be sent to a worker. ${fix}`);
  }
  seen.add(value);
  if (kind === 'plain' || kind === 'array') {
    for (const [key, item] of Object.entries(value as object)) requireData(item, `${path}.${key}`, seen);
  } else if (kind === 'map' || kind === 'set') requireData([...(value as Iterable<unknown>)], path, seen);
}

function saveData(value: unknown, path: string): JsonValue {
  requireData(value, path);
  return saveAllFields(value);
}

/**
 * The first change of a run's journal.
 * @throws TypeError or RangeError for a mistake in the input or the options.
 */
export function startOf(agentName: string, input: RunInput, options: Omit<StartOptions, 'id'>): Start {
  if (typeof agentName !== 'string' || agentName === '')
    throw new TypeError(
      "Name the agent to start, with an Agent or its name: runs.start(agent, input) or runs.start('clerk', input).",
    );
  for (const [key, fix] of Object.entries(LOCAL_ONLY)) {
    if (Reflect.get(options, key) !== undefined)
      throw new TypeError(`runs.start does not take \`${key}\`, because it can't be sent to a worker. ${fix}`);
  }
  const { context, metadata, history = [], approvals = {}, ...settings } = options;
  const inputMessages = inputMessagesOf(input).map(sealMessage);
  // Both throw now what a worker would find later.
  const { turn } = readInput(inputMessages, approvals);
  withSettings(DEFAULT_LIMITS, settings);
  const earlier = reviveHistory(history);
  return {
    type: 'start',
    run: newRun({
      agentName,
      parentRunId: null,
      parentSequence: null,
      inputMessages,
      metadata: metadataFrom(metadata),
      resumedRunId: resumedRunIdOf(inputMessages, earlier, turn !== undefined),
    }),
    history: earlier.map(runToJson),
    context: saveData(context, 'context'),
    settings: saveData(settings, 'options'),
    approvals,
  };
}

/** Whether two starts ask for the same run. */
export function isSameStart(a: Start, b: Start): boolean {
  const identity = ({ run, context }: Start): string => identityOf([run.agentName, run.inputMessages, context]);
  return identity(a) === identity(b);
}
