import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4FinishReason,
  LanguageModelV4GenerateResult,
  LanguageModelV4Message,
  LanguageModelV4StreamPart,
  LanguageModelV4StreamResult,
  LanguageModelV4ToolCall,
  LanguageModelV4Usage,
} from '@ai-sdk/provider';
import {
  APICallError,
  gateway,
  type LanguageModel,
  type ToolCallRepairFunction,
  type ToolSet,
  wrapLanguageModel,
} from 'ai';
import { historyFor } from '../../agent/dialects/history.js';
import { withoutMarkers } from '../../agent/dialects/names.js';
import { offerTools } from '../../agent/dialects/offer.js';
import { sendable } from '../../agent/dialects/sendable.js';
import { metered } from '../../agent/model/argument-meter.js';
import { explained, wasTurnedDown } from '../../agent/model/faults.js';
import type { Ending } from '../../agent/model/finish-reasons.js';
import { type Received, receivedWhole, StreamReader, wantsRawEvents } from '../../agent/model/read-stream.js';
import { isRejection, replyBehind } from '../../agent/model/rejected-call.js';
import {
  completionEndOf,
  endingIn,
  faultIn,
  isClientCall,
  type ReadReply,
  readReply,
} from '../../agent/model/reply.js';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import type { Message } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { wellFormed } from '../../values/well-formed.js';
import { type Admitted, callInText, distinctIds, type Target } from '../host/decode-calls.js';
import { type Fate, untilItStands } from '../host/host-answers.js';
import { currentHostRun, type HostRun } from '../host/host-run.js';
import { NO_RUN } from './ai-sdk-run.js';
import { contentWithoutText, promptMessageOf, replyToJudge, streamWithoutText } from './judged-reply.js';
import { withBareFiles } from './messages.js';
import type { RecordedTools } from './recorded-tool.js';

type Part = LanguageModelV4StreamPart;

/** No parser accepts this, so the AI SDK neither runs the call, nor sends it to an approver or a client. */
const REFUSED = 'refused';
const refusals = new WeakMap<LanguageModelV4ToolCall, Admitted>();

const NO_USAGE: LanguageModelV4Usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

/** What the AI SDK is handed of a reply. */
interface Concluded {
  /** The part to hand over for each call, in the model's order. */
  readonly calls: Map<object, LanguageModelV4ToolCall>;
  /** Set if the reply's one call was made up here, to tell the model what it did wrong. */
  readonly finishReason?: LanguageModelV4FinishReason | undefined;
  readonly fate: Fate;
}

function handOver(part: LanguageModelV4ToolCall, call: Admitted): LanguageModelV4ToolCall {
  const read = call.target?.spec !== undefined || call.target === undefined;
  const input = call.refusal ? REFUSED : read ? JSON.stringify(call.input) : call.raw;
  const handed = { ...part, toolCallId: call.id, toolName: call.toolName, input };
  if (call.refusal) refusals.set(handed, call);
  return handed;
}

/**
 * Only the AI SDK's repair hook learns which call failed to parse. So this hook gives a refused call its arguments back,
 * puts our feedback in its error, and then calls the user's own hook.
 */
export function repairHook(repair: ToolCallRepairFunction<ToolSet> | undefined): ToolCallRepairFunction<ToolSet> {
  return async (event) => {
    const call = refusals.get(event.toolCall);
    const resultText = call?.refusal?.resultText;
    if (call) {
      event.toolCall.input = JSON.stringify(call.input);
      Object.assign(event.error, { message: resultText, toolInput: call.raw, cause: call.refusal?.error });
      Object.defineProperty(event.error, 'toString', { value: () => resultText });
    }
    if (call?.delivery.cutOff) return null;
    const repaired = await repair?.(call ? { ...event, toolCall: { ...event.toolCall, input: call.raw } } : event);
    if (!repaired) return null;
    const exact = replayableInput(repaired.input) as object;
    return Object.keys(exact).length > 0 ? { ...repaired, input: JSON.stringify(exact) } : repaired;
  };
}

/** Rewrites the schemas of onrecord tools in the provider's dialect. The AI SDK's own tools are left as they are. */
function inDialect(params: LanguageModelV4CallOptions, model: LanguageModelV4, tools: RecordedTools): typeof params {
  const own = (params.tools ?? []).flatMap(({ name }) => {
    const spec = tools.get(name)?.own;
    if (!spec) return [];
    const strict = spec.strict === true && !spec.decoder.nullDiffersFromAbsent;
    return [{ name, description: '', inputSchema: spec.decoder.schema, strict }];
  });
  if (own.length === 0) return params;
  const offered = offerTools(model, own).tools;
  const rewritten = params.tools?.map((tool) => {
    const { inputSchema, strict } = offered[own.findIndex(({ name }) => name === tool.name)] ?? {};
    return inputSchema ? { ...tool, inputSchema, strict } : tool;
  });
  return { ...params, tools: rewritten };
}

