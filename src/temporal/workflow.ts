// The entry of the workflow bundle. Runs in flight replay this code, so a change to the order of its commands, here or
// in the loop, needs Temporal's `patched`. The tests replay saved histories to catch such a change.
import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  defineSignal,
  executeChild,
  isCancellation,
  proxyActivities,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import {
  ABORTED,
  advance,
  type CallOutcome,
  initialState,
  type LoopEffects,
  type LoopEnd,
  type PlannedCall,
  type Reply,
  type Stop,
  stopOf,
} from '../agent/loop.js';
import {
  type Activities,
  type CallTask,
  DECIDED,
  type Delegation,
  type Halt,
  type Progress,
  rootMessageOf,
  type Task,
  WORKFLOW,
  type WorkflowInput,
  workflowIdOf,
} from './protocol.js';

/** A worker that takes a run over replays its history, so it is kept far below Temporal's limit. */
const MAX_HISTORY_EVENTS = 2000;

/** The workflow also polls, because a client can die between writing its decision and sending the signal. */
const LOOK_FOR_DECISIONS_EVERY = '1 hour';

/** Breaks off a turn with very many calls, which goes on in a new history. */
const HISTORY_FULL: Stop = { reason: 'internal', message: 'The history is full.' };

function historyIsFull(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS;
}

/** The loop's effects as activities. Once anything has stopped the run, they start nothing more. */
class Workflow implements LoopEffects {
  readonly #input: WorkflowInput;
  readonly #activities: Activities;
  readonly #scope = CancellationScope.current();
  readonly #called = new Set<number>();
  #move = 0;
  #stop: Stop | undefined;
  #decided = false;
  #hasStopWhen = false;

