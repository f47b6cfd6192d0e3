import type { Experimental_ToolCallerTool, Tool as HostTool, ToolExecutionOptions } from 'ai';
import type { Decoder } from '../../arguments/decoder.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import { currentCall } from '../../diagnostics/live/scope.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { isAsyncIterable, isMcpError, lastOf, withMcpOutcome } from '../../tools/ai-sdk/results.js';
import { type CallResult, Ended } from '../../tools/call/call-request.js';
import { denied } from '../../tools/call/endings.js';
import { checksFor } from '../../tools/named-checks.js';
import type { ToolSpec } from '../../tools/spec.js';
import { isMarkedUnknown } from '../../tools/unknown-mark.js';
import { toPlainJson, toPlainText } from '../../values/plain-json.js';
import { currentHostRun, type Execution, type HostRun, type Ruled } from '../host/host-run.js';
import { decoderOf, nativeSpec, ownSpecOf } from '../host/host-tools.js';
import { hostCanPrint, jsonSafe, thrownText } from '../host/host-values.js';
import type { HostOptions } from '../host/options.js';
import { configured, isChecked } from '../host/tool-settings.js';
import { AiSdkRun, NO_RUN } from './ai-sdk-run.js';
import { isAi6 } from './major.js';
import { clientOutputOf, modelOutputOf } from './own-tools.js';
import { decoderFor, schemaForHost } from './tool-schemas.js';

type CallOptions = ToolExecutionOptions<unknown>;
type ModelOutput = ReturnType<typeof modelOutputOf>;

/** A call that ran, for `toModelOutput`, which is told only the input and the output. */
interface Made {
  readonly end: CallResult;
  readonly args: unknown;
}

/** A call that did not succeed. The AI SDK tells the model an error's `toString()`. */
class ToolCallError extends Error {
  override readonly name = 'ToolCallError';

  override toString(): string {
    return this.message;
  }
}

/** The tools of a call of `generateText` or `streamText`, by name. */
export type RecordedTools = ReadonlyMap<string, RecordedTool>;

const made = new WeakMap<object, Made>();

/** What the AI SDK tells the model of something that a tool threw. ai 6 leaves out an error's name. */
function wordsFor(thrown: unknown): string {
  return isAi6() && thrown instanceof Error ? thrown.message : thrownText(thrown);
}

function withNote(note: string, output: ModelOutput): ModelOutput {
  if (!note || output.type === 'execution-denied') return output;
  if (output.type === 'content') return { ...output, value: [{ type: 'text', text: note }, ...output.value] };
  return { type: output.type.startsWith('error') ? 'error-text' : 'text', value: note + toPlainText(output.value) };
}

/** Wraps an AI SDK tool, or one from `toAiSdkTools`, so that its calls are decoded, checked and recorded. It keeps no state of any run. */
export class RecordedTool {
  readonly #name: string;
  readonly #tool: HostTool;
  readonly #options: HostOptions;
  readonly own: ToolSpec | undefined;

  constructor(name: string, tool: HostTool, options: HostOptions) {
    this.#name = name;
    this.#tool = tool;
    this.#options = options;
    this.own = ownSpecOf(tool, options);
  }

  /** Whether its calls run in this process. */
  get runsHere(): boolean {
    return this.#tool.execute !== undefined;
  }

