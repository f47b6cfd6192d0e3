import type { Client } from '@temporalio/client';
import type { Agent, OptionsFor, OutputOf } from '../agent/agent.js';
import type { RunInput } from '../agent/options.js';
import type { Schema } from '../arguments/decoder.js';
import { TooLargeError } from '../journal/entry-format.js';
import { type Journal, requireJournal } from '../journal/journal.js';
import { patientJournal } from '../journal/patient-journal.js';
import { RunJournal } from '../journal/run-journal.js';
import { checkKeys, requirePositive } from '../values/check-options.js';
import { DurableRun } from './durable-run.js';
import { startWorkflow, workflowOf } from './own-workflow.js';
import { DEFAULT_TASK_QUEUE, topRunOf } from './protocol.js';
import { isSameStart, START_KEYS, type StartOptions, startOf } from './start.js';

/** The options of `new DurableClient`. */
export interface DurableClientOptions {
  /** Temporal's client, with its connection and namespace. */
  readonly client: Client;
  /** The same journal as the workers'. */
  readonly journal: Journal;
  /** The workers' task queue. Defaults to `onrecord`. */
  readonly taskQueue?: string | undefined;
  /** How long a worker can be silent before it counts as lost, for runs that this client starts. Defaults to 30,000. */
  readonly heartbeatTimeoutMs?: number | undefined;
}

function requireId(id: string): void {
  // A sub-agent's workflow has a longer id, and Temporal's limit is 1,000 bytes.
  if (typeof id === 'string' && /^\P{C}{1,200}$/u.test(id)) return;
  throw new TypeError("A run's id must be 1 to 200 characters of text, with no control characters.");
}

/** Starts durable runs, and finds existing ones. It keeps no state, and does not need the agents' code. */
export class DurableClient {
  readonly #client: Client;
  readonly #journal: Journal;
  readonly #taskQueue: string;
  readonly #heartbeatTimeoutMs: number;

  /** @throws TypeError or RangeError for a mistake in the options. */
  constructor(options: DurableClientOptions) {
    checkKeys('DurableClient', options, { client: 1, journal: 1, taskQueue: 1, heartbeatTimeoutMs: 1 });
    const { client, journal, taskQueue = DEFAULT_TASK_QUEUE, heartbeatTimeoutMs = 30_000 } = options ?? {};
    if (typeof client?.workflow?.start !== 'function')
      throw new TypeError("`client` must be Temporal's client: new Client() from '@temporalio/client'.");
    requireJournal(journal);
    requirePositive('heartbeatTimeoutMs', heartbeatTimeoutMs);
    if (!Number.isFinite(heartbeatTimeoutMs))
      throw new RangeError(
        'heartbeatTimeoutMs must be finite, or a lost worker would never be noticed. The default is 30000.',
      );
    this.#client = client;
    this.#journal = journal;
    this.#taskQueue = taskQueue;
    this.#heartbeatTimeoutMs = heartbeatTimeoutMs;
  }

  /**
   * Starts a run, and resolves once Temporal has accepted it. Only the agent's name and types are used here: the worker
   * runs its own copy. With an `id`, you can safely call `start` again after any failure.
   * @throws TypeError or RangeError for a mistake in the input or options.
   * @throws Error if the id belongs to a different run, or to another running workflow.
   */
  start<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    input: RunInput,
    ...options: OptionsFor<StartOptions<NoInfer<Context>>, NoInfer<Context>>
  ): Promise<DurableRun<OutputOf<OutputSchema>>>;
  /** Starts a run of the worker's agent with this name. Otherwise the same as passing an `Agent`. */
  start<Output = string>(agentName: string, input: RunInput, options?: StartOptions): Promise<DurableRun<Output>>;
  async start(
    agent: string | { name: string },
    input: RunInput,
    options: StartOptions = {},
  ): Promise<DurableRun<unknown>> {
    checkKeys('A durable run', options, START_KEYS);
    const { id = crypto.randomUUID(), ...rest } = options;
    requireId(id);
    const start = startOf(typeof agent === 'string' ? agent : agent?.name, input, rest);
    const runJournal = new RunJournal(this.#journal, id);
    await runJournal
      .write(() => (runJournal.exists ? undefined : { runId: start.run.runId, changes: [start] }))
      .catch((error: unknown) => {
        if (!(error instanceof TooLargeError)) throw error;
        throw new RangeError(
          `The run's input, history and context are too large. ${error.message} Shorten them, or pass ids that a tool can look up.`,
        );
      });
    const { root, start: first } = runJournal.head;
    if (!isSameStart(first, start))
      throw new Error(
        `The id "${id}" is already used by a run with another agent, input or context. Choose another id, or remove that run with runs.delete(id) once it has ended.`,
      );
    const workflowInput = { run: topRunOf(id, root.runId), heartbeatTimeoutMs: this.#heartbeatTimeoutMs };
    if (!root.ended && !(await startWorkflow(this.#client, this.#taskQueue, workflowInput))) {
      if (root.runId === start.run.runId) await patientJournal(this.#journal).delete(id);
      throw new Error(`The id "${id}" is already used by another running workflow. Choose another id.`);
    }
    return new DurableRun(this.#client, runJournal);
  }

  /**
   * Finds a running or finished run by its id, whichever process started it.
   * @throws Error if the journal has no such run.
   */
  async attach<Output = string>(id: string): Promise<DurableRun<Output>> {
    requireId(id);
    const runJournal = new RunJournal(this.#journal, id);
    await runJournal.refresh();
    return new DurableRun(this.#client, runJournal);
  }

  /**
   * Removes a finished run from the journal, which frees its id. Does nothing if there is no such run.
   * @throws Error if the run has not ended.
   */
  async delete(id: string): Promise<void> {
    requireId(id);
    const runJournal = new RunJournal(this.#journal, id);
    await runJournal.refresh();
    if (!runJournal.exists) return;
    if (!runJournal.head.root.ended)
      throw new Error(`The run "${id}" is still going. Cancel it, and await its result first.`);
    // The workflow ends a moment after the run. Wait for it, so that a new run with this id gets its own workflow.
    await workflowOf(this.#client, topRunOf(id, runJournal.head.root.runId))
      .then((workflow) => workflow?.handle.result())
      .catch(() => undefined);
    await patientJournal(this.#journal).delete(id);
  }
}
