import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import {
  CALL_FIELDS,
  COMPLETION_FIELDS,
  type FieldTable,
  mapFields,
  RUN_FIELDS,
} from '../diagnostics/record/fields.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { Redactor } from '../redaction/redaction.js';
import type { JsonValue } from '../values/json-value.js';

const COMPLETION_JSON: FieldTable = { requestMessages: { base: 'safe', parts: 'message' }, ...COMPLETION_FIELDS };

function redact<Json extends object>(json: Json, table: FieldTable, redactor: Redactor): Json {
  if (!redactor.active) return json;
  const redacted = mapFields<Json>(json, table, (value, kind) => {
    if (kind === 'value' || kind === 'result') return redactor.saved(value as JsonValue);
    // Among a request's messages, a number points into an earlier request.
    if (kind === 'safe' || typeof value === 'number') return value;
    return kind === 'text' ? redactor.text(value as string) : redactor.message(value as Message);
  });
  return { ...json, ...redacted };
}

/** A call's JSON form, or as much of it as there is before it ends, redacted. */
export function redactCall<Call extends Partial<ToolCallJson>>(call: Call, redactor: Redactor): Call {
  return redact(call, CALL_FIELDS, redactor);
}

/** A completion's JSON form, redacted. */
export function redactCompletion(completion: CompletionJson, redactor: Redactor): CompletionJson {
  return redact(completion, COMPLETION_JSON, redactor);
}

/** The head of a run's JSON form, redacted. */
export function redactHead(head: RunHeadJson, redactor: Redactor): RunHeadJson {
  return redact(head, RUN_FIELDS, redactor);
}
