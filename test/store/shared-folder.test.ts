import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { recordRun } from 'onrecord';
import { openStore, type StoreError } from 'onrecord/store';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { sqliteJournal } from '../../src/journal/sqlite-journal.js';
import { Database } from '../../src/store/database.js';
import { elsewhere, grep, withOldDriver } from './file-support.js';
import { closing, jsonOf, recording, runReturning, scratchPath } from './support.js';

const OPEN = "import { openStore } from 'onrecord/store'; const store = openStore(path);";

/** What another process finds, which opens the store for writing and closes it. */
const statusesIn = (path: string) =>
  elsewhere(path, `${OPEN} print(store.list().map((run) => run.agentName + ' ' + run.status)); store.close();`);

function watched(path = scratchPath()) {
  const errors: StoreError[] = [];
  const store = recording({ path, onError: (error) => errors.push(error) });
  return { store, path, folder: dirname(path), errors, codes: () => errors.map(({ code }) => code) };
}

describe.skipIf(process.platform === 'win32')("a tool that reads the store's folder", () => {
  it('leaves its run alive, and loses no run while other processes open and close the store', async () => {
    const { path, folder, errors } = watched();
    await recordRun({ agentName: 'coder' }, () => {
      grep(folder);
      expect(statusesIn(path)).toEqual(['coder running']);
      grep(folder);
      withOldDriver(path, 'UPDATE runs SET revision = revision + 1');
    });
    await runReturning(1);
    expect(statusesIn(path)).toEqual(['clerk succeeded', 'coder succeeded']);
    expect(errors).toEqual([]);
  });

  it('leaves the lock by which release 0eba3e1 knows that a run is alive', async () => {
    const { path, folder } = watched();
    await runReturning(1);
    grep(folder);
    const presence = join(`${path}-writers`, readdirSync(`${path}-writers`)[0] as string);
    const probe = "try { new Sqlite(path).exec('PRAGMA schema_version'); } catch (error) { print(error.code); }";
    expect(elsewhere(presence, `import Sqlite from 'libsql'; ${probe}`)).toBe('SQLITE_BUSY');
  });

  it('does not let another process change what a query is reading', async () => {
    const store = recording();
    await runReturning('first');
    store.close();
    const db = new Database(store.path, true);
    onTestFinished(() => db.close());
    const steps = db.read(() => {
      db.all('SELECT id FROM runs');
      grep(dirname(store.path));
      withOldDriver(store.path, 'DELETE FROM steps; PRAGMA wal_checkpoint(TRUNCATE)');
      return db.all('SELECT tool FROM steps');
    });
    expect([steps, db.all('SELECT tool FROM steps')]).toEqual([[{ tool: 'lookUp' }], []]);
  });
});

describe.skipIf(process.platform === 'win32')("a tool that deletes the store's files", () => {
  const git = (folder: string, ...args: string[]) => execFileSync('git', args, { cwd: folder, encoding: 'utf8' });

  it('is kept from the default folder by git, for a store and for a journal', async () => {
    const project = dirname(scratchPath());
    git(project, 'init', '-q');
    const { store, errors } = watched(join(project, '.onrecord/runs.db'));
    sqliteJournal(join(project, 'other/.onrecord/journal.db')).close();
    await runReturning(1);
    expect(git(project, 'status', '--porcelain') + git(project, 'clean', '-fd')).toBe('');
    expect([store.list().length, errors]).toEqual([1, []]);
  });

  const anotherStore = (path: string) => {
    const other = scratchPath();
    openStore(other).close();
    renameSync(other, path);
  };

  it.each<[string, (path: string) => void]>([
    ['its folder is deleted', (path) => rmSync(dirname(path), { recursive: true })],
    ['the main file alone is deleted', (path) => rmSync(path)],
    ['another store is moved onto it', anotherStore],
  ])('is reported, and live runs are whole in the new file, if %s', async (_, harm) => {
    const { store, path, codes } = watched();
    await runReturning('ended before');
    const run = await recordRun({ agentName: 'coder' }, async (builder) => {
      await builder.startToolCall({ toolName: 'delegate' }).within(() => runReturning(1n, 'helper'));
      builder.startToolCall({ toolName: 'read' }).succeed('before');
      const call = builder.startToolCall({ toolName: 'clean' });
      harm(path);
      call.succeed('cleaned');
      expect(closing(openStore(path, { readOnly: true })).list()).toMatchObject([{ status: 'running' }]);
      return builder;
    });
    await runReturning('later');
    store.close();
    const reopened = closing(openStore(path));
    expect(reopened.list().map(({ agentName }) => agentName)).toEqual(['clerk', 'coder']);
    expect(jsonOf(reopened.get(run.runId))).toEqual(jsonOf(run.diagnostics));
    expect(codes()).toEqual(['missing']);
  });

  it('writes a run to the new file though only its end comes after', async () => {
    const { path, folder } = watched();
    await recordRun({ agentName: 'coder' }, (builder) => {
      builder.startToolCall({ toolName: 'read' }).succeed('before');
      rmSync(folder, { recursive: true });
    });
    expect(closing(openStore(path)).list()).toMatchObject([{ status: 'succeeded', toolCallCount: 1 }]);
  });

  it('is noticed while the tool is still at work', async () => {
    const { path, folder } = watched();
    await recordRun({ agentName: 'coder' }, async () => {
      rmSync(folder, { recursive: true });
      await vi.waitUntil(() => existsSync(path), { timeout: 30_000 });
      expect(closing(openStore(path)).list()).toMatchObject([{ status: 'running' }]);
    });
  });

  it('is reported at the end if nothing was written since, and no file is made', async () => {
    const { store, folder, codes } = watched();
    await runReturning(1);
    rmSync(folder, { recursive: true });
    store.close();
    expect([codes(), existsSync(folder)]).toEqual([['missing'], false]);
  });

  it('makes `save` warn, and use the new file', async () => {
    const record = await runReturning(1);
    const store = closing(openStore(scratchPath()));
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    rmSync(dirname(store.path), { recursive: true });
    store.save(record);
    expect(closing(openStore(store.path)).list()).toHaveLength(1);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/no longer there/), 'OnrecordStoreWarning']]);
  });

  it('loses nothing if only the side files go, as when git ignores *.db', async () => {
    const { path, errors } = watched();
    const idle = closing(openStore(path));
    await runReturning(1);
    await recordRun({ agentName: 'coder' }, (builder) => {
      for (const side of ['-wal', '-shm', '-writers']) rmSync(path + side, { recursive: true });
      builder.startToolCall({ toolName: 'read' }).succeed('after');
      expect(statusesIn(path)).toEqual(['coder running', 'clerk succeeded']);
    });
    expect([idle.list().length, errors]).toEqual([2, []]);
  });

  it('leaves a file that was moved aside whole', async () => {
    const { path } = watched();
    await runReturning(1, 'before');
    renameSync(path, `${path}.old`);
    await runReturning(1, 'after');
    const names = (file: string) => closing(openStore(file)).list();
    expect([names(`${path}.old`), names(path)]).toMatchObject([[{ agentName: 'before' }], [{ agentName: 'after' }]]);
  });
});
