import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync as Sqlite } from '@photostructure/sqlite';
import { recordRun, tool } from 'onrecord';
import { openStore, type RunQuery, type RunStore } from 'onrecord/store';
import { describe, expect, it } from 'vitest';
import { caughtRun, checkedAgent, pausedRun, pay, paying, sourcedRun, WORD } from '../support/objected-runs.js';
import { closing, jsonOf, recording, runReturning, scratchPath } from './support.js';

const names = (store: RunStore, query: RunQuery) => store.list(query).map(({ agentName }) => agentName);
const counts = (store: RunStore) =>
  Object.fromEntries(store.list().map((run) => [run.agentName, [run.refusalCount, run.askCount, run.noteCount]]));

async function someRuns() {
  const approved = pay.withOptions({ needsApproval: true });
  // Neither a `reason` among the arguments nor a record among the messages is an objection.
  const input = { refusedAnswers: [{ reason: 'x' }], notedAnswers: [{}] };
  const lookalike = { type: 'tool-call', toolCallId: '1', toolName: 'read', input } as const;
  const inputMessages = [{ role: 'assistant' as const, content: [lookalike] }];
  return [
    (await caughtRun()).run,
    (await pausedRun()).run,
    (await checkedAgent('claim', ['False claim.', 'Sorry.']).run('Go.')).diagnostics,
    (await checkedAgent('routine', [{ calls: [paying()] }], { tools: [approved] }).run('Go.')).diagnostics,
    (await recordRun({ agentName: 'plain', inputMessages }, (run) => run)).diagnostics,
  ];
}

describe.each(['as they happen', 'saved afterwards'])('in runs that are stored %s', (mode) => {
  async function filled() {
    const store = mode === 'as they happen' ? recording() : closing(openStore(scratchPath()));
    for (const run of await someRuns()) if (mode === 'saved afterwards') store.save(run);
    return store;
  }

  it("refusals, asks and notes are counted, a sub-agent's too, and a waiting ask once", async () => {
    const store = await filled();
    const none = [0, 0, 0];
    expect(counts(store)).toEqual({
      caught: [3, 1, 4],
      paused: [0, 1, 0],
      claim: [1, 0, 0],
      routine: none,
      plain: none,
    });
    expect(store.toolStats().find(({ toolName }) => toolName === 'pay')).toMatchObject({
      ...{ calls: 3, refusedByCheck: 1, asked: 1, noted: 2 },
      reasons: [{ effect: 'refused', reason: 'check', count: 1 }],
    });
  });

  it('runs are found by what checks did, and to which tool', async () => {
    const store = await filled();
    expect(names(store, { objection: 'any' })).toEqual(['claim', 'paused', 'caught']);
    expect(names(store, { objection: 'refuse' })).toEqual(['claim', 'caught']);
    expect(names(store, { objection: 'ask' })).toEqual(['paused', 'caught']);
    expect(names(store, { objection: 'note' })).toEqual(['caught']);
    expect(names(store, { objection: 'any', tool: 'pay' })).toEqual(['paused', 'caught']);
    expect(names(store, { objection: 'any', tool: 'look' })).toEqual([]);
    expect(names(store, { objection: 'any', status: 'paused' })).toEqual(['paused']);
    expect(() => store.list({ objection: 'refused' as never })).toThrow('one of: refuse, ask, note, any');
  });
});

it('an ask that nobody could be asked counts as a refusal', async () => {
  const store = recording();
  await recordRun({ agentName: 'alone' }, () => pay.invoke({ verdicts: ['ask'] }).catch(String));
  expect(counts(store)).toEqual({ alone: [1, 0, 0] });
});

it('notes on a call and on the text beside it are on file before the call runs', async () => {
  const store = recording();
  const peek = tool({ name: 'peek', execute: () => counts(store) }).withCheck(() => ({ note: 'Seen.' }));
  const agent = checkedAgent('live', [{ text: 'Odd.', calls: [{ name: 'peek' }] }, 'Done.'], { tools: [peek] });
  expect((await agent.run('Go.')).diagnostics.toolCalls[0].result).toEqual({ live: [0, 0, 2] });
});

it('a file of the first release gives its counts, read-only and unchanged, and after it is written to', async () => {
  const path = scratchPath();
  copyFileSync(join(import.meta.dirname, 'fixtures', 'version-1.db'), path);
  // That file has no refusals, so two are put in as that release writes them.
  const db = new Sqlite(path);
  db.exec(`UPDATE steps SET notes = '[["refused","check",""]]' WHERE state = 'refused';
    UPDATE heads SET json = replace(json, '"refusedAnswers":[]', '"refusedAnswers":[{"sequence":7,"text":"a","reason":"b"}]')
    WHERE run = (SELECT id FROM runs WHERE agent = 'researcher'); PRAGMA wal_checkpoint(TRUNCATE)`);
  db.close();
  const bytes = readFileSync(path);
  const old = { finished: [2, 0, 0], paused: [0, 0, 0], interrupted: [0, 0, 0] };

  const reader = closing(openStore(path, { readOnly: true }));
  expect(counts(reader)).toEqual(old);
  expect(names(reader, { objection: 'any' })).toEqual(['finished']);
  expect(reader.toolStats().find(({ toolName }) => toolName === 'everything')?.refusedByCheck).toBe(1);
  expect(readFileSync(path).equals(bytes)).toBe(true);

  closing(openStore(path)).save((await caughtRun()).run);
  expect(counts(reader)).toEqual({ ...old, caught: [3, 1, 4] });
});

it('a damaged head does not stop a listing', async () => {
  const store = recording();
  await caughtRun();
  await runReturning(1);
  const db = new Sqlite(store.path);
  db.exec("UPDATE heads SET json = json || '{' WHERE run = 1");
  db.close();
  expect(counts(store)).toEqual({ caught: [1, 1, 2], clerk: [0, 0, 0] });
  expect(names(store, { objection: 'refuse' })).toEqual(['caught']);
});

it('asks, notes, sources, withdrawn text and the reason on a waiting approval come back whole, or redacted', async () => {
  const [whole, redacted] = [recording(), recording({ redact: [WORD] })];
  const runs = [(await caughtRun()).run, (await pausedRun()).run, (await sourcedRun()).run];
  expect(runs[2].toolCalls[1].check?.sources).toHaveLength(1);
  for (const run of runs) {
    expect(jsonOf(whole.get(run.runId))).toEqual(jsonOf(run));
    expect(jsonOf(redacted.get(run.runId))).toEqual(JSON.parse(JSON.stringify(run).replaceAll(WORD, '[redacted]')));
  }
  expect(readFileSync(redacted.path, 'latin1') + readFileSync(`${redacted.path}-wal`, 'latin1')).not.toContain(WORD);
  expect(counts(redacted)).toEqual(counts(whole));
});
