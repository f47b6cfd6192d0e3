import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, tool } from 'onrecord';
import { DurableClient, sqliteJournal } from 'onrecord/temporal';
import { describe, it } from 'vitest';
import { byStep, calls, gate, useFleet } from './fleet.js';
import { temporalCommand } from './servers.mjs';

describe.skipIf(!temporalCommand).concurrent("beside the user's own workflows (needs Temporal)", () => {
  const fleet = useFleet();
  const agent = new Agent({ name: 'a', model: byStep('Done.') });
  // No worker serves this queue, so its workflows stay as they are.
  const taskQueue = 'unserved';
  const unserved = (journal = fleet.journal) => new DurableClient({ client: fleet.client, journal, taskQueue });
  const startTheirs = (workflowId) => fleet.client.workflow.start('fulfilOrder', { workflowId, taskQueue });
  const eventsOf = async (handle) => (await handle.fetchHistory()).events.length;

  it('an id that their workflow has is refused, and is free once that has ended', async ({ expect }) => {
    const { runs } = await fleet.serve(agent);
    const theirs = await startTheirs('order-7');
    await expect(runs.start(agent, 'Go.', { id: 'order-7' })).rejects.toThrow('another running workflow');
    await expect(runs.attach('order-7')).rejects.toThrow('has no run');
    await theirs.terminate();
    expect((await (await runs.start(agent, 'Other.', { id: 'order-7' })).result()).text).toBe('Done.');
  });

  it("so is the id of another journal's run", async ({ expect, onTestFinished }) => {
    const other = sqliteJournal(join(fleet.folder, 'other.db'));
    onTestFinished(() => other.close());
    const first = await unserved().start(agent, 'Go.', { id: 'order-8' });
    await expect(unserved(other).start(agent, 'Go.', { id: 'order-8' })).rejects.toThrow('another running workflow');
    expect((await unserved().start(agent, 'Go.', { id: 'order-8' })).runId).toBe(first.runId);
  });

  it('a run neither waits for nor cancels a workflow that has taken its id since', async ({ expect }) => {
    const runs = unserved();
    const run = await runs.start(agent, 'Go.', { id: 'order-9' });
    await fleet.client.workflow.getHandle(run.id).terminate();
    const theirs = await startTheirs(run.id);
    const before = await eventsOf(theirs);
    await expect(runs.start(agent, 'Go.', { id: run.id })).rejects.toThrow('another running workflow');
    await expect(run.result()).rejects.toThrow('has no workflow for the run');
    await run.cancel();
    await expect(run.result()).rejects.toMatchObject({ reason: 'aborted' });
    await runs.delete(run.id);
    expect(await eventsOf(theirs)).toBe(before);
  });

  it('a workflow of an earlier release, which has no memo, is still its own', async ({ expect }) => {
    const run = await unserved().start(agent, 'Go.', { id: 'order-10' });
    await fleet.client.workflow.getHandle(run.id).terminate();
    const earlier = await fleet.client.workflow.start('onrecordRun', { workflowId: run.id, taskQueue });
    await (await unserved().start(agent, 'Go.', { id: run.id })).cancel();
    expect((await earlier.fetchHistory()).events.at(-1).workflowExecutionCancelRequestedEventAttributes).toBeTruthy();
  });

  it("heartbeats keep Temporal's throttle, and a tool is stopped without one", async ({ expect }) => {
    const reached = gate();
    const hang = tool({ name: 'hang', execute: () => new Promise(() => reached.open()) });
    const slow = new Agent({ name: 'slow', model: byStep(calls('hang')), tools: [hang] });
    const { runs } = await fleet.serve(slow, { heartbeatTimeoutMs: 600_000 });
    const run = await runs.start(slow, 'Go.');
    await reached.opened;
    const beats = new Set();
    for (let looks = 0; looks < 7 || beats.size === 0; looks++) {
      await sleep(500);
      const [{ lastHeartbeatTime }] = (await fleet.client.workflow.getHandle(run.id).describe()).raw.pendingActivities;
      if (lastHeartbeatTime) beats.add(JSON.stringify(lastHeartbeatTime));
    }
    expect(beats.size).toBe(1);
    await run.cancel();
    // The next heartbeat is a minute away.
    await expect(run.result({ signal: AbortSignal.timeout(30_000) })).rejects.toMatchObject({ reason: 'aborted' });
  });
});
