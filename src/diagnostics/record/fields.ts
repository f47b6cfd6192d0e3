// The table of record fields. Saving, reviving, restoring and redacting all use it, and the compiler checks it against
// the record's types. A new field needs its type, a row here, and the code that sets it. Make it optional, because
// records from earlier releases lack it.
import type { Coercion } from '../../arguments/decoder.js';
import type {
  ApprovalRecord,
  ArgumentSource,
  ChatCompletionDiagnostics,
  CheckRecord,
  CompletionWarning,
  Handoff,
  PendingApproval,
  RefusedAnswer,
  RunDiagnostics,
  Span,
  ToolCallDiagnostics,
} from './types.js';

/**
 * What a field holds.
 * - `safe`: plain JSON that is never redacted. The record's structure depends on these names, ids, times and counts.
 * - `text`: words that somebody wrote.
 * - `message`: a message of the conversation.
 * - `value`: any value, which is saved with its types.
 * - `result`: like `value`, but a tool owns the object, so it is never frozen.
 */
export type FieldKind = 'safe' | 'text' | 'message' | 'value' | 'result';

/** The fields of one kind of object. A field that holds a list is described by what its items are. */
export interface FieldTable {
  readonly [key: string]: FieldKind | FieldTable;
}

type TableOf<T> = { readonly [Key in keyof T]-?: FieldKind | FieldTable };

const SPAN = {
  sequence: 'safe',
  endSequence: 'safe',
  startedAt: 'safe',
  completedAt: 'safe',
  durationMs: 'safe',
} satisfies TableOf<Span>;

const CALL_ARGUMENTS = { arguments: 'value', originalArguments: 'value' } satisfies FieldTable;

const SOURCE = {
  argument: 'text',
  kind: 'safe',
  whole: 'safe',
  path: 'text',
  runId: 'safe',
  toolName: 'safe',
  toolCallId: 'safe',
  sequence: 'safe',
} satisfies TableOf<ArgumentSource>;

const ANSWER = { sequence: 'safe', text: 'text', reason: 'text', besideCalls: 'safe' } satisfies TableOf<RefusedAnswer>;

const CALL_NOTES = {
  coercions: { kind: 'safe', path: 'text' } satisfies TableOf<Coercion>,
  notice: 'text',
  readOnly: 'safe',
  providerExecuted: 'safe',
  check: {
    verdict: 'safe',
    reason: 'text',
    asks: 'text',
    notes: 'text',
    sources: SOURCE,
  } satisfies TableOf<CheckRecord>,
  approval: {
    approvalId: 'safe',
    approved: 'safe',
    reason: 'text',
    via: 'safe',
    by: 'text',
  } satisfies TableOf<ApprovalRecord>,
  idempotencyKey: 'safe',
  argumentsDigest: 'safe',
  declaredName: 'safe',
  agentName: 'safe',
  repeats: 'safe',
} satisfies FieldTable;

/** The fields of a call that are known before its function runs. Set these on the `OpenCall`. */
export const CALL_FACTS = { ...CALL_ARGUMENTS, ...CALL_NOTES };

/** The fields of a call. Values come before texts, so that redaction knows a secret field before a text echoes it. */
export const CALL_FIELDS = {
  ...SPAN,
  runId: 'safe',
  id: 'safe',
  toolName: 'safe',
  callerSequence: 'safe',
  rawArguments: 'text',
  ...CALL_ARGUMENTS,
  result: 'result',
  resultParts: 'value',
  error: 'value',
  customMetrics: 'value',
  ...CALL_NOTES,
  resultText: 'text',
  outcome: 'safe',
  succeeded: 'safe',
  refusal: 'safe',
  errorMessage: 'text',
} satisfies TableOf<ToolCallDiagnostics>;

/** What an agent's loop knows of a completion. Set these in the `OpenCompletion`'s `facts`. */
export const COMPLETION_FACTS = {
  agentName: 'safe',
  fallback: 'safe',
  leftOut: 'safe',
  tooLarge: 'safe',
} satisfies FieldTable;

