import type { Answer } from '../agent/run/answer.js';
import { readConversation } from '../agent/run/read-conversation.js';
import { messagesOfTurn, resultPart, type Turn, type TurnCall } from '../agent/run/turn.js';
import {
  inputLink,
  reviveCompletion,
  reviveLog,
  reviveProgress,
  reviveToolCall,
} from '../diagnostics/json/revive-record.js';
import { requestOf } from '../diagnostics/record/entries.js';
import { isToolCall, type Message, partsOf, textOf } from '../diagnostics/record/messages.js';
import type { RequestLink } from '../diagnostics/record/request-chain.js';
import type { RunLog } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { allCallsOf } from '../diagnostics/record/walk-runs.js';
import { type Decided, idempotencyKeyOf } from '../tools/call/approval.js';
import { outputOf } from '../tools/call/endings.js';
import { deepFreeze } from '../values/copy.js';
import type { JsonValue } from '../values/json-value.js';
import type { Claim, Intent, RunChange, Start } from './entry-format.js';

/** A task that has been claimed, and has no outcome yet. */
export interface OpenTask extends Claim {
  readonly intent?: Intent | undefined;
  /** How many attempts have got as far as an intent. */
  readonly tries: number;
}

/** The latest step, with enough to ask `prepareStep` the same question again. */
export interface KeptStep {
  readonly step: number;
  readonly tools: readonly string[] | undefined;
  readonly tick: number;
  readonly messages: readonly Message[] | undefined;
}

/** One durable run as its journal has it. Only `apply` changes it, so it is the same in every process. */
export class KeptRun {
  readonly log: RunLog;
  readonly parent: KeptRun | undefined;
  /** The parent's call that it runs for. */
  readonly index: number | undefined;
  /** The durable runs of the whole tree. */
  readonly tree: Map<string, KeptRun>;
  /** The calls of the tree and its history whose outcome is unknown. */
  readonly unknownCalls: ToolCallDiagnostics[];
  readonly messages: Message[];
  readonly open = new Map<string, OpenTask>();
  readonly done = new Map<string, { readonly by: string | undefined; readonly outcome: object }>();
  /** The calls that wait, as their places in the turn, by approval id. */
  readonly waiting = new Map<string, number>();
  readonly decisions = new Map<string, Decided>();
  turn: Turn | undefined;
  step: KeptStep | undefined;
  answer: Answer | undefined;
  output: JsonValue | undefined;
  cause: JsonValue | undefined;
  unmetered = false;
  /** Whether it has nothing left to do but wait for decisions. */
  paused = false;
  /** The calls that count against its budget and have ended, sub-agents' too. */
  callsEnded = 0;

  constructor(log: RunLog, origin: Pick<Start, 'approvals'> | { parent: KeptRun; index: number }) {
    const below = 'parent' in origin ? origin : undefined;
    const conversation = readConversation(log.head.inputMessages, 'approvals' in origin ? origin.approvals : {});
    this.log = log;
    this.parent = below?.parent;
    this.index = below?.index;
    this.tree = (this.parent?.tree ?? new Map()).set(log.head.runId, this);
    this.unknownCalls =
      this.parent?.unknownCalls ?? log.history.flatMap(allCallsOf).filter(({ outcome }) => outcome === 'unknown');
    this.messages = conversation.messages;
    this.turn = conversation.turn;
  }

  get runId(): string {
    return this.log.head.runId;
  }

  get ended(): boolean {
    return this.log.state.status !== 'running';
  }

  /** The runs from the top one down to this. */
  get line(): KeptRun[] {
    return [...(this.parent?.line ?? []), this];
  }

  get diagnostics(): RunDiagnostics {
    return snapshot(this.log, Date.now());
  }

  /** The conversation, with the open turn as far as it has come. */
  get conversation(): Message[] {
    return this.messages.concat(this.turn ? messagesOfTurn(this.turn) : []);
  }

  /** The request that the next one is a difference from. */
  get lastRequest(): RequestLink {
    const last = this.log.completions.at(-1);
    return last ? requestOf(last.value) : inputLink(this.log);
  }

