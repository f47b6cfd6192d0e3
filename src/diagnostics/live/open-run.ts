import { checkKeys } from '../../values/check-options.js';
import { classOf, messageOf } from '../../values/errors.js';
import { peek } from '../../values/read-safely.js';
import { reviveHistory } from '../json/revive-record.js';
import { isToolCall, type Message, partsOf } from '../record/messages.js';
import { metadataFrom } from '../record/metadata.js';
import { RequestChain, sealMessage } from '../record/request-chain.js';
import { resumedRunIdOf } from '../record/resumed-run.js';
import { inputLinkOf } from '../record/run-input.js';
import { type RunHead, RunLog } from '../record/run-log.js';
import { snapshot } from '../record/snapshot.js';
import type { ChatCompletionDiagnostics, RefusedAnswer, RunDiagnostics, ToolCallDiagnostics } from '../record/types.js';
import { trackUnknownCalls, unknownCallsIn } from '../record/unknown-calls.js';
import type { CompletionStart, RecordRunOptions, RunBuilder, ToolCallStart } from './builder.js';
import type { RunEvent, RunEventBody, RunObserver } from './events.js';
import { Audience, wrapped } from './observers.js';
import { type CallEnd, OpenCall } from './open-call.js';
import { OpenCompletion } from './open-completion.js';
import { withPrices } from './prices.js';
import { type CaptureSlot, currentCall, currentCaptures, currentRun, inScope, openScope, type Scope } from './scope.js';
import { currentStandIn } from './stand-in.js';

type UnderWay = OpenCall | OpenCompletion;

/** What a run shares with its sub-agents while they go on. */
interface Shared {
  /** Turns the monotonic clock into wall time, so that durations hold when the system clock is set. */
  readonly clockOffset: number;
  /** The calls with an unknown outcome, here or in the history, which an identical call must not blindly repeat. */
  readonly unknownCalls: ToolCallDiagnostics[];
  /** The approvals that resumed calls have used. Each can be used only once. */
  usedApprovals?: Set<string>;
}

/** Saves a run and its sub-agents to durable storage. If saving fails, a method aborts the run instead of rejecting. */
export interface CallKeeper {
  /**
   * Saves the run, with `ifLost` as the call's end if the process dies. The call may run only if this resolves to true.
   */
  beforeCall(call: OpenCall, ifLost: CallEnd): Promise<boolean>;
  /** Saves the run after a call has ended or paused. */
  afterCall(call: OpenCall): Promise<unknown>;
}

/** What a conversation gives each of its runs. */
export interface ChatParts {
  /** The earlier runs, in the conversation's order. Their timestamps may disagree if they ran on different machines. */
  readonly history: readonly RunDiagnostics[];
  readonly keeper: CallKeeper;
}

/** What our own loops can add to the public options. */
export interface OpenRunExtras {
  /** In place of `inputMessages`, when they are sealed already. */
  readonly sealedInput?: Message[];
  readonly observers?: readonly (RunObserver | undefined)[];
  /** For a resumed sub-agent: its earlier runs, from an enclosing run's history. */
  readonly continues?: readonly RunDiagnostics[] | undefined;
  /** Whether the run resumes calls that an earlier run left waiting, if the loop knows. */
  readonly takesUpCalls?: boolean | 'in-host';
  readonly purpose?: RunHead['purpose'];
  /** The conversation that the run belongs to. */
  readonly conversation?: RunHead['conversation'];
  /** Set with `conversation`, if the conversation saves the run. */
  readonly chat?: ChatParts | undefined;
  /** Continues a run that started in another process, from its restored log. No second `run-start` is emitted. */
  readonly restored?: Pick<OpenRun, 'log' | 'requests' | 'audience'>;
}

/** The interface through which a replay blocks live requests. */
export interface CompletionGuard {
  /** Throws when a loop starts a completion, so that the request is never sent. */
  forbidCompletion(run: OpenRun): never;
}

let lastOffset = Number.NEGATIVE_INFINITY;

/** Follows the system clock, but ignores small differences. Rounding could otherwise make a later run look earlier. */
function clockOffset(): number {
  const offset = Date.now() - performance.now();
  if (Math.abs(offset - lastOffset) > 100) lastOffset = offset;
  return lastOffset;
}

/** The brand of a `RunError`, whose class is in the layer above. */
export const RUN_ERROR = Symbol.for('onrecord.RunError');

/** Returns a `RunError`'s reason and detail, or the class name of any other error. */
function kindOfFailure(error: unknown): [type: string, detail?: string | undefined] {
  if (peek(error, RUN_ERROR) !== true) return [classOf(error)];
  const { reason, detail } = error as { readonly reason: string; readonly detail?: string };
  return [reason, detail];
}

const NO_HISTORY: readonly RunDiagnostics[] = Object.freeze([]);

