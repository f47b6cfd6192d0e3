import { anthropic } from '@ai-sdk/anthropic';
import * as ai from 'ai';
import { toAiSdkTools, withRecord } from 'onrecord/ai-sdk';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { orderTool } from '../providers/harness.js';
import { startModelServer } from '../support/model-server.js';

test("a tool stays callable from Anthropic's code execution", async () => {
  const server = await startModelServer([{ text: 'Done.' }]);
  onTestFinished(server.close);
  const tools = { code: anthropic.tools.codeExecution_20250825(), ...toAiSdkTools({ lookUp: orderTool().tools[0] }) };
  await ai.generateText(
    withRecord({
      model: server.model('anthropic'),
      prompt: 'Go.',
      tools,
      experimental_toolCallers: { lookUp: ['code'] },
    }),
  );
  expect(server.requests[0].body.tools[1]).toMatchObject({
    name: 'lookUp',
    allowed_callers: ['code_execution_20250825'],
  });
});

test('a local caller and the calls that it makes are checked, and on record', async () => {
  const server = await startModelServer([
    { calls: [{ name: 'batch', args: { orders: '["A","B"]' } }] },
    { text: 'Done.' },
  ]);
  onTestFinished(server.close);
  const { tools: own, runs } = orderTool();
  const inputSchema = z.object({ orders: z.array(z.string()) });
  const batch = ai.experimental_toolCaller(ai.tool({ inputSchema, execute: () => 'Not bound.' }), {
    type: 'local',
    bind: ({ lookUp }) =>
      ai.tool({
        inputSchema,
        async execute({ orders }, options) {
          for (const order of orders) await lookUp.execute({ order }, { ...options, toolCallId: order }).catch(String);
          return 'Looked.';
        },
      }),
  });
  const records = [];
  const given = {
    model: server.model(),
    prompt: 'Go.',
    stopWhen: ai.isStepCount(3),
    tools: { batch, ...toAiSdkTools({ lookUp: own[0] }) },
    experimental_toolCallers: { lookUp: ['batch'] },
  };
  const checks = { lookUp: ({ order }) => (order === 'B' ? { refuse: 'Not that one.' } : undefined) };
  await ai.generateText(withRecord(given, { checks, onRecord: (record) => void records.push(record) }));
  expect(runs).toEqual(['A']);
  expect(records[0].toolCalls.map(({ toolName, outcome }) => `${toolName} ${outcome}`)).toEqual([
    'batch succeeded',
    'lookUp succeeded',
    'lookUp refused',
  ]);
});
