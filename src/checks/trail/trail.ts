// What the ready-made checks read: the whole conversation as one list that only grows. Each index remembers how far it
// has read, so a check pays for what has happened since the last one, and not for all that came before.
import { READ_RESULT } from '../../diagnostics/record/feedback.js';
import type { RequestLink } from '../../diagnostics/record/request-chain.js';
import { resumes } from '../../diagnostics/record/resumed-run.js';
import { inputLinkOf } from '../../diagnostics/record/run-input.js';
import type { LoggedEntry, OfferedTool, RunHead, RunSetting } from '../../diagnostics/record/run-log.js';
import { momentOf } from '../../diagnostics/record/snapshot.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { allCallsOf, completionsOf, lineOf, runsIn } from '../../diagnostics/record/walk-runs.js';
import { earlierRunsAbove } from '../../tools/calls-to.js';

/**
 * A run, as its entries know it. If it is anywhere inside a call, `parentRunId` and `parentSequence` name the nearest
 * one, also where another run lies between them, as when a tool groups its agents with `recordRun`.
 */
export interface TrailRun extends Pick<RunHead, 'runId' | 'parentRunId' | 'parentSequence'> {
  readonly input: RequestLink;
  readonly instructions: string | undefined;
  /** Code started it inside another run, and may have built its instructions from what a model wrote there. */
  readonly startedByCode: boolean;
  /** Counts the conversation's runs from 0. A sub-agent's run has the number of its top run. */
  readonly place: number;
}

/** A run's start, a completion or a call. */
export interface TrailItem {
  readonly run: TrailRun;
  /** Undefined for the run's start. */
  readonly entry: ChatCompletionDiagnostics | ToolCallDiagnostics | undefined;
}

/** Something that is worked out from a trail. */
export interface TrailIndex {
  /** Reads what is new. */
  catchUp(): void;
}

/** A run with the runs above it. A live run's log is one. */
interface Lineage {
  readonly head: RunHead;
  readonly setting: RunSetting | undefined;
  readonly parent: Lineage | undefined;
}

interface Unread {
  readonly log: Lineage;
  readonly entry: ChatCompletionDiagnostics | ToolCallDiagnostics;
}

const settingOf = (run: RunDiagnostics): RunSetting | undefined => momentOf(run)?.log.setting;
const lineageOf = (run: RunDiagnostics, parent?: Lineage): Lineage => ({ head: run, setting: settingOf(run), parent });

/** Compares entries by content, since one that is read back from a journal is a different object. */
function isSame(a: LoggedEntry | undefined, b: LoggedEntry | undefined): boolean {
  return a?.value.sequence === b?.value.sequence && a?.value.completedAt === b?.value.completedAt;
}

/** A summary, or a page of a shortened result, only repeats what is on record. Neither counts as a source. */
function isRetold({ purpose }: RunHead, entry: Unread['entry']): boolean {
  return purpose === 'summary' || ('toolName' in entry && entry.declaredName === `onrecord.${READ_RESULT}`);
}

function entriesOf(run: RunDiagnostics, parent?: Lineage): Unread[] {
  const log = lineageOf(run, parent);
  // A test may give a check a record with nothing but calls.
  const entries = [...(run.chatCompletions ? completionsOf(run) : []), ...run.toolCalls];
  return entries.map((entry) => ({ log, entry })).concat(run.subRuns.flatMap((below) => entriesOf(below, log)));
}

/** Whether a run is that of an agent which the run above offers through `asTool`. */
function isOffered({ head, parent }: Lineage): boolean {
  const tools = head.parentSequence === null ? [] : [...(parent?.setting?.tools?.values() ?? [])];
  return tools.some(({ below, declaredName }) => below !== undefined && declaredName === head.agentName);
}

/** The history of a line of runs. A stage's history may name an earlier stage, which is read where it stands instead. */
function earlierRunsOf(line: readonly RunDiagnostics[]): RunDiagnostics[] {
  const earlier = earlierRunsAbove(line, true);
  if (line.length === 1 || !earlier.some(({ parentRunId }) => parentRunId)) return earlier;
  const present = new Set(runsIn(line[0] as RunDiagnostics).map(({ runId }) => runId));
  return earlier.filter(({ runId }) => !present.has(runId));
}

/** Whether a run ended while one of its stages still waited for approval. Its own status does not say so. */
function leftAStageWaiting(run: RunDiagnostics): boolean {
  const askedBelow = ({ subRuns }: RunDiagnostics): string[] =>
    subRuns
      .filter(({ parentSequence }) => parentSequence === null)
      .flatMap((stage) => [...stage.pendingApprovals.map(({ approvalId }) => approvalId), ...askedBelow(stage)]);
  return askedBelow(run).some((id) => !allCallsOf(run).some(({ approval }) => approval?.approvalId === id));
}

function continuesTurn(run: RunDiagnostics, before: RunDiagnostics): boolean {
  return resumes(run, leftAStageWaiting(before) ? { ...before, status: 'paused' } : before);
}

