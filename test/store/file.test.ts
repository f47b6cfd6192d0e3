import { copyFileSync, mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { recordRun, Unstorable } from 'onrecord';
import { openStore, StoreError, storeRuns } from 'onrecord/store';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { typedValues } from './fixtures/typed-values.js';
import { closing, recording, runReturning, scratchPath } from './support.js';

const fixture = join(import.meta.dirname, 'fixtures', 'version-1.db');

function copyOfFixture(): string {
  const path = scratchPath();
  copyFileSync(fixture, path);
  return path;
}

function execute(path: string, sql: string): void {
  const db = new Sqlite(path);
  db.exec(sql);
  db.close();
}

function overwrite(path: string, from: number, to?: number): void {
  writeFileSync(path, readFileSync(path).fill(0xab, from, to));
}

describe('a file of version 1', () => {
  const recordOf = (agent: string) => {
    const store = closing(openStore(copyOfFixture()));
    return store.get(store.list({ agent })[0]?.runId as string);
  };

  it('gives a finished run with every typed value, and its sub-run', () => {
    const record = recordOf('finished');
    expect(record?.toolCalls[0]?.result).toStrictEqual(typedValues());
    expect(record).toMatchObject({
      status: 'succeeded',
      outputResponse: 'All done.',
      totalTokenUsage: { totalTokens: 60 },
      toolCalls: [
        { arguments: { id: 9007199254740993n, count: 2 }, coercions: [{ path: 'count' }], customMetrics: { rows: 3n } },
        { result: { callback: expect.any(Unstorable) } },
        { outcome: 'failed', error: expect.any(TypeError) },
        { outcome: 'refused', refusal: 'arguments' },
        { toolName: 'researcher', result: 'Found it.' },
      ],
      subRuns: [{ agentName: 'researcher', parentSequence: 6, outputResponse: 'Found it.' }],
    });
    const roles = record?.chatCompletions[2]?.requestMessages.map(({ role }) => role);
    expect(roles).toEqual(['system', 'user', 'assistant', 'tool', 'assistant', 'tool']);
  });

  it('gives a paused run', () => {
    const pendingApprovals = [{ toolName: 'pay', arguments: { id: 9007199254740993n } }];
    expect(recordOf('paused')).toMatchObject({ status: 'paused', toolCalls: [], pendingApprovals });
  });

  it('gives an interrupted run', () => {
    const toolCalls = [{ outcome: 'succeeded' }, { toolName: 'crash', outcome: 'unknown', arguments: { count: 2 } }];
    expect(recordOf('interrupted')).toMatchObject({ status: 'interrupted', toolCalls });
  });

  it('takes new runs, answers queries and can be pruned', async () => {
    const store = recording({ path: copyOfFixture() });
    await runReturning(1);
    expect(store.list({ outcome: 'refused' })).toMatchObject([{ agentName: 'finished' }]);
    expect(store.toolStats().find(({ toolName }) => toolName === 'everything')).toMatchObject({ calls: 2, refused: 1 });
    vi.useFakeTimers({ toFake: ['Date'], now: new Date('2200-01-01') });
    onTestFinished(() => void vi.useRealTimers());
    expect(store.prune({ olderThanDays: 1 })).toBe(3);
  });

  it('holds no path of the machine that made it', () => {
    expect(readFileSync(fixture, 'latin1')).not.toMatch(/node_modules|file:\/\/|\.[jt]s:\d/);
  });
});

describe('a file that cannot be used', () => {
  it.each<[string, string, RegExp, (path: string) => void]>([
    ['is newer', 'newer', /version 3.*upgrade onrecord/, (path) => execute(path, 'PRAGMA user_version = 3')],
    ['is text', 'damaged', /not a database.*move it aside/, (path) => writeFileSync(path, 'Dear diary. '.repeat(100))],
    ['is cut short', 'damaged', /malformed/, (path) => truncateSync(path, 20_000)],
    ['has a bad page', 'damaged', /is damaged/, (path) => overwrite(path, 5 * 4096, 6 * 4096)],
    ["is another program's", 'damaged', /another program/, (path) => execute(path, 'PRAGMA application_id = 0')],
  ])('gets a clear error, and is left untouched, if it %s', (_, code, message, spoil) => {
    const path = copyOfFixture();
    spoil(path);
    const [bytes, { mtimeMs }] = [readFileSync(path), statSync(path)];
    for (const open of [() => openStore(path), () => openStore(path, { readOnly: true }), () => storeRuns({ path })]) {
      expect(open).toThrow(StoreError);
      expect(open).toThrow(expect.objectContaining({ code, path, message: expect.stringMatching(message) }));
    }
    expect([readFileSync(path).equals(bytes), statSync(path).mtimeMs]).toEqual([true, mtimeMs]);
  });

  it('is not written again once damage shows, where it is too large to check at the start', async () => {
    const first = recording();
    const { runId } = await runReturning('x'.repeat(9 * 2 ** 20));
    first.close();
    const path = scratchPath();
    copyFileSync(first.path, path);
    overwrite(path, 2 ** 20);
    const bytes = readFileSync(path);

    const errors: StoreError[] = [];
    const store = recording({ path, onError: (error) => errors.push(error) });
    expect(() => store.get(runId)).toThrow(expect.objectContaining({ code: 'damaged' }));
    await runReturning(1);
    store.close();
    expect(errors.map(({ code }) => code)).toEqual(['damaged', 'damaged']);
    expect(readFileSync(path).equals(bytes)).toBe(true);
  });

  it('names a run whose row is damaged, and still reads the others', () => {
    const path = copyOfFixture();
    execute(path, "UPDATE steps SET json = '{' WHERE tool = 'throws'");
    const store = closing(openStore(path));
    const [interrupted, , finished] = store.list().map(({ runId }) => runId) as [string, string, string];
    expect(() => store.get(finished)).toThrow(new RegExp(`is damaged.*run ${finished}`));
    expect(store.get(interrupted)?.toolCalls).toHaveLength(2);
  });

  it('says so if the path is a folder', () => {
    const path = scratchPath();
    mkdirSync(path);
    expect(() => storeRuns({ path })).toThrow(
      expect.objectContaining({ message: expect.stringMatching(/a folder/), path }),
    );
  });

  it('lets a run go on while another process holds the lock, and catches up afterwards', async () => {
    const errors: StoreError[] = [];
    const store = recording({ onError: (error) => errors.push(error) });
    const other = new Sqlite(store.path);
    await recordRun({ agentName: 'patient' }, (run) => {
      other.exec('BEGIN IMMEDIATE');
      for (const toolName of ['first', 'second']) run.startToolCall({ toolName }).succeed();
      other.close();
    });
    store.close();
    expect(errors.map(({ code }) => code)).toEqual(['busy']);
    expect(closing(openStore(store.path)).list()).toMatchObject([{ status: 'succeeded', toolCallCount: 2 }]);
  });
});
