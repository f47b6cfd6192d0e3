import {
  type AgentOutputItem,
  type Model,
  type ModelProvider,
  type ModelRequest,
  type ModelResponse,
  type StreamEvent,
  Usage,
} from '@openai/agents';
import { explained } from '../../agent/model/faults.js';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import { currentCall } from '../../diagnostics/live/scope.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import type { AskedCall, Target } from '../host/decode-calls.js';
import { type Fate, untilItStands } from '../host/host-answers.js';
import { ownSpecOf } from '../host/host-tools.js';
import { failCompletion } from '../host/replies.js';
import { type AgentsRun, currentAgentsRun, replace } from './agents-run.js';
import { replyToJudge, withAsides, withoutText } from './judged-reply.js';
import { messagesOf, replyOf } from './messages.js';
import { specFor } from './recorded-tool.js';
import { modelBehind, ReplyReader } from './reply-reader.js';
import { sendable } from './sendable.js';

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

const PROVIDERS: Readonly<Record<string, string>> = {
  OpenAIChatCompletionsModel: 'openai.chat',
  OpenAIResponsesModel: 'openai.responses',
  OpenAIResponsesWSModel: 'openai.responses',
};

const watched = new WeakSet<object>();
const names = new WeakMap<Model, string>();

/** @param onWire The provider's own counts. The SDK's Chat Completions model drops cache writes. */
function tokensOf(
  { inputTokens, outputTokens, inputTokensDetails, outputTokensDetails }: Response['usage'],
  onWire: ReportedTokens | undefined,
): ReportedTokens {
  // The SDK writes zeros for a usage that never came.
  if (!inputTokens && !outputTokens) return {};
  const sum = (details: Details, key: string): number =>
    [details ?? []].flat().reduce((total, entry) => total + (entry[key] ?? 0), 0);
  const cachedInputTokens = sum(inputTokensDetails, 'cached_tokens');
  return {
    inputTokens,
    outputTokens,
    cachedInputTokens,
    cacheWriteTokens: sum(inputTokensDetails, 'cache_write_tokens') || onWire?.cacheWriteTokens,
    reasoningTokens: sum(outputTokensDetails, 'reasoning_tokens'),
  };
}

/** One request to a model on its way through the SDK. */
class Exchange {
  readonly completion: OpenCompletion;
  readonly #hostRun: AgentsRun;
  readonly #request: ModelRequest;
  readonly #warnings: readonly CompletionWarning[];
  readonly reply: ReplyReader;
  /** The request as the model is to have it. */
  readonly sent: ModelRequest;
  /** What happens to the reply. Its text is withheld until the answer checks have accepted it. */
  fate: Fate = 'withdrawn';

