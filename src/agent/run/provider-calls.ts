// Records the calls that a provider ran itself. They arrive in its replies, with their results.
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import {
  isToolCall,
  type Message,
  type MessagePart,
  partsOf,
  type ToolCallPart,
  type ToolResultPart,
} from '../../diagnostics/record/messages.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import type { ToolSpec } from '../../tools/spec.js';
import { copyJson } from '../../values/copy.js';
import { toPlainText } from '../../values/plain-json.js';
import { shorten } from '../../values/shorten.js';
import { isProviderRun } from '../dialects/authorship.js';
import type { Step } from './requests.js';

const NO_RESULT = 'The provider ran this call, and reported no result.';

function endOf(part: ToolResultPart | undefined): CallEnd {
  if (!part || !('value' in part.output)) return { outcome: 'unknown', errorMessage: NO_RESULT, resultText: '' };
  const result = copyJson(part.output.value);
  const resultText = toPlainText(result);
  if (!part.output.type.startsWith('error')) return { outcome: 'succeeded', result, resultText };
  return { outcome: 'failed', result, resultText, errorMessage: shorten(resultText, 1000) };
}

/** Finds the offered tool for a call. Gemini names some tools by kind, as in `server:GOOGLE_SEARCH_WEB`. */
function toolOf({ toolName }: ToolCallPart, { toolbox }: Step): ToolSpec | undefined {
  const byKind = toolName.toLowerCase().replace(/^server:/, 'google.');
  return toolbox.runByProvider.find(({ name, provider }) => name === toolName || byKind.startsWith(provider.id));
}

function record(
  run: OpenRun,
  call: ToolCallPart,
  tool: ToolSpec | undefined,
  result: ToolResultPart | undefined,
): void {
  const toolName = tool?.name ?? call.toolName;
  const entry = run.startToolCall({ toolName, id: call.toolCallId, rawArguments: toPlainText(call.input) });
  entry.providerExecuted = true;
  entry.declaredName = toolName;
  if (tool ? tool.readOnly : /^web_(?:search|fetch)/.test(toolName)) entry.readOnly = true;
  entry.decoded(call.input as Arguments);
  entry.end(endOf(result));
}

const isCall = (part: MessagePart): part is ToolCallPart => part.type === 'tool-call' && isProviderRun(part);

function earlierCall(request: readonly Message[], id: string): ToolCallPart | undefined {
  const isIt = (part: MessagePart): boolean => isCall(part) && part.toolCallId === id;
  const reply = request.findLast((message) => partsOf(message).some(isIt));
  return reply && (partsOf(reply).find(isIt) as ToolCallPart);
}

/**
 * Records the provider's calls in the run's latest completion, even if it failed partway. A call whose result comes in
 * a later reply is recorded with that reply.
 * @param paused The provider paused its turn, and will continue from this reply.
 */
export function recordProviderCalls(run: OpenRun, step: Step, paused: boolean | undefined): void {
  const completion = run.log.completions.at(-1)?.value;
  const parts = completion?.response ? partsOf(completion.response) : [];
  if (!parts.some(isProviderRun)) return;
  const waitsForUs = completion?.succeeded && parts.some(isToolCall);
  for (const part of parts) {
    if (isCall(part)) {
      const tool = toolOf(part, step);
      const result = parts.findLast(
        (other): other is ToolResultPart => other.type === 'tool-result' && other.toolCallId === part.toolCallId,
      );
      const comesLater = paused || (waitsForUs && (tool?.provider?.defers ?? true));
      if (result || !comesLater) record(run, part, tool, result);
    } else if (
      part.type === 'tool-result' &&
      !parts.some((other) => isCall(other) && other.toolCallId === part.toolCallId)
    ) {
      const call = earlierCall(step.request, part.toolCallId);
      if (call) record(run, call, toolOf(call, step), part);
    }
  }
}
