import {
  chmodSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync as Sqlite } from '@photostructure/sqlite';
import { recordRun, Unstorable } from 'onrecord';
import { openStore, StoreError, storeRuns } from 'onrecord/store';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { elsewhere, spoil } from './file-support.js';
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

it('opens the store of a process of release 0eba3e1 that was killed', () => {
  const path = scratchPath();
  cpSync(join(import.meta.dirname, 'fixtures/release-0eba3e1'), dirname(path), { recursive: true });
  const store = closing(openStore(path));
  expect(store.get(store.list()[0]?.runId as string)).toMatchObject({
    status: 'interrupted',
    toolCalls: [{ result: { id: 9007199254740993n, text: '\ufffd\0\ud800😀' } }, { outcome: 'unknown' }],
  });
});

describe('one damaged byte', () => {
  const damaged = expect.objectContaining({ name: 'StoreError', code: 'damaged' });

  async function spoiled(text: string, byte?: number) {
    const first = recording();
    const inputMessages = [{ role: 'user', content: 'the question' }] as const;
    const bad = await recordRun({ agentName: 'unlucky', inputMessages }, (run) => {
      run.startToolCall({ toolName: 'rareTool' }).succeed('the result');
      return run.runId;
    });
    const good = (await runReturning('a real \ufffd')).runId;
    first.close();
    spoil(first.path, text, byte);
    return { store: recording({ path: first.path }), bad, good };
  }

  it.each([
    ['the result', 0xff],
    ['the result', 0],
    ['the question', 0xff],
  ])('in %s (%i) fails that run alone, and recording goes on', async (text, byte) => {
    const { store, bad, good } = await spoiled(text, byte);
    expect(() => store.get(bad)).toThrow(damaged);
    expect(store.get(good)?.toolCalls[0]?.result).toBe('a real \ufffd');
    await runReturning(1);
    expect(store.list()).toHaveLength(3);
  });

  it("in a column's name is reported as damage", () => {
    const path = copyOfFixture();
    spoil(path, 'head_at');
    expect(() => closing(openStore(path)).list()).toThrow(damaged);
  });

  it('in a name fails the queries that would give it', async () => {
    const [agents, tools] = [(await spoiled('unlucky')).store, (await spoiled('rareTool')).store];
    expect(() => agents.list()).toThrow(damaged);
    expect(agents.list({ agent: 'clerk' })).not.toEqual([]);
    expect(() => tools.toolStats()).toThrow(damaged);
    expect(tools.toolStats({ agent: 'clerk' })).toMatchObject([{ toolName: 'lookUp' }]);
  });
});

it.skipIf(process.platform === 'win32')(
  'reads a closed store in a read-only folder, and follows a writer',
  async () => {
    const first = recording();
    await runReturning(1);
    first.close();
    chmodSync(first.path, 0o444);
    chmodSync(dirname(first.path), 0o555);
    // Root may write anywhere, so it reads as another user, once the driver is loaded.
    const counts = elsewhere(
      first.path,
      `import { execFileSync } from 'node:child_process';
    import { chmodSync, readdirSync } from 'node:fs';
    import { dirname } from 'node:path';
    import { openStore } from 'onrecord/store';
    const isRoot = process.getuid() === 0;
    openStore(${JSON.stringify(scratchPath())}).close();
    if (isRoot) process.seteuid(65534);
    const store = openStore(path, { readOnly: true });
    const before = [store.list().length, readdirSync(dirname(path))];
    if (isRoot) process.seteuid(0);
    chmodSync(dirname(path), 0o755);
    chmodSync(path, 0o644);
    execFileSync(process.execPath, ['test/store/fixtures/writer.mjs', path, 'later', '1', '1']);
    if (isRoot) process.seteuid(65534);
    print([...before, store.list().length]);`,
    );
    expect(counts).toEqual([1, ['runs.db', 'runs.db-writers'], 2]);
  },
);

describe('a file that cannot be used', () => {
  it.each<[string, string, RegExp, (path: string) => void]>([
    ['is newer', 'newer', /version 3.*Upgrade onrecord/, (path) => execute(path, 'PRAGMA user_version = 3')],
    [
      'is text',
      'damaged',
      /not a database.*move the file away/,
      (path) => writeFileSync(path, 'Dear diary. '.repeat(100)),
    ],
    ['is cut short', 'damaged', /malformed/, (path) => truncateSync(path, 20_000)],
    ['has a bad page', 'damaged', /is damaged/, (path) => overwrite(path, 5 * 4096, 6 * 4096)],
    ["is another program's", 'damaged', /another program/, (path) => execute(path, 'PRAGMA application_id = 0')],
  ])('gets a clear error, and is left untouched, if it %s', (_, code, message, harm) => {
    const path = copyOfFixture();
    harm(path);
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

  it('lets runs go on while another holds the lock, drops only runs that it has none of, and then catches up', async () => {
    const errors: StoreError[] = [];
    const store = recording({ onError: (error) => errors.push(error) });
    const other = new Sqlite(store.path);
    await recordRun({ agentName: 'patient' }, (run) => {
      other.exec('BEGIN IMMEDIATE');
      for (const toolName of ['first', 'second']) run.startToolCall({ toolName }).succeed();
    });
    for (let count = 0; count < 1003; count++) await runReturning(count, 'locked out');
    other.close();
    for (let count = 0; count < 20; count++) await runReturning(count, 'free');

    const count = (agent: string) => store.list({ agent, status: 'succeeded', limit: 2000 }).length;
    expect([count('locked out'), count('free')]).toEqual([1000, 20]);
    expect(store.list({ agent: 'patient' })).toMatchObject([{ status: 'succeeded', toolCallCount: 2 }]);
    expect(errors).toMatchObject([{ code: 'busy' }, { message: expect.stringContaining('3 runs were not stored') }]);
  });
});
