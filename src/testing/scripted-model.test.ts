import { generateText, jsonSchema, stepCountIs, streamText } from 'ai';
import { Agent, Decimal, shape, tool } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';

const pay = tool({
  name: 'pay',
  description: 'Pay an invoice.',
  parameters: shape.object({
    id: shape.int64(),
    amount: shape.decimal(),
    urgent: shape.boolean(),
    lines: shape.array(shape.int32()),
    due: shape.dateTime(),
  }),
  execute: ({ id }) => `paid ${id}`,
});
const args = {
  id: 9007199254740992n,
  amount: new Decimal('1234567890.1234567890123'),
  urgent: true,
  lines: [1, 2],
  due: new Date('2026-01-02T03:04:05Z'),
};

describe.each(['whole', 'streamed'])('a %s reply', (mode) => {
  const run = (model, input = 'Pay.') => {
    const agent = new Agent({ name: 'clerk', instructions: 'Be brief.', model, tools: [pay] });
    return mode === 'whole' ? agent.run(input) : agent.stream(input).result;
  };

  test.each([
    [
      'literal',
      '{"id":9007199254740992,"amount":1234567890.1234567890123,"urgent":true,"lines":[1,2],"due":"2026-01-02T03:04:05.000Z"}',
    ],
    [
      'stringified',
      '{"id":"9007199254740992","amount":"1234567890.1234567890123","urgent":"true","lines":"[1,2]","due":"2026-01-02T03:04:05.000Z"}',
    ],
  ])('delivers %s arguments with every digit, whatever its id', async (delivery, sent) => {
    const model = scriptedModel([{ calls: [{ name: 'pay', args }] }, 'Paid.'], { delivery, modelId: 'gemini-like' });
    const { text, diagnostics } = await run(model);
    expect(text).toBe('Paid.');
    expect(diagnostics.toolCalls).toMatchObject([{ rawArguments: sent, arguments: args, outcome: 'succeeded' }]);
  });

  test('sends text arguments as they are, and keeps what it was asked', async () => {
    const model = scriptedModel([{ calls: [{ name: 'pay', args: '{"id":', id: 'mine' }] }, 'Sorry.']);
    const { diagnostics } = await run(model);
    expect(diagnostics.toolCalls[0]).toMatchObject({ id: 'mine', rawArguments: '{"id":', outcome: 'refused' });
    expect(model.requests).toMatchObject([
      { step: 0, streamed: mode === 'streamed', tools: [{ name: 'pay' }], toolResults: [] },
      { step: 1, toolResults: [{ id: 'mine', name: 'pay', isError: true, text: diagnostics.toolCalls[0].resultText }] },
    ]);
    expect(model.requests[0].prompt.map(({ role }) => role)).toEqual(['system', 'user']);
  });

  test('carries reasoning, usage and a finish reason', async () => {
    const usage = { input: 100, output: 20, cached: 60, reasoning: 8 };
    const { diagnostics } = await run(
      scriptedModel([{ reasoning: 'Let me see.', text: 'So', usage, finish: 'other' }]),
    );
    expect(diagnostics.chatCompletions[0]).toMatchObject({
      finishReason: 'other',
      response: { content: [{ type: 'reasoning', text: 'Let me see.' }, { text: 'So' }] },
      tokens: { inputTokens: 100, outputTokens: 20, cachedInputTokens: 60, reasoningTokens: 8 },
    });
  });

  test('is shared by parallel runs when it is a function', async () => {
    const model = scriptedModel(async ({ step, prompt, toolResults }) =>
      step === 0 ? { calls: [{ name: 'pay', args: { ...args, id: prompt[1].content[0].text } }] } : toolResults[0].text,
    );
    const results = await Promise.all(['1', '2', '3'].map((id) => run(model, id)));
    expect(results.map(({ text }) => text)).toEqual(['paid 1', 'paid 2', 'paid 3']);
  });

  test('is retried after a 429 and not after a 400', async () => {
    const { diagnostics } = await run(scriptedModel([{ error: { status: 429 } }, 'Hello.']));
    expect(diagnostics.chatCompletions.map(({ succeeded }) => succeeded)).toEqual([false, true]);
    await expect(run(scriptedModel([{ error: { status: 400, message: 'Too long.' } }, 'Hello.']))).rejects.toThrow(
      'HTTP 400: Too long.',
    );
  });

  test('says that the script ran out, and what the model was last told', async () => {
    const model = scriptedModel([{ calls: [{ name: 'pay', args }] }]);
    await expect(run(model)).rejects.toThrow(/script ran out: it has 1 turn,.*pay: paid 9007199254740992/s);
    expect(model.requests).toHaveLength(2);
    await expect(run(scriptedModel(() => undefined))).rejects.toThrow('it gave undefined at step 0');
  });

  test.each([
    [{ name: 'pay' }, '`calls` must be a list'],
    [[{ args }], "needs the tool's name"],
    [[{ name: { name: 'pay' } }], "needs the tool's name"],
  ])('shows how to write calls that are malformed (%#)', async (calls, message) => {
    await expect(run(scriptedModel([{ calls }]))).rejects.toThrow(message);
  });
});

test('a stream comes word by word, and can break after its text', async () => {
  const model = scriptedModel([{ text: 'Half an', error: { status: 503 } }, 'One two  three.']);
  const seen = [];
  for await (const event of new Agent({ name: 'a', model }).stream('Count.')) {
    if (event.type === 'text-delta' || event.type === 'answer-withdrawn') seen.push(event.text);
  }
  expect(seen).toEqual(['Half ', 'an', 'Half an', 'One ', 'two  ', 'three.']);
});

test("the AI SDK's own loops accept it", async () => {
  const setUp = () => ({
    model: scriptedModel(({ toolResults: [told] }) => told?.text ?? { calls: [{ name: 'twice', args: { n: 4 } }] }),
    tools: { twice: { inputSchema: jsonSchema({ type: 'object' }), execute: ({ n }) => n * 2 } },
    stopWhen: stepCountIs(2),
    prompt: 'Double 4.',
  });
  expect((await generateText(setUp())).text).toBe('8');
  expect(await streamText(setUp()).text).toBe('8');
});

test('a wrong script or delivery throws at once', () => {
  expect(() => scriptedModel('Hello.')).toThrow('list of turns');
  expect(() => scriptedModel([], { delivery: 'quoted' })).toThrow("'literal' or 'stringified'");
});
