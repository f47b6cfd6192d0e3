import type { CompletionStart } from '../../diagnostics/live/builder.js';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentCall, currentRun } from '../../diagnostics/live/scope.js';
import { pendingEntry } from '../../diagnostics/record/entries.js';
import type { InputMessage } from '../../diagnostics/record/messages.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { approvalIdFor } from '../../tools/call/approval-id.js';
import type { CallRequest, CallResult } from '../../tools/call/call-request.js';
import { callTool } from '../../tools/call/call-tool.js';
import { Cancellation } from '../../tools/call/cancellation.js';
import { refused } from '../../tools/call/endings.js';
import type { ToolSpec } from '../../tools/spec.js';
import { identityOf } from '../../values/identity.js';
import { toPlainText } from '../../values/plain-json.js';
import { type Admitted, type AskedCall, admit, type Target } from './decode-calls.js';
import { HostApprovals, type HostCall } from './host-approvals.js';
import { HostTurn, runsAlone } from './host-turn.js';
import { deliver, type HostOptions } from './options.js';

/** How the host makes a call. */
export interface Execution extends Pick<CallRequest, 'execute' | 'amend' | 'ask' | 'decoded'> {
  readonly signal?: AbortSignal | undefined;
}

/** What the host knows of a run when it starts. The user's options come before it. */
export interface HostStart {
  readonly agentName: string;
  readonly inputMessages: readonly InputMessage[];
  readonly context: unknown;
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
  /** The latest reply's calls. Before the first reply it has none: what runs then was left by an earlier run. */
  turn: HostTurn;
  #resuming = true;
  #ended: Promise<void> | undefined;

  constructor(options: HostOptions, start: HostStart) {
    const { agentName = start.agentName, context = start.context, history, onEvent } = options;
    this.options = options;
    this.run = new OpenRun({ agentName, inputMessages: start.inputMessages, context, history, onEvent });
    this.turn = new HostTurn(this.run, [], []);
    this.approvals = new HostApprovals(this.run);
    hostRuns.set(this.run, this);
  }

  /** True until the model is first asked. */
  get resuming(): boolean {
    return this.#resuming;
  }

  /** Closes the last turn, and notes a request to the model. */
  startCompletion(start: CompletionStart): OpenCompletion {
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

  /** Sends a call down the one path, in its turn. */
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
    const earlier = admitted ? undefined : this.approvals.askedFor(call);
    const args = admitted?.decoded?.value ?? earlier?.arguments ?? (call.input as Arguments);
    if (admitted) this.turn.take(admitted);
    const open = this.run.startToolCall({ id, toolName, rawArguments: admitted?.raw, arguments: args });
    const approvalId = earlier?.approvalId ?? approvalIdFor(open, { toolName, sent, args });
    open.pause([pendingEntry({ approvalId, toolCallId: id, toolName, arguments: open.arguments ?? {} })]);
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

  #start(spec: ToolSpec, call: HostCall, execution: Execution, cancellation: Cancellation): Promise<CallResult> {
    const { id, toolName, input } = call;
    const { execute, amend, ask = this.approvals.ask } = execution;
    const barred = this.#resuming && this.approvals.barred(id);
    if (barred) return Promise.resolve(barred);
    const admitted = this.turn.find(id);
    // A hook may have given the host other arguments. Then those count, and the model's text no longer does.
    const same = admitted?.toolName === toolName && identityOf(admitted.input) === identityOf(input);
    if (admitted?.refusal) this.turn.record(admitted, admitted.refusal);
    if (admitted) this.turn.take(admitted);
    if (same && admitted.refusal) return Promise.resolve(admitted.refusal);

    const decoded = same ? admitted.decoded : undefined;
    const raw = decoded ? admitted?.raw : toPlainText(input);
    const resumed = this.#resuming ? this.approvals.resumed(call) : undefined;
    const request = {
      raw,
      id,
      input,
      decoded: decoded ?? execution.decoded,
      cancellation,
      ask,
      resumed,
      execute,
      amend,
    };
    return callTool(this.run, spec, request);
  }
}
