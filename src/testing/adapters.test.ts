import { generateText, stepCountIs } from 'ai';
import { Agent, captureDiagnostics, shape, tool } from 'onrecord';
import { toAiSdkTools, withRecord } from 'onrecord/ai-sdk';
import { replay, scriptedModel } from 'onrecord/testing';
import { expect, test } from 'vitest';

const next = (step) =>
  tool({ name: 'next', parameters: shape.object({ id: shape.int64() }), execute: ({ id }) => ({ id: id + step }) });

test("a run of the AI SDK replays against today's tools, or an agent that has them", async () => {
  const model = scriptedModel([{ calls: [{ name: 'next', args: { id: 9007199254740993n } }] }, 'Done.']);
  const saved = await captureDiagnostics(async (capture) => {
    await generateText(
      withRecord({ model, tools: toAiSdkTools({ next: next(1n) }), prompt: 'Go.', stopWhen: stepCountIs(2) }),
    );
    return JSON.stringify(capture.lastRunDiagnostics);
  });
  for (const target of [(tools) => tools, (tools) => new Agent({ name: 'clerk', model, tools })]) {
    expect((await replay(saved, target([next(1n)]))).difference).toBeNull();
    expect((await replay(saved, target([next(2n)]))).difference).toMatchObject({
      recorded: '9007199254740994',
      replayed: '9007199254740995',
    });
  }
  expect(model.requests).toHaveLength(2);
});

test('an AI SDK loop inside a replayed tool sends no request', async () => {
  const inner = scriptedModel(() => 'Hi.');
  const tools = [
    tool({ name: 'ask', execute: async () => (await generateText(withRecord({ model: inner, prompt: 'Hi.' }))).text }),
  ];
  const { diagnostics } = await new Agent({
    name: 'clerk',
    tools,
    model: scriptedModel([{ calls: [{ name: 'ask' }] }, 'Done.']),
  }).run('Go.');
  await expect(replay(diagnostics, tools)).rejects.toThrow('would ask a live model');
  expect(inner.requests).toHaveLength(1);
});
