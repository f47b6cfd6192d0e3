import type { Coercion } from '../../arguments/decoder.js';
import { copyForRecord, frozenCopy } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import { toPlainText } from '../../values/plain-json.js';
import { put } from '../../values/value-kind.js';
import { failureEnd, isFailure } from '../failure.js';
import { toolCallEntry } from '../record/entries.js';
import { CALL_FACTS, mapFields } from '../record/fields.js';
import type {
  ApprovalRecord,
  Arguments,
  CheckRecord,
  PendingApproval,
  RefusalKind,
  ToolCallDiagnostics,
  ToolOutcome,
} from '../record/types.js';
import type { ToolCallBuilder, ToolCallStart } from './builder.js';
import type { ToolProgress } from './events.js';
import { clearanceListeners, wrapped } from './observers.js';
import type { OpenRun } from './open-run.js';
import { currentCall, inScope, type Scope } from './scope.js';

/** How a call ended. */
export interface CallEnd {
  readonly outcome: ToolOutcome;
  readonly resultText: string;
  readonly result?: unknown;
  readonly resultParts?: ToolCallDiagnostics['resultParts'];
  readonly refusal?: RefusalKind;
  readonly error?: unknown;
  readonly errorMessage?: string;
}

const NO_COERCIONS: readonly Coercion[] = Object.freeze([]);
const NO_METRICS = Object.freeze({});

type Facts = Pick<ToolCallDiagnostics, keyof typeof CALL_FACTS>;
type CallFacts = { -readonly [Key in keyof Facts]: Facts[Key] };

export interface OpenCall extends CallFacts {}

