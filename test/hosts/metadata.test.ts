import { Command, MemorySaver } from '@langchain/langgraph';
import * as ai from 'ai';
import { createAgent } from 'langchain';
import { recordRun } from 'onrecord';
import { toAiSdkTools, withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { toLangChainTools, withRecord as withLangChain } from 'onrecord/langchain';
import { describe, expect, test } from 'vitest';
import { recording } from '../store/support.js';
import { calling, callingWith, deferred, doing } from '../support/agents.js';
import { addedBy } from './ai-major.js';
import { langChainModel } from './langchain-model.js';
import { conversation, pausingHosts } from './pausing-hosts.js';
import { serve } from './serve.js';

const done = { text: 'Done.' };
const refunding = callingWith('refund', { order: 'A1' });
const checks = { refund: () => ({ ask: 'Is it right?' }) };
const pay = doing('pay', () => 'paid', { needsApproval: true });

describe.each(Object.keys(pausingHosts))('%s', (name) => {
  test('puts metadata on record, where a run inside a tool inherits it, and refuses a bad value', async () => {
    const server = await serve([callingWith('look', { order: 'A1' }), done]);
    const look = () => recordRun({ agentName: 'inner', metadata: { part: 2 } }, () => 'ok');
    const run = pausingHosts[name]({ server, executes: { look, refund: look }, input: 'Go.' });
    await expect(run({ metadata: { user: {} } })).rejects.toThrow('metadata.user must be a string');
    const { promise, resolve } = deferred();
    await run({ metadata: { user: 'ann' }, onRecord: resolve });
    const { metadata, subRuns } = await promise;
    expect([metadata, subRuns[0].metadata]).toEqual([{ user: 'ann' }, { user: 'ann', part: 2 }]);
  });

  test.each([true, false])('a resumed run no longer waits in the store (history: %s)', async (keepsHistory) => {
    const store = recording();
    const { next, records } = await conversation(name, [refunding, done], { checks, keepsHistory });
    await next();
    expect(store.list({ waiting: true })).toHaveLength(1);
    await next(true);
    expect(records.map((run) => run.resumedRunId)).toEqual([undefined, keepsHistory ? records[0].runId : undefined]);
    expect(store.list({ waiting: true })).toEqual([]);
  });

  test('asking the same again resumes nothing', async () => {
    const { next, records } = await conversation(name, [refunding], { checks });
    await next();
    const run = pausingHosts[name]({ server: await serve([done]), executes: {}, input: 'Go.' });
    const { promise, resolve } = deferred();
    await run({ history: records, onRecord: resolve });
    expect((await promise).resumedRunId).toBeUndefined();
  });
});

test('two pauses that nothing tells apart both go on waiting when one is resumed without history', async () => {
  const store = recording();
  const same = { calls: [{ ...refunding.calls[0], id: 'call_0' }] };
  const start = () => conversation('AI SDK', [same, done], { checks, keepsHistory: false });
  const [first, second] = [await start(), await start()];
  await first.next();
  await second.next();
  await first.next(true);
  expect(store.list({ waiting: true })).toHaveLength(2);
});

describe.each([true, false])('who decided %s is on record', (approved) => {
  test('from an AI SDK approval response', async () => {
    const given = { model: (await serve([calling('pay'), done])).model(), tools: toAiSdkTools({ pay }) };
    const messages = [{ role: 'user', content: 'Pay.' }];
    const paused = await ai.generateText(withAiSdk({ ...given, messages }));
    const { approvalId } = paused.content.find(({ type }) => type === 'tool-approval-request');
    const content = [{ type: 'tool-approval-response', approvalId, approved, by: 'ann' }];
    messages.push(...(await addedBy(paused)), { role: 'tool', content });
    const { promise, resolve } = deferred();
    await ai.generateText(withAiSdk({ ...given, messages }, { onRecord: resolve }));
    expect((await promise).toolCalls[0].approval).toMatchObject({ approved, by: 'ann' });
  });

  test("from LangGraph's resume value", async () => {
    const model = langChainModel(await serve([calling('pay'), done]));
    const records = [];
    const agent = withLangChain(
      createAgent({ model, tools: toLangChainTools([pay]), checkpointer: new MemorySaver() }),
      { onRecord: (record) => records.push(record) },
    );
    const config = { configurable: { thread_id: '1' } };
    await agent.invoke({ messages: 'Pay.' }, config);
    await agent.invoke(new Command({ resume: { approved, by: 'ann' } }), config);
    expect(records[1].toolCalls[0].approval).toMatchObject({ approved, by: 'ann' });
  });
});