/** One request to a model on its way through the AI SDK. */
class Exchange {
  readonly #hostRun: HostRun;
  readonly #completion: OpenCompletion;
  readonly #model: LanguageModelV4;
  readonly #params: LanguageModelV4CallOptions;
  readonly #tools: RecordedTools;
  readonly #offered: ReadonlySet<string>;
  readonly #warnings: readonly CompletionWarning[];

  constructor(model: LanguageModelV4, given: LanguageModelV4CallOptions, tools: RecordedTools) {
    const hostRun = currentHostRun();
    if (!hostRun) throw new TypeError(NO_RUN);
    const params = { ...given, prompt: hostRun.answers.withAsides(given.prompt, promptMessageOf) };
    const requestMessages = withBareFiles(params.prompt);
    hostRun.signal = params.abortSignal;
    this.#hostRun = hostRun;
    this.#completion = hostRun.startCompletion({ model: model.modelId, provider: model.provider, requestMessages });
    this.#model = model;
    this.#tools = tools;
    this.#offered = new Set(params.tools?.map(({ name }) => name));
    const canCall = this.#offered.size > 0 && params.toolChoice?.type !== 'none';
    const { messages, warnings } = historyFor(model, params.prompt as Message[], canCall);
    const prompt = messages.map((message) => sendable(message as LanguageModelV4Message, model));
    this.#params = { ...params, prompt, ...(params.tools && { tools: wellFormed(params.tools) }) };
    this.#warnings = warnings;
  }

