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

/**
 * A conversation's messages in the format of OpenAI, Anthropic or the AI SDK; an object that holds them as `messages`,
 * perhaps with `system`, `model` and `readOnly`; or a record of ours. Each may also be JSON text.
 */
export type AuditInput = readonly object[] | SavedRun;

/** What an audit is told besides the transcript. */
export interface AuditOptions {
  /**
   * The tools that change nothing: their names, or by name whether a call does. Without it, a tool of a transcript is
   * taken for a read if its name starts with a word such as `get`, `list` or `search`.
   */
  readonly readOnly?:
    | readonly string[]
    | Readonly<Record<string, boolean | ((args: Arguments) => boolean)>>
    | undefined;
  /** By tool name, or under `'*'`: which results are failures although the log does not mark them. */
  readonly failsWhen?: Readonly<Record<string, (result: unknown) => boolean>> | undefined;
  /** The options of `requireSource`, or false to look for no invented values. */
  readonly sources?: Omit<RequireSourceOptions, 'action'> | false | undefined;
  /** The reader of `requireEvidence`, or false to look for no unsupported claims. */
  readonly evidence?: Pick<RequireEvidenceOptions, 'readClaims'> | false | undefined;
  /** Your own checks, as an agent takes them. Whatever one objects to is a finding of the kind `check`. */
  readonly checks?: ChecksByName | undefined;
  /** The same for each reply that asks for no calls. It is given the text. */
  readonly checkAnswer?: AnswerCheck | readonly AnswerCheck[] | undefined;
  /** The run's trusted values, which no log holds. */
  readonly context?: unknown;
  /** For a record: those of the conversation's earlier runs. */
  readonly history?: readonly SavedRun[] | undefined;
}

/**
 * Finds the invented values and the unsupported claims in a finished conversation, in the order that they were made.
 * It runs the code of `requireSource` and `requireEvidence`, and shows it what it would have seen at the time.
 * @throws TypeError for input that it can't read, or a mistake in the options.
 */
export async function audit(input: AuditInput, options: AuditOptions = {}): Promise<Finding[]> {
  const rules = new AuditRules(options);
  const episode = readEpisode(typeof input === 'string' ? parseEpisode(input) : input);
  return (await judgeRecord(episode, rules)).findings;
}
