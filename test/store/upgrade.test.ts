import { readFileSync } from 'node:fs';
import { openStore } from 'onrecord/store';
import { expect, it } from 'vitest';
import { agentsIn, chatOf, execute, runOf } from './chats.js';
import { closing, copyOf, jsonOf, recording, scratchPath } from './support.js';

const recordsIn = (store) => store.list().map(({ runId }) => jsonOf(store.get(runId)));

it.each([1, 2])('a file of version %i is read whole and unchanged, and knows which pause waits', (version) => {
  const path = copyOf(`version-${version}-chats.db`);
  const bytes = readFileSync(path);
  const store = closing(openStore(path, { readOnly: true }));
  const texts = recordsIn(store)[0].inputMessages.map(({ content }) => content);
  expect(texts).toEqual(Array.from({ length: 99 }, (_, index) => `Message ${index}.`));
  expect(agentsIn(store, { waiting: true })).toEqual(['waits']);
  expect(agentsIn(store, { search: 'Message 50', deep: true })).toEqual(['chat']);
  expect(agentsIn(store, { metadata: { ticket: 12 } })).toEqual(version === 1 ? [] : ['chat']);
  expect(store.toolStats({ conversation: { ownerId: 'ann' } })).toEqual([]);
  expect(readFileSync(path).equals(bytes)).toBe(true);
});

it.each(['version-1.db', 'version-1-chats.db'])(
  'the first write upgrades %s, under a reader, and changes no run',
  (file) => {
    const path = copyOf(file);
    const reader = closing(openStore(path, { readOnly: true }));
    const [records, waiting] = [recordsIn(reader), reader.list({ waiting: true })];
    recording({ path });
    const run = runOf({ inputMessages: chatOf('a', 20), metadata: { ticket: 12 } });
    expect(recordsIn(reader)).toEqual(expect.arrayContaining([jsonOf(run), ...records]));
    expect(reader.list({ waiting: true })).toEqual(waiting);
    expect(reader.list({ metadata: { ticket: 12 } })).toMatchObject([{ runId: run.runId, metadata: { ticket: 12 } }]);

    // Release 0eba3e1 refuses any version but 1. If it has the file open already, it fails for want of `inputMessages`.
    const sql = `SELECT user_version AS version, json -> 'inputMessages' AS input
    FROM pragma_user_version, heads ORDER BY run DESC LIMIT 1`;
    expect(execute(path, '', sql)).toEqual([{ version: 2, input: null }]);
  },
);

it('knows a pause of version 1 as resumed by the decided call alone, as under the OpenAI Agents SDK', () => {
  const path = copyOf('version-1-chats.db');
  execute(
    path,
    `DELETE FROM runs WHERE agent IN ('waits', 'left', 'mover');
    UPDATE heads SET json = json_remove(json, '$.inputMessages[1]') WHERE run = (SELECT id FROM runs WHERE agent = 'resumer')`,
  );
  const store = closing(openStore(path, { readOnly: true }));
  expect(agentsIn(store, { status: 'paused', waiting: false })).toEqual(['resumed']);
});

it('a pause of the first release is resumed by this one', () => {
  const store = recording({ path: copyOf('version-1-chats.db') });
  const paused = store.get(store.list({ agent: 'waits' })[0].runId);
  runOf({ history: [paused], inputMessages: paused.inputMessages });
  expect(store.list({ waiting: true })).toEqual([]);
});

it('stops when a later release upgrades the file that it has open', () => {
  const store = closing(openStore(scratchPath()));
  store.save(runOf({}));
  execute(store.path, 'PRAGMA user_version = 3');
  expect(() => store.save(runOf({}))).toThrow(expect.objectContaining({ code: 'newer' }));
});
