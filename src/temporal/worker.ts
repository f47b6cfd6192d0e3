import { fileURLToPath } from 'node:url';
import type { Worker, WorkerOptions } from '@temporalio/worker';
import { type Blueprint, blueprintOf } from '../agent/blueprint.js';
import { type Journal, requireJournal } from '../journal/journal.js';
import type { RunStore } from '../store/store.js';
import { checkKeys, requireCount } from '../values/check-options.js';
import { DEFAULT_TASK_QUEUE } from './protocol.js';

/**
 * The options of `createWorker`. Any other option is passed to Temporal's `Worker.create`. `taskQueue` defaults to
 * `onrecord`, and `shutdownGraceTime` to one minute.
 */
export interface DurableWorkerOptions extends Partial<WorkerOptions> {
  /** The agents that clients can start, each under its name. Their sub-agents need not be listed. */
  readonly agents: readonly { readonly name: string }[];
  /** Where runs keep their messages and records. Every worker and client must use the same journal. */
  readonly journal: Journal;
  /** A store from `openStore()` or `storeRuns()`. Runs are saved to it about once a second, for the viewer. */
  readonly store?: Pick<RunStore, 'save'> | undefined;
  /** How many runs stay in memory between steps. Others are read from the journal again. Defaults to 500. */
  readonly maxCachedRuns?: number | undefined;
}

function agentsByName(agents: DurableWorkerOptions['agents']): Map<string, Blueprint> {
  if (!Array.isArray(agents) || agents.length === 0)
    throw new TypeError('A worker needs its agents: createWorker({ agents: [agent], journal }).');
  const byName = new Map<string, Blueprint>();
  for (const [index, agent] of agents.entries()) {
    const blueprint: Blueprint | undefined = blueprintOf(Object(agent));
    if (!blueprint)
      throw new TypeError(`agents[${index}] is not an Agent. Create it with new Agent({ … }) from 'onrecord'.`);
    if (byName.has(agent.name)) throw new TypeError(`Two agents are named "${agent.name}". Rename one.`);
    byName.set(agent.name, blueprint);
  }
  return byName;
}

/**
 * Makes a Temporal worker that serves durable runs of these agents. Start it with `await worker.run()`.
 * @throws TypeError or RangeError for a mistake in the options.
 */
export async function createWorker(options: DurableWorkerOptions): Promise<Worker> {
  const keys = { agents: 1, journal: 1, store: 1, maxCachedRuns: 1 } as const;
  checkKeys<Omit<DurableWorkerOptions, keyof WorkerOptions>>('createWorker', options, keys, 'pass-on');
  const { agents: listed, journal, store, maxCachedRuns = 500, ...passed } = options ?? {};
  const agents = agentsByName(listed);
  requireJournal(journal);
  requireCount('maxCachedRuns', maxCachedRuns, 0);
  if (store !== undefined && typeof store?.save !== 'function')
    throw new TypeError("`store` must be a run store, such as openStore() from 'onrecord/store'.");
  // Loaded here, so that a program with only a client needs neither package.
  const [sdk, { createActivities }] = await Promise.all([import('@temporalio/worker'), import('./activities.js')]);
  const workflowsPath = fileURLToPath(import.meta.url.replace(/worker(\.[jt]s)(\?.*)?$/, 'workflow$1'));
  return sdk.Worker.create({
    taskQueue: DEFAULT_TASK_QUEUE,
    // Temporal's default is 0, with which every deploy would cut off the calls under way.
    shutdownGraceTime: '1 minute',
    ...(!passed.workflowBundle && { workflowsPath }),
    ...passed,
    activities: { ...passed.activities, ...createActivities({ agents, journal, store, maxCachedRuns }) },
  });
}
