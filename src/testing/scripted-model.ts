import { SCRIPTED_PROVIDER } from '../agent/dialects/delivery.js';
import { checkKeys } from '../values/check-options.js';
import { type ArgumentDelivery, argumentsText, checkDelivery } from './arguments-text.js';
import {
  type CallOptions,
  replyTo,
  requestOf,
  type Script,
  type ScriptedReply,
  type ScriptedRequest,
} from './script.js';

// The AI SDK's types are spelled out here, so that users need no `@ai-sdk/provider` of a matching release.
type Content =
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  | { type: 'tool-call'; toolCallId: string; toolName: string; input: string };

interface Ending {
  finishReason: { unified: NonNullable<ScriptedReply['finish']>; raw: string };
  usage: {
    inputTokens: Record<'total' | 'noCache' | 'cacheRead' | 'cacheWrite', number | undefined>;
    outputTokens: Record<'total' | 'text' | 'reasoning', number | undefined>;
  };
}

type StreamPart =
  | { type: 'stream-start'; warnings: never[] }
  | { type: `${'text' | 'reasoning'}-${'start' | 'end'}` | 'tool-input-end'; id: string }
  | { type: `${'text' | 'reasoning' | 'tool-input'}-delta`; id: string; delta: string }
  | { type: 'tool-input-start'; id: string; toolName: string }
  | Extract<Content, { type: 'tool-call' }>
  | { type: 'error'; error: unknown }
  | ({ type: 'finish' } & Ending);

/** The options of `scriptedModel`. */
export interface ScriptedModelOptions {
  /** `stringified` puts every argument inside a string, as some providers do. Defaults to `literal`. */
  readonly delivery?: ArgumentDelivery;
  /** The model id in the record, and the key for `prices`. Defaults to `scripted`. */
  readonly modelId?: string;
}

/** A fake model that implements the AI SDK's specification v4. Make one with `scriptedModel`. */
export interface ScriptedModel {
  readonly specificationVersion: 'v4';
  readonly provider: string;
  readonly modelId: string;
  readonly supportedUrls: Record<string, RegExp[]>;
  /** Every request so far, in order of arrival. */
  readonly requests: readonly ScriptedRequest[];
  doGenerate(options: CallOptions): Promise<Ending & { content: Content[]; warnings: never[] }>;
  doStream(options: CallOptions): Promise<{ stream: ReadableStream<StreamPart> }>;
}

function errorOf(error: NonNullable<ScriptedReply['error']>): Error {
  if (error instanceof Error) return error;
  if (typeof error === 'string') return new Error(error);
  const { status, message = `Scripted HTTP ${status}.` } = error;
  return Object.assign(new Error(message), {
    statusCode: status,
    isRetryable: status >= 500 || [408, 409, 429].includes(status),
    responseHeaders: { 'retry-after-ms': '0' },
  });
}

function endingOf({ usage = { input: 10, output: 5 }, calls, finish }: ScriptedReply): Ending {
  const reason = finish ?? (calls?.length ? 'tool-calls' : 'stop');
  return {
    finishReason: { unified: reason, raw: reason },
    usage: {
      inputTokens: { total: usage?.input, noCache: undefined, cacheRead: usage?.cached, cacheWrite: undefined },
      outputTokens: { total: usage?.output, text: undefined, reasoning: usage?.reasoning },
    },
  };
}

function* partsFor(item: Content, position: number): Generator<StreamPart> {
  if (item.type === 'tool-call') {
    const id = item.toolCallId;
    yield { type: 'tool-input-start', id, toolName: item.toolName };
    yield { type: 'tool-input-delta', id, delta: item.input };
    yield { type: 'tool-input-end', id };
    yield item;
    return;
  }
  const id = String(position);
  yield { type: `${item.type}-start`, id };
  for (const delta of item.text.split(/(?<=\s)(?=\S)/)) yield { type: `${item.type}-delta`, id, delta };
  yield { type: `${item.type}-end`, id };
}

function streamOf(content: readonly Content[], reply: ScriptedReply): ReadableStream<StreamPart> {
  return new ReadableStream({
    start(controller): void {
      controller.enqueue({ type: 'stream-start', warnings: [] });
      for (const [position, item] of content.entries()) {
        for (const part of partsFor(item, position)) controller.enqueue(part);
      }
      const failed = reply.error !== undefined;
      if (failed) controller.enqueue({ type: 'error', error: errorOf(reply.error) });
      controller.enqueue({ type: 'finish', ...endingOf(failed ? { ...reply, finish: 'error' } : reply) });
      controller.close();
    },
  });
}

/**
 * Makes a fake model that answers from a script, for an `Agent` or the AI SDK. It uses no network, and streams word by
 * word. A request fails if the script has no turn left for it.
 * @example scriptedModel([{ calls: [{ name: 'refund', args: { orderId: 42 } }] }, 'Refunded.'])
 */
export function scriptedModel(script: Script, options: ScriptedModelOptions = {}): ScriptedModel {
  checkKeys('scriptedModel', options, { delivery: 1, modelId: 1 });
  const { delivery = 'literal', modelId = 'scripted' } = options;
  if (typeof script !== 'function' && !Array.isArray(script))
    throw new TypeError("A script is a list of turns or a function of the request, such as scriptedModel(['Hello.']).");
  checkDelivery(delivery);
  const requests: ScriptedRequest[] = [];

  async function play(call: CallOptions, streamed: boolean): Promise<{ content: Content[]; reply: ScriptedReply }> {
    call.abortSignal?.throwIfAborted();
    const request = requestOf(call, streamed);
    const index = requests.push(request) - 1;
    const reply = await replyTo(script, request, index);
    const content: Content[] = [];
    if (reply.reasoning) content.push({ type: 'reasoning', text: reply.reasoning });
    if (reply.text) content.push({ type: 'text', text: reply.text });
    for (const [position, { name, args, id = `call_${index}_${position}` }] of (reply.calls ?? []).entries()) {
      content.push({ type: 'tool-call', toolCallId: id, toolName: name, input: argumentsText(args, delivery) });
    }
    if (reply.error !== undefined && (!streamed || content.length === 0)) throw errorOf(reply.error);
    return { content, reply };
  }

  return {
    specificationVersion: 'v4',
    provider: SCRIPTED_PROVIDER,
    modelId,
    supportedUrls: { '*/*': [/^/] },
    requests,
    async doGenerate(call) {
      const { content, reply } = await play(call, false);
      return { content, ...endingOf(reply), warnings: [] };
    },
    async doStream(call) {
      const { content, reply } = await play(call, true);
      return { stream: streamOf(content, reply) };
    },
  };
}
