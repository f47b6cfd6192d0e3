import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { unanswered } from '../support/agents.js';
import { clerkWith, onBothDatabases, refunds, scratchFolder } from './support.js';

/** `ONRECORD_TEST_KILLS=50` gives the figure in the docs. */
const KILLS = Number(process.env.ONRECORD_TEST_KILLS ?? 15);

function desk(...args: string[]) {
  const script = join(import.meta.dirname, 'fixtures/desk.mjs');
  const child = spawn(process.execPath, [script, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
  });
  const ended = once(child, 'close').then(([code, signal]) => ({ exit: signal ?? code, said: output.split('\n')[1] }));
  return { child, ended, ready: Promise.race([once(child.stdout, 'data'), ended]) };
}

const linesOf = (ledger) => readFileSync(ledger, 'utf8').trim().split('\n');

onBothDatabases((newPlace) => {
  test('of 20 processes that approve one pause at once, one pays and 19 are told', async () => {
    const place = await newPlace();
    const ledger = join(scratchFolder(), 'ledger');
    await place
      .open()
      .get('ann', 'c')
      .run(clerkWith([refunds().refund]), 'Refund order 1.');
    const desks = Array.from({ length: 20 }, () => desk(place.address, ledger, 'approve'));
    await Promise.all(desks.map(({ ready }) => ready));
    for (const { child } of desks) child.stdin.end('go');
    const answers = await Promise.all(desks.map(async ({ ended }) => (await ended).said));
    expect(answers.sort()).toEqual(['Done.', ...Array(19).fill('already_decided')]);
    expect(linesOf(ledger)).toEqual(['1']);
  });

  test(`after ${KILLS} kills at random moments, no payment is repeated or off the record, and the chat goes on`, {
    timeout: 300_000,
  }, async () => {
    const place = await newPlace();
    const ledger = join(scratchFolder(), 'ledger');
    for (let kill = 0; kill < KILLS; kill++) {
      const { child, ready, ended } = desk(place.address, ledger, 'work');
      await ready;
      await sleep(Math.random() * 80);
      child.kill('SIGKILL');
      expect((await ended).exit).toBe('SIGKILL');
    }
    expect((await desk(place.address, ledger, 'finish').ended).exit).toBe(0);

    const chat = place.open().get('ann', 'c');
    const [history, messages, paid] = [await chat.history(), await chat.messages(), linesOf(ledger)];
    const calls = history.flatMap(({ toolCalls }) => toolCalls);
    const ordersWith = (outcome) =>
      calls.flatMap((call) => (call.outcome === outcome ? String(call.arguments.order) : []));
    const [succeeded, unknown] = [ordersWith('succeeded'), ordersWith('unknown')];
    const asked = Array.from({ length: 3 * messages.filter(({ role }) => role === 'user').length }, (_, n) =>
      String(n),
    );
    expect(new Set(paid).size).toBe(paid.length);
    expect([...succeeded, ...unknown].sort()).toEqual(asked.sort());
    expect(paid.filter((order) => !unknown.includes(order)).sort()).toEqual(succeeded.sort());
    expect([unanswered(messages), messages.at(-1).content]).toEqual([[], [{ type: 'text', text: 'Done.' }]]);
    expect(history.map(({ status }) => status)).toContain('interrupted');
  });
});
