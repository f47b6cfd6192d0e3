import type { LanguageModelV4Content, LanguageModelV4StreamPart, LanguageModelV4ToolCall } from '@ai-sdk/provider';
import type { AgentOutputItem, protocol } from '@openai/agents';
import type { ModelIdentity } from '../../agent/dialects/model-family.js';
import { withoutMarkers } from '../../agent/dialects/names.js';
import { ArgumentMeter, type LimitsOf, STOPPED, TOO_LARGE } from '../../agent/model/argument-meter.js';
import { argumentsText, arrival, arrivalsOf } from '../../agent/model/arrived-calls.js';
import { whyNoReply } from '../../agent/model/finish-reasons.js';
import { type Received, receivedWhole, StreamReader } from '../../agent/model/read-stream.js';
import { replyBehind } from '../../agent/model/rejected-call.js';
import { completionEndOf, endingIn, isClientCall } from '../../agent/model/reply.js';
import { interimTokens } from '../../agent/model/usage.js';
import { fieldsOf, Wire } from '../../agent/model/wire.js';
import type { CompletionEnd } from '../../diagnostics/live/builder.js';
import { textOf } from '../../diagnostics/record/messages.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';
import { type AskedCall, callInText, distinctIds } from '../host/decode-calls.js';
import { replyOf } from './messages.js';

type CallItem = protocol.FunctionCallItem;

/** A reply's items, and all that the SDK leaves out of them. */
export interface ReadItems {
  readonly output: readonly AgentOutputItem[];
  /** One for each function call among the items, in their order. */
  readonly calls: readonly AskedCall[];
  readonly end: CompletionEnd;
  /** Why it is no reply, if it is none. */
  readonly fault?: Error | undefined;
}

const AI_SDK_PART = /^(?:stream-start|response-metadata|raw|finish|tool-call|tool-input-(?:start|delta))$/;

/** The SDK gives a reply's items only at its end, so all that is left of one that was stopped is the call at fault. */
const stoppedAt = (toolName: string): Received => ({
  content: [{ type: 'tool-call', toolCallId: '', toolName, input: '' }],
  finishReason: STOPPED.finishReason,
  rejection: TOO_LARGE,
});

const itemFor = (callId: string, name: string, text: string): CallItem => ({
  type: 'function_call',
  callId,
  name,
  arguments: text,
  status: 'completed',
});

/** `aisdk()` writes the model's provider and id on each item. */
export function modelBehind(output: readonly Pick<AgentOutputItem, 'providerData'>[]): ModelIdentity {
  const written = output.map((item) => item.providerData?.model).find((model) => typeof model === 'string');
  const [provider = '', ...id] = String(written ?? '').split(':');
  return { provider, modelId: id.join(':') };
}

/** Counts the arguments in one event of Chat Completions, of the Responses API or of `aisdk()`. */
function count(meter: ArgumentMeter, event: unknown): void {
  const { type, choices, item, item_id, delta } = fieldsOf(event);
  if (type === 'response.output_item.added') meter.start(fieldsOf(item).id, String(fieldsOf(item).name));
  else if (type === 'response.function_call_arguments.delta') meter.add(item_id, delta);
  else if (!Array.isArray(choices)) meter.take(fieldsOf(event) as LanguageModelV4StreamPart);
  else {
    for (const piece of [fieldsOf(fieldsOf(choices[0]).delta).tool_calls ?? []].flat()) {
      const { index, function: written } = fieldsOf(piece);
      const { name, arguments: text } = fieldsOf(written);
      if (name) meter.start(index, String(name));
      meter.add(index, text);
    }
  }
}

/**
 * Reads one reply from beneath the SDK's items, which say neither why it ended nor whether their text is the model's.
 * The SDK's own models pass on OpenAI's response and events. `aisdk()` passes on the AI SDK's result and parts.
 */
export class ReplyReader {
  /** What the provider had reported when the reply broke off. */
  interimTokens: ReportedTokens | undefined;
  readonly #offered: ReadonlySet<string>;
  readonly #typed: boolean;
  readonly #wire = new Wire();
  readonly #meter: ArgumentMeter;
  #parts: StreamReader | undefined;
  #responseModel: string | undefined;
  #rejected: Received | undefined;