/** A run with its history, the runs above it and all their sub-agents, in the order that things ended. */
export class Trail {
  readonly items: TrailItem[] = [];
  /** The place of the first run of the present turn. A run that resumes a pause belongs to the turn that paused. */
  readonly turnStart: number;
  /** What the asking run was given, and those above it, from the top. */
  settings: readonly (RunSetting & { readonly runId: string })[] = [];
  readonly #present: number;
  readonly #runs = new Map<string, TrailRun>();
  readonly #indexes = new Map<unknown, TrailIndex>();
  #read = 0;
  #lastRead: LoggedEntry | undefined;

  /** The trail as a run sees it at the moment of this snapshot. */
  static of(diagnostics: RunDiagnostics): Trail {
    const line = lineOf(diagnostics);
    const moment = momentOf(diagnostics);
    const entries = moment?.log.tree.entries;
    // The cached trail has entries that are newer than this snapshot, so the snapshot gets its own trail.
    if (!moment || !entries || (entries.at(-1)?.tick ?? 0) > moment.tick) {
      const trail = new Trail(line);
      trail.#add(entriesOf(line[0] as RunDiagnostics), trail.#present);
      return trail.#seenFrom(line);
    }
    for (const run of line) momentOf(run)?.log.beforeCallsAreRead?.();
    const { indexes } = moment.log.tree;
    const owner = line.findLast((run) => run.history.length > 0) ?? (line[0] as RunDiagnostics);
    indexes.byRun ??= new Map();
    let trail = indexes.byRun.get(owner.runId);
    // A durable run's attempt works on a copy of the logs, and what it added there may not have been kept.
    if (!(trail instanceof Trail) || !isSame(entries[trail.#read - 1], trail.#lastRead)) trail = new Trail(line);
    indexes.byRun.set(owner.runId, trail);
    return (trail as Trail).#follow(entries).#seenFrom(line);
  }

  private constructor(line: readonly RunDiagnostics[]) {
    const earlier = earlierRunsOf(line);
    for (const [place, run] of earlier.entries()) {
      this.#runFor(lineageOf(run), place);
      this.#add(entriesOf(run), place);
    }
    const top = line[0] as RunDiagnostics;
    const runs = [...earlier, top];
    let start = earlier.length;
    while (start > 0 && continuesTurn(runs[start] as RunDiagnostics, runs[start - 1] as RunDiagnostics)) start--;
    this.turnStart = start;
    this.#present = earlier.length;
    this.#runFor(lineageOf(top), this.#present);
  }

  /** The index of this class, up to date. */
  index<Index extends TrailIndex>(Class: new (trail: Trail) => Index): Index {
    const index = (this.#indexes.get(Class) as Index | undefined) ?? new Class(this);
    this.#indexes.set(Class, index);
    index.catchUp();
    return index;
  }

  run(runId: string | null): TrailRun | undefined {
    return this.#runs.get(runId ?? '');
  }

  /** The tools of the asking run, of those above it and of their sub-agents. Undefined if no loop has said. */
  get tools(): [string, OfferedTool][] | undefined {
    const within = (tools: OfferedTool['below']): [string, OfferedTool][] =>
      [...(tools ?? [])].flatMap((each) => [each, ...within(each[1].below)]);
    return this.settings.some(({ tools }) => tools) ? this.settings.flatMap(({ tools }) => within(tools)) : undefined;
  }

  /** One of `tools`. */
  tool(name: string): OfferedTool | undefined {
    for (const { tools } of this.settings) if (tools?.has(name)) return tools.get(name);
    return this.tools?.find(([offered]) => offered === name)?.[1];
  }

  #follow(entries: readonly LoggedEntry[]): this {
    const unread = entries.slice(this.#read).map(({ log, value }) => ({ log, entry: value }));
    this.#add(unread, this.#present);
    this.#read = entries.length;
    this.#lastRead = entries.at(-1);
    return this;
  }

  #seenFrom(line: readonly RunDiagnostics[]): this {
    this.settings = line.map((run) => Object.assign({ runId: run.runId }, settingOf(run)));
    let asking: Lineage | undefined;
    for (const run of line) asking = lineageOf(run, asking);
    this.#runFor(asking as Lineage, this.#present);
    return this;
  }

  /** A saved record lists its completions before its calls, so they are put in order here. */
  #add(unread: Unread[], place: number): void {
    unread.sort(({ entry: a }, { entry: b }) => a.endSequence - b.endSequence || a.completedAt - b.completedAt);
    for (const { log, entry } of unread) {
      if (!isRetold(log.head, entry)) this.items.push({ run: this.#runFor(log, place), entry });
    }
  }

  #runFor(lineage: Lineage, place: number): TrailRun {
    const { head, setting, parent } = lineage;
    const { runId } = head;
    let run = this.#runs.get(runId);
    if (run?.place !== place) {
      // A run that only groups others has no entries to bring it in.
      const above = parent && this.#runFor(parent, place);
      const inherits = above && above.parentSequence !== null && head.parentSequence === null;
      const { parentRunId, parentSequence } = inherits ? above : head;
      run = {
        runId,
        parentRunId,
        parentSequence,
        input: inputLinkOf(head),
        instructions: setting?.instructions,
        startedByCode: parentRunId !== null && !isOffered(lineage),
        place,
      };
      this.#runs.set(runId, run);
      this.items.push({ run, entry: undefined });
    }
    return run;
  }
}
