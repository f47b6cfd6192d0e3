import type { InvalidToolCall, ToolCall } from '@langchain/core/messages';
import { AIMessage } from 'langchain';
import { passesTextThrough } from '../../agent/dialects/delivery.js';
import { finishReasonOf, isCutOff } from '../../agent/model/finish-reasons.js';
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

/** Where a refusal waits in a message, since an approval can come between it and its call, in another process. */
const REFUSED = 'onrecord_refused';

function metadataOf(message: AIMessage): Record<string, unknown> {
  return { ...overheardOf(message).generationInfo, ...message.additional_kwargs, ...message.response_metadata };
}

function responsesItems({ response_metadata: { output } }: AIMessage): ResponsesItem[] {
  return Array.isArray(output) ? output : [];
}

function writtenCalls(message: AIMessage): readonly Written[] {
  const chunks: Written[] = Reflect.get(message, 'tool_call_chunks') ?? [];
  const chat = (message.additional_kwargs.tool_calls ?? []).map(({ id, function: call }) => ({
    id,
    name: call?.name,
    args: call?.arguments,
  }));
  const responses = responsesItems(message)
    .filter(({ type }) => type === 'function_call')
    .map(({ call_id: id, name, arguments: args }) => ({ id, name, args }));
  return [chunks, chat, responses, overheardOf(message).calls ?? []].find((calls) => calls.length > 0) ?? [];
}

/** The calls as LangChain has parsed them, or failed to. */
function parsedCalls({ tool_calls = [], invalid_tool_calls = [], content }: AIMessage): (ToolCall | InvalidToolCall)[] {
  const blocks = typeof content === 'string' ? [] : content.filter(({ type }) => type === 'invalid_tool_call');
  return [...tool_calls, ...(invalid_tool_calls.length > 0 ? invalid_tool_calls : (blocks as InvalidToolCall[]))];
}

/** What the record keeps of a reply besides its message. */
export function completionEndOf(message: AIMessage): CompletionEnd {
  const usage = message.usage_metadata;
  const { finish_reason, stop_reason, stopReason, finishReason, status, model_name, model } = metadataOf(message);
  const hasCalls = parsedCalls(message).length > 0;
  // Provider packages write zeros for a usage that never came.
  const reported = usage && usage.input_tokens + usage.output_tokens > 0;
  return {
    tokens: reported
      ? {
          inputTokens: usage.input_tokens,
          outputTokens: usage.output_tokens,
          cachedInputTokens: usage.input_token_details?.cache_read,
          reasoningTokens: usage.output_token_details?.reasoning,
        }
      : undefined,
    finishReason: finishReasonOf(finish_reason ?? stop_reason ?? stopReason ?? finishReason ?? status, hasCalls),
    responseModel: (model_name ?? model) as string | undefined,
    responseId: message.id,
  };
}

/**
 * A reply's calls in the model's order, those that LangChain could not parse too. LangChain's own `args` have rounded
 * numbers and, in a stream, brackets that it closed, so they are used only where the text is gone.
 */
export function callsIn(message: AIMessage, modelId: string): AskedCall[] {
  const written = writtenCalls(message);
  const provider = metadataOf(message).model_provider;
  const streamed = Reflect.has(message, 'tool_call_chunks') || !!overheardOf(message).calls?.length;
  const verbatim = passesTextThrough(
    { provider: provider === 'anthropic' ? 'anthropic.messages' : 'openai.chat', modelId },
    streamed,
  );
  // Other packages write a stream's chunks from arguments that they have parsed.
  const exact =
    verbatim && (provider === 'openai' || provider === 'anthropic' || !!message.additional_kwargs.tool_calls);
  const calls = parsedCalls(message);
  const left = new Set(written);
  const read = calls.map((call) => {
    const same = [...left].find(({ id, name }) => (id || '') === (call.id || '') && name === call.name);
    const text = 'isCustomTool' in call ? undefined : (same?.args ?? call.args);
    if (same) left.delete(same);
    return {
      id: call.id ?? '',
      toolName: call.name ?? '',
      raw: typeof text === 'string' ? text : JSON.stringify(call.args ?? {}),
      reprinted: typeof text !== 'string' || !exact,
      rank: same ? written.indexOf(same) : written.length,
    };
  });
  const { finishReason } = completionEndOf(message);
  // A stream that just stops has no reason, and LangChain takes it for a finished one.
  const cutOff =
    isCutOff(finishReason) || (finishReason === undefined && (provider === 'openai' || provider === 'anthropic'));
  return askedCalls(
    read.sort((a, b) => a.rank - b.rank),
    cutOff,
  );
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
