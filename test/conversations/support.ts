import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Agent, shape, tool } from 'onrecord';
import { openConversations } from 'onrecord/conversations';
import { scriptedModel } from 'onrecord/testing';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { postgresJournal } from '../../src/journal/postgres-journal.js';
import { sqliteJournal } from '../../src/journal/sqlite-journal.js';
import { postgresFolder, startPostgres } from '../temporal/servers.mjs';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-chats-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function opened(options) {
  const chats = openConversations(options);
  onTestFinished(() => chats.close());
  return chats;
}

/** A new SQLite file. Each `open` stands for another process, and `address` is for a real one. */
export function sqlitePlace() {
  const path = join(scratchFolder(), 'chats.db');
  return {
    address: path,
    open: (options = {}) => opened(options.journal ? options : { path, ...options }),
    journal() {
      const journal = sqliteJournal(path);
      onTestFinished(() => journal.close());
      return journal;
    },
    holds: async (pattern) =>
      readdirSync(dirname(path), { withFileTypes: true, recursive: true })
        .filter((file) => file.isFile())
        .some((file) => pattern.test(readFileSync(join(file.parentPath, file.name), 'latin1'))),
  };
}

/** Runs one suite on both databases. It is given a function that makes an empty one. */
export function onBothDatabases(suite) {
  describe('SQLite', () => suite(async () => sqlitePlace()));
  describe.skipIf(!postgresFolder)('PostgreSQL', () => {
    let server;
    beforeAll(async () => {
      server = await startPostgres();
    });
    afterAll(() => server?.stop());
    suite(async () => {
      const { pool, url } = server;
      await pool.query('DROP TABLE IF EXISTS onrecord_conversations');
      return {
        address: url,
        open: (options = {}) => opened(options.journal ? options : { pool, ...options }),
        journal: () => postgresJournal(pool, { table: 'onrecord_conversations' }),
        holds: async (pattern) =>
          pattern.test(JSON.stringify((await pool.query('SELECT * FROM onrecord_conversations')).rows)),
      };
    });
  });
}

/** A refund tool that needs approval, with the list of what it has paid. */
export function refunds(options = {}, work = () => {}) {
  const paid: string[] = [];
  const refund = tool({
    name: 'refund',
    parameters: shape.object({ order: shape.int64() }),
    needsApproval: true,
    async execute({ order }) {
      paid.push(String(order));
      await work();
      return { refunded: order };
    },
    ...options,
  });
  return { refund, paid };
}

/** An agent that refunds each order named in the user's last message, and then reports what it was told. */
export function clerkWith(tools, options = {}) {
  const model = scriptedModel(({ prompt, toolResults }) => {
    const last = prompt.at(-1);
    if (last.role === 'tool') return `Told: ${toolResults.at(-1).text}`;
    const orders = JSON.stringify(last.content).match(/(?<=order )\d+/g);
    return orders ? { calls: orders.map((order) => ({ name: 'refund', args: `{"order":${order}}` })) } : 'Hello.';
  });
  return Object.assign(new Agent({ name: 'clerk', model, tools, ...options }), { model });
}

/** The same decision on each call that waits. */
export const deciding = (pending, decision = true) => ({
  approvals: Object.fromEntries(pending.map(({ approvalId }) => [approvalId, decision])),
});

/** The code of the ConversationError that a promise rejects with. */
export const codeOf = (promise) =>
  promise.then(
    () => 'resolved',
    (error) => error.code ?? error,
  );

/** Each call on a chat's record, with its outcome. */
export async function callsIn(chat) {
  const within = (run) => [...run.toolCalls, ...run.subRuns.flatMap(within)];
  return (await chat.history()).flatMap(within).map(({ toolName, outcome }) => `${toolName} ${outcome}`);
}

/** A journal that can be cut off, as by a process's death, or made to fail. `fault` is asked before each append. */
export function faulty(journal, fault) {
  return {
    ...journal,
    async append(id, position, entry) {
      const kind = fault(entry);
      if (kind === 'before') throw new Error('The database is down.');
      const appended = await journal.append(id, position, entry);
      if (kind === 'after') throw new Error('The connection was lost.');
      return appended;
    },
  };
}
