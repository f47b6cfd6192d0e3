import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sqliteJournal } from '../../src/journal/sqlite-journal.js';
import { grep, repository, spoil, withOldDriver } from './file-support.js';
import { scratchPath } from './support.js';

function open(path = scratchPath()) {
  const journal = sqliteJournal(path);
  onTestFinished(journal.close);
  return Object.assign(journal, { path, folder: dirname(path) });
}

describe.skipIf(process.platform === 'win32')('while its own process reads its files', () => {
  it('gives each position to one of three processes', async () => {
    const path = scratchPath();
    const script = join(import.meta.dirname, 'fixtures/appender.mjs');
    const racers = ['a', 'b', 'c'].map((name) => {
      const child = spawn(process.execPath, [script, path, name, '400'], { stdio: ['pipe', 'pipe', 'inherit'] });
      onTestFinished(() => void child.kill('SIGKILL'));
      return { name, child, ready: once(child.stdout, 'data'), closed: once(child, 'close') };
    });
    await Promise.all(racers.map(({ ready }) => ready));
    const claims = await Promise.all(
      racers.map(async ({ name, child, closed }) => {
        const output = child.stdout.toArray();
        child.stdin.end();
        expect(await closed).toEqual([0, null]);
        return (JSON.parse((await output).join('')) as number[]).map((position) => `${name} ${position}`);
      }),
    );
    const entries = (await open(path).read('chat', 0)).map((entry) => entry.replace(/ x{20000}$/, ''));
    expect(entries).toHaveLength(400);
    expect(claims.flat().sort()).toEqual(entries.sort());
  });

  it('agrees with a process of release 0eba3e1 that opens, writes and closes', async () => {
    const journal = open();
    for (const position of [0, 2]) {
      await journal.append('chat', position, 'new');
      grep(journal.folder);
      withOldDriver(journal.path, `INSERT INTO onrecord_journal VALUES ('chat', ${position + 1}, 'old')`);
      expect(await journal.append('chat', position + 1, 'new')).toBe(false);
    }
    expect(await journal.read('chat', 0)).toEqual(['new', 'old', 'new', 'old']);
  });
});

describe.skipIf(process.platform === 'win32')('when its files are deleted', () => {
  const replace = (path: string) => {
    const other = open();
    other.close();
    renameSync(other.path, path);
  };

  it.each<[string, (path: string) => void]>([
    ['with their folder', (path) => rmSync(dirname(path), { recursive: true })],
    ['the main file alone', (path) => rmSync(path)],
    ['for another journal', replace],
  ])('rejects every later call, and a new journal starts empty: %s', async (_, harm) => {
    const journal = open();
    await journal.append('chat', 0, 'paid');
    harm(journal.path);
    const next = open(journal.path);
    expect(await next.read('chat', 0)).toEqual([]);
    for (const call of [journal.append('chat', 1, 'x'), journal.read('chat', 0), journal.delete('chat')])
      await expect(call).rejects.toThrow(/can't be used: it was deleted, moved or replaced/);
    expect(await next.append('chat', 0, 'afresh')).toBe(true);
    expect(await next.read('chat', 0)).toEqual(['afresh']);
  });

  it('keeps a position taken if only the side files go, though its process is idle', async () => {
    const journal = open();
    await journal.append('chat', 0, 'paid');
    for (const side of ['-wal', '-shm']) rmSync(journal.path + side);
    const code = `import { sqliteJournal } from './dist/journal/sqlite-journal.js';
      console.log(await sqliteJournal(process.argv[1]).append('chat', 0, 'paid again'))`;
    const args = ['--input-type=module', '-e', code, journal.path];
    expect((await promisify(execFile)(process.execPath, args, { cwd: repository })).stdout).toContain('false');
    expect(await journal.read('chat', 0)).toEqual(['paid']);
  });

  it('rejects if another program has started a new log in place of the deleted one', async () => {
    const journal = open();
    await journal.append('chat', 0, 'paid');
    for (const side of ['-wal', '-shm']) rmSync(journal.path + side);
    withOldDriver(journal.path, 'CREATE TABLE other (a)');
    await expect(journal.append('chat', 1, 'x')).rejects.toThrow(/its write-ahead log was replaced/);
  });
});

it('leaves no byte of a deleted id or its entries in any file, while it and another connection stay open', async () => {
  const journal = open();
  const other = open(journal.path);
  const chats = Array.from({ length: 30 }, (_, index) => (index * 7) % 30);
  const entryOf = (chat: number, position: number) =>
    `<text ${chat}>`.repeat(position === 3 ? 1000 : 1 + ((chat * 31 + position * 17) % 70));
  for (let position = 0; position < 12; position++)
    for (const chat of chats) await journal.append(`<id ${chat}>`, position, entryOf(chat, position));

  const gone: string[] = [];
  for (const chat of chats.toSorted().slice(1)) {
    await journal.delete(`<id ${chat}>`);
    gone.push(`<id ${chat}>`, `<text ${chat}>`);
    await (chat % 2 ? other : journal).append('later', chat, 'entry');
    const bytes = grep(journal.folder);
    expect(gone.filter((text) => bytes.includes(text))).toEqual([]);
  }
  expect(await other.read('<id 0>', 0)).toEqual(Array.from({ length: 12 }, (_, position) => entryOf(0, position)));
});

it('rejects a read of an entry with a damaged byte, and reads and deletes as usual', async () => {
  const first = open();
  await first.append('bad', 0, 'spoiled');
  await first.append('good', 0, 'holds \ufffd');
  first.close();
  spoil(first.path, 'spoiled');
  const journal = open(first.path);
  for (const call of [() => journal.read('bad', 0), () => journal.list?.('')])
    await expect(call()).rejects.toThrow(/is damaged: an entry of "bad"/);
  expect(await journal.read('good', 0)).toEqual(['holds \ufffd']);
  await journal.delete('bad');
  expect(await journal.list?.('')).toEqual([{ id: 'good', last: 'holds \ufffd' }]);
});

it('keeps apart ids that differ only after a NUL', async () => {
  const journal = open();
  for (const id of ['a', 'a\0b', 'a\0c']) expect(await journal.append(id, 0, `of ${id}`)).toBe(true);
  await journal.delete('a\0b');
  expect(await journal.list?.('a\0')).toEqual([{ id: 'a\0c', last: 'of a\0c' }]);
});

it('opens the journal of a process of release 0eba3e1 that was killed', async () => {
  const folder = dirname(scratchPath());
  cpSync(join(import.meta.dirname, 'fixtures/release-0eba3e1'), folder, { recursive: true });
  const journal = open(join(folder, 'journal.db'));
  const early = [0, 1, 2].map((position) => `é😀 ${position} `.repeat(1000));
  expect(await journal.read('chat', 0)).toEqual([...early, 'in the log']);
  expect(await journal.read('a\0b', 0)).toEqual(['under an id with a NUL']);
  expect([await journal.append('chat', 3, 'x'), await journal.append('chat', 4, 'x')]).toEqual([false, true]);
});