/**
 * A run, from its start until `end`. The agent, `recordRun` and every adapter write their records through it. If
 * another run is current when it is created, it becomes a sub-run of that run.
 */
export class OpenRun implements RunBuilder {
  readonly runId: string;
  readonly parent: OpenRun | undefined = currentRun();
  /** The parent's call that this run is part of. */
  readonly parentCall: OpenCall | undefined;
  readonly depth: number;
  readonly context: unknown;
  readonly log: RunLog;
  readonly requests: RequestChain;
  readonly scope: Scope;
  readonly shared: Shared;
  readonly audience: Audience;
  readonly keeper: CallKeeper | undefined;
  /** Whether the run has any observer. If not, no events are built. */
  readonly observed: boolean;
  /** The calls started by this run and its sub-agents. */
  callsStarted = 0;
  /** The agent's `Frame`. In a WeakMap it would keep each finished run alive until a full garbage collection. */
  frame: unknown;
  readonly #captures: CaptureSlot[] = currentCaptures();
  /** Rarely more than one, and a Set would have to hash each. */
  readonly #underWay: UnderWay[] = [];
  #callsAwaited = 0;
  #final: RunDiagnostics | undefined;

  constructor(options: RecordRunOptions, extras: OpenRunExtras = {}) {
    const { observers = [], restored, continues, chat } = extras;
    const { parent } = this;
    const call = currentCall();
    const prices = withPrices(undefined, options.prices);
    // `reviveHistory` sorts the runs by start time, so that an old success is never mistaken for the latest.
    const history = chat?.history ?? (options.history ? Object.freeze(reviveHistory(options.history)) : NO_HISTORY);
    this.runId = restored?.log.head.runId ?? crypto.randomUUID();
    this.parentCall = call && call.run === parent ? call : undefined;
    this.keeper = chat?.keeper ?? parent?.keeper;
    this.depth = parent ? parent.depth + 1 : 0;
    this.context = options.context === undefined ? parent?.context : options.context;
    this.shared = parent?.shared ?? { clockOffset: clockOffset(), unknownCalls: [] };
    if (history.length > 0) this.shared.unknownCalls.push(...unknownCallsIn(history));
    const earlier = continues ?? history;
    this.log = restored?.log ?? new RunLog(this.#headFor(options, extras, earlier), parent?.log, earlier);
    this.log.setting.context = this.context;
    if (prices) this.log.setting.prices = prices;
    this.requests = restored?.requests ?? new RequestChain(inputLinkOf(this.log.head));
    this.scope = { kind: 'run', owner: this, outer: openScope() };
    const own = [...observers, options.onEvent].filter((observer) => observer !== undefined);
    this.audience = restored?.audience ?? new Audience(parent?.audience, own);
    this.observed = this.audience.observers.length > 0;
    if (this.observed && !restored) this.emit({ type: 'run-start', diagnostics: this.diagnostics });
  }

  #headFor(options: RecordRunOptions, extras: OpenRunExtras, earlier: readonly RunDiagnostics[]): RunHead {
    const above = this.parent?.log.head;
    const inputMessages = Object.freeze(extras.sealedInput ?? (options.inputMessages ?? []).map(sealMessage));
    const metadata = metadataFrom(options.metadata, above?.metadata);
    const conversation = extras.conversation ?? above?.conversation;
    const resumedRunId = resumedRunIdOf(inputMessages, earlier, extras.takesUpCalls);
    return {
      runId: this.runId,
      parentRunId: above?.runId ?? null,
      parentSequence: this.parentCall?.sequence ?? null,
      agentName: options.agentName,
      startedAt: this.now(),
      inputMessages,
      ...(extras.purpose && { purpose: extras.purpose }),
      ...(metadata && { metadata }),
      ...(conversation && { conversation }),
      ...(resumedRunId && { resumedRunId }),
    };
  }

  get diagnostics(): RunDiagnostics {
    return this.#final ?? snapshot(this.log, this.now());
  }

  get ended(): boolean {
    return this.#final !== undefined;
  }

  /** Milliseconds since the Unix epoch. */
  now(): number {
    return this.shared.clockOffset + performance.now();
  }

  /** Runs `work`, and all that it starts, as part of this run. */
  within<T>(work: () => T): T {
    return inScope(this.scope, () => wrapped(this, work));
  }

  startCompletion(start: CompletionStart): OpenCompletion {
    checkKeys('startCompletion', start, { model: 1, provider: 1, requestMessages: 1 });
    return this.startSealedCompletion(start, this.requests.seal(start.requestMessages ?? []));
  }

  /** Like `startCompletion`, for sealed messages. The array may only grow, and only after the completion has ended. */
  startSealedCompletion(start: CompletionStart, request: readonly Message[]): OpenCompletion {
    currentStandIn<CompletionGuard>()?.forbidCompletion(this);
    this.log.settleCompletion();
    return new OpenCompletion(this, start, request);
  }

