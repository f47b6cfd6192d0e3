import { execFile, spawnSync } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { DatabaseSync as Sqlite } from '@photostructure/sqlite';
import { build } from 'esbuild';
import { type RunDiagnostics, recordRun, shape, tool } from 'onrecord';
import { openStore, type RunStore } from 'onrecord/store';
import { describe, expect, it } from 'vitest';
import { closing, fixture, scratchPath, started } from './support.js';

const run = promisify(execFile);

/** A script as one file, which is cheaper to start many times. */
async function bundled(name: string): Promise<string> {
  const folder = dirname(scratchPath());
  symlinkSync(join(import.meta.dirname, '../../node_modules'), join(folder, 'node_modules'), 'junction');
  const outfile = join(folder, name);
  await build({
    entryPoints: [fixture(name)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
  return outfile;
}

/** Checks that each call that a writer reported is on file with its result, and gives their number. */
function expectOnFile(store: RunStore, output: string): number {
  const lines = output.trim().split('\n');
  const records = new Map<string, RunDiagnostics | undefined>();
  const missing = lines.filter((line) => {
    const [runId, step] = line.split(' ') as [string, string];
    if (!records.has(runId)) records.set(runId, store.get(runId));
    const call = records.get(runId)?.toolCalls[Number(step)];
    return !(call?.succeeded && (call.result as { step: bigint }).step === BigInt(step));
  });
  expect(missing).toEqual([]);
  return lines.length;
}

function expectSound(path: string): void {
  const db = new Sqlite(path, { timeout: 5000 });
  expect(db.prepare('PRAGMA integrity_check').all()).toEqual([{ integrity_check: 'ok' }]);
  db.close();
}

describe('after kill -9', () => {
  it('opens with every finished call, 50 times at random points', { timeout: 180_000 }, async () => {
    const writer = await bundled('writer.mjs');
    const lane = async (path: string) => {
      for (let round = 0; round < 25; round++) {
        const kill = await started(writer, path, `round ${round}`, '1', 'Infinity');
        await setTimeout(Math.random() * 40);
        const output = await kill();

        const store = openStore(path);
        const finished = expectOnFile(store, output);
        const record = store.get(output.slice(0, 36)) as RunDiagnostics;
        expect(record).toMatchObject({ status: 'interrupted', succeeded: false, errorType: 'interrupted' });
        // One more call may have been under way, or have ended just before it could be reported.
        const beyond = record.toolCalls.slice(finished).map(({ outcome }) => outcome);
        expect([[], ['unknown'], ['succeeded']]).toContainEqual(beyond);
        expect(record.chatCompletions[finished - 1]?.requestMessages).toHaveLength(finished);
        expect(store.list({ status: 'interrupted' })).toHaveLength(round + 1);
        store.close();
      }
      expectSound(path);
    };
    await Promise.all([lane(scratchPath()), lane(scratchPath())]);
  });

  it('reads a run as running while its process lives, and then as interrupted, with the open call unknown', async () => {
    const path = scratchPath();
    const kill = await started(fixture('hang.mjs'), path);
    const store = closing(openStore(path, { readOnly: true }));
    const runId = store.list({ status: 'running' })[0]?.runId as string;
    expect(store.get(runId)).toMatchObject({ status: 'running', toolCalls: [{ outcome: 'succeeded' }] });
    expect(store.list({ outcome: 'unknown' })).toEqual([]);

    const idempotencyKey = (await kill()).trim();
    const record = store.get(runId) as RunDiagnostics;
    expect(record).toMatchObject({
      status: 'interrupted',
      toolCalls: [{ outcome: 'succeeded' }, { toolName: 'delegate', outcome: 'unknown' }],
      chatCompletions: [{ succeeded: false, tokens: { incomplete: true } }],
      subRuns: [
        { status: 'interrupted', toolCalls: [{ outcome: 'unknown', arguments: { cents: 2n }, idempotencyKey }] },
      ],
    });
    expect(store.list({ status: 'running' })).toEqual([]);
    expect(store.list({ tool: 'pay', outcome: 'unknown' })).toMatchObject([
      {
        status: 'interrupted',
        toolCallCount: 3,
        unsuccessfulCallCount: 2,
        completionCount: 1,
        error: record.errorMessage,
      },
    ]);

    const parameters = shape.object({ cents: shape.int64() });
    const pay = tool({ name: 'pay', description: 'Pays.', parameters, execute: () => 'paid again' });
    const again = recordRun({ agentName: 'payer', history: [record] }, () => pay.invoke({ cents: 2 }));
    await expect(again).rejects.toThrow(/cut off earlier/);
    expect(closing(openStore(path)).prune({ olderThanDays: 0 })).toBe(1);
  });
});

it('loses nothing when four processes create a store and write to it at once', async () => {
  const path = scratchPath();
  const names = ['a', 'b', 'c', 'd'];
  const writers = await Promise.all(
    names.map((name) => run(process.execPath, [fixture('writer.mjs'), path, name, '20', '15'])),
  );

  const store = closing(openStore(path));
  for (const { stdout, stderr } of writers) expect([expectOnFile(store, stdout), stderr]).toEqual([300, '']);
  const runs = store.list({ limit: 1000 });
  expect(runs.map(({ status, toolCallCount, totalTokens }) => [status, toolCallCount, totalTokens])).toEqual(
    Array(80).fill(['succeeded', 15, 45]),
  );
  expect(readdirSync(`${path}-writers`)).toEqual([]);
  expectSound(path);
});

describe('on a full disk', () => {
  // A 4 MB file system in a mount namespace of its own, which needs Linux and the right to make one.
  const onSmallDisk = (folder: string) => [
    '-rm',
    'sh',
    '-c',
    'mount -t tmpfs -o size=4m small "$0" && exec "$@"',
    folder,
  ];
  const canMount = spawnSync('unshare', [...onSmallDisk(import.meta.dirname), 'true']).status === 0;

  it.skipIf(!canMount).each([
    ['in mid-run', []],
    ['from the start', ['first']],
  ])('reports it once, lets runs finish, and catches up when there is room: %s', async (_, args) => {
    const folder = dirname(scratchPath());
    const { stdout } = await run('unshare', [
      ...onSmallDisk(folder),
      process.execPath,
      fixture('fill-disk.mjs'),
      folder,
      ...args,
    ]);
    expect(JSON.parse(stdout)).toEqual({
      answers: ['answered', 'answered'],
      errors: [{ code: 'full', message: expect.stringMatching(/runs\.db is full.*Free some space/) }],
      calls: [10, 10],
    });
  });

  it.skipIf(process.platform === 'win32')(
    'warns of what was lost if there never is room, and the runs go on',
    async () => {
      const path = scratchPath();
      const limited = [
        '-c',
        'ulimit -f 1024 && exec "$0" "$@"',
        process.execPath,
        fixture('writer.mjs'),
        path,
        'a',
        '3',
        '50',
      ];
      const { stdout, stderr } = await run('sh', limited);
      expect(stdout.trim().split('\n')).toHaveLength(150);
      expect(stderr).toMatch(/OnrecordStoreWarning: .*runs\.db/);
      expect(stderr).toMatch(/3 runs were not stored in full/);
      const store = closing(openStore(path));
      expect(store.get(stdout.slice(0, 36))?.status).toBe('interrupted');
    },
  );
});
