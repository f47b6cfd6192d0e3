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

// Method types are bivariant, so users can annotate the parameter with a narrower type.
type Test<Value> = { test(value: Value): boolean }['test'];
type ReadOnlyByName = Readonly<Record<string, boolean | Test<Arguments> | undefined>>;

/** The options of `withRecord`. They are the same in every framework. */
export interface GivenOptions<ChecksOfTools = ChecksByName, Context = unknown, Answer = string>
  extends Pick<RecordRunOptions, 'history' | 'metadata' | 'prices' | 'onEvent'> {
  /** The run's name on the record. Defaults to the framework's name for the agent. */
  readonly agentName?: string | undefined;
  /** Checks by tool name, and under `'*'` for every tool. They run after a tool's own checks. */
  readonly checks?: ChecksOfTools | undefined;
  /**
   * The tools that change nothing: a list of names, or an object with `true`, `false` or `(args) => boolean` for each
   * name. Any other tool counts as a write, unless it has its own `readOnly` or an MCP `readOnlyHint`.
   */
  readonly readOnly?: readonly string[] | ReadOnlyByName | undefined;
  /**
   * Says which results are failures, by tool name. The rule under `'*'` covers tools that have no rule of their own. A
   * matching call is recorded as `failed`. The model still gets the same result.
   */
  readonly failsWhen?: Readonly<Record<string, Test<unknown> | undefined>> | undefined;
  /**
   * Checks the final answer against the record. If it is refused, the model is asked again with the reason. When this
   * is set, a stream delays each reply until it has been checked.
   */
  readonly checkAnswer?:
    | AnswerCheck<Answer, NoInfer<Context>>
    | readonly AnswerCheck<Answer, NoInfer<Context>>[]
    | undefined;
  /** How often a refused answer is retried before the framework's call fails. Defaults to 2. */
  readonly maxAnswerRetries?: number | undefined;
  /** Trusted values for checks and onrecord's tools. Defaults to the framework's own context. */
  readonly context?: Context;
  /** For the framework's own tools: `ignore` drops an undeclared key. The default, `refuse`, refuses the call. */
  readonly unknownKeys?: ToolOptions['unknownKeys'];
  /**
   * What to do when a list or object is sent for a string parameter, in tools that have no such setting. The default,
   * `accept`, passes its JSON text. `refuse` refuses the call.
   */
  readonly jsonForString?: ToolOptions['jsonForString'];
  /** Called with the final record, however the run ended. If it throws, the process gets a warning. */
  readonly onRecord?: ((diagnostics: RunDiagnostics) => unknown) | undefined;
}

/** The options after `readOptions`, with `readOnly` always keyed by tool name. */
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
 * Validates the options, and revives `history`.
 * @throws TypeError for a mistake. It must throw this early, because hosts swallow errors from their callbacks.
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
 * @param more Whether the host can add tools later. If so, only a name that looks misspelled is a mistake.
 * @throws TypeError if `checks`, `readOnly` or `failsWhen` names a tool that does not exist.
 */
export function requireNamedTools(options: HostOptions, names: readonly string[], more = false): void {
  for (const option of ['checks', 'readOnly', 'failsWhen'] as const)
    requireToolNames(option, options[option] ?? {}, names, more);
}

/** Calls `onRecord`. It never rejects, so that a failed save does not look like a failed run. */
export async function deliver(diagnostics: RunDiagnostics, onRecord: HostOptions['onRecord']): Promise<void> {
  try {
    await onRecord?.(diagnostics);
  } catch (cause) {
    const warning = new Error(`onRecord of "${diagnostics.agentName}" threw: ${messageOf(cause)}`, { cause });
    process.emitWarning(Object.assign(warning, { name: 'OnrecordObserverWarning' }));
  }
}
