import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import { CALL_VALUE_KEYS, type CompletionJson, type ToolCallJson } from '../diagnostics/record/entries.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { Redactor } from '../redaction/redaction.js';

// Names, ids, times and counts stay: they hold the record together, and are what it is queried by.

const textOrNull = (text: string | null, redactor: Redactor): string | null => text && redactor.text(text);

/** A call's JSON form, or as much of it as there is before it ends, redacted. */
export function redactCall<Call extends Partial<ToolCallJson>>(call: Call, redactor: Redactor): Call {
  if (!redactor.active) return call;
  const { coercions, check, approval } = call;
  const json: { -readonly [Key in keyof ToolCallJson]?: ToolCallJson[Key] } = { ...call };
  if (call.rawArguments) json.rawArguments = redactor.text(call.rawArguments);
  for (const key of CALL_VALUE_KEYS) if (call[key] !== undefined) json[key] = redactor.saved(call[key]);
  if (coercions) json.coercions = coercions.map((coercion) => ({ ...coercion, path: redactor.text(coercion.path) }));
  if (check) json.check = { ...check, reason: textOrNull(check.reason, redactor) };
  if (approval) json.approval = { ...approval, reason: textOrNull(approval.reason, redactor) };
  if (call.resultText) json.resultText = redactor.text(call.resultText);
  if (call.errorMessage) json.errorMessage = redactor.text(call.errorMessage);
  return json as Call;
}

/** A completion's JSON form, redacted. */
export function redactCompletion(completion: CompletionJson, redactor: Redactor): CompletionJson {
  if (!redactor.active) return completion;
  const { response, error, requestMessages } = completion;
  const parts = requestMessages.parts.map((part) => (Array.isArray(part) ? part : redactor.message(part as Message)));
  return {
    ...completion,
    requestMessages: { ...requestMessages, parts },
    response: response && redactor.message(response),
    ...(error !== undefined && { error: redactor.saved(error) }),
    errorMessage: textOrNull(completion.errorMessage, redactor),
  };
}

/** The head of a run's JSON form, redacted. */
export function redactHead(head: RunHeadJson, redactor: Redactor): RunHeadJson {
  if (!redactor.active) return head;
  return {
    ...head,
    inputMessages: head.inputMessages.map((message) => redactor.message(message)),
    pendingApprovals: head.pendingApprovals.map((pending) => ({
      ...pending,
      arguments: redactor.saved(pending.arguments),
    })),
    refusedAnswers: head.refusedAnswers.map((answer) => ({
      ...answer,
      text: redactor.text(answer.text),
      reason: redactor.text(answer.reason),
    })),
    outputResponse: textOrNull(head.outputResponse, redactor),
    errorMessage: textOrNull(head.errorMessage, redactor),
  };
}
