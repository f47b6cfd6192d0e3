// The AI SDK's replies on their way to and from the answer checks.
import type { LanguageModelV4Content, LanguageModelV4Message, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import type { LanguageModelUsage } from 'ai';
import { answerIn, isSummary } from '../../agent/model/answer-text.js';
import type { Received } from '../../agent/model/read-stream.js';
import type { Message, ProviderOptions } from '../../diagnostics/record/messages.js';
import type { Aside, HostReply } from '../host/host-answers.js';
import type { HostRun } from '../host/host-run.js';
import { AiSdkRun } from './ai-sdk-run.js';

/** A refused answer, or the feedback on it, as a message of the prompt. */
export function promptMessageOf({ role, text }: Aside): LanguageModelV4Message {
  return { role, content: [{ type: 'text', text }] };
}

/** Whether a reply waits for a result or a decision, on a call of ours or of the provider's. */
function hasOpenCalls({ content }: Received): boolean {
  const ended = new Set(content.map((part) => part.type === 'tool-result' && part.toolCallId));
  return content.some((part) => part.type === 'tool-call' && !(part.providerExecuted && ended.has(part.toolCallId)));
}

function usageOf({ usage }: Received): LanguageModelUsage {
  const { total: inputTokens, noCache, cacheRead, cacheWrite } = usage?.inputTokens ?? {};
  const { total: outputTokens, text, reasoning } = usage?.outputTokens ?? {};
  return {
    inputTokens,
    inputTokenDetails: { noCacheTokens: noCache, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite },
    outputTokens,
    outputTokenDetails: { textTokens: text, reasoningTokens: reasoning },
    totalTokens: usage && (inputTokens ?? 0) + (outputTokens ?? 0),
  };
}

/** A reply as the checks are given it: with an `output`, as the AI SDK will parse it. */
export function replyToJudge(hostRun: HostRun, received: Received, message: Message): HostReply {
  const output = hostRun instanceof AiSdkRun && hostRun.output?.name !== 'text' ? hostRun.output : undefined;
  const hasCalls = hasOpenCalls(received);
  // The caller gets all of the text, so any commentary before the final answer is judged too.
  const said = received.content.map((part) => (isSaid(part) ? part.text : '')).join('');
  if (!output || hasCalls) return { text: said, hasCalls };
  const text = received.structuredOutputText ?? answerIn(message, true);
  const { id = '', modelId = '', timestamp = new Date() } = received.response ?? {};
  const finishReason = received.finishReason?.unified ?? 'other';
  const context = { response: { id, modelId, timestamp }, usage: usageOf(received), finishReason };
  return { text, hasCalls, parse: () => output.parseCompleteOutput({ text }, context) };
}

function isSaid(part: LanguageModelV4Content): part is Extract<LanguageModelV4Content, { type: 'text' }> {
  return part.type === 'text' && !isSummary(part.providerMetadata as ProviderOptions);
}

/** A reply's content without what the model said. */
export function contentWithoutText(content: readonly LanguageModelV4Content[]): LanguageModelV4Content[] {
  return content.filter((part) => !isSaid(part));
}

/** A stream without what the model said. The provider's raw events are dropped too, since they hold the text. */
export function streamWithoutText(
  parts: ReadableStream<LanguageModelV4StreamPart>,
): ReadableStream<LanguageModelV4StreamPart> {
  const summaries = new Set<string>();
  return parts.pipeThrough(
    new TransformStream({
      transform(part, controller) {
        if (part.type === 'text-start' && isSummary(part.providerMetadata as ProviderOptions)) summaries.add(part.id);
        const isText = part.type === 'text-start' || part.type === 'text-delta' || part.type === 'text-end';
        if (isText ? summaries.has(part.id) : part.type !== 'raw') controller.enqueue(part);
      },
    }),
  );
}
