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

/** A report as observers get it. A mistake in one must not fail a call that is doing its work. */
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

/** A call on its way: what was asked for, and what the stages have made of it so far. */
export class ActiveCall {
  readonly spec: ToolSpec;
  readonly request: CallRequest;
  /** Its place on the record. Outside a run it has none. */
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

  /** Whether it changes nothing, with the arguments that it has now. */
  get readOnly(): boolean {
    return this.#readOnly;
  }

  /** Whether another attempt at it would do no harm. */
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
   * What was sent, as JSON that decodes to the same values after any trip through a parser.
   * @throws ArgumentError for the rare arguments that no JSON can carry.
   */
  input(): JsonValue {
    const { input, raw, delivery } = this.request;
    return (input as JsonValue | undefined) ?? this.spec.decoder.canonical(raw, delivery).value;
  }

  /** Arguments as the user's code gets them. On a plain copy, an absent `constructor` would read as the inherited one. */
  exposed(args: Arguments): Arguments {
    return this.spec.decoder.hideInherited?.(args) ?? args;
  }

  /** Its end, if its run has been aborted. */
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

  /** Passes on what its function reports, and renews its timeout if the tool allows that. */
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

  /** What the tool, its checks and its approver are told. */
  contextFor(cancellation: Cancellation): CallContext {
    const { context = this.entry?.run.context, id = this.entry?.id ?? '' } = this.request;
    return new CallContext(context, this.idempotencyKey, this.spec, id, cancellation);
  }
}
