import type { JsonValue } from '../../values/json-value.js';
import {
  type CompletionJson,
  completionToJson,
  saveField,
  type ToolCallJson,
  toolCallToJson,
} from '../record/entries.js';
import { mapFields, RUN_FIELDS, type RunPartKey } from '../record/fields.js';
import type { PendingApproval, RunDiagnostics } from '../record/types.js';

/** The `format` field of a saved record. */
export const RECORD_FORMAT = 'onrecord.run';

/** The version of the JSON form that this release writes. Every later release reads it. */
export const RECORD_VERSION = 1;

/** The JSON form of a run, apart from its completions, calls and sub-runs. */
export interface RunHeadJson extends Omit<RunDiagnostics, RunPartKey | 'pendingApprovals'> {
  readonly format: typeof RECORD_FORMAT;
  readonly version: number;
  readonly pendingApprovals: readonly (Omit<PendingApproval, 'arguments'> & { readonly arguments: JsonValue })[];
}

/** The JSON form of a record: what `JSON.stringify(diagnostics)` writes and `reviveDiagnostics` reads. */
export interface RunJson extends RunHeadJson {
  readonly chatCompletions: readonly CompletionJson[];
  readonly pendingCompletion: CompletionJson | null;
  readonly toolCalls: readonly ToolCallJson[];
  readonly subRuns: readonly RunJson[];
}

/** A run's JSON form without its completions, calls and sub-runs, for a writer that saves those separately. */
export function runHeadToJson(run: RunDiagnostics): RunHeadJson {
  return {
    format: RECORD_FORMAT,
    version: RECORD_VERSION,
    ...mapFields<object>(run, RUN_FIELDS, saveField),
  } as RunHeadJson;
}

/** A record's JSON form. */
export function runToJson(run: RunDiagnostics): RunJson {
  return {
    ...runHeadToJson(run),
    chatCompletions: run.chatCompletions.map(completionToJson),
    pendingCompletion: run.pendingCompletion && completionToJson(run.pendingCompletion),
    toolCalls: run.toolCalls.map(toolCallToJson),
    subRuns: run.subRuns.map(runToJson),
  };
}
