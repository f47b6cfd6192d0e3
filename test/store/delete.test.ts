import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { recordRun } from 'onrecord';
import { openStore } from 'onrecord/store';
import { expect, it, onTestFinished } from 'vitest';
import { agentsIn, bytesOf, chatOf, runOf, withFile } from './chats.js';
import { closing, recording } from './support.js';

it('deletes a chat or an owner, and no other', () => {
  const store = recording();
  for (const agentName of ['ann/1', 'ann/2', 'ann/2', 'bob/1']) {
    const [ownerId, chatId] = agentName.split('/');
    runOf({ agentName, conversation: { ownerId, chatId } });
  }
  expect(store.delete({ ownerId: 'ann', chatId: '1' })).toBe(1);
  expect(agentsIn(store)).toEqual(['bob/1', 'ann/2', 'ann/2']);
  expect([store.delete({ ownerId: 'ann' }), store.delete('no-such-run')]).toEqual([2, 0]);
  expect(agentsIn(store)).toEqual(['bob/1']);
});

it("leaves none of a run's text in the files, even where SQLite has moved its rows", () => {
  const store = recording();
  const runs = Array.from({ length: 400 }, (_, index) => {
    const [name, size] = [index % 3 ? 'gone' : 'kept', 1 + ((index * 37) % 60)];
    const options = { agentName: name, inputMessages: chatOf(name, 1, size), metadata: { note: `<${name} ${index}>` } };
    return runOf(options, (run) => run.startToolCall({ toolName: 'look' }).succeed(`<${name} 0>`.repeat(61 - size)));
  });
  store.delete(runs.filter(({ agentName }) => agentName === 'gone').map(({ runId }) => runId));
  const bytes = bytesOf(store.path);
  expect([bytes.includes('<gone'), bytes.includes('<kept')]).toEqual([false, true]);
});

it('says so if a reader keeps the text in the files, and finishes when it is repeated', async () => {
  const store = recording();
  const { runId } = runOf({ inputMessages: chatOf('gone', 1) });
  const reading =
    "db.exec('BEGIN; SELECT * FROM runs'); console.log(); process.stdin.on('end', () => db.close()).resume();";
  const reader = spawn(process.execPath, withFile(store.path, reading));
  onTestFinished(() => void reader.kill());
  await once(reader.stdout, 'data');
  expect(() => store.delete(runId)).toThrow(/deleted, but their text is still in the files/);
  reader.stdin.end();
  await once(reader, 'exit');
  expect(store.delete(runId)).toBe(0);
  expect(bytesOf(store.path).includes('<gone')).toBe(false);
});

it('keeps a run that is being recorded, and says so', async () => {
  const store = recording();
  const ended = runOf({});
  await recordRun({ agentName: 'live' }, ({ runId }) => {
    expect(() => store.delete([ended.runId, runId])).toThrow(`Run ${runId} is still being recorded`);
  });
  expect(store.list()).toMatchObject([{ agentName: 'live', status: 'succeeded' }]);
});

it('refuses a sub-run, a read-only store, and anything that could name too much', () => {
  const store = recording();
  const { runId, subRuns } = runOf({ conversation: { ownerId: 'ann', chatId: '1' } }, () => runOf({}));
  expect(() => store.delete(subRuns[0].runId)).toThrow(`is a part of run ${runId}`);
  expect(() => closing(openStore(store.path, { readOnly: true })).delete(runId)).toThrow(/readOnly/);
  for (const target of [undefined, {}, { chatId: '1' }, { ownerId: 'ann', chatId: undefined }, [runId, 7]])
    expect(() => store.delete(target)).toThrow(/store.delete takes a run's id/);
  expect(store.list()).toMatchObject([{ subRunCount: 1 }]);
});