/** The fields of a completion, apart from its request, which is kept as a difference from the one before. */
export const COMPLETION_FIELDS = {
  ...SPAN,
  model: 'safe',
  provider: 'safe',
  responseModel: 'safe',
  responseId: 'safe',
  tokens: 'safe',
  cost: 'safe',
  unknownCost: 'safe',
  response: 'message',
  finishReason: 'safe',
  rawFinishReason: 'safe',
  warnings: { type: 'safe', feature: 'text', message: 'text' } satisfies TableOf<CompletionWarning>,
  ...COMPLETION_FACTS,
  succeeded: 'safe',
  error: 'result',
  errorMessage: 'text',
} satisfies TableOf<Omit<ChatCompletionDiagnostics, 'requestMessages'>>;

/** What is fixed when a run starts. */
export const RUN_START = {
  runId: 'safe',
  parentRunId: 'safe',
  parentSequence: 'safe',
  agentName: 'safe',
  purpose: 'safe',
  startedAt: 'safe',
  metadata: 'value',
  conversation: { ownerId: 'text', chatId: 'text' } satisfies TableOf<NonNullable<RunDiagnostics['conversation']>>,
  resumedRunId: 'safe',
  inputMessages: 'message',
} satisfies FieldTable;

/** What changes as a run goes on. Set these with `RunLog.change`. */
export const RUN_PROGRESS = {
  status: 'safe',
  endedBy: 'safe',
  completedAt: 'safe',
  pendingApprovals: {
    approvalId: 'safe',
    toolCallId: 'safe',
    toolName: 'safe',
    arguments: 'value',
    reason: 'text',
  } satisfies TableOf<PendingApproval>,
  refusedAnswers: ANSWER,
  notedAnswers: ANSWER,
  outputResponse: 'text',
  errorMessage: 'text',
  errorType: 'safe',
  errorDetail: 'safe',
  activeAgent: 'safe',
  handoffs: { sequence: 'safe', from: 'safe', to: 'safe' } satisfies TableOf<Handoff>,
} satisfies FieldTable;

/** The parts of a run that are entries, or other runs. */
export type RunPartKey = 'chatCompletions' | 'pendingCompletion' | 'toolCalls' | 'subRuns' | 'parent' | 'history';

/** The other fields of a run. */
export const RUN_FIELDS = {
  ...RUN_START,
  ...RUN_PROGRESS,
  totalDurationMs: 'safe',
  succeeded: 'safe',
  aggregateTokenUsage: 'safe',
  totalTokenUsage: 'safe',
  totalCost: 'safe',
  unknownCost: 'safe',
} satisfies TableOf<Omit<RunDiagnostics, RunPartKey>>;

/** The keys of a table that hold any value. */
export type ValueKeys<Table> = {
  [Key in keyof Table]: Table[Key] extends 'value' | 'result' ? Key : never;
}[keyof Table];

/** Converts one value, by the kind of its field. */
export type FieldMap = (value: unknown, kind: FieldKind) => unknown;

function mapField(value: unknown, row: FieldKind | FieldTable, map: FieldMap): unknown {
  if (row === 'value' || row === 'result' || row === 'safe') return map(value, row);
  if (value === null) return null;
  if (Array.isArray(value)) return Object.freeze(value.map((item) => mapField(item, row, map)));
  return typeof row === 'string' ? map(value, row) : Object.freeze(mapFields(value as object, row, map));
}

/** Copies the fields of `source` that the table lists. If `map` is given, it converts each value. */
export function mapFields<Result>(source: object, table: FieldTable, map?: FieldMap): Result {
  const fields: Record<string, unknown> = {};
  for (const key in table) {
    const value = (source as Record<string, unknown>)[key];
    if (value !== undefined) fields[key] = map ? mapField(value, table[key] as FieldKind, map) : value;
  }
  return fields as Result;
}
