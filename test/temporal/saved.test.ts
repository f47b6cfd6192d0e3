import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import { Decimal } from 'onrecord';
import { DurableClient } from 'onrecord/temporal';
import { beforeAll, describe, expect, it } from 'vitest';
import { bundleWorkflow, quietTemporal } from './bundle.mjs';

// These files stand for runs that are in flight when a release is deployed. Add to them, and never save one again.
const folder = join(import.meta.dirname, 'fixtures');
const files = readdirSync(folder);
const textOf = (file) => readFileSync(join(folder, file), 'utf8');

describe('a saved history', () => {
  let workflowBundle;
  beforeAll(async () => {
    quietTemporal();
    workflowBundle = await bundleWorkflow();
  });
  const replay = (text) => {
    const { history, workflowId } = JSON.parse(text);
    return Worker.runReplayHistory({ workflowBundle }, history, workflowId);
  };

  it.each(files.filter((file) => file.startsWith('history-')))('replays: %s', async (file) => {
    await expect(replay(textOf(file))).resolves.toBeUndefined();
  });

  it('does not replay if its commands differ', async () => {
    const changed = textOf('history-answered-v1.json').replace('onrecordJudge', 'onrecordComplete');
    await expect(replay(changed)).rejects.toMatchObject({ name: 'DeterminismViolationError' });
  });

  it('holds no prompt, argument or result', () => {
    const payloads = [...textOf('history-answered-v1.json').matchAll(/"data":"([^"]+)"/g)];
    const text = payloads.map(([, data]) => Buffer.from(data, 'base64').toString()).join();
    expect(text).toContain('rootRunId');
    expect(text).not.toMatch(/Refund my order|19\.99|9007199254740993|tenant/);
  });
});

describe('a saved journal', () => {
  const entries = JSON.parse(textOf('journal-v1.json'));
  function attach(saved) {
    const texts = saved.map((entry) => JSON.stringify(entry));
    const journal = {
      read: async (_, from) => texts.slice(from),
      append: expect.unreachable,
      delete: expect.unreachable,
    };
    // Reading a run sends nothing to Temporal.
    const client = new Client({ connection: { workflowService: {}, plugins: [] } });
    return new DurableClient({ client, journal }).attach('saved');
  }

  it('opens with its typed values', async () => {
    const run = await attach(entries);
    const total = new Decimal('19.99');
    expect(await run.pendingApprovals()).toMatchObject([{ toolName: 'refund', arguments: { amount: total } }]);
    const diagnostics = await run.diagnostics();
    expect(diagnostics.toolCalls.map(({ outcome }) => outcome).sort()).toEqual(['succeeded', 'unknown']);
    expect(diagnostics.subRuns[0].toolCalls[0].result).toEqual({ id: 9007199254740993n, total });
    expect(diagnostics.totalTokenUsage.totalTokens).toBe(60);
    expect(diagnostics.pendingCompletion.requestMessages.map(({ role }) => role)).toEqual([
      'system',
      'user',
      'assistant',
      'tool',
    ]);
  });

  it.each([
    ['a newer version', { ...entries[3], version: 2 }, 'version 2, and this release reads 1. Upgrade onrecord.'],
    ['an unknown change', { ...entries[3], changes: [{ type: 'merge' }] }, '"merge". Upgrade onrecord.'],
    ['damage', 'nonsense', 'Can\'t read entry 3 of the journal of "saved"'],
  ])('is refused for %s', async (_, entry, message) => {
    await expect(attach(entries.with(3, entry))).rejects.toThrow(message);
  });
});
