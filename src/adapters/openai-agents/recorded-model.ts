import type { AgentOutputItem, Model, ModelProvider, ModelRequest, protocol, StreamEvent } from '@openai/agents';
import { passesTextThrough } from '../../agent/dialects/delivery.js';
import { finishReasonOf, isCutOff } from '../../agent/model/finish-reasons.js';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import { currentCall } from '../../diagnostics/live/scope.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';
import { askedCalls, type Target } from '../host/decode-calls.js';
import { failCompletion } from '../host/replies.js';
import { type AgentsRun, currentAgentsRun, replace } from './agents-run.js';
import { messagesOf, replyOf } from './messages.js';
import { specFor } from './recorded-tool.js';

type Details = Record<string, number> | Record<string, number>[] | undefined;

/** What a whole response and a stream's last event have in common. */
interface Response {
  readonly output: AgentOutputItem[];
  readonly usage: {
    inputTokens: number;
    outputTokens: number;
    inputTokensDetails?: Details;
    outputTokensDetails?: Details;
  };
  readonly responseId?: string;
  readonly id?: string;
  readonly providerData?: object;
}

/** The fields of OpenAI's two APIs that the SDK does not pass on by itself. */
interface RawReply {
  readonly model?: string;
  readonly status?: string;
  readonly choices?: readonly { readonly finish_reason?: string | null }[];
  readonly response?: { readonly usage?: { input_tokens?: number; output_tokens?: number } };
}

const PROVIDERS: Readonly<Record<string, string>> = {
  OpenAIChatCompletionsModel: 'openai.chat',
  OpenAIResponsesModel: 'openai.responses',
  OpenAIResponsesWSModel: 'openai.responses',
};

const watched = new WeakSet<object>();
const names = new WeakMap<Model, string>();

function tokensOf({
  inputTokens,
  outputTokens,
  inputTokensDetails,
  outputTokensDetails,
}: Response['usage']): ReportedTokens {
  // The SDK writes zeros for a usage that never came.
  if (!inputTokens && !outputTokens) return {};
  const sum = (details: Details, key: string): number =>
    [details ?? []].flat().reduce((total, entry) => total + (entry[key] ?? 0), 0);
  const cachedInputTokens = sum(inputTokensDetails, 'cached_tokens');
  return {
    inputTokens,
    outputTokens,
    cachedInputTokens,
    reasoningTokens: sum(outputTokensDetails, 'reasoning_tokens'),
  };
}

/** One request to a model on its way through the SDK. */
class Exchange {
  readonly completion: OpenCompletion;
  readonly #hostRun: AgentsRun;
  readonly #request: ModelRequest;
  readonly #provider: string | undefined;
  #responseModel: string | undefined;
  #finishReason: string | undefined;
  #tokens: ReportedTokens | undefined;

  constructor(hostRun: AgentsRun, model: Model, request: ModelRequest) {
    const className = model.constructor.name;
    this.#hostRun = hostRun;
    this.#request = request;
    this.#provider = PROVIDERS[className];
    this.completion = hostRun.startCompletion({
      // The Chat Completions model keeps its name private.
      model: names.get(model) ?? Reflect.get(model, '_model') ?? className,
      provider: this.#provider,
      requestMessages: messagesOf(request.input, request.systemInstructions),
    });
    hostRun.replying = true;
  }

  /** Takes note of the provider's own reply, or of one of its events. */
  see(raw: RawReply | undefined): void {
    const usage = raw?.response?.usage;
    this.#responseModel ??= raw?.model;
    this.#finishReason = raw?.choices?.[0]?.finish_reason ?? this.#finishReason ?? raw?.status;
    if (usage) this.#tokens = { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens };
  }

