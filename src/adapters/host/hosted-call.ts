import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { ActiveCall } from '../../tools/call/active-call.js';
import { approve } from '../../tools/call/approve-call.js';
import type { CallRequest, CallResult } from '../../tools/call/call-request.js';
import { withNote } from '../../tools/call/endings.js';
import { executeCall } from '../../tools/call/execute-call.js';
import { prepareCall, type Verdict } from '../../tools/call/prepare-call.js';
import type { ToolSpec } from '../../tools/spec.js';

/** What the host knows of a check's asks. */
export interface Asks {
  /** Whether the decision that the call came with is someone's answer to this ask. By default it is. */
  readonly answered?: ((ask: string) => boolean) | undefined;
  /** Called when a check asks after the host has started the call. Set only for hosts that can't ask by then. */
  readonly tooLate?: (() => void) | undefined;
}

const ASK_AGAIN = 'It needs approval, which could not be asked for at this point. Call it again, by itself.';

/** A call split into `prepare` and `execute`, so that the host can ask for approval between the two. */
export class HostedCall {
  readonly entry: OpenCall;
  /** Set if preparing it has ended it, or paused it. */
  verdict: CallResult | undefined;
  readonly #call: ActiveCall;
  readonly #asks: Asks;

  constructor(run: OpenRun, spec: ToolSpec, request: CallRequest, asks: Asks) {
    this.#call = new ActiveCall(run, spec, request);
    this.entry = this.#call.entry as OpenCall;
    this.#asks = asks;
  }

  /** Decodes, checks and approves it. If that ends it, it is on record. */
  prepare(): Verdict {
    return this.entry.within(() => {
      const verdict = prepareCall(this.#call);
      if (!(verdict instanceof Promise)) return this.#settle(verdict);
      return verdict.then((end) => end ?? this.#reopenAsks()).then((end) => this.#settle(end));
    });
  }

  /**
   * Runs its function, unless preparing has ended it.
   * @returns The end that the host is to tell the model of. Only the record shows what `failsWhen` made of it.
   */
  async execute(how: Pick<CallRequest, 'execute' | 'amend' | 'cancellation'>): Promise<CallResult> {
    if (this.verdict) return this.verdict;
    let unjudged: CallEnd | undefined;
    const amend = (end: CallEnd): CallEnd => {
      unjudged = how.amend?.(end) ?? end;
      return unjudged;
    };
    Object.assign(this.#call.request, { execute: how.execute, cancellation: how.cancellation, amend });
    const end = this.#call.stopped() ?? (await this.entry.within(() => executeCall(this.#call)));
    this.#record(end);
    return unjudged ? withNote(unjudged, this.entry) : end;
  }

  /** Discards a decision that does not cover what the checks ask now, and asks for approval again. */
  #reopenAsks(): Verdict {
    const { answered } = this.#asks;
    if (!answered || (this.entry.check?.asks ?? []).every(answered)) return undefined;
    this.entry.approval = null;
    return approve(this.#call);
  }

  #settle(end: CallResult | undefined): CallResult | undefined {
    if (!end) return undefined;
    const tooLate = end.refusal === 'check' && this.entry.check?.asks ? this.#asks.tooLate : undefined;
    tooLate?.();
    this.verdict = tooLate ? { ...end, resultText: `${end.resultText} ${ASK_AGAIN}` } : end;
    this.#record(this.verdict);
    return this.verdict;
  }

  #record(end: CallResult): void {
    if (end.paused) this.entry.pause(end.paused);
    else this.entry.end(end);
  }
}
