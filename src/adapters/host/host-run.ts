import type { CompletionStart } from '../../diagnostics/live/builder.js';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentCall, currentRun } from '../../diagnostics/live/scope.js';
import { pendingEntry } from '../../diagnostics/record/entries.js';
import type { InputMessage } from '../../diagnostics/record/messages.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import type { Ask } from '../../tools/call/approval.js';
import { approvalIdFor } from '../../tools/call/approval-id.js';
import type { CallRequest, CallResult } from '../../tools/call/call-request.js';
import { Cancellation } from '../../tools/call/cancellation.js';
import { refused } from '../../tools/call/endings.js';
import type { ToolSpec } from '../../tools/spec.js';
import { identityOf } from '../../values/identity.js';
import { toPlainText } from '../../values/plain-json.js';
import { type Admitted, type AskedCall, admit, type Target } from './decode-calls.js';
import { HostAnswers } from './host-answers.js';
import { HostApprovals, type HostCall } from './host-approvals.js';
import { HostTurn } from './host-turn.js';
import { HostedCall } from './hosted-call.js';
import { deliver, type HostOptions } from './options.js';
import { offered, runsAlone } from './tool-settings.js';

/** How the host makes a call. */
export interface Execution extends Pick<CallRequest, 'execute' | 'amend' | 'ask' | 'decoded'> {
  readonly signal?: AbortSignal | undefined;
}

/** What the host knows about a run when it starts. The user's options override it. */
export interface HostStart {
  readonly agentName: string;
  readonly inputMessages: readonly InputMessage[];
  readonly context: unknown;
  readonly instructions?: string | undefined;
  /** Whether the host goes on from a pause. */
  readonly resumes: boolean;
}

/** What is known about a call when the host asks whether it needs approval. */
export interface Ruling extends Pick<Execution, 'decoded'> {
  /** The host's own rule wants approval for it. */
  readonly waits: boolean;
  /** The host may still refuse it before the checks run, as with an input guardrail. */
  readonly screened?: boolean;
  /** The host asks about all of a turn's calls before it starts the first. */
  readonly upFront?: boolean;
}

/** Whether the host must ask someone about a call, and the checks' reasons if they have any. */
export interface Ruled {
  readonly waits: boolean;
  readonly reason?: string | undefined;
}

const hostRuns = new WeakMap<OpenRun, HostRun>();

/** The innermost run on this async flow, if a host's adapter opened it. */
export function currentHostRun(): HostRun | undefined {
  const run = currentRun();
  return run && hostRuns.get(run);
}

/** A run whose loop is a host's. An adapter tells it of each request, reply and call, and of the end. */
export class HostRun {
  readonly run: OpenRun;
  readonly options: HostOptions;
  readonly approvals: HostApprovals;
  readonly answers: HostAnswers;
  /** The latest reply's calls. Before the first reply it has none: what runs then was left by an earlier run. */
  turn: HostTurn;
  /** The signal of the latest request, for the checks that run before the host has given their call one. */
  signal: AbortSignal | undefined;
  /** The tools with a check that asked when the host no longer could. */
  readonly #askedTooLate = new Set<string>();
  #resuming = true;
  #ended: Promise<void> | undefined;

  constructor(options: HostOptions, start: HostStart) {
    const { agentName = start.agentName, context = start.context, history, metadata, prices, onEvent } = options;
    this.options = options;
    this.run = new OpenRun(
      { agentName, inputMessages: start.inputMessages, context, history, metadata, prices, onEvent },
      { takesUpCalls: start.resumes && 'in-host' },
    );
    this.turn = new HostTurn(this.run, [], []);
    this.approvals = new HostApprovals(this.run);
    this.answers = new HostAnswers(this.run, options);
    this.run.log.setting.instructions = start.instructions;
    hostRuns.set(this.run, this);
  }

  /**
   * Tells the checks of the host's tools, each by its name.
   * @param schemaOf Gives the JSON Schema of one of the host's own.
   */
  offer<Tool extends object>(tools: readonly (readonly [string, Tool])[], schemaOf: (tool: Tool) => unknown): void {
    const { log } = this.run;
    const added = tools.filter(([name]) => !log.setting.tools?.has(name));
    if (added.length === 0 && log.setting.tools) return;
    log.offer(new Map(added.map(([name, tool]) => [name, offered(name, tool, this.options, () => schemaOf(tool))])));
  }

  /** True until the model is first asked. */
  get resuming(): boolean {
    return this.#resuming;
  }

  /**
   * Closes the last turn, and notes a request to the model.
   * @throws The run's failure, if its answers have been refused too often.
   */
  startCompletion(start: CompletionStart): OpenCompletion {
    if (this.answers.failure) throw this.answers.failure;
    const request = this.run.requests.seal(start.requestMessages ?? []);
    this.#resuming = false;
    this.approvals.standing.clear();
    this.turn.close(request);
    return this.run.startSealedCompletion(start, request);
  }

  /** Decodes a reply's calls, and gives what to hand the host for each. */
  async admit(calls: readonly AskedCall[], targets: ReadonlyMap<string, Target>): Promise<readonly Admitted[]> {
    const admitting = (): Promise<Admitted>[] => calls.map((call) => admit(call, targets.get(call.toolName)));
    const admitted = await Promise.all(this.run.within(admitting));
    this.turn = new HostTurn(this.run, admitted, [...targets.keys()]);
    return admitted;
  }

  /** Notes that the host is about to make a call, so that a checked call after it waits for it. */
  expect(id: string, checked: boolean, rank?: number): void {
    const index = this.turn.calls.findIndex((call) => call.id === id);
    this.turn.order.expect(id, checked, index < 0 ? rank : index);
  }

