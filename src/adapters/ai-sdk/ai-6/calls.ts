// ai 6 gives a call of `generateText` or `streamText` no id, and has no hook for an error of `generateText`. But it runs
// the whole call, each request and each tool inside a span, and reads `tracer` from the telemetry settings once for each
// call. So each call gets a tracer of its own, which knows the call and passes every span on to the user's tracer.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { ModelMessage } from 'ai';
import { NO_RUN } from '../ai-sdk-run.js';
import type { FinalStep, Lifecycle, Start } from '../lifecycle.js';
import type { RecordedTools } from '../recorded-tool.js';
import { type Span, type Tracer, withEndHook } from './spans.js';

/** What ai 6 gives `onStart`. */
export interface StartEvent extends Pick<Start, 'tools' | 'output'> {
  readonly system: Start['instructions'];
  readonly prompt: string | ModelMessage[] | undefined;
  readonly messages: ModelMessage[] | undefined;
  readonly abortSignal: AbortSignal | undefined;
  readonly experimental_context: unknown;
}

/** What ai 6 gives `onFinish`. */
export interface FinishEvent extends FinalStep {
  readonly finishReason: string;
  readonly steps: readonly unknown[];
}

/** One call of `generateText` or `streamText`. */
export interface Call {
  readonly id: string;
  readonly owner: Calls;
  /** Set when the call's run is opened. */
  start?: StartEvent;
  /** How many of its steps have been prepared. */
  steps: number;
}

/** Reliable from the start of a call until its first request. After that, a stream's work runs in its reader's context. */
const starting = new AsyncLocalStorage<Call>();
let ids = 0;

/** Follows the calls that are made with one set of options, and tells the lifecycle of each. */
export class Calls {
  readonly #lifecycle: Lifecycle;
  readonly #tools: RecordedTools;
  /** By objects that ai 6 gives to hooks: a call's list of steps, a step's messages, and the input of a tool call. */
  readonly #byObject = new WeakMap<object, Call>();
  /** The start of the `generateText` call whose span comes next. */
  #handed: { readonly event: StartEvent; release(): void } | undefined;
  #queue: Promise<void> = Promise.resolve();

  constructor(lifecycle: Lifecycle, tools: RecordedTools) {
    this.#lifecycle = lifecycle;
    this.#tools = tools;
  }

  /** The call that this code belongs to, if it has yet to prepare a step. */
  get starting(): Call | undefined {
    const call = starting.getStore();
    return call?.owner === this && call.steps === 0 ? call : undefined;
  }

