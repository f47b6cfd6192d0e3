import { Agent } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { inBothModes, lookUp, modes, orderTool, packages, runIn, serve, throughJson } from './harness.js';

const thinking = { reasoning: 'The order comes first.', signature: 'c2lnbmF0dXJl', calls: [lookUp('A1', 'call1')] };
const done = { text: 'Done.' };

const toAnthropic = (body) =>
  expect(body.messages[1].content).toEqual([
    { type: 'thinking', thinking: thinking.reasoning, signature: thinking.signature },
    { type: 'tool_use', id: 'call1', name: 'lookUp', input: { order: 'A1' } },
  ]);
const toResponses = (body) =>
  expect(body.input.slice(1, 3)).toMatchObject([
    { type: 'reasoning', id: 'rs_0', encrypted_content: thinking.signature, summary: [{ text: thinking.reasoning }] },
    { type: 'function_call', call_id: 'call1' },
  ]);
const expectReasoningSent = {
  anthropic: toAnthropic,
  'anthropic v3': toAnthropic,
  'openai responses': toResponses,
  'openai responses v3': toResponses,
  'openai-compatible': (body) => expect(body.messages[1].reasoning_content).toBe(thinking.reasoning),
  google: (body) =>
    expect(body.contents[1].parts).toMatchObject([
      { text: thinking.reasoning, thought: true },
      { functionCall: { name: 'lookUp' }, thoughtSignature: thinking.signature },
    ]),
};

describe.each(inBothModes(...Object.keys(expectReasoningSent)))('%s, %s', (name, mode) => {
  test('reasoning and its signature go back unchanged, also after a trip through JSON', async () => {
    const { server, model } = await serve(name, [thinking, done, done]);
    const settings = { providerOptions: { openai: { store: false } } };
    const agent = new Agent({ name: 'clerk', model, tools: orderTool().tools, settings });
    const { messages } = await runIn(mode, agent, 'Find A1.');
    expect(throughJson(messages)).toStrictEqual(messages);
    await runIn(mode, agent, [...throughJson(messages), { role: 'user', content: 'Thanks.' }]);
    expectReasoningSent[name](server.requests[1].body);
    expectReasoningSent[name](server.requests[2].body);
  });
});

describe.each(Object.keys(packages))('%s', (name) => {
  test('a streamed run says and sends the same as a whole one', async () => {
    const outcomes = [];
    for (const mode of modes) {
      const { server, model } = await serve(name, [{ text: 'Looking.', calls: [lookUp('A1'), lookUp('B2')] }, done]);
      const { text, messages } = await runIn(
        mode,
        new Agent({ name: 'clerk', model, tools: orderTool().tools }),
        'Go.',
      );
      const parts = messages.map(({ role, content }) => [
        role,
        typeof content === 'string' ? content : content.map((part) => part.type).sort(),
      ]);
      outcomes.push({ text, parts, results: server.requests[1].toolResults.map((result) => result.text) });
    }
    const parts = [
      ['user', 'Go.'],
      ['assistant', ['text', 'tool-call', 'tool-call']],
      ['tool', ['tool-result', 'tool-result']],
      ['assistant', ['text']],
    ];
    expect(outcomes).toEqual(Array(2).fill({ text: 'Done.', parts, results: ['found A1', 'found B2'] }));
  });
});

describe.each(modes)('settings, %s', (mode) => {
  const shared = { temperature: 0.25, maxOutputTokens: 77, stopSequences: ['END'], headers: { 'x-tenant': 'acme' } };

  test.each([
    [
      'openai chat',
      { openai: { user: 'u1' } },
      {
        temperature: 0.25,
        max_tokens: 77,
        stop: ['END'],
        user: 'u1',
        tool_choice: { function: { name: 'orders_find' } },
      },
    ],
    [
      'anthropic',
      { anthropic: { metadata: { userId: 'u1' } } },
      {
        temperature: 0.25,
        max_tokens: 77,
        stop_sequences: ['END'],
        metadata: { user_id: 'u1' },
        tool_choice: { name: 'orders_find' },
      },
    ],
    [
      'google',
      { google: { thinkingConfig: { thinkingBudget: 9 } } },
      {
        generationConfig: {
          temperature: 0.25,
          maxOutputTokens: 77,
          stopSequences: ['END'],
          thinkingConfig: { thinkingBudget: 9 },
        },
        toolConfig: { functionCallingConfig: { allowedFunctionNames: ['orders_find'] } },
      },
    ],
  ])("the agent's and the run's reach %s, with its own options", async (name, providerOptions, expected) => {
    const { server, model } = await serve(name, [done]);
    const agent = new Agent({
      name: 'clerk',
      model,
      instructions: 'Be brief.',
      tools: orderTool('orders.find').tools,
      settings: shared,
    });
    await runIn(mode, agent, 'Go.', { settings: { providerOptions, toolChoice: { toolName: 'orders.find' } } });
    expect(server.requests[0]).toMatchObject({ body: expected, headers: shared.headers });
    expect(server.requests[0].rawBody).toContain('Be brief.');
  });
});

