import type { Change } from '../agent/run/run-state.js';
import { type RunJson, runToJson } from '../diagnostics/json/save-record.js';
import type { ToolCallStart } from '../diagnostics/live/builder.js';
import type { RunEventBody, RunObserver } from '../diagnostics/live/events.js';
import { Audience } from '../diagnostics/live/observers.js';
import type { OpenCall } from '../diagnostics/live/open-call.js';
import { OpenRun } from '../diagnostics/live/open-run.js';
import { inScope } from '../diagnostics/live/scope.js';
import { completionToJson, saveField, toolCallToJson } from '../diagnostics/record/entries.js';
import { mapFields, RUN_PROGRESS } from '../diagnostics/record/fields.js';
import type { Message } from '../diagnostics/record/messages.js';
import { messagesOf, RequestChain, type RequestLink } from '../diagnostics/record/request-chain.js';
import { RunLog } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type { RunChange } from './entry-format.js';
import type { JournaledRun } from './journaled-run.js';

/** For a message of the conversation, the equal one that a revived request holds. */
const twins = new WeakMap<Message, Message>();

/**
 * A chain compares messages by identity, which is lost in the journal. This one restores it by comparing their JSON.
 */
class RestoredChain extends RequestChain {
  readonly #last: RequestLink;

  constructor(last: RequestLink) {
    super(last);
    this.#last = last;
  }

  override add(sequence: number, messages: readonly Message[]): RequestLink {
    const sent = messagesOf(this.#last);
    const known = messages.map((message, index) => {
      const twin = sent[index];
      if (!twin || twin === message) return message;
      if (twins.get(message) !== twin && JSON.stringify(twin) !== JSON.stringify(message)) return message;
      twins.set(message, twin);
      return twin;
    });
    return super.add(sequence, known);
  }
}

/** Copies the logs that can still change. Their entries, and the sub-runs that have ended, are shared. */
function fork(log: RunLog, parent: RunLog | undefined, copies: Map<RunLog, RunLog>): RunLog {
  const copy = new RunLog(log.head, parent, log.history);
  const { aggregateTokens, totalTokens, completions } = log;
  const last = completions.at(-1);
  copies.set(log, copy);
  Object.assign(copy, {
    aggregateTokens,
    totalTokens,
    completions: last ? completions.with(-1, { ...last }) : [],
    calls: [...log.calls],
    states: [...log.states],
    costs: [...log.costs],
    subRuns: log.subRuns.map(({ value, tick }) => ({
      value: value.state.status === 'running' ? fork(value, copy, copies) : value,
      tick,
    })),
  });
  if (!parent) Object.assign(copy.tree, log.tree, { entries: [...log.tree.entries] });
  // Making the logs below has moved the tick on.
  copy.tree.tick = log.tree.tick;
  return copy;
}

/** Marks as interrupted any run that a tool started and did not await, since its end will never be recorded. */
function asLeft(run: RunJson): RunJson {
  return { ...run, status: run.status === 'running' ? 'interrupted' : run.status, subRuns: run.subRuns.map(asLeft) };
}

/** What an attempt needs to open a run. */
export interface Surroundings {
  readonly context?: unknown;
  /**
   * The observers of its events. The process-wide observers are left out, because they would see only pieces of a run.
   */
  readonly observers?: readonly RunObserver[];
  /** The task that the attempt performs. */
  readonly op?: string;
}

/**
 * A durable run, opened for one attempt at one task. It works on a copy of the logs, so nothing that the attempt does
 * counts until its `changes` are in the journal. End events are held back until then.
 */
export class DraftRun extends OpenRun {
  /** While true, start events are not emitted, because an earlier attempt has emitted them. */
  quiet = false;
  readonly #op: string | undefined;
  readonly #before: Readonly<Record<'completions' | 'calls' | 'subRuns' | 'states', number>>;
  readonly #started: OpenCall[] = [];
  readonly #held: RunEventBody[] = [];
  #forModel = false;

  /** Opens a run, nested inside drafts of its parent runs. */
  static of(kept: JournaledRun, surroundings: Surroundings = {}): DraftRun {
    const { line } = kept;
    const copies = new Map<RunLog, RunLog>();
    fork((line[0] as JournaledRun).log, undefined, copies);
    let run: DraftRun | undefined;
    for (const level of line) {
      run = inScope(run?.scope, () => new DraftRun(level, copies.get(level.log) as RunLog, surroundings));
    }
    run?.shared.unknownCalls.push(...kept.unknownCalls);
    return run as DraftRun;
  }

  private constructor(kept: JournaledRun, log: RunLog, { context, observers = [], op }: Surroundings) {
    const audience = new Audience({ observers: [] }, observers);
    super(
      { agentName: log.head.agentName, context },
      { restored: { log, audience, requests: new RestoredChain(kept.lastRequest) } },
    );
    const { completions, calls, subRuns, states } = log;
    this.#before = {
      completions: completions.length,
      calls: calls.length,
      subRuns: subRuns.length,
      states: states.length,
    };
    this.#op = op;
    this.callsStarted = kept.callsStarted;
  }

  /** This run and those above it, from the top. */
  get line(): DraftRun[] {
    return [...((this.parent as DraftRun | undefined)?.line ?? []), this];
  }

  /** Says that the task is a call that the model asked for, which is then the first to start. */
  expectModelCall(): void {
    this.#forModel = true;
  }

  override startToolCall(start: ToolCallStart, tentative?: boolean): OpenCall {
    const call = super.startToolCall(start, tentative);
    const count = this.#started.push(call);
    // If this attempt is lost, the sequence of a call that a tool or a hook made is given out again. Its key must not be.
    if (this.#op && !(this.#forModel && count === 1)) call.idempotencyKey = `${this.runId}.${this.#op}-${count}`;
    return call;
  }

  override emit(body: RunEventBody): void {
    if (body.type === 'tool-progress') super.emit(body);
    else if (!body.type.endsWith('-start')) this.#held.push(body);
    else if (!this.quiet) super.emit(body);
  }

  /** Emits the events that were held back until the changes were in the journal. */
  publish(): void {
    for (const body of this.#held.splice(0)) super.emit(body);
  }

  /** Ends the attempt: calls that are under way are cut off, and code that outlives it sees no run. */
  leave(): void {
    for (const call of this.#started) call.cutOff();
    for (const run of this.line) run.scope.owner = undefined;
  }

  /**
   * What has happened since the run was opened.
   * @param step The step's changes. Their results say which of the turn's calls have ended, in the order that they did.
   */
  changes(step: readonly Change[] = []): RunChange[] {
    const { completions, calls, subRuns, states, tree } = this.log;
    const before = this.#before;
    const places = step.flatMap((change) => (change.type === 'result' ? change.index : []));
    const changes: RunChange[] = [{ type: 'sequence', next: tree.sequence }];
    for (const { value } of subRuns.slice(before.subRuns))
      changes.push({ type: 'sub-run', run: asLeft(runToJson(snapshot(value, this.now()))) });
    for (const { value } of completions.slice(before.completions))
      changes.push({ type: 'completion', completion: completionToJson(value) });
    for (const { value } of calls.slice(before.calls)) {
      const index = value.callerSequence === undefined ? places.shift() : undefined;
      changes.push({ type: 'call', call: toolCallToJson(value), index });
    }
    if (states.length === before.states) return changes;
    return [...changes, { type: 'state', state: mapFields(this.diagnostics, RUN_PROGRESS, saveField) }];
  }
}