/** A tool call in progress. Any `CALL_FACTS` that are set on it before it ends go into its entry. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the facts that must have a value get it below.
export class OpenCall implements ToolCallBuilder {
  readonly sequence: number;
  readonly runId: string;
  readonly id: string;
  readonly toolName: string;
  readonly rawArguments: string;
  startedAt: number;
  readonly run: OpenRun;
  /** The call of the same run whose tool made this one, with `tool.invoke`. */
  readonly caller: OpenCall | undefined;
  arguments: Arguments | undefined;
  originalArguments: Arguments | undefined;
  coercions: readonly Coercion[] = NO_COERCIONS;
  check: CheckRecord | null = null;
  approval: ApprovalRecord | null = null;
  idempotencyKey: string;
  declaredName: string | null = null;
  /** Aborts when the call is given up. An agent that runs inside the call stops with it. */
  cancellation: { readonly signal: AbortSignal } | undefined;
  /** Resolve when those agents' runs end. After an abort they end promptly, so the call waits to record them. */
  subRunEnds: Promise<unknown>[] | undefined;
  /** The call's record, once it has ended. */
  entry: ToolCallDiagnostics | undefined;
  #metrics: Record<string, unknown> | undefined;
  readonly #scope: Scope;
  readonly #tentative: boolean;

  /** @param tentative The call may still be discarded, so its start is emitted only if it pauses. */
  constructor(run: OpenRun, start: ToolCallStart, tentative: boolean) {
    const enclosing = currentCall();
    this.run = run;
    this.runId = run.runId;
    this.caller = enclosing?.run === run ? enclosing : undefined;
    this.sequence = run.reserve(this);
    this.startedAt = run.now();
    this.id = start.id ?? `call_${this.sequence}`;
    this.toolName = start.toolName;
    this.rawArguments = start.rawArguments ?? (start.arguments ? toPlainText(start.arguments) : '');
    this.idempotencyKey = `${run.runId}.${this.sequence}`;
    this.agentName = run.log.state.activeAgent;
    this.#scope = { kind: 'call', owner: this, outer: run.scope };
    if (start.arguments) this.decoded(start.arguments, start.coercions);
    this.#tentative = tentative;
    run.countCalls(1);
    if (!tentative) this.#announce();
    if (start.arguments) this.cleared();
  }

  within<T>(work: () => T): T {
    return inScope(this.#scope, () => wrapped(this, work));
  }

  /** Notes the decoded arguments, as a copy that the tool can't reach. */
  decoded(args: Arguments, coercions?: readonly Coercion[]): void {
    this.arguments = frozenCopy(args);
    if (coercions?.length) this.coercions = frozenCopy(coercions);
  }

  /** Takes on the facts and the metrics of a recorded call. */
  restore(recorded: ToolCallDiagnostics): void {
    Object.assign(this, { declaredName: undefined }, mapFields(recorded, CALL_FACTS));
    for (const [key, value] of Object.entries(recorded.customMetrics)) this.attachMetric(key, value);
  }

  /** Says that the call has passed every stage, and that its function is about to run. */
  cleared(): void {
    if (this.run.observed) for (const listener of clearanceListeners) listener(this);
  }

  /** Emits a progress report. */
  progress(progress: ToolProgress): void {
    const { run, sequence, id, toolName } = this;
    if (run.observed && run.isUnderWay(this)) run.emit({ type: 'tool-progress', sequence, id, toolName, ...progress });
  }

  /** Adds a custom metric, as a copy. */
  attachMetric(key: string, value: unknown): void {
    this.#metrics ??= {};
    put(this.#metrics, key, copyForRecord(value));
  }

  succeed(result?: unknown, resultText?: string): void {
    const end: CallEnd = isFailure(result)
      ? failureEnd(result)
      : { outcome: 'succeeded', result, resultText: resultText ?? toPlainText(result) };
    this.end({ ...end, resultText: resultText ?? end.resultText });
  }

  fail(error: unknown, resultText: string = messageOf(error)): void {
    this.end({ outcome: 'failed', error, errorMessage: messageOf(error), resultText });
  }

  refuse(reason: string): void {
    this.end({ outcome: 'refused', errorMessage: reason, resultText: reason });
  }

  /** Ends the call with an unknown outcome, because its run has ended. */
  cutOff(): void {
    const message = 'The run ended before this call did. It may have taken effect.';
    this.end({ outcome: 'unknown', errorMessage: message, resultText: message });
  }

  /** Closes the call without an entry, and records the approvals that it or its sub-agent waits for. */
  pause(approvals: readonly PendingApproval[]): void {
    if (!this.#close()) return;
    if (this.#tentative) this.#announce();
    const { log } = this.run;
    for (const approval of approvals) {
      log.change({ pendingApprovals: Object.freeze([...log.state.pendingApprovals, Object.freeze(approval)]) });
      this.run.emit({ type: 'approval-request', sequence: this.sequence, approval });
    }
  }

  /** Forgets a tentative call. */
  discard(): void {
    if (this.#close()) this.run.countCalls(-1);
  }

  /** Puts the call on record. */
  end(end: CallEnd): void {
    if (!this.#close()) return;
    if (end.refusal === 'stopped') this.run.countCalls(-1);
    if (end.outcome !== 'unknown') this.argumentsDigest = undefined;
    this.entry = this.entryFor(end);
    this.run.addCall(this.entry, this.caller === undefined && !this.providerExecuted);
  }

  /** Builds the entry that the call would have if it ended now with `end`. */
  entryFor(end: CallEnd): ToolCallDiagnostics {
    const completedAt = this.run.now();
    const entry = {
      sequence: this.sequence,
      endSequence: this.run.log.tree.sequence,
      runId: this.runId,
      id: this.id,
      toolName: this.toolName,
      rawArguments: this.rawArguments,
      arguments: this.arguments,
      originalArguments: this.originalArguments,
      result: end.result,
      resultText: end.resultText,
      outcome: end.outcome,
      succeeded: end.outcome === 'succeeded',
      refusal: end.refusal ?? null,
      error: end.error,
      errorMessage: end.errorMessage ?? null,
      customMetrics: this.#metrics ? Object.freeze({ ...this.#metrics }) : NO_METRICS,
      startedAt: this.startedAt,
      completedAt,
      durationMs: completedAt - this.startedAt,
    } satisfies Omit<ToolCallDiagnostics, keyof Facts> & Partial<Facts> as Record<string, unknown>;
    for (const key in CALL_FACTS) {
      const fact = this[key as keyof Facts];
      if (fact !== undefined) entry[key] = typeof fact === 'object' && fact ? Object.freeze(fact) : fact;
    }
    if (end.resultParts) entry.resultParts = frozenCopy(end.resultParts);
    if (this.caller) entry.callerSequence = this.caller.sequence;
    return toolCallEntry(entry as unknown as ToolCallDiagnostics);
  }

  #announce(): void {
    if (!this.run.observed) return;
    const { sequence, id, toolName, rawArguments, startedAt } = this;
    this.run.emit({ type: 'tool-call-start', sequence, id, toolName, rawArguments, startedAt });
  }

  #close(): boolean {
    this.#scope.owner = undefined;
    return this.run.release(this);
  }
}