test("a message's own provider options reach the provider", async () => {
  const { server, model } = await serve('anthropic', [done]);
  const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };
  await new Agent({ name: 'clerk', model }).run([{ role: 'user', content: 'Go.', providerOptions }]);
  expect(server.requests[0].body.messages[0].content).toEqual([
    { type: 'text', text: 'Go.', cache_control: { type: 'ephemeral' } },
  ]);
});

describe.each(inBothModes('openai-compatible', 'openai responses', 'anthropic', 'mistral', 'openai chat v3'))(
  'call ids, %s, %s',
  (name, mode) => {
    test.each([
      ['empty', ''],
      ['repeated', 'sameId123'],
    ])('calls with %s ids each run once and get their own result', async (_, id) => {
      const { server, model } = await serve(name, [
        { calls: [lookUp('A', id), lookUp('B', id)] },
        { calls: [lookUp('C', id)] },
        done,
      ]);
      const { tools, runs } = orderTool();
      await runIn(mode, new Agent({ name: 'clerk', model, tools }), 'Go.');
      const { toolCalls, toolResults } = server.requests[2];
      expect(runs).toEqual(['A', 'B', 'C']);
      expect(new Set(toolCalls.map((call) => call.id).filter(Boolean)).size).toBe(3);
      expect(toolResults).toEqual(toolCalls.map((call) => ({ id: call.id, text: `found ${call.args.order}` })));
    });
  },
);

describe('a conversation that began with another provider', () => {
  const ids = ['functions.lookUp:0', `call_${'x'.repeat(70)}`, 'aB3dE6gH9'];

  async function continued(name) {
    const first = await serve('openai-compatible', [{ calls: ids.map((id, index) => lookUp(`${index}`, id)) }]);
    const { tools } = orderTool();
    const { messages } = await new Agent({ name: 'clerk', model: first.model, tools, maxSteps: 1 })
      .run('Go.')
      .catch((error) => error);
    const { server, model } = await serve(name, [done]);
    const result = await new Agent({ name: 'clerk', model, tools }).run([
      ...messages,
      { role: 'user', content: 'Well?' },
    ]);
    expect(result.messages.slice(0, 3)).toEqual(messages);
    return server.requests[0];
  }

  test.each([
    ['mistral', /^[a-zA-Z0-9]{9}$/],
    ['anthropic', /^[\w-]{1,64}$/],
    ['openai chat', /^.{1,40}$/],
    ['openai responses', /^.{1,64}$/],
  ])('has call ids that %s accepts, and keeps its own in the messages', async (name, accepted) => {
    const { toolCalls, toolResults } = await continued(name);
    const sent = toolCalls.map((call) => call.id);
    expect(sent).toEqual([expect.stringMatching(accepted), expect.stringMatching(accepted), ids[2]]);
    expect(new Set(sent).size).toBe(3);
    expect(toolResults.map((result) => result.id)).toEqual(sent);
  });

  test("never has a user's message straight after results, which Mistral refuses", async () => {
    const { body } = await continued('mistral');
    expect(body.messages.map((message) => message.role).slice(-3)).toEqual(['tool', 'assistant', 'user']);
  });
});

describe.each(inBothModes('openai-compatible', 'openai chat', 'openai responses', 'google', 'openai chat v3'))(
  'usage, %s, %s',
  (name, mode) => {
    test('that the provider leaves out is marked incomplete', async () => {
      const usage = { input: 100, output: 20, cached: 30, reasoning: 5 };
      const { model } = await serve(name, [
        { calls: [lookUp('A')], usage },
        { ...done, usage: null },
      ]);
      const { diagnostics } = await runIn(mode, new Agent({ name: 'clerk', model, tools: orderTool().tools }), 'Go.');
      const reported = {
        inputTokens: 100,
        outputTokens: 20,
        totalTokens: 120,
        cachedInputTokens: 30,
        reasoningTokens: 5,
      };
      expect(diagnostics.chatCompletions[0].tokens).toEqual(reported);
      expect(diagnostics.totalTokenUsage).toEqual({ ...reported, incomplete: true });
    });
  },
);
