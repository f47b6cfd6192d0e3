import type { DecoderOptions } from '../arguments/decoder.js';
import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import type { Failure } from '../diagnostics/failure.js';
import type { ToolProgress } from '../diagnostics/live/events.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';

/** What a tool is told about the call it serves. None of it comes from the model. */
export interface ToolContext<Context = unknown> {
  readonly __onrecordToolContext?: true;
  /** The run's trusted values, such as the user or the tenant. */
  readonly context: Context;
  /** Aborts when the call times out or its run is aborted. */
  readonly signal: AbortSignal;
  /** The same across a pause for approval, and across retries of a call whose outcome is unknown. Give it to your API. */
  readonly idempotencyKey: string;
  readonly toolName: string;
  readonly toolCallId: string;
  /**
   * Tells observers how far the call has come. It never throws, and does nothing once the call has ended.
   * A tool is always given it. It is optional only so that a context which a test builds by hand need not have it.
   */
  readonly progress?: (progress: ToolProgress) => void;
}

/** A check's objection. The model is told the reason. */
export interface Refusal {
  readonly refuse: string;
}

/** What a check can hold against a call: it refuses, asks for someone's approval, or only puts a note on record. */
export type Objection = Refusal | { readonly ask: string } | { readonly note: string };

/** What a check returns: nothing to accept the call, an objection, or the arguments to run with instead. */
// biome-ignore lint/suspicious/noConfusingVoidType: a check that accepts returns nothing, with or without `return`.
export type Verdict<Args> = void | undefined | Objection | { readonly correct: Args; readonly reason: string };

/** Holds a call's arguments against the record, before the tool runs. The arguments are frozen. If it throws, it refuses. */
export type Check<Args, Context = unknown> = (
  args: Args,
  diagnostics: RunDiagnostics,
  call: ToolContext<Context>,
) => Verdict<Args> | PromiseLike<Verdict<Args>>;

/** How a tool behaves. */
export interface ToolOptions<Args = unknown, Context = unknown, Result = unknown>
  extends Pick<DecoderOptions, 'unknownKeys' | 'jsonForString' | 'limits'> {
  readonly name?: string;
  readonly description?: string;
  readonly groups?: readonly string[];
  /** After this long the call is given up, whether or not the tool heeds its signal, and its outcome is `unknown`. */
  readonly timeoutMs?: number;
  /** With this, each report of progress starts `timeoutMs` again, until the call has taken this long in all. */
  readonly maxTimeoutMs?: number;
  /** Running it twice does no harm, so a call whose outcome is unknown may be repeated. */
  readonly idempotent?: boolean;
  /**
   * The tool changes nothing, or with a function, these calls of it. Any other call is a write, also where the function
   * throws. A read is no evidence that something was done, and one whose outcome is unknown may be repeated.
   */
  readonly readOnly?: boolean | ((args: Args) => boolean);
  /**
   * Which of its results are failures, such as `{ ok: false }`. The model is told the result as it is, and the call is
   * on record as failed. If this throws, the outcome is `unknown`.
   */
  failsWhen?(result: Exclude<Result, Failure>): boolean;
  /** Whether a call waits for someone's decision, after its checks. */
  readonly needsApproval?: boolean | ((args: Args, call: ToolContext<Context>) => boolean | PromiseLike<boolean>);
  /**
   * In an `Agent`, the model gets only the start and the end of a longer result, and a way to read the rest. The record
   * keeps it whole. It comes before the agent's setting, and Infinity turns that off.
   */
  readonly maxResultChars?: number;
  /** Asks for the provider's strict mode, in place of the agent's `strictTools`. */
  readonly strict?: boolean;
}

/** What a direct call can be given. */
export interface InvokeOptions<Context = unknown> {
  readonly signal?: AbortSignal | undefined;
  /** By default, the context of the run that is going on. */
  readonly context?: Context;
  /** The caller vouches for a call that needs approval. Without this, such a call is refused. */
  readonly approved?: boolean;
}

/** A function that a model can call. A tool never changes: `withCheck` and `withOptions` give copies. */
export interface Tool<Args = unknown, Result = unknown, Context = unknown> {
  readonly name: string;
  readonly description: string;
  readonly groups: readonly string[];
  /** The parameters, as JSON Schema 2020-12. */
  readonly inputSchema: JsonSchema;
  /** The result as the model is told it, where the tool declares one. */
  readonly outputSchema: JsonSchema | undefined;
  /** Never set. It lets the type checker see which context the tool needs. */
  readonly '~context'?: (context: Context) => void;
  /**
   * Decodes arguments, from their text or from an object that is already parsed.
   * @throws ArgumentError with every problem.
   */
  decode(raw: unknown): Args;
  /**
   * Decodes, checks and runs one call, on record if a run is going on. Resolves to the function's own return value,
   * a `fail(…)` too. Rejects with an `ArgumentError`, a `ToolRefusedError`, or whatever the function threw.
   */
  invoke(raw: unknown, options?: InvokeOptions<Context>): Promise<Result>;
  /** A copy that runs `check` before each call, after any checks that it has already. */
  withCheck<Needed extends Context = Context>(check: Check<Args, Needed>): Tool<Args, Result, Needed>;
  /** A copy with some options changed. */
  withOptions<Needed extends Context = Context>(options: ToolOptions<Args, Needed, Result>): Tool<Args, Result, Needed>;
}

/** Tools as a list, or as a record. Either way each goes by its own `name`. */
export type ToolSet<Context = unknown> =
  readonly Tool<unknown, unknown, Context>[] | Readonly<Record<string, Tool<unknown, unknown, Context>>>;
