import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NativeConnection } from '@temporalio/worker';
import { createWorker, DurableClient, sqliteJournal } from 'onrecord/temporal';
import { scriptedModel } from 'onrecord/testing';
import { afterAll, beforeAll } from 'vitest';
import { bundleWorkflow, quietTemporal } from './bundle.mjs';
import { BRISK, continueAfter, startTemporal } from './servers.mjs';

/** A model that gives the turn for its place in the conversation, so that any worker can ask it. */
export const byStep = (...turns) => scriptedModel(({ step }) => turns[step]);

/** A turn of calls, each as its tool's name or as `[name, args]`. */
export const calls = (...asked) => ({
  calls: asked.map((call) => (typeof call === 'string' ? { name: call } : { name: call[0], args: call[1] })),
});

/** A promise with its `open`. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** A server and a SQLite journal for a suite, with workers in this process. */
export function useFleet() {
  let temporal, workflowBundle;
  const stops = [];

  /** Starts a worker. The function that it gives stops it. */
  async function startWorker(options) {
    const { journal } = fleet;
    const connection = await NativeConnection.connect({ address: temporal.address });
    // A thread for workflows is nine tenths of a worker's start. The crash test and the example do have one.
    const defaults = { connection, workflowBundle, journal, shutdownGraceTime: 0, debugMode: true };
    const worker = await createWorker({ ...defaults, ...options });
    const running = worker.run().finally(() => connection.close());
    const stop = () => {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return running;
    };
    stops.push(stop);
    return stop;
  }

  /** A worker for an agent on a task queue of its own, and a client for that queue. */
  async function serve(agent, { heartbeatTimeoutMs, ...options } = {}) {
    const taskQueue = crypto.randomUUID();
    const { journal, client } = fleet;
    const again = (changed = {}) => startWorker({ agents: [agent], taskQueue, ...options, ...changed });
    return { runs: new DurableClient({ client, journal, taskQueue, heartbeatTimeoutMs }), stop: await again(), again };
  }

  const fleet = { serve, folder: '', journal: undefined, client: undefined, address: '' };
  beforeAll(async () => {
    quietTemporal();
    fleet.folder = mkdtempSync(join(tmpdir(), 'onrecord-temporal-'));
    fleet.journal = sqliteJournal(join(fleet.folder, 'journal.db'));
    const bundling = bundleWorkflow();
    // So low that most runs continue as new on their way.
    temporal = await startTemporal({ ...BRISK, ...continueAfter(30) });
    workflowBundle = await bundling;
    Object.assign(fleet, { client: temporal.client, address: temporal.address });
  });
  afterAll(async () => {
    try {
      await Promise.all(stops.map((stop) => stop()));
    } finally {
      await temporal?.stop();
      fleet.journal.close();
      rmSync(fleet.folder, { recursive: true, force: true });
    }
  });
  return fleet;
}
