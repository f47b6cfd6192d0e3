import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { ABORTED } from '../agent/loop.js';
import { RunError } from '../agent/run-error.js';
import type { ApprovalRecord, PendingApproval, RunDiagnostics } from '../diagnostics/record/types.js';
import type { JournaledRun } from '../journal/journaled-run.js';
import type { RunJournal } from '../journal/run-journal.js';
import { type ApprovalDecision, decided, requireDecision } from '../tools/call/approval.js';
import { checkKeys } from '../values/check-options.js';
import { type Answered, closeRun, durableResultOf } from './close-run.js';
import { isNamed, type OwnWorkflow, unlessNotFound, workflowOf } from './own-workflow.js';
import { DECIDED, rootMessageOf } from './protocol.js';

/** The options of `result` and `waitForApprovals`. */
export interface WaitOptions {
  /** Stops the wait. The run itself continues. */
  readonly signal?: AbortSignal | undefined;
}

const MAX_POLL_MS = 1000;

/** A handle to a run in Temporal. The run continues even if this process exits. Get one from a `DurableClient`. */
export class DurableRun<Output = string> {
  /** The id to pass to `runs.attach`. It is also the workflow's id. */
  readonly id: string;
  /** The id of its record, in the store and the viewer. */
  readonly runId: string;
  readonly #client: Client;
  readonly #runJournal: RunJournal;
  readonly #root: JournaledRun;

  /** @internal */
  constructor(client: Client, runJournal: RunJournal) {
    this.#client = client;
    this.#runJournal = runJournal;
    this.#root = runJournal.head.root;
    this.id = runJournal.id;
    this.runId = this.#root.runId;
  }

  /** Returns the record so far. It is read from the journal, so no worker is needed. */
  async diagnostics(): Promise<RunDiagnostics> {
    await this.#runJournal.refresh();
    return this.#root.diagnostics;
  }

  /** Waits for the answer, through any approvals. Rejects with a `RunError`, as `agent.run` does. */
  async result(options: WaitOptions = {}): Promise<Answered<Output>> {
    checkKeys('run.result', options, { signal: 1 });
    const { signal } = options;
    signal?.throwIfAborted();
    await this.#runJournal.refresh();
    if (!this.#root.ended) {
      const ending = signal ? this.#client.withAbortSignal(signal, () => this.#awaitEnd()) : this.#awaitEnd();
      await ending.catch((error: unknown) => Promise.reject(signal?.aborted ? signal.reason : error));
    }
    const result = durableResultOf(this.#root);
    if (result instanceof RunError) throw result;
    return result as Answered<Output>;
  }

  /** Returns the calls that are waiting for a decision, including sub-agents'. One reply's calls appear together. */
  async pendingApprovals(): Promise<PendingApproval[]> {
    await this.#runJournal.refresh();
    return [...this.#root.tree.values()].flatMap(({ log, paused, decisions }) =>
      log.state.pendingApprovals.filter(({ approvalId }) => paused && !decisions.has(approvalId)),
    );
  }

  /** Waits until a call needs a decision, and returns all such calls. Returns an empty list if the run ends first. */
  async waitForApprovals(options: WaitOptions = {}): Promise<PendingApproval[]> {
    checkKeys('run.waitForApprovals', options, { signal: 1 });
    const { signal } = options;
    for (let delay = 25; ; delay = Math.min(delay * 1.5, MAX_POLL_MS)) {
      signal?.throwIfAborted();
      const pending = await this.pendingApprovals();
      if (pending.length > 0 || this.#root.ended) return pending;
      if (delay === MAX_POLL_MS && !(await this.#isRunning())) await this.#awaitEnd();
      else await sleep(delay, undefined, { signal }).catch(() => undefined);
    }
  }

  /**
   * Approves or denies waiting calls, by `approvalId`. Once every call in a reply is decided, the run checks them again
   * and continues. It is safe to repeat, and needs no running worker.
   * @throws TypeError if a decision is not a boolean or `{ approved: boolean }`, or if no such call is waiting.
   * @throws Error if a call already has the opposite decision.
   */
  async decide(decisions: Readonly<Record<string, ApprovalDecision>>): Promise<void> {
    if (typeof decisions !== 'object' || decisions === null)
      throw new TypeError('decide takes decisions by approval id: run.decide({ [approvalId]: true }).');
    for (const decision of Object.values(decisions)) requireDecision(decision);
    await this.#runJournal.refresh();
    const given = Object.entries(decisions).map(([approvalId, decision]) => decided(approvalId, decision, 'approvals'));
    for (const journaled of new Set(given.map((decision) => this.#askerOf(decision)))) {
      await this.#runJournal.write(() => {
        const fresh = given.filter(
          (one) => this.#askerOf(one) === journaled && !journaled.decisions.has(one.approvalId),
        );
        const changes = fresh.map((decision) => ({ type: 'decision', decision }) as const);
        return changes.length > 0 ? { runId: journaled.runId, changes } : undefined;
      });
      await (await this.#workflow(journaled))?.handle.signal(DECIDED).catch(unlessNotFound);
    }
  }

  /** Asks the run to abort. Await `result` to know when it has stopped. Does nothing if the run has ended. */
  async cancel(): Promise<void> {
    if (this.#root.ended) return;
    // Temporal is asked first, so that a journal which is down can't keep a tool running.
    const workflow = await this.#workflow();
    if (workflow?.running) return workflow.handle.cancel().then(() => undefined, unlessNotFound);
    await this.#runJournal.refresh();
    await closeRun(this.#runJournal, this.#root, ABORTED);
  }

  #askerOf({ approvalId, approved }: ApprovalRecord): JournaledRun {
    const runs = [...this.#root.tree.values()];
    const journaled = runs.find(({ waiting, decisions }) => waiting.has(approvalId) || decisions.has(approvalId));
    if (!journaled)
      throw new TypeError(
        `No call of the run "${this.id}" waits for the approval "${approvalId}". Use an approvalId from run.pendingApprovals().`,
      );
    if ((journaled.decisions.get(approvalId)?.approved ?? approved) === approved) return journaled;
    throw new Error(
      `The call "${approvalId}" has been ${approved ? 'denied' : 'approved'} already. The first decision is final.`,
    );
  }

  #workflow({ runId }: JournaledRun = this.#root): Promise<OwnWorkflow | undefined> {
    return workflowOf(this.#client, { id: this.id, rootRunId: this.runId, runId });
  }

  async #isRunning(): Promise<boolean> {
    return (await this.#workflow())?.running === true;
  }

  async #awaitEnd(): Promise<void> {
    while (!this.#root.ended) {
      const workflow = await this.#workflow();
      const failure = await workflow?.handle.result().then(
        () => undefined,
        (error: unknown) => error,
      );
      await this.#runJournal.refresh();
      if (this.#root.ended) return;
      if (!workflow || isNamed(failure, 'WorkflowNotFoundError')) {
        const fix = 'If `start` failed, call it again with the same id. Otherwise check the namespace.';
        throw new Error(`Temporal has no workflow for the run "${this.id}". ${fix}`, { cause: failure });
      }
      if (failure && !isNamed(failure, 'WorkflowFailedError')) throw failure;
      // A reset ends one workflow and starts another.
      if (await this.#isRunning()) continue;
      const terminated = isNamed((failure as Error | undefined)?.cause, 'TerminatedFailure');
      const message = `Its workflow ended before the run did. ${failure ? rootMessageOf(failure) : ''}`.trim();
      await closeRun(this.#runJournal, this.#root, { reason: terminated ? 'aborted' : 'internal', message });
    }
  }
}
