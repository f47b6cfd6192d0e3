import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4Content,
  LanguageModelV4GenerateResult,
  LanguageModelV4StreamPart,
  LanguageModelV4StreamResult,
  LanguageModelV4ToolCall,
} from '@ai-sdk/provider';
import { gateway, type LanguageModel, type ToolCallRepairFunction, type ToolSet, wrapLanguageModel } from 'ai';
import { passesTextThrough } from '../../agent/dialects/delivery.js';
import { offerTools } from '../../agent/dialects/offer.js';
import { wasTurnedDown } from '../../agent/model/faults.js';
import { type Received, StreamReader } from '../../agent/model/read-stream.js';
import { completionEndOf, type ReadReply, readReply } from '../../agent/model/reply.js';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import { type Admitted, distinctIds, type Target } from '../host/decode-calls.js';
import { currentHostRun, type HostRun } from '../host/host-run.js';
import { withBareFiles } from './messages.js';
import { NO_RUN, type RecordedTool } from './recorded-tool.js';

type Tools = ReadonlyMap<string, RecordedTool>;
type Part = LanguageModelV4StreamPart;

/** No parser accepts this, so the AI SDK neither runs the call, nor sends it to an approver or a client. */
const REFUSED = 'refused';
const refusals = new WeakMap<LanguageModelV4ToolCall, Admitted>();

function isClientCall(part: Part | LanguageModelV4Content): part is LanguageModelV4ToolCall {
  return part.type === 'tool-call' && !part.providerExecuted;
}

function handOver(part: LanguageModelV4ToolCall, call: Admitted): LanguageModelV4ToolCall {
  const read = call.target?.spec !== undefined || call.target === undefined;
  const input = call.refusal ? REFUSED : read ? JSON.stringify(call.input) : call.raw;
  const handed = { ...part, toolCallId: call.id, input };
  if (call.refusal) refusals.set(handed, call);
  return handed;
}

/**
 * The AI SDK's repair hook is the one place that is told which call failed to parse. It gives a refused call our
 * words and its arguments back, after the user's own hook has had its chance.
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

/** Our own tools in the provider's dialect. The host's tools stay as their author had them. */
function inDialect(params: LanguageModelV4CallOptions, model: LanguageModelV4, tools: Tools): typeof params {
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
  readonly #tools: Tools;

  constructor(model: LanguageModelV4, params: LanguageModelV4CallOptions, tools: Tools) {
    const hostRun = currentHostRun();
    if (!hostRun) throw new TypeError(NO_RUN);
    const requestMessages = withBareFiles(params.prompt);
    this.#hostRun = hostRun;
    this.#completion = hostRun.startCompletion({ model: model.modelId, provider: model.provider, requestMessages });
    this.#model = model;
    this.#params = params;
    this.#tools = tools;
  }

  async generate(): Promise<LanguageModelV4GenerateResult> {
    const result = await this.#ask(() => this.#model.doGenerate(this.#params));
    const handed = await this.#conclude(result, false);
    return { ...result, content: result.content.map((part) => (isClientCall(part) && handed.get(part)) || part) };
  }

  async stream(): Promise<LanguageModelV4StreamResult> {
    const result = await this.#ask(() => this.#model.doStream(this.#params));
    const [ours, theirs] = result.stream.tee();
    const reader = new StreamReader(this.#completion);
    const concluded = reader.read(ours).then(
      (received) => this.#conclude(received, true),
      (error: unknown) => void this.#fail(error, reader.received),
    );
    // Only the end of a reply tells whether its last call is whole. The calls of a broken reply are dropped.
    const source = theirs.getReader();
    let finish: Part | undefined;
    const stream = new ReadableStream<Part>({
      async pull(controller) {
        for (let next = await source.read(); !next.done; next = await source.read()) {
          if (next.value.type === 'finish') finish = next.value;
          else if (!isClientCall(next.value)) return controller.enqueue(next.value);
        }
        for (const call of (await concluded)?.values() ?? []) controller.enqueue(call);
        if (finish) controller.enqueue(finish);
        controller.close();
      },
      cancel(reason) {
        reader.cancel();
        return source.cancel(reason);
      },
    });
    return { ...result, stream };
  }

  async #ask<Result>(request: () => PromiseLike<Result>): Promise<Result> {
    try {
      return await this.#completion.within(request);
    } catch (error) {
      this.#completion.fail(error, wasTurnedDown(error) ? undefined : {});
      throw error;
    }
  }

  #read(received: Received, streamed: boolean): ReadReply {
    const reprinted = {
      whole: !passesTextThrough(this.#model, false),
      inDeltas: !passesTextThrough(this.#model, streamed),
    };
    return readReply(received, { reprinted, toolName: (name) => name, uniqueId: distinctIds() });
  }

  #fail(error: unknown, received: Received): void {
    this.#completion.fail(error, { ...completionEndOf(received), response: this.#read(received, true).message });
  }

  /** Puts the reply on record, and gives the part to hand over for each of its calls, in the model's order. */
  async #conclude(received: Received, streamed: boolean): Promise<Map<object, LanguageModelV4ToolCall>> {
    const { message, calls } = this.#read(received, streamed);
    const { unified, raw } = received.finishReason ?? {};
    if (unified === 'error') this.#fail(new Error(`The reply ended in an error (${raw}).`), received);
    else this.#completion.succeedWith(completionEndOf(received), message);
    const targets = new Map<string, Target>();
    for (const { name } of this.#params.tools ?? []) {
      const tool = this.#tools.get(name);
      const called = calls.some((call) => call.toolName === name);
      targets.set(name, { spec: called ? await tool?.spec() : undefined, elsewhere: !tool?.runsHere });
    }
    const admitted = await this.#hostRun.admit(calls, targets);
    const parts = received.content.filter(isClientCall);
    return new Map(parts.map((part, index) => [part, handOver(part, admitted[index] as Admitted)]));
  }
}

/** A model whose requests go on the record of the run that makes them, and whose calls are decoded from their text. */
export function recordedModel(given: LanguageModel, tools: Tools): LanguageModelV4 {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  return wrapLanguageModel({
    model: typeof given === 'string' ? provider.languageModel(given) : given,
    middleware: {
      transformParams: async ({ params, model }) => inDialect(params, model, tools),
      wrapGenerate: ({ params, model }) => new Exchange(model, params, tools).generate(),
      wrapStream: ({ params, model }) => new Exchange(model, params, tools).stream(),
    },
  });
}