  constructor(input: WorkflowInput) {
    this.#input = input;
    this.#activities = proxyActivities<Activities>({
      // Heartbeats tell when a worker is lost. How long work may take is up to the agent's own timeouts.
      startToCloseTimeout: '365 days',
      heartbeatTimeout: input.heartbeatTimeoutMs,
      // An attempt looks in the journal first, so retrying one never repeats what must not be repeated.
      retry: { initialInterval: 500, maximumInterval: '30 seconds' },
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    });
    setHandler(defineSignal(DECIDED), () => {
      this.#decided = true;
    });
  }

  /** Advances the run until it ends, or until the history is full. */
  async go(): Promise<Progress | LoopEnd> {
    let progress = this.#input.progress ?? (await this.#open());
    while (progress && !this.#stopped()) {
      if (historyIsFull()) return progress;
      this.#move = progress.move;
      const next = await (progress.paused ? this.#awaitDecisions(progress) : this.#advance(progress));
      if (!('end' in next)) progress = next;
      else if (next.end === 'stopped' || !this.#stop) return next;
    }
    return { end: 'stopped', ...(this.#stopped() as Stop) };
  }

  close(stop: Stop | undefined): Promise<void> {
    return CancellationScope.nonCancellable(() => this.#activities.onrecordClose({ ...this.#input.run, stop }));
  }

  mustStop(next: 'completion' | 'tool-call'): Stop | undefined {
    return this.#stopped() ?? (next === 'tool-call' && historyIsFull() ? HISTORY_FULL : undefined);
  }

  async complete(step: number, fallbacks: number): Promise<Reply> {
    const reply = await this.#try(() => this.#activities.onrecordComplete({ ...this.#task('reply'), step, fallbacks }));
    return reply ?? { type: 'error', retryable: false, ...(this.#stopped() as Stop) };
  }

  async callTool({ index }: PlannedCall): Promise<CallOutcome> {
    const task = { ...this.#task(`call${index}`), index };
    const progress = await this.#try(() => this.#activities.onrecordCallTool(task));
    if (progress && 'call' in progress && progress.call === 'paused') return progress;
    if (progress && 'subRunId' in progress) await this.#delegate(task, progress);
    this.#called.add(index);
    return { call: 'ended' };
  }

  holdBack({ index }: PlannedCall): Promise<unknown> {
    return this.#try(() => this.#activities.onrecordHoldBack({ ...this.#task(`hold${index}`), index }));
  }

  isOver(): Promise<boolean> | undefined {
    if (!this.#hasStopWhen) return undefined;
    const asking = this.#try(() => this.#activities.onrecordStopWhen(this.#task('stop')));
    return asking.then((outcome) => outcome?.met === true);
  }

  async judgeAnswer(): Promise<{ objection?: string }> {
    return (await this.#try(() => this.#activities.onrecordJudge(this.#task('answer')))) ?? {};
  }

  async sleep(ms: number): Promise<void> {
    await sleep(ms).catch((error: unknown) => this.#fail(error));
  }

  random(): number {
    return Math.random();
  }

  async #open(): Promise<Progress | undefined> {
    const opened = await this.#try(() => this.#activities.onrecordOpen(this.#task('open')));
    return opened && { limits: opened.limits, state: initialState(opened.calls), move: 1, paused: false };
  }

  async #advance(progress: Progress): Promise<Progress | LoopEnd> {
    const { state, limits, move } = progress;
    this.#called.clear();
    this.#hasStopWhen = limits.hasStopWhen === true;
    const next = await advance(state, limits, this);
    if (!('end' in next)) return { ...progress, state: next, move: move + 1 };
    if (next.end === 'paused') return { ...progress, move: move + 1, paused: true };
    if (next.end !== 'stopped' || next.message !== HISTORY_FULL.message) return next;
    return { ...progress, state: { ...state, calls: state.calls.filter(({ index }) => !this.#called.has(index)) } };
  }

  async #awaitDecisions(progress: Progress): Promise<Progress> {
    this.#decided = false;
    const { calls } = (await this.#try(() => this.#activities.onrecordResume(this.#task('resume')))) ?? {};
    if (calls) return { ...progress, state: { ...progress.state, calls }, paused: false };
    if (!this.#stopped())
      await condition(() => this.#decided, LOOK_FOR_DECISIONS_EVERY).catch((error: unknown) => this.#fail(error));
    return progress;
  }

  async #delegate(task: CallTask, { subRunId, timeoutMs }: Delegation): Promise<void> {
    if (this.#scope.consideredCancelled) return;
    const { run, heartbeatTimeoutMs } = this.#input;
    const subRun = { ...run, runId: subRunId };
    const timedOut = await new CancellationScope({ cancellable: true, timeout: timeoutMs })
      .run(() =>
        executeChild<typeof onrecordRun>(WORKFLOW, {
          workflowId: workflowIdOf(subRun),
          args: [{ run: subRun, heartbeatTimeoutMs }],
          cancellationType: 'WAIT_CANCELLATION_COMPLETED',
        }),
      )
      // How the sub-agent ended is in the journal.
      .then(
        () => false,
        (error: unknown) => timeoutMs !== undefined && isCancellation(error),
      );
    if (this.#scope.consideredCancelled) return;
    const ending = this.#activities.onrecordEndSubAgent({ ...task, timedOut });
    await ending.catch((error: unknown) => this.#fail(error));
  }

  #task(name: string): Task {
    return { ...this.#input.run, op: `${this.#move}-${name}` };
  }

  #stopped(): Stop | undefined {
    return this.#scope.consideredCancelled ? ABORTED : this.#stop;
  }

  #fail(error: unknown): undefined {
    this.#stop ??= isCancellation(error) ? ABORTED : { reason: 'internal', message: rootMessageOf(error) };
    return undefined;
  }

  /** An activity's outcome, or nothing if the run has to stop. */
  async #try<Outcome extends object>(activity: () => Promise<Outcome | Halt>): Promise<Outcome | undefined> {
    this.#stop ??= this.#stopped();
    if (this.#stop) return undefined;
    const outcome = await activity().catch((error: unknown) => this.#fail(error));
    if (!outcome || !('stop' in outcome)) return outcome;
    this.#stop ??= outcome.stop;
    return undefined;
  }
}

/** The workflow that runs an agent. If your worker has its own workflows, export this one beside them. */
export async function onrecordRun(input: WorkflowInput): Promise<void> {
  const workflow = new Workflow(input);
  const end = await workflow.go();
  if (!('end' in end)) return continueAsNew<typeof onrecordRun>({ ...input, progress: end });
  const stop = end.end === 'stopped' ? stopOf(end) : undefined;
  await workflow.close(stop);
  if (stop?.reason === 'aborted' && CancellationScope.current().consideredCancelled)
    throw new CancelledFailure(stop.message);
  if (stop) throw ApplicationFailure.nonRetryable(stop.message, stop.reason);
}
