import type { Decoded, Delivery } from '../../arguments/decoder.js';
import type { ToolProgress } from '../../diagnostics/live/events.js';
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { Arguments, PendingApproval } from '../../diagnostics/record/types.js';
import type { JsonValue } from '../../values/json-value.js';
import type { ToolSpec } from '../spec.js';
import type { Ask, Decision } from './approval.js';
import type { Cancellation } from './cancellation.js';

/** The input of `callTool`: one call, as a loop, a host or `invoke` requests it. */
export interface CallRequest {
  /** The arguments' text, or an object that is already parsed. */
  readonly raw: unknown;
  readonly cancellation: Cancellation;
  readonly id?: string | undefined;
  readonly delivery?: Delivery | undefined;
  /** The arguments, if they were decoded before the call started. */
  readonly decoded?: Decoded<Arguments> | undefined;
  /** The arguments as the plain JSON that a paused call keeps, if the caller already has that form. */
  readonly input?: unknown;
  /** Overrides the run's context. */
  readonly context?: unknown;
  /** The timeout to use if the tool sets none. */
  readonly timeoutMs?: number | undefined;
  /** Asks for approval. Without it, a call that needs approval is refused. */
  readonly ask?: Ask | undefined;
  /** Set for a call that an earlier run left waiting. */
  readonly resumed?: Resumed | undefined;
  /**
   * True if an earlier call has paused, so this call must not run yet. It may ask for its own approval and pause too.
   * Otherwise its entry is discarded.
   */
  readonly askOnly?: boolean | undefined;
  /** Runs in place of the tool's function. It may return a `Suspension`. */
  readonly execute?: ToolSpec['execute'] | undefined;
  /** Receives the call's progress reports, even outside a run. */
  readonly onProgress?: ((progress: ToolProgress) => void) | undefined;
  /** Can change the end of a refused call before it is recorded. */
  readonly onRefusal?: ((call: OpenCall, end: CallResult) => CallResult) | undefined;
  /** Can change the end of a call that ran. A host needs it when the host writes the result text for its own tool. */
  readonly amend?: ((end: CallEnd) => CallResult) | undefined;
}

/** The state of a call that an earlier run paused. */
export interface Resumed {
  readonly idempotencyKey?: string | undefined;
  /** The approval that the call waits for. The call then needs a decision, even if `needsApproval` now says no. */
  readonly approvalId?: string | undefined;
  /**
   * True if a host paused the call, perhaps for its own reason. With no decision, `needsApproval` decides whether to
   * ask.
   */
  readonly byHost?: boolean;
  /** The decision, if there is one. Without an `approvalId`, it applies to the arguments as they were sent. */
  readonly decision?: Decision | undefined;
  /** The arguments that the approver saw. The call runs with these, even if the messages now have others. */
  readonly shown?: Arguments | undefined;
  /** Why checks asked for approval. A denied call is not checked again, so this reason is recorded instead. */
  readonly asked?: string | undefined;
  /** True if the function had started before the pause. The call must then never be reported as not run. */
  readonly started?: boolean;
}

/**
 * A function returns this when calls inside it wait for approval, as in a sub-agent. It is called again to continue.
 */
export class Suspension {
  readonly approvals: readonly PendingApproval[];
  /** What the function needs in order to continue. */
  readonly state: unknown;

  constructor(approvals: readonly PendingApproval[], state?: unknown) {
    this.approvals = approvals;
    this.state = state;
  }
}

/** A function returns this to set its call's end directly. */
export class Ended {
  readonly end: CallEnd;

  constructor(end: CallEnd) {
    this.end = end;
  }
}

/**
 * How a call ended. A paused call is not among the record's calls yet. Its result also has the fields of a refusal, for
 * callers that can't pause.
 */
export interface CallResult extends CallEnd {
  /** The approvals that the call waits for: its own, or those of the calls inside it. */
  readonly paused?: readonly PendingApproval[];
  /** Set if the approvals belong to calls inside this call. */
  readonly suspended?: Suspension;
  /** The arguments as plain JSON, to be kept while the call is paused. */
  readonly input?: JsonValue;
  /** The note that `withNote` put at the start of `resultText`. */
  readonly note?: string;
}

/** The interface through which a replay controls calls. */
export interface CallStandIn {
  forCall(call: OpenCall | undefined, spec: ToolSpec): ReplayedCall;
}

/** What a replay decides about one call. */
export interface ReplayedCall {
  /** Replaces the approver. */
  readonly ask: Ask;
  /** Returns the end to record if the function must not run, or undefined to run it. */
  instead(): CallEnd | undefined;
}
