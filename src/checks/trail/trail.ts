// What the ready-made checks read: the whole conversation as one list that only grows. Each index remembers how far it
// has read, so a check pays for what has happened since the last one, and not for all that came before.
import { READ_RESULT } from '../../diagnostics/record/feedback.js';
import type { RequestLink } from '../../diagnostics/record/request-chain.js';
import { resumes } from '../../diagnostics/record/resumed-run.js';
import { inputLinkOf } from '../../diagnostics/record/run-input.js';
import type { LoggedEntry, OfferedTool, RunHead, RunSetting } from '../../diagnostics/record/run-log.js';
import { momentOf } from '../../diagnostics/record/snapshot.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { completionsOf, runsIn } from '../../diagnostics/record/walk-runs.js';
import { earlierRunsAbove, lineOf } from '../../tools/calls-to.js';

/** A run, as its entries know it. */
export interface TrailRun extends Pick<RunHead, 'runId' | 'parentRunId' | 'parentSequence'> {
  readonly input: RequestLink;
  readonly instructions: string | undefined;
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

interface Unread {
  readonly head: RunHead;
  readonly setting: RunSetting | undefined;
  readonly entry: ChatCompletionDiagnostics | ToolCallDiagnostics;
}

const settingOf = (run: RunDiagnostics): RunSetting | undefined => momentOf(run)?.log.setting;

/** An entry that was kept comes back from the journal as another object. */
function isSame(a: LoggedEntry | undefined, b: LoggedEntry | undefined): boolean {
  return a?.value.sequence === b?.value.sequence && a?.value.completedAt === b?.value.completedAt;
}

/** A summary and a page of a shortened result only retell what is on record. Neither may pass for a source. */
function isRetold({ purpose }: RunHead, entry: Unread['entry']): boolean {
  return purpose === 'summary' || ('toolName' in entry && entry.declaredName === `onrecord.${READ_RESULT}`);
}

function entriesOf(top: RunDiagnostics): Unread[] {
  return runsIn(top).flatMap((head) => {
    // A test may give a check a record with nothing but calls.
    const entries = [...(head.chatCompletions ? completionsOf(head) : []), ...head.toolCalls];
    return entries.map((entry) => ({ head, setting: settingOf(head), entry }));
  });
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
    // The kept trail has moved on from a snapshot that was held while more happened.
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
    const earlier = earlierRunsAbove(line, true);
    for (const [place, run] of earlier.entries()) {
      this.#runFor(run, settingOf(run), place);
      this.#add(entriesOf(run), place);
    }
    const top = line[0] as RunDiagnostics;
    const runs = [...earlier, top];
    let start = earlier.length;
    while (start > 0 && resumes(runs[start] as RunDiagnostics, runs[start - 1] as RunDiagnostics)) start--;
    this.turnStart = start;
    this.#present = earlier.length;
    this.#runFor(top, settingOf(top), this.#present);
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
    const unread = entries
      .slice(this.#read)
      .map(({ log, value }) => ({ head: log.head, setting: log.setting, entry: value }));
    this.#add(unread, this.#present);
    this.#read = entries.length;
    this.#lastRead = entries.at(-1);
    return this;
  }

  #seenFrom(line: readonly RunDiagnostics[]): this {
    this.settings = line.map((run) => Object.assign({ runId: run.runId }, settingOf(run)));
    for (const run of line) this.#runFor(run, settingOf(run), this.#present);
    return this;
  }

  /** A saved record lists its completions before its calls, so they are put in order here. */
  #add(unread: Unread[], place: number): void {
    unread.sort(({ entry: a }, { entry: b }) => a.endSequence - b.endSequence || a.completedAt - b.completedAt);
    for (const { head, setting, entry } of unread) {
      if (!isRetold(head, entry)) this.items.push({ run: this.#runFor(head, setting, place), entry });
    }
  }

  #runFor(head: RunHead, setting: RunSetting | undefined, place: number): TrailRun {
    const { runId, parentRunId, parentSequence } = head;
    let run = this.#runs.get(runId);
    if (run?.place !== place) {
      run = {
        runId,
        parentRunId,
        parentSequence,
        input: inputLinkOf(head),
        instructions: setting?.instructions,
        place,
      };
      this.#runs.set(runId, run);
      this.items.push({ run, entry: undefined });
    }
    return run;
  }
}
