import { textOf } from '../../diagnostics/record/messages.js';
import type { ChatCompletionDiagnostics, ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import type { ToolMatcher } from '../../tools/tool-reference.js';
import type { Trail, TrailIndex, TrailRun } from './trail.js';

/** A call, with where it stands in the conversation. */
export interface PlacedCall {
  readonly call: ToolCallDiagnostics;
  readonly run: TrailRun;
  /** Its place among all the calls, in the order that they ended. */
  readonly order: number;
  /** Agents ran inside it. */
  readonly hasSubRuns: boolean;
  /** All that it did was to hand a task to an agent. The agent's own calls say what was done. */
  readonly delegates: boolean;
}

/** The calls of one tool. */
interface ToolCalls {
  readonly tool: Pick<ToolCallDiagnostics, 'toolName' | 'declaredName'>;
  readonly byStart: PlacedCall[];
  /** Those that were not refused. */
  readonly ranByEnd: PlacedCall[];
}

const byStart = (a: PlacedCall, b: PlacedCall): number =>
  a.run.place - b.run.place || a.call.sequence - b.call.sequence;
const byEnd = (a: PlacedCall, b: PlacedCall): number =>
  a.run.place - b.run.place || a.call.endSequence - b.call.endSequence;

/** Calls come nearly in order, so the place is at the end, or close to it. */
function insert(list: PlacedCall[], placed: PlacedCall, compare: typeof byStart): void {
  list.splice(list.findLastIndex((other) => compare(other, placed) <= 0) + 1, 0, placed);
}

/** Whether a call may have changed something. */
export function isWrite({ call, delegates }: PlacedCall): boolean {
  return !call.readOnly && !delegates && call.outcome !== 'refused';
}

/** Whether `other` had not ended when `placed` started. */
export function endedAfterStartOf(placed: PlacedCall, other: PlacedCall): boolean {
  return (other.run.place - placed.run.place || other.call.endSequence - placed.call.sequence) > 0;
}

/** The conversation's calls, by tool. */
export class CallIndex implements TrailIndex {
  readonly all: PlacedCall[] = [];
  readonly #trail: Trail;
  readonly #tools = new Map<string, ToolCalls>();
  readonly #writes: PlacedCall[] = [];
  /** By run and sequence. */
  readonly #calls = new Map<string, PlacedCall>();
  /** The latest text of each agent that ran inside a call, by the same key. */
  readonly #subAnswers = new Map<string, Map<TrailRun, string>>();
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    for (const { run, entry } of this.#trail.items.slice(this.#read)) {
      if (entry && 'toolName' in entry) this.#add(entry, run);
      else if (run.parentSequence !== null) this.#noteSubRun(run, entry);
      this.#read++;
    }
  }

  /** One call of each tool on record. */
  get samples(): ToolCallDiagnostics[] {
    return [...this.#tools.values()].map(({ byStart }) => (byStart.at(-1) as PlacedCall).call);
  }

  placed(call: ToolCallDiagnostics): PlacedCall | undefined {
    return this.#calls.get(`${call.runId} ${call.sequence}`);
  }

  /** The call of a tool that started last, among those that `fit` and are in the runs from the place `from` on. */
  latest(
    tool: Pick<ToolMatcher, 'matches'>,
    from: number,
    fits: (call: ToolCallDiagnostics) => boolean,
  ): PlacedCall | undefined {
    return this.#callsOf(tool)
      .flatMap((calls) => calls.byStart.findLast(({ call, run }) => run.place < from || fits(call)) ?? [])
      .filter(({ run }) => run.place >= from)
      .sort(byStart)
      .at(-1);
  }

  /** Another call of these tools that ran, and had not ended when `placed` started. */
  ranSince(placed: PlacedCall, tool: Pick<ToolMatcher, 'matches'>): PlacedCall | undefined {
    return this.#callsOf(tool)
      .flatMap(({ ranByEnd }) => ranByEnd.findLast((other) => other !== placed) ?? [])
      .find((other) => endedAfterStartOf(placed, other));
  }

  /** A write that had not ended when `placed` started, and was no part of it. */
  writeSince(placed: PlacedCall, except: Pick<ToolMatcher, 'matches'>): PlacedCall | undefined {
    const last = this.#writes.findLast(
      (other) => !endedAfterStartOf(placed, other) || (!this.#isPartOf(placed, other) && !except.matches(other.call)),
    );
    return last && endedAfterStartOf(placed, last) ? last : undefined;
  }

  #isPartOf(outer: PlacedCall, inner: PlacedCall | undefined): boolean {
    if (!inner || inner === outer) return inner === outer;
    const { call, run } = inner;
    const caller =
      call.callerSequence === undefined
        ? `${run.parentRunId} ${run.parentSequence}`
        : `${run.runId} ${call.callerSequence}`;
    return this.#isPartOf(outer, this.#calls.get(caller));
  }

  #callsOf({ matches }: Pick<ToolMatcher, 'matches'>): ToolCalls[] {
    return [...this.#tools.values()].filter(({ tool }) => matches(tool));
  }

  #noteSubRun(run: TrailRun, completion: ChatCompletionDiagnostics | undefined): void {
    const key = `${run.parentRunId} ${run.parentSequence}`;
    const answers = this.#subAnswers.get(key) ?? new Map<TrailRun, string>();
    this.#subAnswers.set(key, answers);
    if (completion) answers.set(run, completion.response ? textOf(completion.response) : '');
  }

  #add(call: ToolCallDiagnostics, run: TrailRun): void {
    const key = `${run.runId} ${call.sequence}`;
    const subAnswers = this.#subAnswers.get(key);
    const delegates =
      this.#trail.tool(call.toolName)?.below !== undefined ||
      (subAnswers !== undefined && [...subAnswers.values()].includes(call.resultText));
    const placed = { call, run, order: this.all.length, hasSubRuns: subAnswers !== undefined, delegates };
    const toolKey = `${call.declaredName}\n${call.toolName}`;
    const calls = this.#tools.get(toolKey) ?? { tool: call, byStart: [], ranByEnd: [] };
    this.#tools.set(toolKey, calls);
    this.#calls.set(key, placed);
    this.all.push(placed);
    insert(calls.byStart, placed, byStart);
    if (call.outcome !== 'refused') insert(calls.ranByEnd, placed, byEnd);
    if (isWrite(placed)) insert(this.#writes, placed, byEnd);
  }
}