  /**
   * The last of a call's `onStart` hooks. `streamText` calls it inside the call's span, and `generateText` just before
   * that span, with nothing that links the two. So calls of `generateText` go from here to their spans one at a time.
   */
  async onStart(event: StartEvent): Promise<void> {
    const call = this.starting;
    if (call && !call.start) return this.#open(call, event);
    const earlier = this.#queue;
    let next: () => void;
    this.#queue = new Promise((resolve) => {
      next = resolve;
    });
    await earlier;
    const release = (): void => {
      clearTimeout(timer);
      this.#handed = undefined;
      next();
    };
    // The span comes within this task, unless the call throws first.
    const timer = setTimeout(release);
    this.#handed = { event, release };
  }

  /** The call that an object belongs to. */
  of(key: object): Call | undefined {
    return this.#byObject.get(key);
  }

  /** Notes that a tool call's input belongs to the same call as these messages. */
  noteInput(input: unknown, messages: object): void {
    const call = this.of(messages);
    if (call) this.#byObject.set(Object(input), call);
  }

  /** Runs a hook whose error would end a stream, with no word of it to us. So an error ends the run of the call that `key` belongs to. */
  async failOnError<T>(key: unknown, hook: () => T): Promise<Awaited<T>> {
    try {
      return await hook();
    } catch (error) {
      const call = this.of(Object(key));
      if (call) await this.fail(call, error);
      throw error;
    }
  }

  /** Notes that a step is being prepared. @throws TypeError if its call has no run. */
  startStep({ steps, messages }: { steps: object; messages: object }): Call {
    const call = this.of(steps) ?? this.starting;
    if (!call?.start) throw new TypeError(NO_RUN);
    this.#byObject.set(steps, call).set(messages, call);
    call.steps++;
    this.#lifecycle.startStep({ callId: call.id, messages });
    return call;
  }

  /** Ends a call's run. A stream calls `onFinish` after an error or a timeout too, with the last step that it finished. */
  async onFinish(event: FinishEvent): Promise<void> {
    const call = this.of(event.steps);
    if (call) await this.#end(call, event.steps.length === call.steps && event.finishReason !== 'error' && event);
  }

  /** Ends a call's run with an error. */
  fail({ id }: Call, error: unknown): Promise<void> | undefined {
    return this.#abortIfTimedOut(id) ?? this.#lifecycle.fail(id, error);
  }

  /** The tracer for a new call. */
  tracer(users: Tracer): Tracer {
    const call: Call = { id: String(ids++), owner: this, steps: 0 };
    return {
      startActiveSpan: (name, options, work) => {
        const traced = (hook?: (span: Span) => Span): ReturnType<typeof work> =>
          users.startActiveSpan(name, options, (span) => work(hook ? hook(span) : span));
        if (name === 'ai.toolCall') return this.#runTool(call, options.attributes, traced);
        if (name === 'ai.generateText') return this.#follow(call, traced, this.#takeHanded());
        if (name === 'ai.streamText')
          return this.#follow(call, () => traced((span) => withEndHook(span, () => void this.#end(call, false))));
        // Without our `prepareStep` the model is not wrapped, so nothing would decode its calls or check its answer.
        if (call.steps === 0) return Promise.reject(new TypeError(NO_RUN));
        return this.#lifecycle.within(call.id, traced, call.start?.abortSignal);
      },
    };
  }

  #takeHanded(): StartEvent | undefined {
    const handed = this.#handed;
    handed?.release();
    return handed?.event;
  }

  #open(call: Call, event: StartEvent): void {
    const { prompt, system: instructions, experimental_context: context, tools, output } = event;
    const messages: ModelMessage[] =
      typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : [...(prompt ?? event.messages ?? [])];
    this.#lifecycle.start({ callId: call.id, messages, instructions, context, tools, output }, event.abortSignal);
    call.start = event;
  }

  /** Runs a call's own span. That of a stream resolves once the first request has been made. */
  async #follow<T>(call: Call, traced: () => PromiseLike<T>, start?: StartEvent): Promise<T> {
    try {
      if (start) this.#open(call, start);
      return await starting.run(call, traced);
    } catch (error) {
      await this.fail(call, error);
      throw error;
    }
  }

  async #runTool<T>(
    call: Call,
    attributes: Readonly<Record<string, unknown>>,
    traced: () => PromiseLike<T>,
  ): Promise<T> {
    const id = String(attributes['ai.toolCall.id']);
    const hostRun = this.#lifecycle.get(call.id);
    hostRun?.expect(id, this.#tools.get(String(attributes['ai.toolCall.name']))?.checked === true);
    const order = hostRun?.turn.order;
    try {
      return await this.#lifecycle.within(call.id, traced, call.start?.abortSignal);
    } finally {
      order?.ended(id);
    }
  }

  #end({ id }: Call, finalStep: FinalStep | false): Promise<void> {
    return this.#abortIfTimedOut(id) ?? this.#lifecycle.end(id, finalStep || undefined);
  }

  /** A `timeout` aborts only the signal that the requests are given, and not the user's. */
  #abortIfTimedOut(id: string): Promise<void> | undefined {
    const signal = this.#lifecycle.get(id)?.signal;
    return signal?.aborted ? this.#lifecycle.abort(id, signal.reason) : undefined;
  }
}
