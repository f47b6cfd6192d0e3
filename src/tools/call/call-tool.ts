import type { Delivery } from '../../arguments/decoder.js';
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentStandIn } from '../../diagnostics/live/stand-in.js';
import { pendingEntry } from '../../diagnostics/record/entries.js';
import type { Arguments, PendingApproval } from '../../diagnostics/record/types.js';
import { mutableCopy } from '../../values/copy.js';
import { toPlainText } from '../../values/plain-json.js';
import type { ToolSpec } from '../spec.js';
import { ToldError } from '../told-error.js';
import type { ToolContext } from '../tool.js';
import { type Approver, approvalIdFor, approvedArguments, covers, type Decided, decided, isSpent } from './approval.js';
import { CallContext } from './call-context.js';
import { type Cancellation, isPromiseLike } from './cancellation.js';
import { badArguments, cutOff, refused, refusedOnError, returned, threw, withCorrection } from './endings.js';
import { sameCalls } from './repeats.js';
import { runChecks } from './run-checks.js';

/** One call, as a loop, a host or `invoke` asks for it. */
export interface CallRequest {
  /** The arguments' text, or an object that is already parsed. */
  readonly raw: unknown;
  readonly cancellation: Cancellation;
  readonly id?: string | undefined;
  readonly delivery?: Delivery | undefined;
  /** In place of the run's context. */
  readonly context?: unknown;
  /** For a tool that has no timeout of its own. */
  readonly timeoutMs?: number | undefined;
  /** Without one, a call that needs approval is refused. */
  readonly approve?: Approver | undefined;
  /** Set for a call that an earlier run left waiting. */
  readonly resumed?: Resumed | undefined;
  /** The call is behind one that waits, so it must not run yet: it pauses too, or leaves no trace. */
  readonly askOnly?: boolean | undefined;
  /** For a host's own tool, whose ending the host words: gives the true end of a call that ran. */
  readonly amend?: ((end: CallEnd) => CallResult) | undefined;
}

/** What a call brings from the run that left it waiting. */
export interface Resumed {
  readonly idempotencyKey: string;
  readonly decision?: Decided | undefined;
  /** The arguments that the approver saw. By default they are looked for in the history. */
  readonly shown?: Arguments | undefined;
}

/** How a call ended. A paused call is not on record, and to whoever can't pause, it is a refusal. */
export interface CallResult extends CallEnd {
  readonly paused?: PendingApproval;
}

/** A replay, as a call meets it. */
export interface CallStandIn {
  forCall(call: OpenCall | undefined, spec: ToolSpec): ReplayedCall;
}

/** What a replay decides about one call. */
export interface ReplayedCall {
  /** In place of whoever would be asked. */
  readonly approve: Approver;
  /** The call's end, if its function must not run. */
  instead(): CallEnd | undefined;
}

/** A call on its way through the stages. Each stage gives the call's end, or nothing to let it go on. */
class Passage {
  readonly #spec: ToolSpec;
  readonly #request: CallRequest;
  readonly #call: OpenCall | undefined;
  readonly #replayed: ReplayedCall | undefined;
  /** The tool's own copy of its arguments. */
  #args: Arguments = {};
  #idempotencyKey: string | undefined;

  constructor(spec: ToolSpec, request: CallRequest, call: OpenCall | undefined) {
    this.#spec = spec;
    this.#request = request;
    this.#call = call;
    this.#replayed = currentStandIn<CallStandIn>()?.forCall(call, spec);
  }

