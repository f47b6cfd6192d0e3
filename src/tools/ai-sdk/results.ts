// What the function of an AI SDK tool gives, as the end of a call.
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { ToolOutput, ToolOutputPart } from '../../diagnostics/record/messages.js';
import { messageOf } from '../../values/errors.js';
import { toPlainJson, toPlainText } from '../../values/plain-json.js';
import { isResponse } from '../../values/plumbing.js';
import { peek } from '../../values/read-safely.js';
import { describeParts } from '../content.js';
import { isUnknownResult } from '../unknown-mark.js';

/** Whether a tool gives its results one after another, of which the last counts. */
export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  // A response of `node:http` is a stream too, but its last piece is not the tool's result.
  return typeof peek(value, Symbol.asyncIterator) === 'function' && !isResponse(value as object);
}

/** The last of a tool's results. */
export async function lastOf(outputs: AsyncIterable<unknown>, onOutput?: (output: unknown) => void): Promise<unknown> {
  let last: unknown;
  for await (last of outputs) onOutput?.(last);
  return last;
}

/** The AI SDK's MCP tools return a server's error like any result. */
export function isMcpError(result: unknown): boolean {
  return peek(result, 'isError') === true && Array.isArray(peek(result, 'content'));
}

/** A call's end, with its true outcome if its result is an MCP server's error. */
export function withMcpOutcome(end: CallEnd): CallEnd {
  if (!isMcpError(end.result)) return end;
  return { ...end, outcome: isUnknownResult(end.result) ? 'unknown' : 'failed', errorMessage: end.resultText };
}

/** ai 6 still takes the `media` part of ai 5, which no provider package reads. */
function withoutMedia(part: ToolOutputPart): ToolOutputPart {
  const { type, data, mediaType } = Object(part);
  return type === 'media' ? { type: 'file', data: { type: 'data', data }, mediaType } : part;
}

function told(end: CallEnd, output: ToolOutput): CallEnd {
  switch (output?.type) {
    case 'text':
    case 'json':
      return { ...end, resultText: toPlainText(output.value) };
    case 'content': {
      const files = output.value.some(({ type }) => type !== 'text');
      return {
        ...end,
        resultText: describeParts(output.value),
        ...(files && { resultParts: output.value.map(withoutMedia) }),
      };
    }
    case 'error-text':
    case 'error-json':
    case 'execution-denied': {
      const resultText = 'value' in output ? toPlainText(output.value) : (output.reason ?? 'The call was denied.');
      return { ...end, outcome: 'failed', resultText, errorMessage: resultText };
    }
    default:
      throw new TypeError("It must return an output such as { type: 'text', value }.");
  }
}

/** The end of a call that returned, with what `toModelOutput` tells the model of it. The result stays as it is. */
export async function withModelOutput(end: CallEnd, toModelOutput: () => unknown): Promise<CallEnd> {
  try {
    return told(end, toPlainJson(await toModelOutput()) as ToolOutput);
  } catch (error) {
    // The work is done, so it must not look failed. Its result may hold what the model was not meant to see.
    const resultText = 'The call was made, but its result could not be shown.';
    return { ...end, error, errorMessage: `toModelOutput failed: ${messageOf(error)}`, resultText };
  }
}
