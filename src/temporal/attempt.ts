import { setTimeout as sleep } from 'node:timers/promises';
import type { Blueprint } from '../agent/blueprint.js';
import type { Summarise } from '../agent/context/summary.js';
import { ABORTED } from '../agent/loop.js';
import type { Frame } from '../agent/run/frame.js';
import type { RunLimits } from '../agent/run/limits.js';
import type { Change } from '../agent/run/run-state.js';
import { summariserFor } from '../agent/run/start-run.js';
import { type StepContext, stopFor } from '../agent/run/steps.js';
import type { RunJson } from '../diagnostics/json/save-record.js';
import type { ToolCallJson } from '../diagnostics/record/entries.js';
import type { DraftRun } from '../journal/draft-run.js';
import { type Intent, type RunChange, TooLargeError } from '../journal/entry-format.js';
import type { JournaledRun, OpenTask } from '../journal/journaled-run.js';
import type { RunJournal } from '../journal/run-journal.js';
import { JournalError } from '../journal/shared-log.js';
import type { Cancellation } from '../tools/call/cancellation.js';
import { saveAllFields, saveValue, Unstorable } from '../values/saved-value.js';
import { shorten } from '../values/shorten.js';
import type { Halt } from './protocol.js';
import type { RunCode } from './run-code.js';

/**
 * How many sequence numbers a task reserves when it runs in parallel with others, for the calls nested in it. More
 * calls than this would not fit in a journal entry.
 */
const SEQUENCE_BLOCK = 100_000;

const MAX_MESSAGE_LENGTH = 2000;

/** What an activity has to work with. */
export interface Job {
  readonly runJournal: RunJournal;
  readonly journaled: JournaledRun;
  readonly code: RunCode;
  readonly op: string;
  readonly rank: number;
  /** Aborts when the run is cancelled, and also when the attempt is given up. */
  readonly cancellation: Cancellation;
  /** Whether Temporal has abandoned this attempt, or the worker is stopping. If so, the attempt must not write. */
  givenUp(): boolean;
}

/** What a task is about to do, so that the run's budgets can be checked first. */
export interface Nature {
  readonly next?: 'completion' | 'tool-call';
  /** Which call of the turn it makes. */
  readonly index?: number;
}

/** Shortens an outcome's strings, to keep the workflow's history small. */
function brief<Outcome extends object>(outcome: Outcome): Outcome {
  const fields = Object.entries(outcome).map(([key, value]) => [
    key,
    typeof value === 'string' ? shorten(value, MAX_MESSAGE_LENGTH) : value,
  ]);
  return Object.fromEntries(fields);
}

/** Converts a step's change to its journal form. A result is left out, because the call's record already has it. */
function saved(change: Change): RunChange[] {
  if (change.type === 'result') return [];
  if (change.type === 'wait') {
    const { type, index, approvalId } = change;
    return approvalId === undefined ? [] : [{ type, index, approvalId }];
  }
  return [
    'value' in change
      ? { ...change, value: (change.type === 'output' ? saveAllFields : saveValue)(change.value) }
      : change,
  ];
}

/** The record of a call whose result is too large to store. It keeps the real outcome, so the call is not repeated. */
function withoutResult(call: ToolCallJson, error: TooLargeError): ToolCallJson {
  const errorMessage = `The call ${call.outcome === 'unknown' ? 'ended' : call.outcome}, but its result is too large to keep. ${error.message}`;
  const result = saveValue(new Unstorable('a result that is too large'));
  const { resultParts: _, ...kept } = call;
  return { ...kept, result, error: saveValue(error), customMetrics: {}, errorMessage, resultText: errorMessage };
}

/**
 * Marks a change's entries as having ended last. A worker can't see when parallel work starts, so this is the safe
 * assumption for work that overlapped with other work.
 */
function endingAt(endSequence: number, change: RunChange): RunChange {
  const late = <Step extends object>(step: Step): Step => ({ ...step, endSequence });
  const lateRun = (run: RunJson): RunJson => ({
    ...run,
    chatCompletions: run.chatCompletions.map(late),
    toolCalls: run.toolCalls.map(late),
    subRuns: run.subRuns.map(lateRun),
  });
  if (change.type === 'call') return { ...change, call: late(change.call) };
  if (change.type === 'completion') return { ...change, completion: late(change.completion) };
  return change.type === 'sub-run' ? { ...change, run: lateRun(change.run) } : change;
}

/** One attempt at a task, from its claim on. It can write for as long as no later attempt has claimed the task. */
export class Attempt implements StepContext {
  readonly job: Job;
  readonly state: JournaledRun;
  readonly blueprint: Blueprint;
  readonly limits: RunLimits;
  readonly cancellation: Cancellation;
  readonly run: DraftRun;
  readonly frame: Frame;
  readonly summarise: Summarise;
  /** How far earlier attempts got. */
  readonly task: OpenTask;
  /**
   * An error from writing to the journal. Once it is set, the attempt must throw it instead of reporting an outcome.
   */
  #broken: unknown;

  constructor(job: Job, task: OpenTask, taken: { run: DraftRun; frame: Frame }) {
    this.job = job;
    this.state = job.journaled;
    this.blueprint = job.code.blueprint;
    this.limits = job.code.limits;
    this.cancellation = job.cancellation;
    this.task = task;
    this.run = taken.run;
    this.frame = taken.frame;
    this.summarise = summariserFor(this);
    this.run.log.tree.sequence = task.sequence;
  }

