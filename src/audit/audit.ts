import type { AnswerCheck } from '../agent/options.js';
import type { RequireEvidenceOptions } from '../checks/claims/require-evidence.js';
import type { RequireSourceOptions } from '../checks/sources/require-source.js';
import type { SavedRun } from '../diagnostics/json/revive-record.js';
import type { Arguments } from '../diagnostics/record/types.js';
import type { ChecksByName } from '../tools/named-checks.js';
import { parseEpisode, readEpisode } from './episode.js';
import type { Finding } from './findings.js';
import { judgeRecord } from './judge-record.js';
import { AuditRules } from './rules.js';

/** No JSON text ends like this. */
const FILE_NAME = /^.{1,500}\.(?:json|jsonl|ndjson|gz)$/i;

/**
 * One conversation to audit. It can be a list of OpenAI, Anthropic or AI SDK messages, an object with `messages` (and
 * optionally `system`, `model` and `readOnly`), or a run's record. Each may also be given as JSON text, which keeps
 * every digit of long numbers.
 */
export type AuditInput = readonly object[] | SavedRun;

/** Options for `audit`. For `onrecord audit --options`, export them as `auditOptions`. */
export interface AuditOptions {
  /**
   * The tools that change nothing: a list of names, or an object that maps each name to a boolean or a function of the
   * arguments. By default, a transcript's tool counts as a read if its name has a word such as `get`, `list` or
   * `search`.
   */
  readonly readOnly?:
    | readonly string[]
    | Readonly<Record<string, boolean | ((args: Arguments) => boolean)>>
    | undefined;
  /** For each tool name, or `'*'` for all: a function that returns true for a failure that the log does not mark. */
  readonly failsWhen?: Readonly<Record<string, (result: unknown) => boolean>> | undefined;
  /** Options for `requireSource`, which finds invented values. False turns it off. It is on by default. */
  readonly sources?: Omit<RequireSourceOptions, 'action'> | false | undefined;
  /** Options for `requireEvidence`, which finds unsupported claims. False turns it off. It is on by default. */
  readonly evidence?: Pick<RequireEvidenceOptions, 'readClaims'> | false | undefined;
  /** Your own checks on calls, in the form that an agent takes. Each objection is a finding of the kind `check`. */
  readonly checks?: ChecksByName | undefined;
  /**
   * Your own checks on answers. Each gets the text of every reply that has no calls, even if the agent had a typed
   * answer.
   */
  readonly checkAnswer?: AnswerCheck | readonly AnswerCheck[] | undefined;
  /** The run's `context`, which logs don't hold. Its values count as a source, and it is passed to your checks. */
  readonly context?: unknown;
  /** The records of the conversation's earlier runs. They count as sources and evidence, and are not audited. */
  readonly history?: readonly SavedRun[] | undefined;
}

/**
 * Finds the invented values and unsupported claims in a finished conversation, in the order that they occurred. It runs
 * `requireSource` and `requireEvidence` on each step, with only what had happened up to that step. It calls no model
 * and no tool.
 *
 * Rejects with a `TypeError` for unreadable input or a mistake in the options, and with anything that your checks
 * throw.
 */
export async function audit(input: AuditInput, options: AuditOptions = {}): Promise<Finding[]> {
  const rules = new AuditRules(options);
  if (typeof input === 'string' && FILE_NAME.test(input))
    throw new TypeError(
      `audit takes a log's contents, and not its path. Pass readFileSync(${JSON.stringify(input)}, 'utf8').`,
    );
  const episode = readEpisode(typeof input === 'string' ? parseEpisode(input) : input);
  return (await judgeRecord(episode, rules)).findings;
}