  /** The durable runs of its sub-agents that are still going. */
  get runningSubRuns(): KeptRun[] {
    return [...this.open.values()].flatMap(({ intent }) => {
      const subRun = intent && 'call' in intent && this.tree.get(intent.subRunId ?? '');
      return subRun && !subRun.ended ? subRun : [];
    });
  }

  /** The calls that count against its budget: those that have ended, and those under way on any worker. */
  get callsStarted(): number {
    const underWay = (run: KeptRun): number =>
      [...run.open.values()].filter(({ index }) => index !== undefined).length +
      run.runningSubRuns.reduce((sum, subRun) => sum + underWay(subRun), 0);
    return this.callsEnded + underWay(this);
  }

  /** A copy of one of the turn's calls, for an attempt to work on. */
  callAt(index: number): TurnCall {
    const call = this.turn?.calls[index];
    if (!call || call.result) throw new Error(`The run "${this.runId}" has no open call ${index}.`);
    return { ...call };
  }

  /** Takes in the next change of the journal. */
  apply(change: RunChange): void {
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
        const subLog = reviveLog(change.run, log);
        if (change.index !== undefined) new KeptRun(subLog, { parent: this, index: change.index });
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
        const { step, tools } = change;
        this.step = { step, tools, tick: log.tree.tick, messages: tools && Object.freeze(this.conversation) };
        break;
      }
      case 'turn':
        this.turn = { reply: this.#reply().message, calls: change.calls };
        break;
      case 'answer': {
        const { message, sequence } = this.#reply();
        // Providers refuse a conversation that holds an empty message.
        if (message.content.length > 0) this.messages.push(message);
        this.answer = { sequence, text: textOf(message), cutOff: change.cutOff };
        break;
      }
      case 'message':
        this.messages.push(deepFreeze(change.message));
        break;
      case 'output':
      case 'cause':
        this[change.type] = change.value;
        break;
      case 'wait':
        this.waiting.set(change.approvalId, change.index);
        break;
      case 'decision':
        this.decisions.set(change.decision.approvalId, change.decision);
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
        throw new TypeError(`It has a change of the type "${(change as RunChange).type}". Upgrade onrecord.`);
    }
  }

  #reply(): { message: Message; sequence: number } {
    const last = this.log.completions.at(-1)?.value;
    if (!last?.response) throw new TypeError('It refers to a reply that is missing.');
    return { message: last.response, sequence: last.sequence };
  }

  #addCompletion(completion: ChatCompletionDiagnostics): void {
    this.log.addCompletion(completion);
    if (!asksForCalls(completion)) this.log.settleCompletion();
    for (const [op, task] of this.open) {
      if (task.intent && 'completion' in task.intent) this.open.set(op, { ...task, intent: undefined });
    }
  }

  #addCall(call: ToolCallDiagnostics, index: number | undefined): void {
    const { turn } = this;
    this.log.addCall(call);
    this.#count(call);
    const asked = index === undefined ? undefined : turn?.calls[index];
    if (!turn || !asked) return;
    asked.result = resultPart(asked, outputOf(call));
    if (turn.calls.some(({ result }) => !result)) return;
    this.messages.push(...messagesOfTurn(turn));
    this.log.settleCompletion();
    this.turn = undefined;
  }

  #count(call: ToolCallDiagnostics): void {
    if (call.outcome === 'unknown') this.unknownCalls.push(call);
    if (call.refusal !== 'stopped') for (const run of this.line) run.callsEnded++;
  }

  #resume(): void {
    const turn = this.turn as Turn;
    const calls = [...turn.calls];
    for (const { approvalId, arguments: shown } of this.log.state.pendingApprovals) {
      const index = this.waiting.get(approvalId) as number;
      const resumed = { idempotencyKey: idempotencyKeyOf(approvalId), decision: this.decisions.get(approvalId), shown };
      calls[index] = { ...this.callAt(index), resumed };
    }
    this.turn = { ...turn, calls };
    this.paused = false;
    this.waiting.clear();
    this.log.change({ pendingApprovals: Object.freeze([]) });
  }
}

function asksForCalls({ succeeded, response }: ChatCompletionDiagnostics): boolean {
  return succeeded && response !== null && partsOf(response).some(isToolCall);
}