  /** Writes an intent: a note that a call or request is about to start. Start it only after this resolves. */
  async intend(intent: Intent, changes: readonly RunChange[] = []): Promise<void> {
    const { journaled, op } = this.job;
    const { sequence } = 'call' in intent ? intent.call : intent.completion;
    await this.#write(
      () => journaled.open.get(op)?.tries !== this.task.tries,
      () => [...changes, { type: 'sequence', next: sequence + 1 }, { type: 'intent', op, intent }],
    );
  }

  /**
   * Writes a step's changes and outcome, with what the run has recorded.
   * @throws TooLargeError, and has then written nothing.
   */
  async commit<Outcome extends object>(outcome: Outcome, changes: readonly Change[]): Promise<Outcome> {
    const { run, frame, state } = this;
    run.leave();
    const all = [...run.changes(changes), ...changes.flatMap(saved)];
    if (frame.unmetered && !state.unmetered) all.push({ type: 'unmetered' });
    try {
      return await this.finish(brief(outcome), all);
    } catch (error) {
      if (!(error instanceof TooLargeError) || !changes.some(({ type }) => type === 'result')) throw error;
      const slim = (change: RunChange): RunChange =>
        change.type === 'call' && change.index !== undefined
          ? { ...change, call: withoutResult(change.call, error) }
          : change;
      return this.finish(outcome, all.map(slim));
    }
  }

  /** Writes the task's outcome, and gives it back. */
  async finish<Outcome extends object>(outcome: Outcome, changes: readonly RunChange[]): Promise<Outcome> {
    const { journaled, op } = this.job;
    const { tree } = journaled.log;
    const overlapped = (): boolean => tree.sequence > Math.max(this.task.next, this.run.log.tree.sequence);
    await this.#write(
      () => journaled.done.has(op),
      () => [
        ...(overlapped() ? changes.map((change) => endingAt(tree.sequence, change)) : changes),
        { type: 'done', op, outcome },
      ],
    );
    this.run.publish();
    return outcome;
  }

  /** Stops the run for something that was thrown, such as by a hook. */
  async fail(error: unknown): Promise<Halt> {
    if (this.#broken) throw this.#broken;
    const what = error instanceof TooLargeError ? 'A step is too large. ' : '';
    const stop = brief(stopFor(error, this.cancellation, what));
    const cause: RunChange = { type: 'cause', value: saveValue(error) };
    const intended = this.job.journaled.open.get(this.job.op)?.intent;
    if (!intended && !(error instanceof TooLargeError)) return this.finish({ stop }, [...this.run.changes(), cause]);
    // The task stays open, so that closing the run puts its intent on record.
    await this.#write(
      () => false,
      () => [cause],
    );
    return { stop };
  }

  /** Retries for as long as the journal is down, because the outcome exists only in this process. */
  async #write(written: () => boolean, changes: () => RunChange[]): Promise<void> {
    const { runJournal, journaled, op, givenUp } = this.job;
    for (let delay = 50; !this.#broken; delay = Math.min(delay * 2, 2000)) {
      try {
        return await runJournal.write(() => {
          // An append can take effect and still fail, so the outcome on file may be this attempt's own.
          const owner = journaled.open.get(op)?.by ?? journaled.done.get(op)?.by;
          if (owner !== this.task.by || givenUp()) throw superseded();
          return written() ? undefined : { runId: journaled.runId, changes: changes() };
        });
      } catch (error) {
        if (error instanceof TooLargeError) throw error;
        if (error instanceof JournalError && !givenUp()) await sleep(delay);
        else this.#broken = error;
      }
    }
    throw this.#broken;
  }
}

/** Claims a task. If it can't run, returns the reason instead: its saved outcome, the run's end, or a spent budget. */
async function claim(job: Job, { next, index }: Nature): Promise<Attempt | object> {
  const { runJournal, journaled, code, op, rank } = job;
  const by = crypto.randomUUID();
  let result: object | undefined;
  await runJournal.write(() => {
    result = journaled.done.get(op)?.outcome ?? (journaled.ended ? { stop: ABORTED } : undefined);
    if (result) return undefined;
    const earlier = journaled.open.get(op);
    if (earlier && earlier.rank > rank) throw superseded();
    const taken = code.takeUp(op);
    // A call that is taken up again was allowed before. A request that is sent again is a new expense.
    const stop = next && (!earlier || next === 'completion') ? taken.frame.forbids(next) : undefined;
    result = stop && { stop };
    if (result) return undefined;
    // A call keeps its sequence, and so its key. A request that may have been sent is on record under its own.
    const same = earlier && !(next === 'completion' && earlier.tries > 0) ? earlier : undefined;
    const sequence = same?.sequence ?? journaled.log.tree.sequence;
    const own = { by, rank, index, sequence, next: same?.next ?? sequence + (code.crowded ? SEQUENCE_BLOCK : 0) };
    result = new Attempt(job, { tries: 0, ...earlier, ...own }, taken);
    return {
      runId: journaled.runId,
      changes: [
        { type: 'claim', op, claim: own },
        { type: 'sequence', next: own.next },
      ],
    };
  });
  return result as object;
}

function superseded(): Error {
  return new Error('This attempt has been given up, and what it did is not kept.');
}

/** Does a task unless the journal has its outcome. `work` runs inside the run, and ends with `attempt.commit`. */
export async function perform<Outcome extends object>(
  job: Job,
  nature: Nature,
  work: (attempt: Attempt) => Promise<Outcome>,
): Promise<Outcome | Halt> {
  const attempt = await claim(job, nature);
  if (!(attempt instanceof Attempt)) return attempt as Outcome | Halt;
  try {
    return await attempt.run.within(() => work(attempt));
  } catch (error) {
    return await attempt.fail(error);
  } finally {
    attempt.run.leave();
  }
}
