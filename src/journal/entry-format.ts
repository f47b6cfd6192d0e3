import type { Change } from '../agent/run/run-state.js';
import { type RunHeadJson, type RunJson, runToJson } from '../diagnostics/json/save-record.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import { type RunHead, RunLog, type RunProgress } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type { ApprovalRecord } from '../diagnostics/record/types.js';
import type { ApprovalDecision } from '../tools/call/approval.js';
import type { JsonValue } from '../values/json-value.js';

const VERSION = 1;

/** The most that one entry may hold. */
const MAX_ENTRY_BYTES = 32 * 2 ** 20;

/** The first change of every journal: what the client asked for. */
export interface Start {
  readonly type: 'start';
  readonly run: RunJson;
  readonly history: readonly RunJson[];
  readonly context: JsonValue;
  readonly settings: JsonValue;
  readonly approvals: Readonly<Record<string, ApprovalDecision>>;
}

/** An attempt claims a task. Only the attempt with the latest claim may write for that task. */
export interface Claim {
  readonly by: string;
  /** When Temporal scheduled the attempt, so that an earlier one can't take the task back. */
  readonly rank: number;
  /** The first sequence that is the task's to use. */
  readonly sequence: number;
  /** The tree's next sequence, as of this claim. If it moves, other work has overlapped. */
  readonly next: number;
  /** Which call of the turn it makes. */
  readonly index?: number | undefined;
}

/** Is written just before a side effect. It holds what to record if the attempt dies before it reports the outcome. */
export type Intent =
  | { readonly completion: CompletionJson }
  | {
      readonly call: ToolCallJson;
      readonly idempotent: boolean;
      readonly timeoutMs?: number | undefined;
      readonly subRunId?: string;
    };

/** A run's state, as the head of its JSON form has it. */
export type StateJson = Pick<RunHeadJson, keyof RunProgress>;

/** A change to one run. */
export type RunChange =
  | { readonly type: 'claim'; readonly op: string; readonly claim: Claim }
  | { readonly type: 'intent'; readonly op: string; readonly intent: Intent }
  | { readonly type: 'done'; readonly op: string; readonly outcome: object }
  /** The sequences below this one are taken, in the whole tree. */
  | { readonly type: 'sequence'; readonly next: number }
  | { readonly type: 'completion'; readonly completion: CompletionJson }
  /** With `index`, it answers that call of the turn. */
  | { readonly type: 'call'; readonly call: ToolCallJson; readonly index?: number | undefined }
  /** With `index`, it is a durable run for that call of the turn. Without, it ran inside an activity. */
  | { readonly type: 'sub-run'; readonly run: RunJson; readonly index?: number }
  | { readonly type: 'state'; readonly state: StateJson }
  /** A step is under way. It has `tools` where `prepareStep` chose them. `reader`: shortened results can be read. */
  | {
      readonly type: 'step';
      readonly step: number;
      readonly tools?: readonly string[] | undefined;
      readonly reader?: boolean | undefined;
    }
  | Extract<Change, { type: 'turn' | 'answer' | 'message' }>
  | (Extract<Change, { type: 'output' | 'cause' }> & { readonly value: JsonValue })
  | { readonly type: 'wait'; readonly index: number; readonly approvalId: string }
  | { readonly type: 'decision'; readonly decision: ApprovalRecord }
  /** `pause`: every call of the turn that needs a decision has asked for it. */
  | { readonly type: 'pause' | 'resume' | 'unmetered' };

/** Changes to one run, and for a journal's first entry its start. */
export interface Entry {
  readonly runId: string;
  readonly changes: readonly (RunChange | Start)[];
}

/** A value is too large for the journal. */
export class TooLargeError extends RangeError {
  override readonly name = 'TooLargeError';

  constructor(bytes: number) {
    const limit = MAX_ENTRY_BYTES / 2 ** 20;
    super(
      `It takes ${(bytes / 2 ** 20).toFixed(1)} MiB to store, and a durable run keeps at most ${limit} MiB at once.`,
    );
  }
}

/** @throws TooLargeError */
export function writeEntry(entry: Entry): string {
  const text = JSON.stringify({ version: VERSION, ...entry });
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_ENTRY_BYTES) throw new TooLargeError(bytes);
  return text;
}

/** @throws TypeError or SyntaxError if it is damaged, or newer than this release. */
export function readEntry(text: string): Entry {
  const entry: Entry & { version: unknown } = JSON.parse(text);
  if (entry.version === VERSION) return entry;
  throw new TypeError(`Its format is version ${entry.version}, and this release reads ${VERSION}. Upgrade onrecord.`);
}

type Optional = 'metadata' | 'conversation' | 'resumedRunId';

/** The JSON form of a run that starts now. It leaves out the fields that are undefined. */
export function newRun(
  head: Omit<RunHead, 'runId' | 'startedAt' | Optional> & { readonly [Key in Optional]?: RunHead[Key] | undefined },
): RunJson {
  const startedAt = Date.now();
  const log = new RunLog({ ...head, runId: crypto.randomUUID(), startedAt } as RunHead, undefined, []);
  return runToJson(snapshot(log, startedAt));
}