  fail(error: unknown): void {
    this.#hostRun.replying = false;
    failCompletion(this.completion, error, this.#tokens);
  }

  /** Puts the reply on record, and gives its items with the arguments of each call as the SDK is to have them. */
  async conclude(response: Response): Promise<AgentOutputItem[]> {
    const hostRun = this.#hostRun;
    const items = response.output.filter((item) => item.type === 'function_call');
    hostRun.replying = false;
    this.see(response.providerData);
    const finishReason = finishReasonOf(this.#finishReason, items.length > 0);
    const identity = { provider: this.#provider ?? '', modelId: this.#responseModel ?? '' };
    const reprinted = !passesTextThrough(identity, false);
    // The SDK takes a Chat Completions stream that just stops for a finished one.
    const cutOff = isCutOff(finishReason) || (this.#provider === 'openai.chat' && finishReason === undefined);
    const calls = askedCalls(
      items.map((item) => ({ id: item.callId, toolName: item.name, raw: item.arguments, reprinted })),
      cutOff,
    );
    this.completion.succeed({
      response: replyOf(response.output),
      tokens: tokensOf(response.usage),
      finishReason,
      responseModel: this.#responseModel,
      responseId: response.responseId ?? response.id,
    });
    const admitted = await hostRun.admit(calls, this.#targets(items));
    return response.output.map((item) => {
      const call = item.type === 'function_call' ? admitted[items.indexOf(item)] : undefined;
      return call ? ({ ...item, callId: call.id, arguments: JSON.stringify(call.input) } as AgentOutputItem) : item;
    });
  }

  #targets(items: readonly protocol.FunctionCallItem[]): Map<string, Target> {
    const targets = new Map<string, Target>(
      this.#request.handoffs.map(({ toolName }) => [toolName, { elsewhere: true }]),
    );
    const tools = this.#hostRun.tools.filter((tool) => tool.type === 'function');
    for (const tool of tools) {
      // Tools of different namespaces can share a name. Each is then decoded when it is called, by its own schema.
      const known = tools.filter(({ name }) => name === tool.name).length === 1;
      const called = items.some(({ name }) => name === tool.name);
      targets.set(tool.name, known && called ? { spec: specFor(tool, this.#hostRun.options) } : {});
    }
    return targets;
  }
}

function exchangeFor(model: Model, request: ModelRequest): Exchange | undefined {
  const hostRun = currentAgentsRun();
  // A tool that asks a model by itself is not taking a turn of the run.
  if (!hostRun || hostRun.replying || currentCall()?.run === hostRun.run) return undefined;
  return new Exchange(hostRun, model, request);
}

async function* recordedEvents(exchange: Exchange, events: AsyncIterable<StreamEvent>): AsyncIterable<StreamEvent> {
  let failure: unknown = new Error('The stream ended before the reply did.');
  try {
    for await (const event of events) {
      if (event.type === 'model') exchange.see(event.event);
      if (event.type === 'output_text_delta') exchange.completion.delta('text-delta', event.delta);
      if (event.type !== 'response_done') yield event;
      else {
        const output = await exchange.conclude(event.response);
        yield { ...event, response: { ...event.response, output } } as StreamEvent;
      }
    }
  } catch (error) {
    failure = error;
    throw error;
  } finally {
    // It changes nothing once the reply is on record.
    exchange.fail(failure);
  }
}

/** Makes a model put its requests on the record of the run that makes them. Outside such a run, it acts as before. */
export function watchModel(model: Model | string | undefined): void {
  if (typeof model !== 'object' || watched.has(model)) return;
  const { getResponse, getStreamedResponse } = model;
  watched.add(model);
  replace(model, 'getResponse', async (request) => {
    const exchange = exchangeFor(model, request);
    if (!exchange) return getResponse.call(model, request);
    try {
      const response = await exchange.completion.within(() => getResponse.call(model, request));
      return { ...response, output: await exchange.conclude(response) };
    } catch (error) {
      exchange.fail(error);
      throw error;
    }
  });
  replace(model, 'getStreamedResponse', (request) => {
    const exchange = exchangeFor(model, request);
    const events = getStreamedResponse.call(model, request);
    return exchange ? recordedEvents(exchange, events) : events;
  });
}

/** Watches each model that a provider gives out. */
export function watchProvider(provider: ModelProvider): void {
  if (watched.has(provider)) return;
  const { getModel } = provider;
  watched.add(provider);
  replace(provider, 'getModel', async (name) => {
    const model = await getModel.call(provider, name);
    if (name) names.set(model, name);
    watchModel(model);
    return model;
  });
}
