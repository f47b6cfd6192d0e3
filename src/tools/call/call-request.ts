import type { Decoded, Delivery } from '../../arguments/decoder.js';
import type { ToolProgress } from '../../diagnostics/live/events.js';
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { Arguments, PendingApproval } from '../../diagnostics/record/types.js';
import type { JsonValue } from '../../values/json-value.js';
import type { ToolSpec } from '../spec.js';
import type { Ask, Decision } from './approval.js';
import type { Cancellation } from './cancellation.js';

/** One call, as a loop, a host or `invoke` asks for it. */
export interface CallRequest {
  /** The arguments' text, or an object that is already parsed. */
  readonly raw: unknown;
  readonly cancellation: Cancellation;
  readonly id?: string | undefined;
  readonly delivery?: Delivery | undefined;
  /** The arguments, if they were decoded before the call started. */
  readonly decoded?: Decoded<Arguments> | undefined;
  /** The arguments as the JSON that waits for approval, if they are in that form already. */
  readonly input?: unknown;
  /** In place of the run's context. */
  readonly context?: unknown;
  /** For a tool that has no timeout of its own. */
  readonly timeoutMs?: number | undefined;
  /** Without it, a call that needs approval is refused. */
  readonly ask?: Ask | undefined;
  /** Set for a call that an earlier run left waiting. */
  readonly resumed?: Resumed | undefined;
  /** The call is behind one that waits, so it must not run yet: it pauses too, or leaves no trace. */
  readonly askOnly?: boolean | undefined;
  /** Runs in place of the tool's function. It may return a `Suspension`. */
  readonly execute?: ToolSpec['execute'] | undefined;
  /** Hears of its progress, with or without a run. */
  readonly onProgress?: ((progress: ToolProgress) => void) | undefined;
  /** Gives the end of a call that was refused, as it is to go on record. */
  readonly onRefusal?: ((call: OpenCall, end: CallResult) => CallResult) | undefined;
  /** For a host's own tool, whose ending the host words: gives the true end of a call that ran. */
  readonly amend?: ((end: CallEnd) => CallResult) | undefined;
}

/** What a call brings from the run that left it waiting. */
export interface Resumed {
  readonly idempotencyKey?: string | undefined;
  /** The approval that it waits for. It does not run without a decision, whatever the tool's rule says now. */
  readonly approvalId?: string | undefined;
  /** A host paused it, perhaps for a reason of its own. So without a decision, the tool's rule says whether to ask. */
  readonly byHost?: boolean;
  /** Without an `approvalId`, it is taken to be about the arguments as they were sent. */
  readonly decision?: Decision | undefined;
  /** The arguments that the approver saw. They run even if the messages now have others. */
  readonly shown?: Arguments | undefined;
  /** Why checks asked for the approval. A call that is denied is not checked again, so this goes on its record. */
  readonly asked?: string | undefined;
  /** Its function had started, so no ending may say that it never ran. */
  readonly started?: boolean;
}

/** What a function returns when it has stopped at approvals further down, and will be called again to go on. */
export class Suspension {
  readonly approvals: readonly PendingApproval[];
  /** What it needs to go on. */
  readonly state: unknown;

  constructor(approvals: readonly PendingApproval[], state?: unknown) {
    this.approvals = approvals;
    this.state = state;
  }
}

/** What a function returns when it has worked out its call's end itself. */
export class Ended {
  readonly end: CallEnd;

  constructor(end: CallEnd) {
    this.end = end;
  }
}

/** How a call ended. A paused call is not on record, and to whoever can't pause, it is a refusal. */
export interface CallResult extends CallEnd {
  /** What it waits for: its own approval, or those of the calls inside it. */
  readonly paused?: readonly PendingApproval[];
  /** Set if it waits for calls inside it. */
  readonly suspended?: Suspension;
  /** The arguments as the JSON that must be kept while it waits. */
  readonly input?: JsonValue;
  /** The start of `resultText` that is our words, and not the tool's. */
  readonly note?: string;
}

/** A replay, as a call meets it. */
export interface CallStandIn {
  forCall(call: OpenCall | undefined, spec: ToolSpec): ReplayedCall;
}

/** What a replay decides about one call. */
export interface ReplayedCall {
  /** In place of whoever would be asked. */
  readonly ask: Ask;
  /** The call's end, as it is to go on record, if its function must not run. */
  instead(): CallEnd | undefined;
}
