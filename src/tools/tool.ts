import type { DecoderOptions } from '../arguments/decoder.js';
import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import type { Failure } from '../diagnostics/failure.js';
import type { ToolProgress } from '../diagnostics/live/events.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';

/** The second argument of a tool's function: facts about the current call. The model can't set `context`. */
export interface ToolContext<Context = unknown> {
  /** Never set. The generator recognises this type by it. */
  readonly __onrecordToolContext?: true;
  /** The run's trusted values, such as the user or the tenant. */
  readonly context: Context;
  /** Aborts when the call times out or its run is aborted. */
  readonly signal: AbortSignal;
  /**
   * A key to pass to your API, so that a retry does not repeat the work. It stays the same across a pause for approval,
   * and across retries of a call whose outcome is unknown.
   */
  readonly idempotencyKey: string;
  /** The name that the tool was called by. */
  readonly toolName: string;
  /** The call's id in the messages. Providers reuse ids, so don't treat it as unique. */
  readonly toolCallId: string;
  /**
   * Reports progress to observers. It never throws, and does nothing once the call has ended.
   * It is always present in a real call. The type is optional so that a test can build a context without it.
   */
  readonly progress?: (progress: ToolProgress) => void;
}

/** What a check returns to refuse a call or an answer. */
export interface Refusal {
  /** The reason, which is sent to the model. */
  readonly refuse: string;
}

/** How a check objects: `refuse` stops the call, `ask` sends it to approval, and `note` only records the concern. */
export type Objection = Refusal | { readonly ask: string } | { readonly note: string };

/**
 * What a check returns. Return nothing to accept the call, `{ refuse }`, `{ ask }` or `{ note }` to object to it, or
 * `{ correct, reason }` to run it with other arguments.
 */
// biome-ignore lint/suspicious/noConfusingVoidType: a check that accepts returns nothing, with or without `return`.
export type Verdict<Args> = void | undefined | Objection | { readonly correct: Args; readonly reason: string };

/**
 * A function that runs before a tool, and decides whether the call may go ahead. It gets the frozen arguments and the
 * record of the run so far. If it throws, the call is refused.
 */
export type Check<Args, Context = unknown> = (
  args: Args,
  diagnostics: RunDiagnostics,
  call: ToolContext<Context>,
) => Verdict<Args> | PromiseLike<Verdict<Args>>;

/** The options of a tool, for `tool({ … })` and `withOptions`. */
export interface ToolOptions<Args = unknown, Context = unknown, Result = unknown>
  extends Pick<DecoderOptions, 'unknownKeys' | 'jsonForString' | 'limits'> {
  /** The name that the model calls the tool by. */
  readonly name?: string;
  /** Tells the model what the tool does and when to use it. Defaults to an empty string. */
  readonly description?: string;
  /** Labels for your own code to select tools by. The model never sees them. Defaults to none. */
  readonly groups?: readonly string[];
  /**
   * How long to wait for the function, in milliseconds. After that the call's outcome is `unknown`, even if the
   * function ignores its signal and keeps running. Defaults to the run's `toolTimeoutMs`.
   */
  readonly timeoutMs?: number;
  /** If set, each progress report restarts `timeoutMs`, up to this total. By default, progress does not extend it. */
  readonly maxTimeoutMs?: number;
  /** Allows the model to retry a call whose outcome is unknown, with the same idempotency key. Defaults to false. */
  readonly idempotent?: boolean;
  /**
   * Marks calls as reads, which change nothing. Checks don't accept a read as evidence that something was done, and a
   * read may be retried after an unknown outcome. Pass a function to decide for each call. If it throws or is async,
   * the call is a write. Defaults to false.
   */
  readonly readOnly?: boolean | ((args: Args) => boolean);
  /**
   * Return true for a result that means failure, such as `{ ok: false }`. The call is recorded as failed, and the model
   * gets the result unchanged. If this throws or is async, the outcome is `unknown`.
   */
  failsWhen?(result: Exclude<Result, Failure>): boolean;
  /** Makes a call wait for approval after its checks pass. Pass a function to decide for each call. Defaults to false. */
  readonly needsApproval?: boolean | ((args: Args, call: ToolContext<Context>) => boolean | PromiseLike<boolean>);
  /**
   * In an `Agent`, the model gets only the start and the end of a longer result, and a way to read the rest. The record
   * keeps the whole result. Defaults to the agent's setting. Pass `Infinity` to never shorten this tool's results.
   */
  readonly maxResultChars?: number;
  /** Whether to ask for the provider's strict mode. Defaults to the agent's `strictTools`. */
  readonly strict?: boolean;
}

/** The options of `tool.invoke`. */
export interface InvokeOptions<Context = unknown> {
  /** Aborts the call. */
  readonly signal?: AbortSignal | undefined;
  /** The trusted values for the tool. Defaults to the current run's `context`. */
  readonly context?: Context;
  /** Pass true to approve a call that needs approval. By default, such a call is refused. */
  readonly approved?: boolean;
}

/** A function that a model can call. Tools are immutable: `withCheck` and `withOptions` return copies. */
export interface Tool<Args = unknown, Result = unknown, Context = unknown> {
  /** The name that the model calls the tool by. */
  readonly name: string;
  /** What the model reads about the tool. Empty if none was given. */
  readonly description: string;
  /** Labels for your own code to select tools by. The model never sees them. */
  readonly groups: readonly string[];
  /** The parameters, as JSON Schema 2020-12. */
  readonly inputSchema: JsonSchema;
  /** The JSON Schema of the result, or undefined if the tool declares none. */
  readonly outputSchema: JsonSchema | undefined;
  /** Never set. It lets the type checker see which context the tool needs. */
  readonly '~context'?: (context: Context) => void;
  /**
   * Returns the typed arguments for JSON text or a parsed object. It does not run the tool.
   * @throws ArgumentError that lists every problem.
   */
  decode(raw: unknown): Args;
  /**
   * Decodes, checks and runs one call. Inside a run, the call is recorded. Resolves to what the function returned, even
   * a `fail(…)`. Rejects with an `ArgumentError`, a `ToolRefusedError`, a timeout or abort error, or whatever the
   * function threw.
   */
  invoke(raw: unknown, options?: InvokeOptions<Context>): Promise<Result>;
  /** Returns a copy that runs `check` before each call, after the tool's existing checks. */
  withCheck<Needed extends Context = Context>(check: Check<Args, Needed>): Tool<Args, Result, Needed>;
  /** Returns a copy with these options changed. An option that is `undefined` keeps its old value. */
  withOptions<Needed extends Context = Context>(options: ToolOptions<Args, Needed, Result>): Tool<Args, Result, Needed>;
}

/** Tools in a list or an object. The model sees each tool's `name`, and never the object's keys. */
export type ToolSet<Context = unknown> =
  readonly Tool<unknown, unknown, Context>[] | Readonly<Record<string, Tool<unknown, unknown, Context>>>;
