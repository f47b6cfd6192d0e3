import type { LanguageModelV4Content, LanguageModelV4ToolCall, SharedV4Warning } from '@ai-sdk/provider';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { CompletionEnd } from '../../diagnostics/live/builder.js';
import type { AssistantPart, Message, ProviderOptions } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { deepFreeze } from '../../values/copy.js';
import type { JsonValue } from '../../values/json-value.js';
import { toPlainJson, toPlainText } from '../../values/plain-json.js';
import type { ModelIdentity } from '../dialects/model-family.js';
import type { TurnCall } from '../run/turn.js';
import { answerIn, OWN_OPTIONS } from './answer-text.js';
import { type Arrival, argumentsText, arrivalsOf } from './arrived-calls.js';
import { type Ending, endingOf, isCutOff, whyNoReply } from './finish-reasons.js';
import { lacksEnding, type Received } from './read-stream.js';
import { tokensOf } from './usage.js';

/** A reply as a message, with the calls in it that we must run. */
export interface ReadReply {
  readonly message: Message;
  readonly calls: readonly TurnCall[];
  /** The reply ended before the model meant it to. */
  readonly cutOff: boolean;
  /** The provider paused its turn, so a reply without calls is not yet an answer. */
  readonly paused?: boolean | undefined;
}

/** What reading a reply needs to know of the request. */
export interface ReplyContext {
  readonly model: ModelIdentity;
  toolName(providerName: string): string;
  /** An id that no other call in the conversation has. */
  uniqueId(providerId: string): string;
}

/** A file's content as base64 or a URL, from its form in either specification. */
function fileData(data: unknown): string {
  const json = toPlainJson(data) as string | { data?: string; url?: string };
  return typeof json === 'string' ? json : (json.data ?? json.url ?? '');
}

function otherPart(content: LanguageModelV4Content): AssistantPart | undefined {
  switch (content.type) {
    case 'text':
    case 'reasoning':
      // An empty part is worth keeping only for the signature that it carries.
      return content.text || content.providerMetadata ? { type: content.type, text: content.text } : undefined;
    case 'file':
    case 'reasoning-file':
      return { type: content.type, data: fileData(content.data), mediaType: content.mediaType };
    case 'custom':
      return { type: 'custom', kind: content.kind };
    case 'tool-call': {
      const { toolCallId, toolName, input } = content;
      return {
        type: 'tool-call',
        toolCallId,
        toolName,
        input: replayableInput(argumentsText(input)),
        providerExecuted: true,
      };
    }
    case 'tool-result': {
      if (content.preliminary) return undefined;
      const output = {
        type: content.isError ? 'error-json' : 'json',
        value: toPlainJson(content.result) as JsonValue,
      } as const;
      return { type: 'tool-result', toolCallId: content.toolCallId, toolName: content.toolName, output };
    }
    default:
      return undefined;
  }
}

/** Whether a part is a call that we run, and not one that the provider runs. */
export function isClientCall(part: { readonly type: string }): part is LanguageModelV4ToolCall {
  return part.type === 'tool-call' && !(part as LanguageModelV4ToolCall).providerExecuted;
}

/** Works out how a reply ended, from the package's finish reason and the provider's raw one. */
export function endingIn({ finishReason, wire, content }: Received, model: ModelIdentity): Ending {
  // A model of an earlier specification gives the reason alone.
  const said: unknown = finishReason;
  const bare = typeof said === 'string' && said !== 'unknown' ? said : undefined;
  return endingOf({
    unified: finishReason?.unified,
    word: finishReason?.raw ?? wire?.finish ?? bare,
    upstreamWord: wire?.upstreamFinish,
    // The gateway passes on another package's finish reason, without the raw response.
    fromProvider: wire?.format !== undefined || model.provider === 'gateway',
    wordExpected: wire?.format === 'chat' || (wire !== undefined && finishReason?.unified === 'other'),
    hasCalls: content.some(isClientCall),
  });
}

/** Returns why a response is unusable as a reply, or undefined if it is usable. */
export function faultIn(received: Received, ending: Ending): string | undefined {
  const { content } = received;
  const answers = (part: LanguageModelV4Content): boolean =>
    part.type === 'file' || (part.type === 'text' && /\S/.test(part.text));
  const holds = content.some(isClientCall) ? 'call' : content.some(answers) ? 'answer' : 'nothing';
  if (content.length === 0 && lacksEnding(received)) return 'The response held no reply.';
  return whyNoReply(ending, holds);
}

/** Converts a reply to a sealed message. Each part keeps the provider's metadata, to be sent back unchanged. */
export function readReply(received: Received, ending: Ending, context: ReplyContext): ReadReply {
  const asked = received.content.filter(isClientCall);
  const arrivals = asked.length > 0 ? arrivalsOf(asked, received, ending, context.model) : [];
  const content: AssistantPart[] = [];
  const calls: TurnCall[] = [];
  for (const item of received.content) {
    let part: AssistantPart | undefined;
    if (isClientCall(item)) {
      const id = context.uniqueId(item.toolCallId);
      const toolName = context.toolName(item.toolName);
      const { raw, delivery, doubtful, problem } = arrivals[calls.length] as Arrival;
      const call = { id, toolName, raw, delivery, doubtful };
      calls.push(problem === undefined ? call : { ...call, problem });
      const input = received.rejection ? {} : replayableInput(raw);
      part = { type: 'tool-call', toolCallId: id, toolName, input };
    } else part = otherPart(item);
    if (!part) continue;
    if (item.providerMetadata)
      Object.assign(part, { providerOptions: toPlainJson(item.providerMetadata) as ProviderOptions });
    content.push(part);
  }
  const message: Message = { role: 'assistant', content };
  const answer = received.structuredOutputText;
  if (typeof answer === 'string' && answer !== answerIn(message, true))
    message.providerOptions = { [OWN_OPTIONS]: { answer } };
  const { cutOff, paused } = standingOf(ending);
  return { message: deepFreeze(message), calls, cutOff, paused };
}

/** What an ending means for a reply that asks for no calls. */
export function standingOf({ reason, last, paused }: Ending): Pick<ReadReply, 'cutOff' | 'paused'> {
  return { cutOff: isCutOff(reason) || last === 'doubtful', paused };
}

function warningOf(warning: SharedV4Warning): CompletionWarning {
  const { type, feature, setting, details, message } = warning as Partial<Record<string, string>>;
  const subject = feature ?? setting;
  const plain =
    type === 'compatibility' ? `${subject} is used in a compatibility mode.` : `${subject} is not supported.`;
  return {
    type: type ?? 'other',
    ...(subject !== undefined && { feature: String(subject) }),
    message: String(message ?? details ?? (subject === undefined ? toPlainText(warning) : plain)),
  };
}

/**
 * What the record keeps of a reply besides its message.
 * @param ownWarnings What we left out of the request ourselves.
 */
export function completionEndOf(
  received: Omit<Received, 'content'>,
  ending: Ending | undefined,
  ownWarnings: readonly CompletionWarning[] = [],
): CompletionEnd {
  const { usage, interimTokens, response, warnings } = received;
  const tokens = tokensOf(usage, interimTokens);
  return {
    tokens: received.brokenOff ? { ...tokens, incomplete: true } : tokens,
    finishReason: ending?.reason,
    rawFinishReason: ending?.word,
    responseModel: response?.modelId,
    responseId: response?.id,
    warnings: warnings?.length ? [...ownWarnings, ...warnings.map(warningOf)] : ownWarnings,
  };
}