  /** Undefined if the answer was sent back. */
  async generate(): Promise<LanguageModelV4GenerateResult | undefined> {
    const result = await this.#completion.within(async () => {
      try {
        return await this.#model.doGenerate(this.#params);
      } catch (error) {
        return this.#rejectedBy(error);
      }
    });
    const { calls, finishReason, fate } = await this.#conclude(receivedWhole(result));
    if (fate === 'sent-back') return undefined;
    if (!finishReason) {
      const content = result.content.map((part) => calls.get(part) ?? part);
      const whole = { ...(result as LanguageModelV4GenerateResult), content };
      return fate === 'stands'
        ? whole
        : { ...whole, content: contentWithoutText(content), structuredOutputText: undefined };
    }
    // Text in which a call was written is not for the caller to take for an answer.
    const content = [
      ...result.content.filter(({ type }) => type !== 'text' && type !== 'tool-call'),
      ...calls.values(),
    ];
    return { usage: NO_USAGE, ...result, warnings: result.warnings ?? [], content, finishReason };
  }

  /** Undefined if the answer was sent back. */
  async stream(): Promise<LanguageModelV4StreamResult | undefined> {
    const includeRawChunks = this.#params.includeRawChunks || wantsRawEvents(this.#model);
    let result: LanguageModelV4StreamResult;
    try {
      result = await this.#completion.within(() => this.#model.doStream({ ...this.#params, includeRawChunks }));
    } catch (error) {
      const nothing = new ReadableStream<Part>({ start: (controller) => controller.close() });
      return { stream: this.#handedOver(nothing, this.#conclude(this.#rejectedBy(error))) };
    }
    const [ours, theirs] = metered(result.stream, (name) => this.#tools.get(name)?.own?.limits).tee();
    const reader = new StreamReader(this.#completion);
    const concluded = reader.read(ours).then(
      (received) => this.#conclude(received),
      (error: unknown) => this.#conclude(this.#rejectedBy(error, reader.received)),
    );
    const stream = this.#handedOver(theirs, concluded, reader);
    const { answers } = this.#hostRun;
    if (!answers.checked) return { ...result, stream };
    // The AI SDK can't take back a part, so it gets none until the reply has been judged.
    const { fate } = await concluded.catch(() => ({ fate: 'withdrawn' }));
    if (answers.failure) throw answers.failure;
    return fate === 'sent-back'
      ? undefined
      : { ...result, stream: fate === 'stands' ? stream : streamWithoutText(stream) };
  }

  /** Only the end of a reply tells whether its last call is whole, so calls wait for it. A broken reply's are dropped. */
  #handedOver(
    parts: ReadableStream<Part>,
    concluding: Promise<Concluded>,
    reader?: StreamReader,
  ): ReadableStream<Part> {
    const settled = concluding.catch((error: unknown) => ({ error }));
    const source = parts.getReader();
    let finish: Extract<Part, { type: 'finish' }> | undefined;
    let rejected = false;
    let failed = false;
    const passes = (part: Part): boolean => {
      if (part.type === 'finish') finish = part;
      if (part.type === 'raw') rejected ||= isRejection(part.rawValue);
      if (part.type === 'error') failed = true;
      if (part.type === 'raw') return this.#params.includeRawChunks === true;
      return part.type === 'error' ? !rejected : part.type !== 'finish' && !isClientCall(part);
    };
    return new ReadableStream<Part>({
      async pull(controller) {
        for (let next = await source.read(); !next.done; next = await source.read()) {
          const part = next.value;
          if (!passes(part)) continue;
          return controller.enqueue(part.type === 'error' ? { ...part, error: explained(part.error) } : part);
        }
        const end = await settled;
        if ('error' in end) {
          if (!failed) controller.enqueue({ type: 'error', error: end.error });
        } else {
          for (const call of end.calls.values()) controller.enqueue(call);
          if (end.finishReason) finish = { type: 'finish', usage: NO_USAGE, ...finish, finishReason: end.finishReason };
        }
        if (finish) controller.enqueue(finish);
        controller.close();
      },
      cancel(reason) {
        reader?.cancel();
        return source.cancel(reason);
      },
    });
  }

  /** The reply behind an error that only says that the model's call was bad. Any other goes on record, and is thrown. */
  #rejectedBy(thrown: unknown, received?: Received): Received {
    const reply = replyBehind(thrown, received);
    if (reply) return reply;
    const error = explained(thrown, received?.wire);
    if (received) this.#fail(error, received);
    else this.#completion.fail(error, wasTurnedDown(error) ? undefined : {});
    throw error;
  }

  #read(received: Received, ending: Ending): ReadReply {
    const toolName = (name: string): string => withoutMarkers(name, (each) => this.#offered.has(each));
    return readReply(received, ending, { model: this.#model, toolName, uniqueId: distinctIds() });
  }

  #fail(error: unknown, received: Received): void {
    const ending = endingIn(received, this.#model);
    const response = this.#read(received, ending).message;
    this.#completion.fail(error, { ...completionEndOf(received, ending, this.#warnings), response });
  }

  /** If the model wrote a tool call as text, adds it to the reply as a call, which is then refused. */
  #withCallInText(received: Received): Received {
    const { content } = received;
    if (this.#params.responseFormat?.type === 'json' || content.some(isClientCall)) return received;
    const call = callInText(content.map((part) => (part.type === 'text' ? part.text : '')).join(''), this.#offered);
    if (!call) return received;
    const part = { type: 'tool-call', toolCallId: call.id, toolName: call.toolName, input: call.raw } as const;
    return { ...received, content: [...content, part], rejection: call.problem };
  }

  /** Puts the reply on record, and judges its text. @throws APICallError, which the AI SDK retries, if it is no reply. */
  async #conclude(given: Received): Promise<Concluded> {
    const ending = endingIn(given, this.#model);
    const fault = faultIn(given, ending);
    if (fault) {
      const error = new APICallError({ message: fault, url: '', requestBodyValues: undefined, isRetryable: true });
      this.#fail(error, given);
      // If the provider package reports the error too, the AI SDK puts it in its result and makes no calls.
      if (given.finishReason?.unified !== 'error') throw error;
    }
    const received = fault ? given : this.#withCallInText(given);
    const { message, calls } = this.#read(received, ending);
    this.#completion.succeedWith(completionEndOf(received, ending, this.#warnings), message);
    const targets = new Map<string, Target>();
    for (const name of this.#offered) {
      const tool = this.#tools.get(name);
      const called = calls.some((call) => call.toolName === name);
      targets.set(name, { spec: called ? await tool?.spec() : undefined, elsewhere: !tool?.runsHere });
    }
    const admitted = await this.#hostRun.admit(calls, targets);
    const parts = received.content.filter(isClientCall);
    const { answers, signal } = this.#hostRun;
    let fate: Fate = 'stands';
    if (answers.checked)
      fate = fault ? 'withdrawn' : await answers.judge(replyToJudge(this.#hostRun, received, message), signal);
    return {
      fate,
      calls: new Map(parts.map((part, index) => [part, handOver(part, admitted[index] as Admitted)])),
      finishReason: received.rejection ? { unified: 'tool-calls', raw: received.finishReason?.raw } : undefined,
    };
  }
}

/** A model whose requests go on the record of the run that makes them, and whose calls are decoded from their text. */
export function recordedModel(given: LanguageModel, tools: RecordedTools): LanguageModelV4 {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  return wrapLanguageModel({
    model: typeof given === 'string' ? provider.languageModel(given) : given,
    middleware: {
      transformParams: async ({ params, model }) => inDialect(params, model, tools),
      wrapGenerate: ({ params, model }) => untilItStands(() => new Exchange(model, params, tools).generate()),
      wrapStream: ({ params, model }) => untilItStands(() => new Exchange(model, params, tools).stream()),
    },
  });
}