  startToolCall(start: ToolCallStart, tentative = false): OpenCall {
    checkKeys('startToolCall', start, { toolName: 1, id: 1, rawArguments: 1, arguments: 1, coercions: 1 });
    return new OpenCall(this, start, tentative);
  }

  /** Adds to the `callsStarted` of this run and every enclosing run. */
  countCalls(count: number): void {
    for (let run: OpenRun | undefined = this; run; run = run.parent) run.callsStarted += count;
  }

  recordFailure(error: unknown, reason?: string, detail?: string): void {
    const [errorType, errorDetail] = reason === undefined ? kindOfFailure(error) : [reason, detail];
    if (!this.ended && this.log.state.errorMessage === null)
      this.log.change({ errorMessage: messageOf(error), errorType, ...(errorDetail && { errorDetail }) });
  }

  recordOutput(text: string): void {
    if (!this.ended) this.log.change({ outputResponse: text });
  }

  /** Records a refused answer, and emits `answer-withdrawn`. */
  refuseAnswer(answer: RefusedAnswer): void {
    this.log.change({ refusedAnswers: Object.freeze([...this.log.state.refusedAnswers, Object.freeze(answer)]) });
    this.emit({ type: 'answer-withdrawn', ...answer });
  }

  /** Records a check's note on text that was accepted. */
  noteAnswer(answer: RefusedAnswer): void {
    const { notedAnswers = [] } = this.log.state;
    this.log.change({ notedAnswers: Object.freeze([...notedAnswers, Object.freeze(answer)]) });
  }

  /** Ends the run and gives its final record. Later calls give the same record. */
  end(): RunDiagnostics {
    if (this.#final) return this.#final;
    for (const work of [...this.#underWay]) work.cutOff();
    const { log } = this;
    const { errorMessage, pendingApprovals } = log.state;
    const completedAt = this.now();
    log.settleCompletion();
    if (errorMessage !== null) log.change({ completedAt, status: 'failed', pendingApprovals: Object.freeze([]) });
    else log.change({ completedAt, status: pendingApprovals.length > 0 ? 'paused' : 'succeeded' });
    const diagnostics = snapshot(log, completedAt);
    this.#final = diagnostics;
    this.scope.owner = undefined;
    // An index can be larger than the record, which its owner may keep for long.
    if (!this.parent) log.tree.indexes.byRun?.clear();
    for (const capture of this.#captures) capture.last = diagnostics;
    this.emit({ type: 'run-end', diagnostics });
    return diagnostics;
  }

  /** Sends an event to the observers of this run and of every enclosing run. */
  emit(body: RunEventBody): void {
    if (!this.observed) return;
    const { runId, parentRunId } = this.log.head;
    const agentName = this.log.state.activeAgent ?? this.log.head.agentName;
    const event: RunEvent = Object.assign(body, { runId, parentRunId, agentName, depth: this.depth });
    this.audience.tell(Object.freeze(event));
  }

  /** Reserves the next sequence for a completion or a call that starts. */
  reserve(work: UnderWay): number {
    if (this.ended) {
      throw new Error(
        `The run of "${this.log.head.agentName}" has ended, so it can't record another completion or tool call. Await all of the run's work before its callback returns.`,
      );
    }
    this.#underWay.push(work);
    return this.log.tree.sequence++;
  }

  /** Whether a completion or a call has yet to end. */
  isUnderWay(work: UnderWay): boolean {
    return this.#underWay.includes(work);
  }

  /** Marks a completion or a call as ended. Returns false if it had already ended. */
  release(work: UnderWay): boolean {
    const index = this.#underWay.indexOf(work);
    if (index < 0) return false;
    this.#underWay[index] = this.#underWay.at(-1) as UnderWay;
    this.#underWay.pop();
    return true;
  }

  /** Logs a completion. It is pending until as many calls have ended as it asked for. */
  addCompletion(completion: ChatCompletionDiagnostics): void {
    const { response, succeeded } = completion;
    this.log.addCompletion(completion);
    this.#callsAwaited = 0;
    if (succeeded && response) for (const part of partsOf(response)) if (isToolCall(part)) this.#callsAwaited++;
    if (this.#callsAwaited === 0) this.log.settleCompletion();
    if (this.observed) this.emit({ type: 'completion-end', completion });
  }

  /** Logs a call. A pending completion does not wait for calls that another tool or the provider made. */
  addCall(call: ToolCallDiagnostics, askedByModel: boolean): void {
    this.log.addCall(call);
    trackUnknownCalls(this.shared.unknownCalls, call);
    if (askedByModel && --this.#callsAwaited === 0) this.log.settleCompletion();
    if (this.observed) this.emit({ type: 'tool-call-end', call });
  }
}
