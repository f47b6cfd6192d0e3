import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import { CALL_FIELDS, COMPLETION_FIELDS, type FieldTable, RUN_FIELDS } from '../diagnostics/record/fields.js';
import type { Redactor } from '../redaction/redaction.js';

const COMPLETION_JSON: FieldTable = { requestMessages: { base: 'safe', parts: 'message' }, ...COMPLETION_FIELDS };

const CALL_JSON: FieldTable = { ...CALL_FIELDS, progress: { done: 'safe', total: 'safe', message: 'text' } };

/** A call's JSON form, or as much of it as there is before it ends, redacted. */
export function redactCall<Call extends Partial<ToolCallJson>>(call: Call, redactor: Redactor): Call {
  return redactor.entry(call, CALL_JSON);
}

/** A completion's JSON form, redacted. */
export function redactCompletion(completion: CompletionJson, redactor: Redactor): CompletionJson {
  return redactor.entry(completion, COMPLETION_JSON);
}

/** The head of a run's JSON form, redacted. */
export function redactHead(head: RunHeadJson, redactor: Redactor): RunHeadJson {
  return redactor.entry(head, RUN_FIELDS);
}
