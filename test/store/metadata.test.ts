import { recordRun } from 'onrecord';
import { openStore } from 'onrecord/store';
import { expect, it } from 'vitest';
import { agentWith, callingWith } from '../support/agents.js';
import { agentsIn, bytesOf, runOf } from './chats.js';
import { closing, jsonOf, recording, scratchPath } from './support.js';

it("keeps an Agent's metadata, which its sub-agent inherits, and gives it in the summary", async () => {
  const store = recording();
  const helper = agentWith(['Helped.'], [], { name: 'helper' }).asTool({ description: 'Helps.' });
  const metadata = { user: 'ann', ticket: 12, beta: true, $: 'a\0b' };
  const { diagnostics } = await agentWith([callingWith('helper', { input: 'Help.' }), 'Done.'], [helper]).run('Go.', {
    metadata,
  });
  expect(store.get(diagnostics.runId)?.subRuns[0]?.metadata).toEqual(metadata);
  expect(jsonOf(store.get(diagnostics.runId))).toEqual(jsonOf(diagnostics));
  expect(store.list({ metadata }).map((run) => run.metadata)).toEqual([metadata]);
});

it('filters runs and tool counts by metadata and conversation, in a run or below it', async () => {
  const store = recording();
  const calling = (run) => run.startToolCall({ toolName: 'look' }).succeed();
  const chat = (ownerId, chatId) => ({ agentName: `${ownerId}/${chatId}`, conversation: { ownerId, chatId } });
  runOf({ ...chat('ann', '1'), metadata: { ticket: 12, release: 'a' } }, calling);
  runOf({ ...chat('ann', '2'), metadata: { ticket: '12', release: 'b' } }, calling);
  runOf(chat('bob', '1'), calling);
  await recordRun({ agentName: 'outer' }, () => runOf({ ...chat('cy', '1'), metadata: { ticket: 13 } }));

  expect(agentsIn(store, { metadata: { ticket: 12 } })).toEqual(['ann/2', 'ann/1']);
  expect(agentsIn(store, { metadata: { ticket: '12', release: 'a' } })).toEqual(['ann/1']);
  expect(agentsIn(store, { metadata: { release: 12 } })).toEqual([]);
  expect(agentsIn(store, { metadata: { ticket: 13 }, conversation: { ownerId: 'cy' } })).toEqual(['outer']);
  expect(agentsIn(store, { conversation: { ownerId: 'ann' } })).toEqual(['ann/2', 'ann/1']);
  const conversation = { ownerId: 'bob', chatId: '1' };
  expect(store.list({ conversation })).toMatchObject([{ agentName: 'bob/1', conversation }]);
  expect(store.toolStats({ conversation: { ownerId: 'ann' } })).toMatchObject([{ calls: 2 }]);
  expect(store.toolStats({ metadata: { release: 'b' } })).toMatchObject([{ calls: 1 }]);
});

it('finds the same runs when thousands match', async () => {
  const store = closing(openStore(scratchPath()));
  const busy = await recordRun({ agentName: 'busy', metadata: { release: 'a' } }, async (run) => {
    for (let count = 0; count < 2010; count++) await recordRun({ agentName: 'part' }, () => {});
    return run;
  });
  for (const run of [busy.diagnostics, runOf({ metadata: { release: 'b' } })]) store.save(run);
  expect(agentsIn(store, { metadata: { release: 'a' } })).toEqual(['busy']);
});

it('redacts metadata and ids, and still tells one owner from another', () => {
  const store = recording({ redact: [/\w+@example\.com/, { field: 'token' }] });
  for (const name of ['ann', 'bob']) {
    const [ownerId, token] = [`${name}@example.com`, 'hunter22'];
    runOf({ agentName: name, conversation: { ownerId, chatId: '1' }, metadata: { user: ownerId, token } });
  }
  expect(store.list({ conversation: { ownerId: 'ann@example.com' } })).toMatchObject([
    {
      agentName: 'ann',
      conversation: { ownerId: '[redacted]' },
      metadata: { user: '[redacted]', token: '[redacted]' },
    },
  ]);
  expect(store.list({ metadata: { token: 'hunter22' } })).toEqual([]);
  store.close();
  expect(bytesOf(store.path)).not.toMatch(/example\.com|hunter22/);
});

it.each([
  [{ metadata: { user: undefined } }, /`metadata` must be an object of strings/],
  [{ metadata: new Map([['user', 'ann']]) }, /`metadata` must be/],
  [{ metadata: null }, /`metadata` must be/],
  [{ conversation: 'chat-1' }, /`conversation` must be \{ ownerId \}/],
  [{ conversation: { chatId: '1' } }, /`conversation` must be/],
  [{ conversation: { ownerId: 'ann', chatId: undefined } }, /`conversation` must be/],
  [{ waiting: 'false' }, /true or false/],
])('refuses the query %o, which would list too much', (query, message) => {
  expect(() => recording().list(query)).toThrow(message);
});
