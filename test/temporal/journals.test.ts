import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent } from 'onrecord';
import { createWorker, DurableClient, postgresJournal, sqliteJournal } from 'onrecord/temporal';
import { scriptedModel } from 'onrecord/testing';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { postgresFolder, startPostgres } from './servers.mjs';

function keepsTheContract(open) {
  it('lets exactly one of many appends take a position, from its very first use', async () => {
    const journals = Array.from({ length: 8 }, open);
    const written = await Promise.all(journals.map((journal, index) => journal.append('race', 0, `entry ${index}`)));
    expect(written.filter(Boolean)).toHaveLength(1);
    expect(await open().read('race', 0)).toEqual([`entry ${written.indexOf(true)}`]);
  });

  it('reads from a position in order, keeps runs apart, and deletes one', async () => {
    const journal = open();
    const entries = Array.from({ length: 12 }, (_, index) => JSON.stringify(`'\0\ud800 é😀 ${index}`));
    for (const [position, entry] of entries.entries()) await journal.append("o'clock", position, entry);
    await journal.append('007', 0, 'other');
    expect(await journal.read("o'clock", 8)).toEqual(entries.slice(8));
    await journal.delete("o'clock");
    expect(await journal.read("o'clock", 0)).toEqual([]);
    expect([await journal.read('007', 0), await journal.read('7', 0)]).toEqual([['other'], []]);
  });
}

describe('the SQLite journal', () => {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-journal-'));
  const opened = [];
  afterAll(() => {
    for (const journal of opened) journal.close();
    rmSync(folder, { recursive: true });
  });
  keepsTheContract(() => opened[opened.push(sqliteJournal(join(folder, 'new/journal.db'))) - 1]);

  it('leaves a private file that can be copied alone, with no trace of a deleted run', async () => {
    const path = join(folder, 'copied.db');
    const journal = sqliteJournal(path);
    await journal.append('a', 0, 'an entry that goes');
    await journal.append('b', 0, 'an entry that stays');
    await journal.delete('a');
    journal.close();
    journal.close();
    expect(readFileSync(path, 'latin1').match(/an entry that (goes|stays)/g)).toEqual(['an entry that stays']);
    if (process.platform !== 'win32') expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  it('says that it is closed', async () => {
    const journal = sqliteJournal(join(folder, 'closed.db'));
    journal.close();
    await expect(journal.read('a', 0)).rejects.toThrow('is closed');
  });
});

describe.skipIf(!postgresFolder)('the PostgreSQL journal (needs PostgreSQL: see .ci/temporal.sh)', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.stop());
  keepsTheContract(() => postgresJournal(postgres.pool, { table: 'public.runs' }));

  it('needs no right to create tables once its own is there', async () => {
    await postgresJournal(postgres.pool).read('a', 0);
    const session = await postgres.pool.connect();
    try {
      await session.query('CREATE ROLE app; GRANT SELECT, INSERT ON onrecord_journal TO app; SET ROLE app');
      expect(await postgresJournal(session).append('a', 0, 'entry')).toBe(true);
    } finally {
      session.release(true);
    }
  });
});

describe('a mistake', () => {
  const journal = { read: vi.fn(), append: vi.fn(), delete: vi.fn() };
  const client = { workflow: { start: vi.fn() } };
  const runs = new DurableClient({ client, journal });
  const agent = new Agent({ name: 'a', model: scriptedModel([]) });
  class Account {
    id = 1;
  }

  it.each([
    [
      () => runs.start(agent, 'Go.', { context: { user: { load() {} } } }),
      "context.user.load is a function, which can't",
    ],
    [() => runs.start(agent, 'Go.', { context: [new Account()] }), 'context.0 is an instance of Account'],
    [() => runs.start(agent, 'Go.', { signal: new AbortController().signal }), 'Call run.cancel() instead.'],
    [() => runs.start(agent, 'Go.', { approve: () => true }), 'Give it to the agent'],
    [() => runs.start(agent, 'Go.', { maxSteps: Number.NaN }), 'maxSteps must be'],
    [() => runs.start(agent, 'Go.', { approvals: { stray: true } }), 'waits for the approval "stray"'],
    [() => runs.start(agent, 'Go.', { id: '' }), "A run's id must be"],
    [() => runs.start(agent, []), 'A run takes a string'],
    [() => runs.start(undefined, 'Go.'), 'Name the agent'],
    [() => runs.start(agent, 'x'.repeat(33 * 2 ** 20)), 'are too large. It takes 33.0 MiB'],
    [() => new DurableClient({ journal }), "must be Temporal's client"],
    [() => new DurableClient({ client, journal: 'runs.db' }), '`journal` must be'],
    [() => createWorker({ agents: [], journal }), 'A worker needs its agents'],
    [() => createWorker({ agents: [{ name: 'a' }], journal }), 'agents[0] is not an Agent'],
    [() => createWorker({ agents: [agent, agent], journal }), 'Two agents are named "a"'],
    [() => postgresJournal('postgres://'), 'takes a pool'],
    [() => postgresJournal({ query() {} }, { table: 'my runs' }), "The table's name"],
  ])('is refused before anything is written: %$', async (mistake, message) => {
    await expect(async () => mistake()).rejects.toThrow(message);
    expect(journal.append).not.toHaveBeenCalled();
  });
});
