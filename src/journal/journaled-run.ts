import { readConversation, readInput } from '../agent/run/read-conversation.js';
import { type Change, RunState } from '../agent/run/run-state.js';
import { earlierRunsOf } from '../agent/run/sub-agent.js';
import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import { reviveCompletion, reviveLog, reviveProgress, reviveToolCall } from '../diagnostics/json/revive-record.js';
import { requestOf } from '../diagnostics/record/entries.js';
import { isToolCall, type Message, partsOf } from '../diagnostics/record/messages.js';
import type { RequestLink } from '../diagnostics/record/request-chain.js';
import { inputLinkOf } from '../diagnostics/record/run-input.js';
import type { RunLog } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type {
  ApprovalRecord,
  ChatCompletionDiagnostics,
  RunDiagnostics,
  ToolCallDiagnostics,
} from '../diagnostics/record/types.js';
import { trackUnknownCalls, unknownCallsIn } from '../diagnostics/record/unknown-calls.js';
import { allCallsOf } from '../diagnostics/record/walk-runs.js';
import { idempotencyKeyOf } from '../tools/call/approval-id.js';
import { outputOf } from '../tools/call/endings.js';
import type { JsonValue } from '../values/json-value.js';
import type { Claim, Intent, RunChange, Start } from './entry-format.js';

/** A task that has been claimed, and has no outcome yet. */
export interface OpenTask extends Claim {
  readonly intent?: Intent | undefined;
  /** How many attempts have got as far as an intent. */
  readonly tries: number;
}

/** The latest step, with enough to ask `prepareStep` the same question again. */
export interface JournaledStep {
  readonly step: number;
  readonly tools: readonly string[] | undefined;
  readonly reader: boolean | undefined;
  readonly tick: number;
  readonly messages: readonly Message[] | undefined;
}

/** One durable run as its journal has it: a run's state, with its record and the tasks that are under way. */
export class JournaledRun extends RunState {
  readonly parent: JournaledRun | undefined;
  /** The parent's call that it runs for. */
  readonly index: number | undefined;
  /** The durable runs of the whole tree. */
  readonly tree: Map<string, JournaledRun>;
  /** The calls of the tree and its history whose outcome is unknown. */
  readonly unknownCalls: ToolCallDiagnostics[];
  readonly open = new Map<string, OpenTask>();
  readonly done = new Map<string, { readonly by: string | undefined; readonly outcome: object }>();
  /** The calls that wait, as their places in the turn, by approval id. */
  readonly waiting = new Map<string, number>();
  readonly decisions = new Map<string, ApprovalRecord>();
  step: JournaledStep | undefined;
  /** As `saveValue` wrote them. */
  declare output: JsonValue | undefined;
  declare cause: JsonValue | undefined;
  /** The schema of `output`, if it names a key like an inherited member. */
  outputSchema: JsonSchema | undefined;
  unmetered = false;
  /** Whether it has nothing left to do but wait for decisions. */
  paused = false;
  /** The calls that count against its budget and have ended, sub-agents' too. */
  callsEnded = 0;

  constructor(log: RunLog, origin: Pick<Start, 'approvals'> | { parent: JournaledRun; index: number }) {
    const { inputMessages } = log.head;
    const below = 'parent' in origin ? origin : undefined;
    super(
      log,
      'parent' in origin
        ? readConversation(inputMessages, origin.parent.callAt(origin.index).decisions ?? [])
        : readInput(inputMessages, origin.approvals),
    );
    this.parent = below?.parent;
    this.index = below?.index;
    this.tree = (this.parent?.tree ?? new Map()).set(log.head.runId, this);
    this.unknownCalls = this.parent?.unknownCalls ?? unknownCallsIn(log.history);
  }

  get runId(): string {
    return this.log.head.runId;
  }

  get ended(): boolean {
    return this.log.state.status !== 'running';
  }

  /** The runs from the top one down to this. */
  get line(): JournaledRun[] {
    return [...(this.parent?.line ?? []), this];
  }

  get diagnostics(): RunDiagnostics {
    return snapshot(this.log, Date.now());
  }

  /** The request that the next one is a difference from. */
  get lastRequest(): RequestLink {
    const last = this.log.completions.at(-1);
    return last ? requestOf(last.value) : inputLinkOf(this.log.head);
  }

