import type { InvalidToolCall, ToolCall } from '@langchain/core/messages';
import { AIMessage } from 'langchain';
import { canBeOwnText } from '../../agent/dialects/delivery.js';
import { argumentsText } from '../../agent/model/arrived-calls.js';
import { type Ending, endingOf, whyNoReply } from '../../agent/model/finish-reasons.js';
import { fieldsOf } from '../../agent/model/wire.js';
import type { CompletionEnd } from '../../diagnostics/live/builder.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import { identityOf } from '../../values/identity.js';
import { type Admitted, type AskedCall, askedCalls } from '../host/decode-calls.js';
import type { HostCall } from '../host/host-approvals.js';
import { overheardOf, type Written } from './reply-listener.js';

interface ResponsesItem {
  readonly type?: string;
  readonly call_id?: string;
  readonly name?: string;
  readonly arguments?: string;
}

/** The metadata key that stores refusals in a message. A call can resume in another process, and must stay refused. */
const REFUSED = 'onrecord_refused';

function metadataOf(message: AIMessage): Record<string, unknown> {
  return { ...overheardOf(message).generationInfo, ...message.additional_kwargs, ...message.response_metadata };
}

function responsesItems({ response_metadata: { output } }: AIMessage): ResponsesItem[] {
  return Array.isArray(output) ? output : [];
}

/** The calls in the fields that LangChain copies from OpenAI's two APIs. */
function copiedCalls(message: AIMessage): readonly Written[] {
  const chat = (message.additional_kwargs.tool_calls ?? []).map(({ id, function: call }) => ({
    id,
    name: call?.name,
    args: call?.arguments,
  }));
  const responses = responsesItems(message)
    .filter(({ type }) => type === 'function_call')
    .map(({ call_id: id, name, arguments: args }) => ({ id, name, args }));
  return chat.length > 0 ? chat : responses;
}

function writtenCalls(message: AIMessage): readonly Written[] {
  const chunks: Written[] = Reflect.get(message, 'tool_call_chunks') ?? [];
  return [chunks, copiedCalls(message), overheardOf(message).calls ?? []].find((calls) => calls.length > 0) ?? [];
}

/**
 * The texts that are known to be as the provider sent them. A stream's chunks alone are no evidence, since some packages
 * write them from arguments that they have parsed. Such a text comes in one piece, and in no field of the provider's.
 */
function textsAsSent(message: AIMessage): Set<unknown> {
  const blocks = typeof message.content === 'string' ? [] : message.content;
  return new Set([
    ...copiedCalls(message).map(({ args }) => args),
    ...blocks.map((block) => block.type === 'tool_use' && block.input),
    ...(overheardOf(message).calls ?? []).map(({ args, pieces = 0 }) => pieces > 1 && args),
  ]);
}

/** The calls as LangChain has parsed them, or failed to. */
function parsedCalls({ tool_calls = [], invalid_tool_calls = [], content }: AIMessage): (ToolCall | InvalidToolCall)[] {
  const blocks = typeof content === 'string' ? [] : content.filter(({ type }) => type === 'invalid_tool_call');
  return [...tool_calls, ...(invalid_tool_calls.length > 0 ? invalid_tool_calls : (blocks as InvalidToolCall[]))];
}

function endingIn(message: AIMessage): Ending {
  const metadata = metadataOf(message);
  const { finish_reason, stop_reason, stopReason, finishReason, messageStop, incomplete_details, status } = metadata;
  const words = [
    fieldsOf(incomplete_details).reason,
    finish_reason,
    stop_reason,
    stopReason,
    fieldsOf(messageStop).stopReason,
    finishReason,
    status,
  ];
  const wordOf = (...candidates: unknown[]): string | undefined =>
    candidates.find((word): word is string => typeof word === 'string' && word !== '');
  return endingOf({
    word: wordOf(...words),
    upstreamWord: wordOf(metadata.native_finish_reason),
    // A stream that just stops has no reason, and LangChain takes it for a finished one.
    wordExpected: metadata.model_provider === 'openai' || metadata.model_provider === 'anthropic',
    hasCalls: parsedCalls(message).length > 0,
  });
}

/** Why a message can't be used as a reply, or undefined if it can. */
export function faultIn(message: AIMessage): string | undefined {
  const answers =
    /\S/.test(message.text) || message.contentBlocks.some(({ type }) => /^(?:image|audio|file)$/.test(type));
  return whyNoReply(endingIn(message), parsedCalls(message).length > 0 ? 'call' : answers ? 'answer' : 'nothing');
}