  /** @param again The answer to this request has been sent back. */
  constructor(hostRun: AgentsRun, model: Model, given: ModelRequest, again: boolean) {
    const request = withAsides(given, hostRun.answers, again);
    const className = model.constructor.name;
    this.#hostRun = hostRun;
    this.#request = request;
    this.reply = new ReplyReader(
      this.#offered(),
      request.outputType !== 'text',
      (name) => ownSpecOf(hostRun.tools.find((tool) => tool.name === name) ?? {})?.limits,
    );
    ({ request: this.sent, warnings: this.#warnings } = sendable(request, className));
    this.completion = hostRun.startCompletion({
      // The Chat Completions model keeps its name private.
      model: names.get(model) ?? Reflect.get(model, '_model') ?? className,
      provider: PROVIDERS[className],
      requestMessages: messagesOf(request.input, request.systemInstructions),
    });
    hostRun.replying = true;
    hostRun.signal = request.signal;
  }

  fail(error: unknown): void {
    this.#hostRun.replying = false;
    failCompletion(this.completion, error, this.reply.interimTokens);
  }

  /** Puts the reply on record, judges its text, and gives its items as the SDK is to have them. */
  async conclude(response: Response): Promise<AgentOutputItem[]> {
    const hostRun = this.#hostRun;
    try {
      const output = await this.#admit(response);
      const reply = replyToJudge(hostRun, output);
      if (output.length > 0) this.fate = reply ? await hostRun.answers.judge(reply, hostRun.signal) : 'stands';
      return this.fate === 'stands' ? output : withoutText(output);
    } finally {
      // Not before, since a check may ask a model too.
      hostRun.replying = false;
    }
  }

  /** Puts the reply on record, and gives its items with the arguments of each call decoded. */
  async #admit(response: Response): Promise<AgentOutputItem[]> {
    const hostRun = this.#hostRun;
    const { output, calls, end, fault } = this.reply.read(response.output, response.providerData);
    const items = output.filter((item) => item.type === 'function_call');
    if (this.completion.model === 'AiSdkModel') this.completion.model = modelBehind(output).modelId || 'AiSdkModel';
    const recorded = {
      ...end,
      warnings: [...this.#warnings, ...(end.warnings ?? [])],
      response: replyOf(output),
      tokens: tokensOf(response.usage, this.reply.interimTokens),
      responseId: response.responseId ?? response.id,
    };
    if (fault) {
      this.completion.fail(fault, recorded);
      // The SDK asks again after a reply that has no items.
      return [];
    }
    this.completion.succeed(recorded);
    const admitted = await hostRun.admit(calls, this.#targets(calls));
    return output.map((item) => {
      const call = item.type === 'function_call' ? admitted[items.indexOf(item)] : undefined;
      if (!call) return item;
      return {
        ...item,
        callId: call.id,
        name: call.toolName,
        arguments: JSON.stringify(call.input),
      } as AgentOutputItem;
    });
  }

  /** Turns an error about a malformed tool call into a response with that call. Any other error is rethrown. */
  async rejectedBy(error: unknown): Promise<ModelResponse> {
    const output = this.reply.rejectedBy(error);
    if (!output) throw explained(error);
    const usage = new Usage();
    return { usage, output: await this.conclude({ usage, output }) };
  }

  #offered(): Set<string> {
    const { tools, handoffs } = this.#request;
    const functions = tools.flatMap((tool) => (tool.type === 'function' ? tool.name : []));
    return new Set([...functions, ...handoffs.map(({ toolName }) => toolName)]);
  }

  #targets(calls: readonly AskedCall[]): Map<string, Target> {
    const targets = new Map<string, Target>(
      this.#request.handoffs.map(({ toolName }) => [toolName, { elsewhere: true }]),
    );
    const tools = this.#hostRun.tools.filter((tool) => tool.type === 'function');
    for (const tool of tools) {
      // Tools of different namespaces can share a name. Each is then decoded when it is called, by its own schema.
      const known = tools.filter(({ name }) => name === tool.name).length === 1;
      const called = calls.some(({ toolName }) => toolName === tool.name);
      targets.set(tool.name, known && called ? { spec: specFor(tool, this.#hostRun.options) } : {});
    }
    return targets;
  }
}

/** The run that a request to a model is a turn of, if any. */
function runAsking(): AgentsRun | undefined {
  const hostRun = currentAgentsRun();
  // A tool that asks a model by itself is not taking a turn of the run.
  return !hostRun || hostRun.replying || currentCall()?.run === hostRun.run ? undefined : hostRun;
}

/** Undefined if the answer was sent back. */
async function recordedResponse(
  exchange: Exchange,
  ask: (request: ModelRequest) => Promise<ModelResponse>,
): Promise<ModelResponse | undefined> {
  try {
    const response = await exchange.completion
      .within(async () => ask(exchange.sent))
      .then(
        async (given) => ({ ...given, output: await exchange.conclude(given) }),
        (error: unknown) => exchange.rejectedBy(error),
      );
    return exchange.fate === 'sent-back' ? undefined : response;
  } catch (error) {
    exchange.fail(error);
    throw error;
  }
}

async function* recordedEvents(
  exchange: Exchange,
  events: AsyncIterable<StreamEvent>,
  wantsRaw: boolean,
): AsyncIterable<StreamEvent> {
  let failure: unknown = new Error('The stream ended before the reply did.');
  try {
    for await (const event of events) {
      if (event.type === 'model') exchange.reply.see(event.event);
      if (event.type === 'model' && event.event?.type === 'raw' && !wantsRaw) continue;
      if (event.type === 'output_text_delta') exchange.completion.delta('text-delta', event.delta);
      if (event.type !== 'response_done') yield event;
      else {
        const output = await exchange.conclude(event.response);
        yield { ...event, response: { ...event.response, output } } as StreamEvent;
      }
    }
  } catch (error) {
    failure = error;
    const { usage, output } = await exchange.rejectedBy(error);
    yield { type: 'response_done', response: { id: '', usage, output } } as StreamEvent;
  } finally {
    // It changes nothing once the reply is on record.
    exchange.fail(failure);
  }
}

/** Buffers a reply's events until the answer checks accept it, because the SDK can't take an event back. */
async function* judgedEvents(
  start: () => Exchange,
  eventsOf: (exchange: Exchange) => AsyncIterable<StreamEvent>,
): AsyncIterable<StreamEvent> {
  yield* await untilItStands(async () => {
    const exchange = start();
    const events: StreamEvent[] = [];
    for await (const event of eventsOf(exchange)) events.push(event);
    if (exchange.fate === 'sent-back') return undefined;
    // The provider's own events hold the text too.
    return events.filter(
      ({ type }) => exchange.fate === 'stands' || (type !== 'output_text_delta' && type !== 'model'),
    );
  });
}

/** Makes a model put its requests on the record of the run that makes them. Outside such a run, it acts as before. */
export function watchModel(model: Model | string | undefined): void {
  if (typeof model !== 'object' || watched.has(model)) return;
  const { getResponse, getStreamedResponse } = model;
  watched.add(model);
  const attempts = (hostRun: AgentsRun, request: ModelRequest): (() => Exchange) => {
    let count = 0;
    return () => new Exchange(hostRun, model, request, count++ > 0);
  };
  replace(model, 'getResponse', async (request) => {
    const hostRun = runAsking();
    if (!hostRun) return getResponse.call(model, request);
    const start = attempts(hostRun, request);
    return untilItStands(() => recordedResponse(start(), (sent) => getResponse.call(model, sent)));
  });
  replace(model, 'getStreamedResponse', (request) => {
    const hostRun = runAsking();
    if (!hostRun) return getStreamedResponse.call(model, request);
    const start = attempts(hostRun, request);
    const wantsRaw = request.modelSettings.providerData?.includeRawChunks === true;
    const eventsOf = (exchange: Exchange): AsyncIterable<StreamEvent> =>
      recordedEvents(exchange, getStreamedResponse.call(model, exchange.sent), wantsRaw);
    return hostRun.answers.checked ? judgedEvents(start, eventsOf) : eventsOf(start());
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
