import type { AnswerCheck } from '../../agent/options.js';
import { refusesJsonForString } from '../../arguments/read-input.js';
import { answerChecksIn } from '../../checks/answer-checks.js';
import { reviveHistory } from '../../diagnostics/json/revive-record.js';
import type { RecordRunOptions } from '../../diagnostics/live/builder.js';
import { withPrices } from '../../diagnostics/live/prices.js';
import { metadataFrom } from '../../diagnostics/record/metadata.js';
import type { Arguments, RunDiagnostics } from '../../diagnostics/record/types.js';
import { type ChecksByName, requireChecks, requireToolNames } from '../../tools/named-checks.js';
import type { Check, ToolOptions } from '../../tools/tool.js';
import { checkKeys, type Keys, requireCount } from '../../values/check-options.js';
import { messageOf } from '../../values/errors.js';

export type { ChecksByName };

/** A check, or several that run in order. */
export type Checks<Args, Context = unknown> = Check<Args, Context> | readonly Check<Args, Context>[];

// Read from a method, a function type also takes one whose parameter is annotated more narrowly.
type Test<Value> = { test(value: Value): boolean }['test'];
type ReadOnlyByName = Readonly<Record<string, boolean | Test<Arguments> | undefined>>;

/** What `withRecord` can be given, in every host. */
export interface GivenOptions<ChecksOfTools = ChecksByName, Context = unknown, Answer = string>
  extends Pick<RecordRunOptions, 'history' | 'metadata' | 'prices' | 'onEvent'> {
  /** The run's name on the record. By default, the name that the host has for the agent. */
  readonly agentName?: string | undefined;
  /** Checks for the tools by name, and under `'*'` for every tool. They run after any that a tool has already. */
  readonly checks?: ChecksOfTools | undefined;
  /** The tools that change nothing: their names, or by name `true`, `false` or a function of a call's arguments. */
  readonly readOnly?: readonly string[] | ReadOnlyByName | undefined;
  /**
   * Which results are failures, by tool name, and under `'*'` for each tool that has no rule of its own. The call is on
   * record as failed, and the model is told what it would have been told.
   */
  readonly failsWhen?: Readonly<Record<string, Test<unknown> | undefined>> | undefined;
  /** Holds the final answer against the record. With it, a stream holds each reply back until it has been judged. */
  readonly checkAnswer?:
    | AnswerCheck<Answer, NoInfer<Context>>
    | readonly AnswerCheck<Answer, NoInfer<Context>>[]
    | undefined;
  /** How many refused answers go back to the model before the host's call fails. 2 by default. */
  readonly maxAnswerRetries?: number | undefined;
  /** Trusted values for checks and onrecord's tools. By default, the host's own context. */
  readonly context?: Context;
  /** For the host's own tools: `ignore` drops an undeclared key instead of refusing the call. */
  readonly unknownKeys?: ToolOptions['unknownKeys'];
  /** For each tool that has no `jsonForString` of its own. */
  readonly jsonForString?: ToolOptions['jsonForString'];
  /** Is given the final record, however the run ended. What it throws becomes a process warning. */
  readonly onRecord?: ((diagnostics: RunDiagnostics) => unknown) | undefined;
}

/** Options as a run reads them. */
export interface HostOptions extends GivenOptions {
  readonly readOnly?: ReadOnlyByName | undefined;
}

const HOST_KEYS: Keys<HostOptions> = {
  agentName: 1,
  checks: 1,
  readOnly: 1,
  failsWhen: 1,
  checkAnswer: 1,
  maxAnswerRetries: 1,
  context: 1,
  unknownKeys: 1,
  jsonForString: 1,
  onRecord: 1,
  history: 1,
  metadata: 1,
  prices: 1,
  onEvent: 1,
};

/** @throws TypeError unless an option is a record whose values have one of these types. */
function requireByName(option: string, given: unknown, types: readonly string[], form: string): void {
  const isRecord = typeof given === 'object' && !Array.isArray(given) && !(Symbol.iterator in Object(given));
  const fits = (value: unknown): boolean => value === undefined || types.includes(typeof value);
  if (given !== undefined && !(isRecord && given && Object.values(given).every(fits)))
    throw new TypeError(`${option} takes ${form}.`);
}

function readOnlyByName(given: GivenOptions['readOnly']): HostOptions['readOnly'] {
  const listed = Array.isArray(given) && given.every((name) => typeof name === 'string');
  const byName = listed ? Object.fromEntries(given.map((name) => [name, true])) : given;
  const form =
    "a list of tool names, such as ['findOrder'], or an object with true, false or (args) => boolean for each name";
  requireByName('readOnly', byName, ['boolean', 'function'], form);
  return byName as HostOptions['readOnly'];
}

/**
 * Options as a run reads them, with the history revived.
 * @throws TypeError for a mistake in them, now: hosts swallow what their callbacks throw.
 */
export function readOptions(given: object): HostOptions {
  checkKeys('withRecord', given, HOST_KEYS);
  const options = given as GivenOptions;
  requireChecks(options.checks ?? {});
  requireByName('failsWhen', options.failsWhen, ['function'], "functions by tool name: { '*': (result) => boolean }");
  answerChecksIn(options.checkAnswer);
  requireCount('maxAnswerRetries', options.maxAnswerRetries, 0);
  const { unknownKeys = 'refuse' } = options;
  if (unknownKeys !== 'refuse' && unknownKeys !== 'ignore') {
    throw new TypeError(`unknownKeys must be "refuse" or "ignore", not "${unknownKeys}".`);
  }
  refusesJsonForString(options.jsonForString);
  withPrices(undefined, options.prices);
  const history = options.history && reviveHistory(options.history);
  return { ...options, readOnly: readOnlyByName(options.readOnly), history, metadata: metadataFrom(options.metadata) };
}

/**
 * @param more The host can add tools later, so only what looks like a misspelling is a mistake.
 * @throws TypeError for a setting that is about no tool, since its author believes that it is.
 */
export function requireNamedTools(options: HostOptions, names: readonly string[], more = false): void {
  for (const option of ['checks', 'readOnly', 'failsWhen'] as const)
    requireToolNames(option, options[option] ?? {}, names, more);
}

/** Hands over a final record. It never rejects, so that a failed save can't pass for a failed run. */
export async function deliver(diagnostics: RunDiagnostics, onRecord: HostOptions['onRecord']): Promise<void> {
  try {
    await onRecord?.(diagnostics);
  } catch (cause) {
    const warning = new Error(`onRecord of "${diagnostics.agentName}" threw: ${messageOf(cause)}`, { cause });
    process.emitWarning(Object.assign(warning, { name: 'OnrecordObserverWarning' }));
  }
}