  /**
   * Prepares a call early, so that its checks can ask for approval in a host that asks only before starting a call.
   * Checks run only once, so this is skipped if they would see less of the record now than later.
   */
  async rule(spec: ToolSpec, call: HostCall, { waits, screened, upFront, decoded }: Ruling): Promise<Ruled> {
    const { turn } = this;
    const admitted = turn.find(call.id);
    if (!admitted || !turn.checked || turn.prepared.has(call.id) || this.run.ended) return { waits };
    const hostFirst = (waits || screened) && !this.#askedTooLate.has(call.toolName);
    const outOfTurn = turn.guarded && (spec.checks.length === 0 || (upFront && turn.hasWorkBefore(admitted)));
    if (hostFirst || outOfTurn) return { waits };

    const cancellation = Cancellation.following([this.signal]);
    const ask: Ask = (pending, context) =>
      waits || pending.reason !== undefined ? 'pause' : this.approvals.ask(pending, context);
    const hosted = this.run.within(() => this.#open(spec, call, { ask, decoded }, cancellation));
    if (hosted instanceof HostedCall) await hosted.prepare();
    cancellation.dispose();
    if (!(hosted instanceof HostedCall)) return { waits: false };
    turn.hold(admitted, hosted);
    const { verdict } = hosted;
    return verdict ? { waits: verdict.paused !== undefined, reason: verdict.paused?.[0]?.reason } : { waits };
  }

  /** Waits for a call's turn, then checks, approves and runs it. */
  async call(spec: ToolSpec, call: HostCall, execution: Execution): Promise<CallResult> {
    const { turn } = this;
    const cancellation = Cancellation.following([execution.signal]);
    // A call that another tool makes has no place in the turn: it would wait for its own caller.
    const order = currentCall()?.run === this.run ? undefined : turn.order;
    if (order) this.expect(call.id, runsAlone(spec));
    try {
      if (turn.guarded || this.#resuming) await order?.turnOf(call.id);
      if (this.run.ended) return refused('stopped', 'The run ended first.');
      const ending = this.run.within(() => this.#start(spec, call, execution, cancellation));
      order?.started(call.id);
      return await ending;
    } finally {
      cancellation.dispose();
      order?.ended(call.id);
    }
  }

  /** Notes a call that the host has set aside for a decision. */
  pause(call: HostCall): void {
    if (this.run.ended) return;
    const { id, toolName, input: sent } = call;
    const admitted = this.turn.find(id);
    const held = this.turn.prepared.get(id);
    if (held?.verdict) return;
    const earlier = admitted ? undefined : this.approvals.askedFor(call);
    const args = admitted?.decoded?.value ?? earlier?.arguments ?? (call.input as Arguments);
    if (admitted) this.turn.take(admitted);
    const open = held?.entry ?? this.run.startToolCall({ id, toolName, rawArguments: admitted?.raw, arguments: args });
    const approvalId = earlier?.approvalId ?? approvalIdFor(open, { toolName, sent, args });
    const why = earlier?.reason !== undefined && { reason: earlier.reason };
    open.pause([pendingEntry({ approvalId, toolCallId: id, toolName, arguments: open.arguments ?? {}, ...why })]);
  }

  /** Ends the run as failed. */
  fail(error: unknown, aborted = false): Promise<void> {
    this.run.recordFailure(error, aborted ? 'aborted' : undefined);
    return this.end();
  }

  /** Ends the run, and resolves once `onRecord` has its record. Later calls change nothing. */
  end(output?: string): Promise<void> {
    if (this.#ended) return this.#ended;
    this.turn.close();
    if (output !== undefined) this.run.recordOutput(output);
    this.#ended = deliver(this.run.end(), this.options.onRecord);
    return this.#ended;
  }

  async #start(spec: ToolSpec, call: HostCall, execution: Execution, cancellation: Cancellation): Promise<CallResult> {
    const held = this.turn.release(call.id);
    const hosted = held ?? this.#open(spec, call, execution, cancellation);
    if (!(hosted instanceof HostedCall)) return hosted;
    const preparing = held ? undefined : hosted.prepare();
    if (preparing instanceof Promise) await preparing;
    return hosted.execute({ ...execution, cancellation });
  }

  /** Starts a call, or gives the end of one that must not start. */
  #open(spec: ToolSpec, call: HostCall, execution: Execution, cancellation: Cancellation): HostedCall | CallResult {
    const { id, toolName, input } = call;
    const barred = this.#resuming && this.approvals.barred(id);
    if (barred) return barred;
    const admitted = this.turn.find(id);
    // A hook may have given the host other arguments. Then those count, and the model's text no longer does.
    const same = admitted?.toolName === toolName && identityOf(admitted.input) === identityOf(input);
    if (admitted?.refusal) this.turn.record(admitted, admitted.refusal);
    if (admitted) this.turn.take(admitted);
    if (same && admitted.refusal) return admitted.refusal;

    const decoded = same ? admitted.decoded : undefined;
    const raw = decoded ? admitted?.raw : toPlainText(input);
    const resumed = this.#resuming ? this.approvals.resumed(call) : undefined;
    const ask = execution.ask ?? this.approvals.ask;
    const request = { raw, id, input, decoded: decoded ?? execution.decoded, cancellation, ask, resumed };
    const tooLate = execution.ask ? undefined : (): void => void this.#askedTooLate.add(toolName);
    return new HostedCall(this.run, spec, request, { answered: resumed?.answered, tooLate });
  }
}
