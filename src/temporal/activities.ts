import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Blueprint } from '../agent/blueprint.js';
import { ABORTED } from '../agent/loop.js';
import { judgeAnswer } from '../agent/run/steps.js';
import { askStopWhen } from '../agent/run/stop-when.js';
import { Audience } from '../diagnostics/live/observers.js';
import type { Journal } from '../journal/journal.js';
import type { JournaledRun } from '../journal/journaled-run.js';
import { RunJournal } from '../journal/run-journal.js';
import type { RunStore } from '../store/store.js';
import { Cancellation } from '../tools/call/cancellation.js';
import { type Job, perform } from './attempt.js';
import { call, endSubAgent, hold } from './call-tasks.js';
import { CancelWatch } from './cancel-watch.js';
import { closeRun } from './close-run.js';
import type { Activities, Halt, RunRef, Task } from './protocol.js';
import { retell, Saver } from './reports.js';
import { RunCode, SetupError } from './run-code.js';
import { complete, open, resume } from './step-tasks.js';

/** A new run that no worker can serve fails after this many attempts. A run in progress keeps waiting for a worker. */
const LAST_ATTEMPT_TO_OPEN = 4;

/** How often an activity reports to its worker. Temporal throttles these to one per 0.8 of the heartbeat timeout. */
const HEARTBEAT_EVERY_MS = 1000;

/** What a worker's activities need. */
export interface Workshop {
  readonly agents: ReadonlyMap<string, Blueprint>;
  readonly journal: Journal;
  readonly store: Pick<RunStore, 'save'> | undefined;
  readonly maxCachedRuns: number;
}

async function withHeartbeat<T>(work: () => Promise<T>): Promise<T> {
  const context = Context.current();
  const every = Math.min((context.info.heartbeatTimeoutMs ?? Number.POSITIVE_INFINITY) / 4, HEARTBEAT_EVERY_MS);
  const timer = setInterval(() => context.heartbeat(), every);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

function givingUp(error: unknown): never {
  const hopeless = error instanceof SetupError && Context.current().info.attempt >= LAST_ATTEMPT_TO_OPEN;
  throw hopeless ? ApplicationFailure.nonRetryable(error.message, error.name) : error;
}

/** The activities of one worker. */
export function createActivities({ agents, journal, store, maxCachedRuns }: Workshop): Activities {
  /** By the top run's id, the least recently used first. */
  const runJournals = new Map<string, RunJournal>();
  const saver = new Saver(store);
  const cancelWatch = new CancelWatch();

  async function find({ id, rootRunId, runId }: RunRef): Promise<{ runJournal: RunJournal; journaled: JournaledRun }> {
    const runJournal = runJournals.get(rootRunId) ?? new RunJournal(journal, id);
    runJournals.delete(rootRunId);
    runJournals.set(rootRunId, runJournal);
    if (runJournals.size > maxCachedRuns) runJournals.delete(runJournals.keys().next().value as string);
    await runJournal.refresh();
    const journaled = runJournal.exists ? runJournal.head.root.tree.get(runId) : undefined;
    if (journaled) return { runJournal, journaled };
    runJournals.delete(rootRunId);
    throw new SetupError(`This worker's journal has no run "${id}". Give workers and clients the same journal.`);
  }

  function serve<Outcome>(task: Task, work: (job: Job) => Promise<Outcome>): Promise<Outcome | Halt> {
    const context = Context.current();
    async function attempt(cancelled: AbortSignal): Promise<Outcome | Halt> {
      const { runJournal, journaled } = await find(task);
      const { op } = task;
      const done = journaled.done.get(op);
      if (done || journaled.ended) return (done?.outcome as Outcome | undefined) ?? { stop: ABORTED };
      const { start, root } = runJournal.head;
      const cancellation = Cancellation.following([context.cancellationSignal, cancelled]);
      const givenUp = (): boolean =>
        cancellation.aborted && !cancelled.aborted && !context.cancellationDetails?.cancelRequested;
      const rank = context.info.currentAttemptScheduledTimestampMs;
      saver.soon(root);
      try {
        const code = await cancellation.race(RunCode.of(journaled, start, agents));
        return await work({ runJournal, journaled, code, op, rank, cancellation, givenUp });
      } finally {
        // This also stops the timer of a call that was handed to a sub-agent.
        cancellation.abort(undefined);
        saver.soon(root);
      }
    }
    return withHeartbeat(() => cancelWatch.during(context, attempt));
  }

  async function close(task: Parameters<Activities['onrecordClose']>[0]): Promise<void> {
    const { runJournal, journaled } = await find(task);
    const { start, root } = runJournal.head;
    const wasOpen = !journaled.ended;
    // Closing needs no agent. It is looked for only to tell its observers.
    const code = wasOpen ? await RunCode.of(journaled, start, agents).catch(() => undefined) : undefined;
    await closeRun(runJournal, journaled, task.stop ?? undefined);
    const { diagnostics } = journaled;
    const { runId, parentRunId, activeAgent: agentName = diagnostics.agentName } = diagnostics;
    const event = {
      type: 'run-end',
      diagnostics,
      runId,
      parentRunId,
      agentName,
      depth: journaled.line.length - 1,
    } as const;
    new Audience({ observers: [] }, code?.observers ?? []).tell(Object.freeze(event));
    if (journaled !== root) return saver.soon(root);
    saver.now(root);
    retell(diagnostics);
    runJournals.delete(task.rootRunId);
  }

  return {
    onrecordOpen: (task) => serve(task, open).catch(givingUp),
    onrecordComplete: (task) => serve(task, (job) => complete(job, task.step, task.fallbacks ?? 0)),
    onrecordCallTool: (task) => serve(task, (job) => call(job, task.index)),
    onrecordEndSubAgent: (task) => serve(task, (job) => endSubAgent(job, task.index, task.timedOut)),
    onrecordHoldBack: (task) => serve(task, (job) => hold(job, task.index)),
    onrecordStopWhen: (task) => serve(task, (job) => perform(job, {}, askStopWhen)),
    onrecordJudge: (task) => serve(task, (job) => perform(job, {}, judgeAnswer)),
    onrecordResume: (task) => serve(task, resume),
    onrecordClose: (task) => withHeartbeat(() => close(task)).catch(givingUp),
  };
}