/** What the record keeps of a reply besides its message. */
export function completionEndOf(message: AIMessage): CompletionEnd {
  const usage = message.usage_metadata;
  const { model_name, model } = metadataOf(message);
  const ending = endingIn(message);
  // Provider packages write zeros for a usage that never came.
  const reported = usage && usage.input_tokens + usage.output_tokens > 0;
  return {
    tokens: reported
      ? {
          inputTokens: usage.input_tokens,
          outputTokens: usage.output_tokens,
          cachedInputTokens: usage.input_token_details?.cache_read,
          cacheWriteTokens: usage.input_token_details?.cache_creation,
          reasoningTokens: usage.output_token_details?.reasoning,
        }
      : undefined,
    finishReason: ending.reason,
    rawFinishReason: ending.word,
    responseModel: (model_name ?? model) as string | undefined,
    responseId: message.id,
  };
}

/**
 * A reply's calls in the model's order, those that LangChain could not parse too. LangChain's own `args` have rounded
 * numbers and, in a stream, brackets that it closed, so they are used only where the text is gone.
 */
export function callsIn(message: AIMessage, modelId: string, offered: ReadonlySet<string>): AskedCall[] {
  const written = writtenCalls(message);
  const format = metadataOf(message).model_provider === 'anthropic' ? 'anthropic' : undefined;
  const models = [modelId, completionEndOf(message).responseModel ?? ''];
  const credible = models.every((id) => canBeOwnText({ provider: '', modelId: id }, format));
  const asSent = textsAsSent(message);
  const calls = parsedCalls(message);
  const left = new Set(written);
  const read = calls.map((call) => {
    const same = [...left].find(({ id, name }) => (id || '') === (call.id || '') && name === call.name);
    const text = 'isCustomTool' in call ? undefined : (same?.args ?? call.args);
    if (same) left.delete(same);
    return {
      id: call.id ?? '',
      toolName: call.name ?? '',
      raw: typeof text === 'string' ? text : argumentsText(text ?? call.args ?? {}),
      reprinted: typeof text !== 'string' || !credible || !asSent.has(text),
      rank: same ? written.indexOf(same) : written.length,
    };
  });
  read.sort((a, b) => a.rank - b.rank);
  return askedCalls(read, endingIn(message), offered);
}

/** The reply with each call's arguments as LangChain is to have them, in every place from which it sends them back. */
export function withCalls(
  message: AIMessage,
  calls: readonly Pick<Admitted, 'id' | 'toolName' | 'input' | 'refusal'>[],
): AIMessage {
  const inputOf = (id: unknown): unknown => calls.find((call) => call.id === id)?.input;
  const { tool_calls: _text, ...additional } = message.additional_kwargs;
  const output = responsesItems(message).map((item) =>
    item.type === 'function_call' ? { ...item, arguments: JSON.stringify(inputOf(item.call_id) ?? {}) } : item,
  );
  const refusals = calls.flatMap(({ id, input, refusal }) => (refusal ? { id, input, told: refusal.resultText } : []));
  const content =
    typeof message.content === 'string'
      ? message.content
      : message.content.flatMap((block) => {
          if (block.type === 'tool_use') return { ...block, input: inputOf(block.id) ?? {} };
          // LangChain writes these again from `tool_calls`.
          return ['tool_call', 'tool_call_chunk', 'invalid_tool_call'].includes(block.type) ? [] : block;
        });
  return new AIMessage({
    id: message.id,
    name: message.name,
    content,
    additional_kwargs: additional,
    usage_metadata: message.usage_metadata,
    response_metadata: {
      ...message.response_metadata,
      ...(output.length > 0 && { output }),
      ...(refusals.length > 0 && { [REFUSED]: refusals }),
    },
    tool_calls: calls.map(({ id, toolName: name, input }) => ({
      ...message.tool_calls?.find((call) => call.id === id),
      type: 'tool_call',
      id,
      name,
      args: input as Record<string, unknown>,
    })),
  });
}

/** The refusal that an earlier run left for a call, unless someone has edited its arguments since. */
export function refusalIn(message: AIMessage | undefined, call: HostCall): CallEnd | undefined {
  const refusals = (message?.response_metadata[REFUSED] ?? []) as { id: string; input: unknown; told: string }[];
  const told = refusals.find(({ id, input }) => id === call.id && identityOf(input) === identityOf(call.input))?.told;
  return told === undefined
    ? undefined
    : { outcome: 'refused', refusal: 'arguments', errorMessage: told, resultText: told };
}