  /** The durable runs of its sub-agents that are still going. */
  get runningSubRuns(): JournaledRun[] {
    return [...this.open.values()].flatMap(({ intent }) => {
      const subRun = intent && 'call' in intent && this.tree.get(intent.subRunId ?? '');
      return subRun && !subRun.ended ? subRun : [];
    });
  }

  /** The calls that count against its budget: those that have ended, and those under way on any worker. */
  get callsStarted(): number {
    const underWay = (run: JournaledRun): number =>
      [...run.open.values()].filter(({ index }) => index !== undefined).length +
      run.runningSubRuns.reduce((sum, subRun) => sum + underWay(subRun), 0);
    return this.callsEnded + underWay(this);
  }

  /** Applies the journal's next change. */
  override apply(change: RunChange | Change): void {
    const { log } = this;
    switch (change.type) {
      case 'claim':
        this.open.set(change.op, { tries: 0, ...this.open.get(change.op), ...change.claim });
        break;
      case 'intent': {
        const task = this.open.get(change.op) as OpenTask;
        this.open.set(change.op, { ...task, intent: change.intent, tries: task.tries + 1 });
        break;
      }
      case 'done':
        this.done.set(change.op, { by: this.open.get(change.op)?.by, outcome: change.outcome });
        this.open.delete(change.op);
        break;
      case 'sequence':
        log.tree.sequence = Math.max(log.tree.sequence, change.next);
        break;
      case 'completion':
        this.#addCompletion(reviveCompletion(change.completion, this.lastRequest));
        break;
      case 'call':
        this.#addCall(reviveToolCall(change.call), change.index);
        break;
      case 'sub-run': {
        const { index } = change;
        const paused = index === undefined ? undefined : this.callAt(index).subRun;
        const subLog = reviveLog(change.run, log, paused && earlierRunsOf(paused, log));
        if (index !== undefined) new JournaledRun(subLog, { parent: this, index });
        else for (const call of allCallsOf(snapshot(subLog, 0))) this.#count(call);
        break;
      }
      case 'state':
        log.change(reviveProgress(change.state));
        if (!this.ended) break;
        log.settleCompletion();
        this.open.clear();
        this.waiting.clear();
        break;
      case 'step': {
        const { step, tools, reader } = change;
        this.step = { step, tools, reader, tick: log.tree.tick, messages: tools && Object.freeze(this.conversation) };
        break;
      }
      case 'output':
        this.outputSchema = change.schema;
        super.apply(change);
        break;
      case 'wait':
        this.waiting.set(change.approvalId as string, change.index);
        break;
      case 'decision':
        this.decisions.set(change.decision.approvalId, { via: 'approvals', ...change.decision });
        break;
      case 'pause':
        this.paused = true;
        break;
      case 'resume':
        this.#resume();
        break;
      case 'unmetered':
        for (const run of this.line) run.unmetered = true;
        break;
      default:
        super.apply(change);
    }
  }

  #addCompletion(completion: ChatCompletionDiagnostics): void {
    this.log.addCompletion(completion);
    if (!asksForCalls(completion)) this.log.settleCompletion();
    for (const [op, task] of this.open) {
      if (task.intent && 'completion' in task.intent) this.open.set(op, { ...task, intent: undefined });
    }
  }

  #addCall(call: ToolCallDiagnostics, index: number | undefined): void {
    this.log.addCall(call);
    this.#count(call);
    if (index !== undefined) super.apply({ type: 'result', index, output: outputOf(call) });
  }

  #count(call: ToolCallDiagnostics): void {
    trackUnknownCalls(this.unknownCalls, call);
    if (call.refusal !== 'stopped') for (const run of this.line) run.callsEnded++;
  }

  #resume(): void {
    for (const { approvalId, arguments: shown, reason: asked } of this.log.state.pendingApprovals) {
      const index = this.waiting.get(approvalId) as number;
      const { subRun } = this.callAt(index);
      const decision = this.decisions.get(approvalId);
      const resumed = {
        idempotencyKey: idempotencyKeyOf(approvalId),
        approvalId,
        decision,
        shown,
        asked,
        started: !!subRun,
      };
      this.changeCall(index, { resumed });
    }
    this.paused = false;
    this.waiting.clear();
    this.log.change({ pendingApprovals: Object.freeze([]) });
  }
}

function asksForCalls({ succeeded, response }: ChatCompletionDiagnostics): boolean {
  return succeeded && response !== null && partsOf(response).some(isToolCall);
}
