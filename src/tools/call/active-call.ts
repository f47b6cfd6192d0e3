import type { ToolProgress } from '../../diagnostics/live/events.js';
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentStandIn } from '../../diagnostics/live/stand-in.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { checkKeys } from '../../values/check-options.js';
import type { JsonValue } from '../../values/json-value.js';
import { toPlainText } from '../../values/plain-json.js';
import { declaredNameOf, isRead, type ToolSpec } from '../spec.js';
import { CallContext } from './call-context.js';
import type { CallRequest, CallStandIn, ReplayedCall } from './call-request.js';
import type { Cancellation } from './cancellation.js';
import { refused } from './endings.js';

/** Cleans up a progress report for observers. It never throws, because a bad report must not fail a working call. */
function readProgress(given: ToolProgress | string | undefined): ToolProgress {
  if (typeof given === 'string') return { message: given };
  checkKeys('progress', given, { done: 1, total: 1, message: 1 }, 'never-throw');
  const { done, total, message } = given ?? {};
  return {
    ...(Number.isFinite(done) && { done }),
    ...(Number.isFinite(total) && { total }),
    ...(typeof message === 'string' && { message }),
  };
}

/** A call in progress: its request, and what the stages have worked out so far. */
export class ActiveCall {
  readonly spec: ToolSpec;
  readonly request: CallRequest;
  /** The call's entry in the record. Undefined outside a run. */
  readonly entry: OpenCall | undefined;
  readonly replayed: ReplayedCall | undefined;
  /** The tool's own copy of its arguments. */
  #args: Arguments = {};
  #readOnly = false;
  #keyOutsideRun: string | undefined;
  #renewal: { readonly cancellation: Cancellation; readonly deadline: number } | undefined;

  constructor(run: OpenRun | undefined, spec: ToolSpec, request: CallRequest) {
    const { raw, id, askOnly } = request;
    const rawArguments = typeof raw === 'string' ? raw : toPlainText(raw);
    this.spec = spec;
    this.request = request;
    this.entry = run?.startToolCall({ toolName: spec.name, id, rawArguments }, askOnly);
    if (this.entry) this.entry.declaredName = declaredNameOf(spec);
    this.#noteReadOnly(undefined);
    this.replayed = currentStandIn<CallStandIn>()?.forCall(this.entry, spec);
  }

  get args(): Arguments {
    return this.#args;
  }

  set args(args: Arguments) {
    this.#args = args;
    this.#noteReadOnly(args);
  }

  /** Whether the call is a read, given its current arguments. */
  get readOnly(): boolean {
    return this.#readOnly;
  }

  /** Whether it is safe to make the call again. */
  get repeatable(): boolean {
    return this.#readOnly || Boolean(this.spec.idempotent);
  }

  #noteReadOnly(args: Arguments | undefined): void {
    if (!this.spec.readOnly) return;
    this.#readOnly = isRead(this.spec, args && this.exposed(this.entry?.arguments ?? args));
    if (this.entry) this.entry.readOnly = this.#readOnly || undefined;
  }

  get idempotencyKey(): string {
    if (this.entry) return this.entry.idempotencyKey;
    this.#keyOutsideRun ??= crypto.randomUUID();
    return this.#keyOutsideRun;
  }

  /**
   * Returns the arguments as plain JSON that still decodes to the same values after any JSON parser has read it.
   * @throws ArgumentError for the rare arguments that plain JSON can't represent.
   */
  input(): JsonValue {
    const { input, raw, delivery } = this.request;
    return (input as JsonValue | undefined) ?? this.spec.decoder.canonical(raw, delivery).value;
  }

  /**
   * Prepares arguments for the user's code, so that an absent parameter named like `constructor` reads as undefined.
   */
  exposed(args: Arguments): Arguments {
    return this.spec.decoder.hideInherited?.(args) ?? args;
  }

  /** Returns a refusal if the run has been aborted. */
  stopped(): CallEnd | undefined {
    const { aborted, reason } = this.request.cancellation;
    return aborted ? refused('stopped', 'The run was aborted first.', reason) : undefined;
  }

  /** A cancellation that also aborts at the tool's timeout. Dispose of it when the work ends. */
  timed(): Cancellation {
    const { timeoutMs = this.request.timeoutMs, maxTimeoutMs } = this.spec;
    const first = maxTimeoutMs === undefined ? timeoutMs : Math.min(timeoutMs ?? maxTimeoutMs, maxTimeoutMs);
    const cancellation = this.request.cancellation.child(first);
    if (this.entry && cancellation.possible) this.entry.cancellation = cancellation;
    if (maxTimeoutMs !== undefined) this.#renewal = { cancellation, deadline: performance.now() + maxTimeoutMs };
    return cancellation;
  }

  /** Sends a progress report to observers, and restarts the timeout if the tool has `maxTimeoutMs`. */
  progress(given: ToolProgress): void {
    const { timeoutMs = this.request.timeoutMs, maxTimeoutMs } = this.spec;
    if (this.#renewal && timeoutMs !== undefined) {
      const left = this.#renewal.deadline - performance.now();
      this.#renewal.cancellation.timeOutIn(Math.min(timeoutMs, left), left < timeoutMs ? maxTimeoutMs : timeoutMs);
    }
    const progress = readProgress(given);
    this.entry?.progress(progress);
    this.request.onProgress?.(progress);
  }

  /** Makes the `ToolContext` for the tool's function, its checks or its approver. */
  contextFor(cancellation: Cancellation): CallContext {
    const { context = this.entry?.run.context, id = this.entry?.id ?? '' } = this.request;
    return new CallContext(context, this.idempotencyKey, this.spec, id, cancellation);
  }
}
