import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Agent, tool } from 'onrecord';
import { openConversations } from 'onrecord/conversations';
import { DurableClient, postgresJournal } from 'onrecord/temporal';
import pg from 'pg';
import { afterAll, beforeAll, describe, it, vi } from 'vitest';
import { withSilenceLimit } from '../../src/journal/silence.js';
import { byStep, calls, gate, useFleet } from './fleet.js';
import { startRelay } from './relay.mjs';
import { postgresFolder, startPostgres, temporalCommand } from './servers.mjs';

const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const payer = (pay) =>
  new Agent({ name: 'a', model: byStep(calls('pay'), 'Done.'), tools: [tool({ name: 'pay', execute: pay })] });
const fill = (pool) => Promise.all(Array.from({ length: 10 }, () => pool.query('SELECT pg_sleep(0.05)')));

describe.skipIf(!postgresFolder)('PostgreSQL in trouble (needs PostgreSQL: see .ci/temporal.sh)', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.stop());

  /** A default pool behind a relay. It can end only if none of its connections is stuck. */
  async function relayed(onTestFinished) {
    const relay = await startRelay(postgres.url);
    const name = crypto.randomUUID();
    const pool = new pg.Pool({ connectionString: relay.url, application_name: name });
    onTestFinished(() => pool.end().finally(relay.close));
    const backends = async (what) =>
      (await postgres.pool.query(`SELECT ${what} FROM pg_stat_activity WHERE application_name = $1`, [name])).rows;
    return { relay, pool, backends };
  }

  describe.concurrent('with a default pool', () => {
    it.for(['journal', 'conversations'])('a process outlives an idle connection: %s', async (kind, { expect }) => {
      const program = join(import.meta.dirname, 'idle-drop.mjs');
      const output = await promisify(execFile)(process.execPath, [program, kind, postgres.url]);
      expect(output).toEqual({ stdout: '[]\n', stderr: '' });
    });

    it('a chat keeps its lease when every connection of a full pool goes silent', async ({
      expect,
      onTestFinished,
    }) => {
      const { relay, pool } = await relayed(onTestFinished);
      const leaseMs = 4000;
      const rival = openConversations({ pool: postgres.pool, leaseMs }).get('ann', 'silent');
      const pay = vi.fn(async () => {
        await fill(pool);
        relay.stall();
        await sleep(leaseMs + 200);
        // A request from elsewhere ends a run whose lease has run out.
        await rival.messages();
        return 'paid';
      });
      const { text } = await openConversations({ pool, leaseMs }).get('ann', 'silent').run(payer(pay), 'Go.');
      expect([text, pay.mock.calls.length]).toEqual(['Done.', 1]);
      expect(await rival.history()).toMatchObject([{ status: 'succeeded', toolCalls: [{ result: 'paid' }] }]);
    });

    it('an entry whose answer is lost is saved once', async ({ expect, onTestFinished }) => {
      const { relay, pool } = await relayed(onTestFinished);
      const chat = openConversations({ pool, leaseMs: 3000 }).get('ann', 'lost');
      relay.loseAnswer('paid in full');
      await chat.run(
        payer(() => 'paid in full'),
        'Go.',
      );
      expect(relay.lostAnswers).toBe(1);
      expect(await chat.history()).toMatchObject([{ status: 'succeeded', toolCalls: [{ outcome: 'succeeded' }] }]);
    });

    it('handshakes that get no answer do not use up the pool', async ({ expect, onTestFinished }) => {
      const { relay, pool } = await relayed(onTestFinished);
      const chats = openConversations({ pool, leaseMs: 3000 });
      await chats.list('bob');
      relay.stall();
      relay.stallNew(true);
      const reads = Array.from({ length: 15 }, (_, index) => chats.get('bob', `c${index}`).messages());
      await eventually(() => expect(pool.totalCount).toBe(10));
      await sleep(100);
      relay.stallNew(false);
      expect(await Promise.all(reads)).toEqual(reads.map(() => []));
    });

    it('a list gives up a silent connection', async ({ expect, onTestFinished }) => {
      const { relay, pool } = await relayed(onTestFinished);
      const chats = openConversations({ pool });
      await chats.list('cy');
      relay.stall();
      expect(await chats.list('cy')).toEqual([]);
    });

    it('a statement that is given up does not stay on the server', async ({ expect, onTestFinished }) => {
      const { pool, backends } = await relayed(onTestFinished);
      const journal = postgresJournal(pool, { table: 'locked' });
      await journal.read('a', 0);
      const locker = await postgres.pool.connect();
      try {
        await locker.query('BEGIN; LOCK locked');
        await expect(withSilenceLimit(300, () => journal.read('a', 0))).rejects.toThrow('silent for 300 ms');
        await eventually(async () => expect(await backends('pid')).toEqual([]));
      } finally {
        locker.release(true);
      }
    });

    it('an answer that comes slowly is not silence', async ({ expect, onTestFinished }) => {
      const { relay, pool } = await relayed(onTestFinished);
      const journal = postgresJournal(pool, { table: 'slow' });
      await journal.append('a', 0, 'x'.repeat(4_000_000));
      relay.trickle();
      const [entry] = await withSilenceLimit(1500, () => journal.read('a', 0));
      expect(entry.length).toBe(4_000_000);
    });
  });

  describe.skipIf(!temporalCommand).concurrent('a durable run', () => {
    const fleet = useFleet();

    async function started(pay, onTestFinished) {
      let stop;
      const trouble = await relayed(onTestFinished);
      onTestFinished(() => stop?.());
      const [agent, journal, taskQueue] = [payer(pay), postgresJournal(trouble.pool), crypto.randomUUID()];
      ({ stop } = await fleet.serve(agent, { journal, taskQueue }));
      const run = await new DurableClient({ client: fleet.client, journal, taskQueue }).start(agent, 'Go.');
      return { ...trouble, run };
    }

    it.for(['ended', 'silent'])('goes on when its connections are %s', async (how, { expect, onTestFinished }) => {
      const [reached, paid] = [gate(), gate()];
      const pay = vi.fn(() => {
        reached.open();
        return paid.opened;
      });
      const { run, relay, pool, backends } = await started(pay, onTestFinished);
      await reached.opened;
      await fill(pool);
      if (how === 'silent') relay.stall();
      else await backends('pg_terminate_backend(pid)');
      paid.open('paid');
      expect((await run.result()).diagnostics.toolCalls).toMatchObject([{ outcome: 'succeeded', result: 'paid' }]);
      expect(pay).toHaveBeenCalledTimes(1);
    });

    it('is cancelled while the database answers nobody', async ({ expect, onTestFinished }) => {
      const reached = gate();
      const { run, relay } = await started((_, call) => new Promise(() => reached.open(call)), onTestFinished);
      const { signal } = await reached.opened;
      relay.stall();
      relay.stallNew(true);
      await run.cancel();
      await eventually(() => expect(signal.aborted).toBe(true));
      relay.stallNew(false);
      const diagnostics = { toolCalls: [{ outcome: 'unknown' }] };
      await expect(run.result()).rejects.toMatchObject({ reason: 'aborted', diagnostics });
    });
  });
});
