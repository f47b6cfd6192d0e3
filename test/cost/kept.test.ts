import { execFile } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Decimal } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { openStore } from 'onrecord/store';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startCollector } from '../../src/otel/fixtures/collector.js';
import { sqlitePlace } from '../conversations/support.js';
import { closing, recording, scratchPath } from '../store/support.js';
import { cli } from '../support/user-project.js';
import { big, small, withHelper } from './support.js';

const node = async (...args) => (await promisify(execFile)(process.execPath, args)).stdout;
const desk = (path, task) => node(join(import.meta.dirname, 'fixtures/desk.mjs'), path, task).then(JSON.parse);
const recordOf = async (prices) => (await withHelper({ prices }).run('Go.')).diagnostics;
const costsIn = (store) => store.list().map(({ totalCost }) => totalCost);

describe('in a conversation', () => {
  test('a handoff whose receiver pauses for approval and resumes in another process has exact tokens and cost', async () => {
    const place = sqlitePlace();
    expect(await desk(place.address, 'ask')).toEqual(['billing', '', '0.0063085']);
    expect(await desk(place.address, 'approve')).toEqual(['billing', 'Refunded.', '0.003876']);
    const history = await place.open().get('ann', 'c').history();
    expect(history.map(({ status, totalTokenUsage }) => [status, totalTokenUsage.totalTokens])).toEqual([
      ['paused', 3028],
      ['succeeded', 3024],
    ]);
    expect(String(Decimal.sum(...history.map(({ totalCost }) => totalCost)))).toBe('0.0101845');
    expect(costsIn(closing(openStore(`${place.address}.runs`)))).toEqual(['0.003876', '0.0063085']);
  });

  test('a run whose process was killed has an unknown cost, there and in the store', async () => {
    const place = sqlitePlace();
    await expect(desk(place.address, 'die')).rejects.toMatchObject({ signal: 'SIGKILL' });
    const chat = place.open().get('ann', 'c');
    await chat.run(withHelper({ maxSteps: 1 }), 'Hello?').catch(() => undefined);
    const [killed] = await chat.history();
    const store = closing(openStore(`${place.address}.runs`));
    const copy = closing(openStore(scratchPath()));
    copy.save(killed);
    for (const record of [killed, store.get(killed.runId)])
      expect([record.totalCost, record.unknownCost]).toEqual([undefined, { reason: 'interrupted' }]);
    expect([costsIn(store), costsIn(copy)]).toEqual([[undefined], [undefined]]);
  });
});

describe('in the store', () => {
  const fine = { input: '0.001000000000000000000001', output: '0.02' };
  const EXACT = '0.603000000000000000000001';

  test('a cost is exact, recorded live or saved twice, and under redaction of its digits', async () => {
    const live = recording({ redact: [/\d{3}/g] });
    const records = [await recordOf({ big }), await recordOf({ big, small: fine })];
    const saved = closing(openStore(scratchPath()));
    for (const record of [...records, ...records]) saved.save(record);
    for (const store of [live, saved]) {
      expect(costsIn(store)).toEqual([EXACT, undefined]);
      expect(store.get(records[1].runId).totalCost).toBe(EXACT);
    }
  });

  test('the runs of a file of version 1 have no cost, before and after it gains one that has', async () => {
    const path = scratchPath();
    copyFileSync(join(import.meta.dirname, '../store/fixtures/version-1.db'), path);
    const before = costsIn(closing(openStore(path, { readOnly: true })));
    expect(new Set(before)).toEqual(new Set([undefined]));
    const store = recording({ path });
    await recordOf({ big, small });
    expect(costsIn(store).sort()).toEqual(['0.603', ...before]);
  });

  test('the commands show a cost, or why it is unknown', async () => {
    const { path } = recording();
    const [unknown, known] = [await recordOf({ big }), await recordOf({ big, small })];
    const commands = [['runs'], ['show', known.runId], ['show', known.runId, '2'], ['show', unknown.runId]];
    expect(await Promise.all(commands.map((args) => node(cli, ...args, '--store', path)))).toEqual([
      expect.stringMatching(/TOKENS +COST .*\n.* 0\.603 .*\n.* unknown /),
      expect.stringContaining('tokens · cost 0.603\n'),
      expect.stringContaining('tokens · cost 0.003\n'),
      expect.stringContaining('cost unknown: there is no price for "small"'),
    ]);
  });
});

test('spans have the cost of each completion and run, or the reason why not', async () => {
  onTestFinished(traceRuns());
  const { received } = await startCollector();
  await recordOf({ small });
  const { spans } = await received();
  const costs = spans.map(({ name, attributes }) => [
    name,
    attributes['onrecord.usage.cost'] ??
      attributes['onrecord.run.total_cost'] ??
      attributes['onrecord.usage.unknown_cost'],
  ]);
  expect(Object.fromEntries(costs)).toEqual({
    'chat big': 'price',
    'chat small': 0.003,
    'invoke_agent helper': 0.003,
    'invoke_agent clerk': 'price',
  });
});