  get checked(): boolean {
    return isChecked(this.own, this.#name, this.#options);
  }

  /** Its spec, with all its checks; undefined if the AI SDK reads its arguments. */
  async spec(): Promise<ToolSpec | undefined> {
    const decoder = await this.#decoder();
    return decoder && this.#specWith(decoder);
  }

  /** The arguments as the tool's schema gives them, for the user's hooks, from the JSON that the AI SDK holds. */
  async argumentsOf(input: unknown): Promise<unknown> {
    const decoder = this.own || !this.runsHere ? undefined : await this.#decoder();
    try {
      return decoder ? (await decoder.decodeAsync(JSON.stringify(input))).value : input;
    } catch {
      // It will be refused when it is called.
      return input;
    }
  }

  /** Whether it has a check, its own or from the options. */
  get hasChecks(): boolean {
    return Boolean(this.own?.checks.length) || checksFor(this.#name, this.#options.checks ?? {}).length > 0;
  }

  /** What the `needsApproval` of the AI SDK's tool says of a call. */
  async needsApproval(
    input: unknown,
    options: Pick<CallOptions, 'toolCallId' | 'messages' | 'context'>,
  ): Promise<boolean> {
    const rule = this.#tool.needsApproval;
    return Boolean(
      typeof rule === 'function' ? await rule.call(this.#tool, await this.argumentsOf(input), options) : rule,
    );
  }

  /** Runs a call's checks early, to learn whether one of them asks for approval. */
  async rule(hostRun: HostRun, id: string, input: unknown, waits: boolean): Promise<Ruled> {
    const { spec, decoded } = await this.#specFor(input);
    return hostRun.rule(spec, { id, toolName: this.#name, input }, { waits, decoded, upFront: true });
  }

  /** The tool that the AI SDK is given. */
  forHost(): HostTool {
    const tool = this.#tool;
    const { execute, needsApproval, onInputAvailable } = tool;
    const wrapped: HostTool = { ...tool };
    if (tool.type !== 'provider') wrapped.inputSchema = schemaForHost(tool, () => this.#decoder());
    this.#keepCaller(wrapped);
    if (!execute) return wrapped;
    const yields = Reflect.get(execute, Symbol.toStringTag) === 'AsyncGeneratorFunction';
    wrapped.execute = (input, options) => (yields ? this.#stream(input, options) : this.#execute(input, options));
    wrapped.toModelOutput = (result) => this.#modelOutput(result);
    if (typeof needsApproval === 'function')
      wrapped.needsApproval = (input, options) => this.needsApproval(input, options);
    if (onInputAvailable) {
      wrapped.onInputAvailable = async (event) =>
        onInputAvailable.call(tool, { ...event, input: await this.argumentsOf(event.input) });
    }
    return wrapped;
  }

  /** Code mode and programmatic calling depend on a property that a copy loses, since it is not enumerable. */
  #keepCaller(wrapped: HostTool): void {
    const caller = (this.#tool as Partial<Experimental_ToolCallerTool>).experimental_toolCaller;
    if (!caller) return;
    // The AI SDK runs the tool that `bind` gives in this one's place.
    const value: typeof caller =
      caller.type === 'local'
        ? { ...caller, bind: (tools) => new RecordedTool(this.#name, caller.bind(tools), this.#options).forHost() }
        : caller;
    Object.defineProperty(wrapped, 'experimental_toolCaller', { value });
  }

  #decoder(): Promise<Decoder<Arguments> | undefined> {
    return decoderFor(this.#name, this.#tool, this.#options);
  }

  #specWith(decoder: Decoder<Arguments>): ToolSpec {
    return configured(this.own ?? nativeSpec(this.#name, decoder), this.#name, this.#tool, this.#options);
  }

  /** The spec for a call, with its arguments as they are if the AI SDK reads them. */
  async #specFor(input: unknown): Promise<{ spec: ToolSpec } & Pick<Execution, 'decoded'>> {
    const decoder = await this.#decoder();
    const decoded = decoder ? undefined : { value: input as Arguments, coercions: [] };
    return { spec: this.#specWith(decoder ?? decoderOf({}, {})), decoded };
  }

  #stream(input: unknown, options: CallOptions): AsyncIterable<unknown> {
    return new ReadableStream({
      start: async (controller) => {
        await this.#execute(input, options, (output) => controller.enqueue(jsonSafe(output)));
        controller.close();
      },
    });
  }

  async #execute(input: unknown, options: CallOptions, onOutput?: (output: unknown) => void): Promise<unknown> {
    const hostRun = currentHostRun();
    if (!hostRun) throw new TypeError(NO_RUN);
    const { toolCallId: id, abortSignal: signal } = options;
    const { spec, decoded } = await this.#specFor(input);
    const onlyIfAsked = hostRun instanceof AiSdkRun && hostRun.onlyIfAsked.delete(id);
    let args: unknown;
    let told = '';
    const execute: ToolSpec['execute'] = (given, call) => {
      if (onlyIfAsked && !currentCall()?.check?.asks?.length) return new Ended(denied('Nobody had asked for it.'));
      args = given;
      if (this.own) return this.own.execute(given, call);
      const result: unknown = this.#tool.execute?.(given, options);
      // A generator's body runs in its reader's context, so it is read here, inside the call.
      return isAsyncIterable(result) ? lastOf(result, onOutput) : result;
    };
    const amend = (end: CallEnd): CallEnd => {
      const hostsWords = !this.own && end.outcome === 'failed' && end.result === undefined;
      told = hostsWords ? wordsFor(end.error) : end.resultText;
      if (hostsWords && isMarkedUnknown(end.error)) return { ...end, outcome: 'unknown', resultText: told };
      return this.own ? end : withMcpOutcome({ ...end, resultText: told });
    };
    const end = await hostRun.call(spec, { id, toolName: this.#name, input }, { signal, decoded, execute, amend });
    if (end.outcome !== 'succeeded' && (this.own || !isMcpError(end.result))) {
      const asThrown = !this.own && end.outcome === 'failed' && end.result === undefined && end.resultText === told;
      throw asThrown && hostCanPrint(end.error) ? end.error : new ToolCallError(end.resultText, { cause: end.error });
    }
    if (typeof input === 'object' && input !== null) made.set(input, { end, args });
    return this.own ? clientOutputOf(end) : jsonSafe(end.result);
  }

  async #modelOutput(result: Parameters<NonNullable<HostTool['toModelOutput']>>[0]): Promise<ModelOutput> {
    const { toolCallId, input, output } = result;
    const call = made.get(input);
    if (call && this.own) return modelOutputOf(call.end.result, call.end.resultText);
    const custom = await this.#tool.toModelOutput?.({
      toolCallId,
      input: call ? call.args : await this.argumentsOf(input),
      output: call ? call.end.result : output,
    });
    const plain: ModelOutput =
      typeof output === 'string' ? { type: 'text', value: output } : { type: 'json', value: toPlainJson(output) };
    return withNote(call?.end.note ?? '', custom ?? plain);
  }
}
