import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { startModelServer } from './support/model-server.js';

async function inProcess(fixture, input, flags = []) {
  const running = promisify(execFile)(process.execPath, [...flags, join(import.meta.dirname, 'fixtures', fixture)]);
  running.child.stdin.end(JSON.stringify(input));
  return JSON.parse((await running).stdout);
}

test('a refund is looked up, approved and made once, over three processes with only JSON between them', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const ledger = join(folder, 'ledger');
  writeFileSync(ledger, '');
  const refund = { calls: [{ name: 'refund', args: '{"orderId":9007199254740993,"amount":1234567890.123456789}' }] };
  const server = await startModelServer([
    { calls: [{ name: 'lookUp' }] },
    { text: 'Found it.' },
    refund,
    refund,
    { text: 'Refunded once.' },
  ]);
  onTestFinished(server.close);
  const request = (input) => inProcess('refund-request.mjs', { baseURL: server.url, ledger, ...input });

  const first = await request({ messages: [{ role: 'user', content: 'Find my order.' }] });
  const second = await request({
    messages: [...first.messages, { role: 'user', content: 'Refund it.' }],
    history: [first.record],
  });
  expect(second.pending).toMatchObject([{ shown: '9007199254740993 1234567890.123456789' }]);
  expect(readFileSync(ledger, 'utf8')).toBe('');

  const third = await request({
    messages: second.messages,
    history: [first.record, second.record],
    approvals: { [second.pending[0].approvalId]: true },
  });
  expect(readFileSync(ledger, 'utf8')).toBe('bigint 9007199254740993 1234567890.123456789\n');
  expect(third.record.toolCalls.map(({ outcome, check }) => [outcome, check.reason])).toEqual([
    ['succeeded', null],
    ['refused', 'It has been refunded already.'],
  ]);
  expect(third.text).toBe('Refunded once.');
});

test('10,000 interleaved runs keep apart, add up exactly, and leave the heap as it was', {
  timeout: 300_000,
}, async () => {
  const found = await inProcess('many-runs.mjs', {}, ['--expose-gc']);
  expect(found).toMatchObject({ runs: 10_000, streamed: 5000, snapshots: 40_000, foreignCalls: 0, wrongTotals: 0 });
  // A run's record is over 20 kB. Its three timers each keep a few emptied scope cells, and nothing else.
  expect(found.keptPerRun).toBeLessThan(1000);
  expect(found.leftOver).toBeLessThan(2_000_000);
});
