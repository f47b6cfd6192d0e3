import { setTimeout as sleep } from 'node:timers/promises';
import type { Stop } from '../agent/loop.js';
import type { Frame } from '../agent/run/frame.js';
import type { RunJson } from '../diagnostics/json/save-record.js';
import type { TakenRun } from '../journal/draft-run.js';
import { type Intent, type RunChange, TooLargeError } from '../journal/entry-format.js';
import type { KeptRun, OpenTask } from '../journal/journaled-run.js';
import { JournalError, type Ledger } from '../journal/run-journal.js';
import type { Cancellation } from '../tools/call/cancellation.js';
import { messageOf } from '../values/errors.js';
import { saveValue } from '../values/saved-value.js';
import { shorten } from '../values/shorten.js';
import { ABORTED, type Halt } from './protocol.js';
import type { Cast } from './run-code.js';

/**
 * Work that runs beside other work can't ask for each sequence, so it is given this many for the calls inside it.
 * More calls than that would not fit in an entry.
 */
const SEQUENCE_BLOCK = 100_000;

const MAX_MESSAGE_LENGTH = 2000;

/** What an activity has to work with. */
export interface Job {
  readonly ledger: Ledger;
  readonly kept: KeptRun;
  readonly cast: Cast;
  readonly op: string;
  readonly rank: number;
  /** Aborts when the run is cancelled, and also when the attempt is given up. */
  readonly cancellation: Cancellation;
  /** Whether Temporal has given up on this attempt, or the worker is going down. What that cut short must not count. */
  givenUp(): boolean;
}

/** What a task is, for the budget's sake. */
export interface Nature {
  readonly next?: 'completion' | 'tool-call';
  /** Which call of the turn it makes. */
  readonly index?: number;
}

/** Text that goes into the workflow's history, where space is dear. */
export function brief(message: string): string {
  return shorten(message, MAX_MESSAGE_LENGTH);
}

/** A worker does not see other work start. To be safe, all that overlapped with any is taken to have ended last. */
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
export class Attempt {
  readonly job: Job;
  readonly run: TakenRun;
  readonly frame: Frame;
  /** How far earlier attempts got. */
  readonly task: OpenTask;
  /** The journal's failure, which no outcome may paper over. */
  #broken: unknown;

  constructor(job: Job, task: OpenTask, taken: { run: TakenRun; frame: Frame }) {
    this.job = job;
    this.task = task;
    this.run = taken.run;
    this.frame = taken.frame;
    this.run.log.tree.sequence = task.sequence;
  }

  /** Writes an intent. What it announces may only happen once this has resolved. */
  async intend(intent: Intent, changes: readonly RunChange[] = []): Promise<void> {
    const { kept, op } = this.job;
    const { sequence } = 'call' in intent ? intent.call : intent.completion;
    await this.#write(
      () => kept.open.get(op)?.tries !== this.task.tries,
      () => [...changes, { type: 'sequence', next: sequence + 1 }, { type: 'intent', op, intent }],
    );
  }

  /**
   * Writes the task's outcome with what the run has recorded, and gives it back.
   * @throws TooLargeError, and has then written nothing.
   */
  async commit<Outcome extends object>(outcome: Outcome, changes: readonly RunChange[]): Promise<Outcome> {
    const { kept, op } = this.job;
    const { tree } = kept.log;
    const overlapped = (): boolean => tree.sequence > Math.max(this.task.next, this.run.log.tree.sequence);
    await this.#write(
      () => kept.done.has(op),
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
    const stop: Stop = this.job.cancellation.aborted
      ? ABORTED
      : { reason: 'internal', message: brief(`The run failed: ${what}${messageOf(error)}`) };
    const cause: RunChange = { type: 'cause', value: saveValue(error) };
    const intended = this.job.kept.open.get(this.job.op)?.intent;
    if (!intended && !(error instanceof TooLargeError)) return this.commit({ stop }, [...this.run.changes(), cause]);
    // The task stays open, so that closing the run puts its intent on record.
    await this.#write(
      () => false,
      () => [cause],
    );
    return { stop };
  }

  /** What has happened exists only in this process, so it outwaits a journal that is down. */
  async #write(written: () => boolean, changes: () => RunChange[]): Promise<void> {
    const { ledger, kept, op, givenUp } = this.job;
    for (let delay = 50; !this.#broken; delay = Math.min(delay * 2, 2000)) {
      try {
        return await ledger.write(() => {
          // An append can take effect and still fail, so the outcome on file may be this attempt's own.
          const owner = kept.open.get(op)?.by ?? kept.done.get(op)?.by;
          if (owner !== this.task.by || givenUp()) throw superseded();
          return written() ? undefined : { runId: kept.runId, changes: changes() };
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

/** Claims a task, or gives what stands in the way: its outcome, the run's end, or a budget. */
async function claim(job: Job, { next, index }: Nature): Promise<Attempt | object> {
  const { ledger, kept, cast, op, rank } = job;
  const by = crypto.randomUUID();
  let result: object | undefined;
  await ledger.write(() => {
    result = kept.done.get(op)?.outcome ?? (kept.ended ? { stop: ABORTED } : undefined);
    if (result) return undefined;
    const earlier = kept.open.get(op);
    if (earlier && earlier.rank > rank) throw superseded();
    const taken = cast.takeUp(op);
    const stop = next && !earlier ? taken.frame.forbids(next) : undefined;
    result = stop && { stop };
    if (result) return undefined;
    // A call keeps its sequence, and so its key. A request that may have been sent is on record under its own.
    const same = earlier && !(next === 'completion' && earlier.tries > 0) ? earlier : undefined;
    const sequence = same?.sequence ?? kept.log.tree.sequence;
    const own = { by, rank, index, sequence, next: same?.next ?? sequence + (cast.crowded ? SEQUENCE_BLOCK : 0) };
    result = new Attempt(job, { tries: 0, ...earlier, ...own }, taken);
    return {
      runId: kept.runId,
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