  /** @param typed The answer is a JSON value, so nothing in it is a call. */
  constructor(offered: ReadonlySet<string>, typed: boolean, limitsOf: LimitsOf) {
    this.#meter = new ArgumentMeter(limitsOf);
    this.#offered = offered;
    this.#typed = typed;
  }

  /**
   * Takes note of one of the model's own events.
   * @throws If a call has passed its size limit. `rejectedBy` then gives that call.
   */
  see(event: unknown): void {
    count(this.#meter, event);
    if (this.#meter.overrun !== undefined) throw new RangeError(TOO_LARGE);
    const { type, model, response } = fieldsOf(event);
    if (AI_SDK_PART.test(String(type))) {
      this.#parts ??= new StreamReader();
      this.#parts.take(event as LanguageModelV4StreamPart);
      this.interimTokens = this.#parts.received.interimTokens ?? {};
      return;
    }
    const answeredBy = model ?? fieldsOf(response).model;
    if (typeof answeredBy === 'string') this.#responseModel ??= answeredBy;
    this.interimTokens = interimTokens(event, this.interimTokens);
    this.#wire.see(event);
  }

  /** Turns an error about a malformed tool call into items with that call. Returns undefined for any other error. */
  rejectedBy(error: unknown): AgentOutputItem[] | undefined {
    const { overrun } = this.#meter;
    this.#rejected = overrun === undefined ? replyBehind(error, this.#parts?.received) : stoppedAt(overrun);
    return this.#rejected?.content.filter(isClientCall).map(({ toolName, input }) => itemFor('', toolName, input));
  }

  /** @param beneath The response's `providerData`. */
  read(given: readonly AgentOutputItem[], beneath: unknown): ReadItems {
    const items = given.filter((item) => item.type === 'function_call');
    const model = modelBehind(given);
    const received = this.#received(items, beneath);
    const asked = received.content.filter(isClientCall);
    const ending = endingIn(received, model);
    const end = completionEndOf(received, ending);
    const text = textOf(replyOf(given));
    const holdsMore = given.some(({ type }) => type !== undefined && type !== 'message' && type !== 'reasoning');
    const fault = whyNoReply(ending, holdsMore ? 'call' : /\S/.test(text) ? 'answer' : 'nothing');
    if (fault) return { output: given, calls: [], end, fault: new Error(fault) };

    const inText = holdsMore || this.#typed ? undefined : callInText(text, this.#offered);
    if (inText) return { output: [...given, itemFor(inText.id, inText.toolName, inText.raw)], calls: [inText], end };

    const arrivals = arrivalsOf(asked, received, ending, model);
    const left = asked.map(({ toolCallId }): string | undefined => toolCallId);
    const distinct = distinctIds();
    const calls = items.map((item) => {
      const index = left.indexOf(item.callId);
      left[index] = undefined;
      const toolName = withoutMarkers(item.name, (name) => this.#offered.has(name));
      const arrived = arrivals[index] ?? arrival(argumentsText(item.arguments), true, ending.last);
      return { id: distinct(item.callId), toolName, ...arrived };
    });
    return { output: given, calls, end };
  }

  /** The reply in the AI SDK's terms, with a call for each of the items. */
  #received(items: readonly CallItem[], beneath: unknown): Received {
    if (this.#rejected) return this.#rejected;
    const { content: parts, finishReason } = fieldsOf(beneath);
    const ofAiSdk = Array.isArray(parts) && finishReason ? receivedWhole(beneath as Received) : this.#parts?.received;
    if (!ofAiSdk) this.see(beneath);
    const received = ofAiSdk ?? { content: [], wire: this.#wire, response: { modelId: this.#responseModel } };
    const known = new Set(received.content.filter(isClientCall).map(({ toolCallId }) => toolCallId));
    const others = items.flatMap(({ callId, name, arguments: input }): LanguageModelV4ToolCall[] =>
      known.has(callId) ? [] : [{ type: 'tool-call', toolCallId: callId, toolName: name, input }],
    );
    const content: LanguageModelV4Content[] = [...received.content, ...others];
    return { ...received, content };
  }
}
