import { statSync } from 'node:fs';
import { openStore } from 'onrecord/store';
import { expect, it } from 'vitest';
import { agentsIn, bytesOf, chatOf, execute, runOf } from './chats.js';
import { closing, jsonOf, recording, scratchPath } from './support.js';

const system = (turn) => ({ role: 'system', content: `It is ${turn} o'clock.` });

it.each([
  ['as the input', (chat) => ({ inputMessages: chat })],
  ['behind a first message that changes', (chat) => ({ inputMessages: [system(chat.length), ...chat] })],
  ['only in the request, as a host with sessions does', (chat) => ({ inputMessages: chat.slice(-1), request: chat })],
])('grows in line with a chat that each run repeats %s, with a new handle for each', (_, optionsFor) => {
  const path = scratchPath();
  const sizes = [];
  for (let turn = 1; turn <= 60; turn++) {
    const store = openStore(path);
    const run = runOf(optionsFor(chatOf('a', turn, 200)));
    store.save(JSON.stringify(run));
    if (turn % 20 === 0) expect(jsonOf(store.get(run.runId))).toEqual(jsonOf(run));
    store.close();
    sizes.push(statSync(path).size);
  }
  // A turn adds 2.4 kB of messages, and the chat has 100 kB on average by then.
  expect((sizes[59] - sizes[19]) / 40).toBeLessThan(10_000);
});

it('keeps a list of equal messages, and odd characters, as they are', () => {
  const store = recording();
  const runs = [...'abcdefghijklmnopqrst'].map((letter) =>
    runOf({ inputMessages: Array(150).fill({ role: 'user', content: `${letter}\0\ud800` }) }),
  );
  for (const run of runs) expect(store.get(run.runId)?.inputMessages).toEqual(run.inputMessages);
});

it('leaves every other run whole as runs are deleted in any order, and at the end leaves no text', () => {
  const store = recording();
  const runs = Array.from({ length: 24 }, (_, turn) => runOf({ inputMessages: chatOf('a', turn + 1) }));
  const other = runOf({ inputMessages: chatOf('b', 20) });
  for (let step = 0; runs.length > 0; step += 7) {
    expect(store.delete(runs.splice(step % runs.length, 2).map(({ runId }) => runId))).toBeGreaterThan(0);
    for (const run of [...runs, other]) expect(jsonOf(store.get(run.runId))).toEqual(jsonOf(run));
  }
  store.close();
  expect(bytesOf(store.path)).not.toContain('<a ');
  expect(bytesOf(store.path)).toContain('<b 7>');
});

it('prunes the first runs of a chat and keeps the later ones whole', () => {
  const store = closing(openStore(scratchPath()));
  const [old, gone, recent] = [chatOf('a', 20), chatOf('b', 20), chatOf('a', 21)].map((inputMessages) =>
    jsonOf(runOf({ inputMessages })),
  );
  for (const run of [old, gone]) store.save({ ...run, startedAt: 0, completedAt: 1 });
  store.save(recent);
  expect(store.prune({ olderThanDays: 1 })).toBe(2);
  expect(jsonOf(store.get(recent.runId))).toEqual(recent);
  store.close();
  expect(bytesOf(store.path)).not.toContain('<b ');
});

it('finds the text of a shared message with deep, in just the runs that have it', () => {
  const store = recording();
  for (const turns of [10, 20, 30]) runOf({ agentName: `${turns}`, inputMessages: chatOf('a', turns) });
  runOf({ agentName: 'request', request: chatOf('a', 20) });
  expect(agentsIn(store, { search: '<a 25>', deep: true })).toEqual(['request', '30', '20']);
});

it('redacts a shared message, also of a secret that the run only meets later', () => {
  const store = recording({ redact: ['listed-secret', { field: 'password' }] });
  const inputMessages = [...chatOf('a', 20), { role: 'user', content: 'listed-secret and learned-secret' }];
  const { runId } = runOf({ inputMessages }, (run) =>
    run.startToolCall({ toolName: 'logIn', arguments: { password: 'learned-secret' } }).succeed(),
  );
  expect(store.get(runId)?.inputMessages.at(-1)?.content).toBe('[redacted] and [redacted]');
  expect(store.list({ search: '-secret', deep: true })).toEqual([]);
});

it.each([
  ['changed', "UPDATE pieces SET json = replace(json, '<a 3>', '<a 4>')"],
  ['missing', "DELETE FROM pieces WHERE instr(json, '<a 3>')"],
])('refuses a run of which a shared message is %s, and goes on with the others', (_, damage) => {
  const store = recording();
  const { runId } = runOf({ inputMessages: chatOf('a', 20) });
  execute(store.path, damage);
  expect(() => store.get(runId)).toThrow(expect.objectContaining({ code: 'damaged' }));
  expect(store.get(runOf({ inputMessages: chatOf('b', 20) }).runId)?.inputMessages).toHaveLength(39);
});

it('clears up after a process of the first release that deletes a run', () => {
  const store = recording();
  runOf({ inputMessages: chatOf('a', 20), metadata: { user: 'ann' } });
  execute(store.path, 'DELETE FROM steps; DELETE FROM heads; DELETE FROM runs');
  runOf({});
  expect(store.list({ metadata: { user: 'ann' } })).toEqual([]);
  store.delete([]);
  store.close();
  expect(bytesOf(store.path)).not.toContain('<a ');
});