  async pass(): Promise<CallResult> {
    const spec = this.#spec;
    const { raw, delivery, resumed, askOnly, amend, cancellation } = this.#request;
    const decision = resumed?.decision;
    try {
      const decoding = spec.decoder.decodeAsync(raw, delivery);
      const { value, coercions } = isPromiseLike(decoding) ? await cancellation.race(decoding) : decoding;
      this.#args = value;
      this.#call?.decoded(value, coercions);
    } catch (error) {
      return this.#stopped() ?? badArguments(error);
    }
    const unrun =
      (resumed && this.#resume(resumed)) ??
      (spec.checks.length > 0 ? await this.#check() : undefined) ??
      this.#guardRepeat() ??
      (decision ? this.#holdTo(decision) : spec.needsApproval ? await this.#seekApproval() : undefined) ??
      (askOnly ? refused('stopped', 'An earlier call is waiting for approval.') : this.#stopped()) ??
      this.#replayed?.instead();
    if (unrun) return this.#withNews(unrun);

    const timed = this.#timed();
    let end: CallEnd;
    this.#call?.cleared();
    try {
      const result = spec.execute(this.#args, this.#contextFor(timed));
      end = returned(isPromiseLike(result) ? await timed.race(result) : result);
    } catch (error) {
      end = await this.#endAfter(error, timed);
    } finally {
      timed.dispose();
    }
    return this.#withNews(amend ? amend(end) : end);
  }

  /** Tells the model of a correction, unless nothing came of it. */
  #withNews(end: CallResult): CallResult {
    const check = this.#call?.check;
    if (end.outcome === 'refused' || check?.verdict !== 'corrected') return end;
    return withCorrection(end, check.reason ?? '', this.#call?.arguments);
  }

  #stopped(): CallEnd | undefined {
    const { aborted, reason } = this.#request.cancellation;
    return aborted ? refused('stopped', 'The run was aborted first.', reason) : undefined;
  }

  /** Takes up a paused call where it was left: with its key, and with the arguments that the approver saw. */
  #resume({ idempotencyKey, decision, shown }: Resumed): CallEnd | undefined {
    const call = this.#call;
    this.#useKey(idempotencyKey);
    if (call && isSpent(call.run, idempotencyKey))
      return refused('repeat', 'An earlier run has dealt with it already.');
    if (call && decision) call.approval = decision;
    if (decision?.approved === false) return denied(decision);
    if (!call || !decision) return undefined;
    const { approvalId } = decision;
    // Decoding again is preferred, since saved arguments lose their classes. It differs after a random default.
    const approved = covers(approvalId, this.#spec.name, this.#args)
      ? undefined
      : (shown ?? approvedArguments(call.run, approvalId));
    if (approved) {
      call.originalArguments = call.arguments;
      call.decoded(approved);
      this.#args = mutableCopy(approved);
    }
    return undefined;
  }

  async #check(): Promise<CallEnd | undefined> {
    const call = this.#call;
    if (!call) return refused('check', 'Its check has no run to look at. Call it from an agent, or inside recordRun.');
    const cancellation = this.#timed();
    let end: CallEnd | undefined;
    try {
      const refusal = await runChecks(this.#spec.checks, call, this.#contextFor(cancellation), cancellation);
      end = refusal && refused('check', refusal.refuse);
    } catch (error) {
      end = this.#stopped() ?? refusedOnError('check', 'Its check', error);
    } finally {
      cancellation.dispose();
    }
    if (end?.refusal === 'check') call.check = { verdict: 'refused', reason: end.errorMessage ?? null };
    if (call.check?.verdict === 'corrected') this.#args = mutableCopy(call.arguments as Arguments);
    return end;
  }

  #guardRepeat(): CallEnd | undefined {
    const unknownCalls = this.#call?.run.shared.unknownCalls;
    const earlier = unknownCalls?.length
      ? sameCalls(unknownCalls, this.#spec.name, this.#args, this.#spec.decoder.schema)[0]
      : undefined;
    if (!earlier) return undefined;
    if (!this.#spec.idempotent) {
      return refused('repeat', 'The same call was cut off earlier and may have taken effect. Find out whether it did.');
    }
    this.#useKey(earlier.idempotencyKey);
    return undefined;
  }

  #holdTo({ approvalId }: Decided): CallEnd | undefined {
    if (covers(approvalId, this.#spec.name, this.#args)) return undefined;
    return refused('approval', 'Its arguments are not the ones that were approved.');
  }

  async #seekApproval(): Promise<CallResult | undefined> {
    const { name: toolName, needsApproval } = this.#spec;
    const { approve, cancellation } = this.#request;
    const args = this.#call?.arguments ?? this.#args;
    const context = this.#contextFor(cancellation);
    try {
      if (typeof needsApproval === 'function' && (await cancellation.race(needsApproval(args, context))) === false) {
        return undefined;
      }
      const unanswered = refused('approval', 'It needs approval, and there is no one to ask here.');
      if (!approve) return unanswered;
      const approvalId = approvalIdFor(context.idempotencyKey, toolName, args);
      const request = pendingEntry({ approvalId, toolCallId: context.toolCallId, toolName, arguments: args });
      const answer = await cancellation.race((this.#replayed?.approve ?? approve)(request, context));
      if (answer === 'pause') {
        // Throws for the rare arguments that would not survive the wait as JSON, so that the model can send them anew.
        this.#spec.decoder.canonical(this.#request.raw, this.#request.delivery);
        return { ...unanswered, paused: request };
      }
      const decision = decided(approvalId, answer);
      if (this.#call) this.#call.approval = decision;
      return decision.approved ? undefined : denied(decision);
    } catch (error) {
      return this.#stopped() ?? refusedOnError('approval', 'Its approval', error);
    }
  }

  /** The end of a call whose function threw, or was given up on. */
  async #endAfter(error: unknown, cancellation: Cancellation): Promise<CallEnd> {
    const { idempotent, timeoutMs = this.#request.timeoutMs } = this.#spec;
    if (error instanceof ToldError && error.mayHaveRun) return cutOff(error.message, error, idempotent);
    if (!cancellation.aborted) return isTimeout(error) ? cutOff('timed out', error, idempotent) : threw(error);
    await Promise.all(this.#call?.subRunEnds ?? []);
    return cutOff(
      cancellation.timedOut ? `timed out after ${timeoutMs} ms` : 'was aborted',
      cancellation.reason,
      idempotent,
    );
  }

  #timed(): Cancellation {
    const cancellation = this.#request.cancellation.child(this.#spec.timeoutMs ?? this.#request.timeoutMs);
    if (this.#call && cancellation.possible) this.#call.cancellation = cancellation;
    return cancellation;
  }

  #useKey(idempotencyKey: string): void {
    this.#idempotencyKey = idempotencyKey;
    if (this.#call) this.#call.idempotencyKey = idempotencyKey;
  }

  #contextFor(cancellation: Cancellation): ToolContext {
    const call = this.#call;
    const { context = call?.run.context, id = call?.id ?? '' } = this.#request;
    this.#idempotencyKey ??= call?.idempotencyKey ?? crypto.randomUUID();
    return new CallContext(context, this.#idempotencyKey, this.#spec, id, cancellation);
  }
}

/** What `fetch` and most clients throw when they give up waiting, by which time the other side may have acted. */
function isTimeout(error: unknown): boolean {
  return error instanceof Error && error.name === 'TimeoutError';
}

function denied({ reason }: Decided): CallEnd {
  return refused('approval', reason ? `Approval was denied: ${reason}` : 'Approval was denied.');
}

/**
 * The one path of a tool call: decode, check, approve, run, record. Without a run, nothing is recorded.
 * Whatever the model or the tool does wrong is in the result; it never rejects for that.
 */
export async function callTool(run: OpenRun | undefined, spec: ToolSpec, request: CallRequest): Promise<CallResult> {
  const { raw, id, askOnly } = request;
  const rawArguments = typeof raw === 'string' ? raw : toPlainText(raw);
  const call = run?.startToolCall({ toolName: spec.name, id, rawArguments }, askOnly);
  const passage = new Passage(spec, request, call);
  const end = await (call ? call.within(() => passage.pass()) : passage.pass());
  if (end.paused) call?.pause(end.paused);
  else if (askOnly) call?.discard();
  else call?.end(end);
  return end;
}
