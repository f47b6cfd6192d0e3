import { ArgumentError } from '../../arguments/argument-error.js';
import { failureEnd, isFailure } from '../../diagnostics/failure.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { ToolOutput } from '../../diagnostics/record/messages.js';
import type { RefusalKind, ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { copyJson } from '../../values/copy.js';
import { classOf, messageOf } from '../../values/errors.js';
import { nearest } from '../../values/nearest.js';
import { toPlainText } from '../../values/plain-json.js';
import { peek } from '../../values/read-safely.js';
import { shorten } from '../../values/shorten.js';
import { isError } from '../../values/value-kind.js';
import { describeParts, isToolContent } from '../content.js';
import { ToldError } from '../told-error.js';
import type { ToolOptions } from '../tool.js';

// Every way that a call can end, with the text that the model is sent. Replay and stored records depend on this text.

const PART_WAY = 'The call stopped part-way, at an approval inside it. What it had done by then stands.';

/**
 * Describes an error to the model. A message can hold secrets, so the model gets only the error's class. The exceptions
 * are `ArgumentError` and `ToldError`, whose messages are written for the model.
 */
export function disclose(error: unknown): string {
  if (error instanceof ToldError) return `this error: ${error.message}`;
  return error instanceof ArgumentError ? error.message : `an unexpected ${classOf(error)}.`;
}

/** The call never ran. */
export function refused(refusal: RefusalKind, reason: string, error?: unknown): CallEnd {
  return { outcome: 'refused', refusal, error, errorMessage: reason, resultText: `The call was not run. ${reason}` };
}

/** The call never ran, because a check, an approver or a schema threw. */
export function refusedOnError(refusal: RefusalKind, what: string, error: unknown): CallEnd {
  return { ...refused(refusal, `${what} failed with ${disclose(error)}`, error), errorMessage: messageOf(error) };
}

/** The call needs approval, and has none. */
export function unapproved(): CallEnd {
  return refused('approval', 'It needs approval, and there is no one to ask here.');
}

/** Someone denied the call. */
export function denied(reason: string | null | undefined): CallEnd {
  return refused('approval', reason ? `Approval was denied: ${reason}` : 'Approval was denied.');
}

/** Turns a refusal into a failure, for a call that had started before a pause. "Not run" would be false. */
export function stoppedPartWay(end: CallEnd): CallEnd {
  if (end.outcome !== 'refused' || end.refusal === 'repeat') return end;
  // The model must not see the message of a thrown error.
  const resultText = end.error === undefined ? `${PART_WAY} ${end.errorMessage}` : PART_WAY;
  return { outcome: 'failed', error: end.error, errorMessage: `${PART_WAY} ${end.errorMessage}`, resultText };
}

/** The arguments did not decode. */
export function badArguments(error: unknown): CallEnd {
  if (!(error instanceof ArgumentError)) return refusedOnError('arguments', 'Validating its arguments', error);
  const told = refused('arguments', `Fix the arguments and call again.\n${error.message}`, error);
  return { ...told, errorMessage: error.message };
}

/** The model named a tool that it was not offered. */
export function unknownTool(name: string, offered: readonly string[]): CallEnd {
  const close = nearest(name, offered);
  const listed = offered.length > 0 ? `The tools are: ${shorten(offered.join(', '), 600)}.` : 'There are no tools.';
  const advice = close === undefined ? listed : `Did you mean "${close}"?`;
  return refused('unknown_tool', `There is no tool named ${JSON.stringify(shorten(name, 100))}. ${advice}`);
}

/** The function returned. */
export function returned(result: unknown): CallEnd {
  if (isFailure(result)) return failureEnd(result);
  if (isError(result)) return { ...threw(result), result };
  const tag = peek(result, Symbol.toStringTag);
  if (tag === 'Generator' || tag === 'AsyncGenerator') {
    return threw(new TypeError("A tool can't be a generator, whose body would never run. Return the whole result."));
  }
  if (result === undefined) return { outcome: 'succeeded', resultText: 'Done.' };
  return {
    outcome: 'succeeded',
    result,
    resultText: isToolContent(result) ? describeParts(result.parts) : toPlainText(result),
  };
}

/**
 * Applies `failsWhen` to a successful call. The outcome becomes `failed` if it returns true, or `unknown` if it throws.
 */
export function judged<End extends CallEnd>(end: End, failsWhen: ToolOptions['failsWhen']): End {
  if (!failsWhen || end.outcome !== 'succeeded') return end;
  const { result, resultText } = end;
  try {
    const fails: unknown = failsWhen(result);
    if (fails instanceof Promise) throw new TypeError('failsWhen must not be async.');
    return fails ? { ...end, result, outcome: 'failed', errorMessage: shorten(resultText, 1000) } : end;
  } catch (error) {
    const errorMessage = `Whether the call succeeded is not known, because failsWhen threw: ${messageOf(error)}`;
    return { ...end, result, outcome: 'unknown', error, errorMessage };
  }
}

/** The function threw. */
export function threw(error: unknown): CallEnd {
  const resultText = error instanceof ArgumentError ? error.message : `The tool failed with ${disclose(error)}`;
  return { outcome: 'failed', error, errorMessage: messageOf(error), resultText };
}

/** The function started, but its result was never learned, as after a timeout. `what` completes "The call …". */
export function cutOff(what: string, error: unknown, repeatable: boolean | undefined): CallEnd {
  const errorMessage = `The call ${what}, and may or may not have taken effect.`;
  const advice = repeatable ? 'It is safe to repeat.' : 'Do not repeat it: find out what happened first.';
  return { outcome: 'unknown', error, errorMessage, resultText: `${errorMessage} ${advice}` };
}

/**
 * Adds a note before the result if a check corrected the arguments, or if decoding left a notice. A refused call gets
 * no note.
 */
export function withNote<End extends CallEnd>(
  end: End,
  call: Pick<ToolCallDiagnostics, 'check' | 'arguments' | 'notice'> | undefined,
): End & { readonly note?: string } {
  if (end.outcome === 'refused' || !call) return end;
  let note = call.notice ? `${call.notice}\n\n` : '';
  if (call.check?.verdict === 'corrected') {
    const became = shorten(toPlainText(call.arguments), 2000);
    note += `A check corrected this call: ${call.check.reason ?? ''}\nIts arguments became ${became}\n\n`;
  }
  return note ? { ...end, note, resultText: note + end.resultText } : end;
}

/** Converts a call's end to the output of a `tool-result` message part. */
export function outputOf(end: Pick<CallEnd, 'outcome' | 'result' | 'resultText' | 'resultParts'>): ToolOutput {
  if (end.outcome !== 'succeeded') return { type: 'error-text', value: end.resultText };
  const parts = end.resultParts ?? (isToolContent(end.result) ? end.result.parts : undefined);
  if (!parts) return { type: 'text', value: end.resultText };
  const note = end.resultText.slice(0, end.resultText.length - describeParts(parts).length);
  return {
    type: 'content',
    value: [...(note ? [{ type: 'text' as const, text: note }] : []), ...copyJson(parts)],
  };
}
