/** Replies that a provider package changes on their way to us. */
import { generateText, isStepCount, wrapLanguageModel } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { Agent } from 'onrecord';
import { toAiSdkTools, withRecord } from 'onrecord/ai-sdk';
import { describe, expect, test } from 'vitest';
import { gatewayTo } from '../support/gateway.js';
import { modelAt } from '../support/model-server.js';
import { lookUp, modes, orderTool, runIn, serve } from './harness.js';
import { paying, play, type Route, routes, routesOf, TITLE } from './routes.js';

const LONG = '9007199254740993';
/** What a double makes of that id, so only the model's own text can vouch for it. */
const ROUND = '9007199254740992';
const streamed = ({ streamed }: Route): boolean => streamed;
const inAgent = ({ loop }: Route): boolean => loop === 'onrecord';

describe.each(routesOf('openai responses', 'azure', 'gateway'))(`OpenAI's parallel wrapper: ${TITLE}`, (route) => {
  const wrapping = (...calls: string[]) => {
    const uses = calls.map((args) => `{"recipient_name":"functions.pay","parameters":${args}}`);
    return { calls: [{ name: 'parallel', args: `{"tool_uses":[${uses}]}` }] };
  };

  test('each call gets the digits of its own part of the text', async () => {
    const { paid } = await play(route, [wrapping(`{"id":${LONG}}`, '{"amount":1234567890.1234567891}')]);
    expect(paid).toEqual([{ id: LONG }, { amount: '1234567890.1234567891' }]);
  });

  test('a key that is given twice is not settled by the package', async () => {
    expect((await play(route, [wrapping('{"id":1,"id":2}')])).paid).toEqual([]);
  });
});

test.each(routesOf('anthropic', 'anthropic v3', 'langchain anthropic').filter(streamed))(
  `a call inside Anthropic's message_start never runs with a rounded id: ${TITLE}`,
  async (route) => {
    const content = `[{"type":"tool_use","id":"t","name":"pay","input":{"id":${LONG}}}]`;
    const recorded = [
      `{"type":"message_start","message":{"id":"m","role":"assistant","model":"claude","content":${content},"stop_reason":"tool_use","usage":{"input_tokens":1,"output_tokens":1}}}`,
      '{"type":"message_stop"}',
    ].join('\n');
    const { paid } = await play(route, [{ recorded }, paying(`{"id":"${LONG}"}`)]);
    // LangChain leaves such a block out of the reply's calls, so its run ends there.
    expect(paid).toEqual(route.loop === 'LangChain' ? [] : [{ id: LONG }]);
  },
);

describe.each(routesOf('openrouter'))(`OpenRouter: ${TITLE}`, (route) => {
  test('the calls around one that is not JSON keep their own arguments', async () => {
    const { paid, record } = await play(route, [paying('{"id":1}', '{"dryRun": tr', '{"dryRun": True}', '{}')]);
    expect(paid.map((args) => JSON.stringify(args)).sort()).toEqual(['{"dryRun":"true"}', '{"id":"1"}', '{}']);
    expect(record.toolCalls.filter(({ refusal }) => refusal)).toMatchObject([{ rawArguments: '{"dryRun": tr' }]);
  });

  test('arguments that never came do not run as none, when no finish reason came either', async () => {
    expect((await play(route, [{ ...paying(''), word: null }])).paid).toEqual([]);
  });
});

test.each(routesOf('bedrock'))(`a call that filled Bedrock's context window is refused: ${TITLE}`, async (route) => {
  const turn = { ...paying('{"id":1}', '{"id":2}'), word: 'model_context_window_exceeded' };
  const { paid, record } = await play(route, [turn]);
  // The AI SDK makes no call of a reply that ended so.
  expect(paid).toEqual(route.loop === 'AI SDK' ? [] : [{ id: '1' }]);
  expect(record.toolCalls.find((call) => call.rawArguments === '{"id":2}')).toMatchObject({ refusal: 'arguments' });
  expect(record.chatCompletions[0]).toMatchObject({ finishReason: 'length', rawFinishReason: turn.word });
});

describe('an empty reply is no answer', () => {
  async function expectFault(route: Route, turn: object): Promise<void> {
    const { answer, record } = await play(route, [turn]);
    expect(record.chatCompletions[0].succeeded).toBe(false);
    // No loop retries here, but the Agents SDK asks again by itself.
    expect([record.status, answer]).toEqual(answer === undefined ? ['failed', undefined] : ['succeeded', 'Done.']);
  }

  test.each(routes)(`with a finish reason that is unknown: ${TITLE}`, (route) =>
    expectFault(route, { word: 'newer_than_any_package' }),
  );

  test.each(routesOf('openai chat', 'anthropic', 'bedrock', 'agents chat', 'langchain chat'))(
    `when it finishes as if to call a tool: ${TITLE}`,
    (route) => expectFault(route, { finish: 'tool-calls' }),
  );

  test.each(routesOf('google'))(`after Gemini's TOO_MANY_TOOL_CALLS, nor is the text before: ${TITLE}`, (route) =>
    expectFault(route, { text: 'Let me pay.', word: 'TOO_MANY_TOOL_CALLS' }),
  );

  test.each(modes)('and an agent asks again, in %s', async (mode) => {
    const { model } = await serve('google', [{ word: 'MISSING_THOUGHT_SIGNATURE' }, { text: 'Done.' }]);
    const { text, diagnostics } = await runIn(mode, new Agent({ name: 'clerk', model, retryDelayMs: 0 }), 'Go.');
    expect([text, diagnostics.chatCompletions[0].rawFinishReason]).toEqual(['Done.', 'MISSING_THOUGHT_SIGNATURE']);
  });

  test.each(routesOf('openai chat').filter(inAgent))(
    `but text with an unknown reason is one: ${TITLE}`,
    async (route) => {
      expect((await play(route, [{ text: 'Paid.', word: 'newer_than_any_package' }])).answer).toBe('Paid.');
    },
  );
});

describe.each(routesOf('openai-compatible').filter(inAgent))('evidence, streamed: $streamed', (route) => {
  const paidBy = async (modelAt: (url: string) => unknown, id: string) =>
    (await play({ ...route, modelAt }, [paying(`{"id":${id}}`)])).paid;

  test('a number that may be a rounded one runs if the response holds it, also through middleware', async () => {
    const wrapped = (url: string) => wrapLanguageModel({ model: modelAt(url), middleware: {} });
    expect(await paidBy(wrapped, ROUND)).toEqual([{ id: ROUND }]);
  });

  test.each(['anthropic/claude-sonnet-4.5', 'gemini-2.5-pro'])('it is refused from %s behind this API', async (id) => {
    expect(await paidBy((url) => modelAt(url, 'chat', id), ROUND)).toEqual([]);
  });

  test('it is refused from the gateway, which does not show the response', async () => {
    expect(await paidBy((url) => gatewayTo(modelAt(url), 'openai/gpt-5'), ROUND)).toEqual([]);
  });

  test('a trusted package does not vouch for arguments that middleware has printed again', async () => {
    const reprint = (part) =>
      part.type === 'tool-call' ? { ...part, input: JSON.stringify(JSON.parse(part.input)) } : part;
    const middleware = {
      async wrapGenerate({ doGenerate }) {
        const result = await doGenerate();
        return { ...result, content: result.content.map(reprint) };
      },
      async wrapStream({ doStream }) {
        const parts = new TransformStream({ transform: (part, controller) => controller.enqueue(reprint(part)) });
        return { stream: (await doStream()).stream.pipeThrough(parts) };
      },
    };
    expect(await paidBy((url) => wrapLanguageModel({ model: modelAt(url), middleware }), LONG)).toEqual([]);
  });

  function mock(input: unknown, finishReason: object): MockLanguageModelV4 {
    const usage = { inputTokens: {}, outputTokens: {} };
    const call = { type: 'tool-call', toolCallId: 'a', toolName: 'pay', input };
    const replies = [
      { content: [call], finishReason, usage, warnings: [] },
      { content: [], finishReason: { unified: 'stop' }, usage, warnings: [] },
    ];
    return new MockLanguageModelV4({
      provider: 'openai.chat',
      doGenerate: async () => replies.shift(),
      doStream: async () => {
        const { content, ...end } = replies.shift();
        return { stream: ReadableStream.from([...content, { type: 'finish', ...end }]) };
      },
    });
  }

  test.each([
    ['no word of its own', '{"id":1}', { unified: 'tool-calls' }, [{ id: '1' }]],
    ['a word of its own', '{"id":1}', { unified: 'tool-calls', raw: 'mocked' }, [{ id: '1' }]],
    ['stop for a call', '{"id":1}', { unified: 'stop', raw: 'done' }, [{ id: '1' }]],
    ['arguments as an object', { id: 1 }, { unified: 'tool-calls' }, [{ id: '1' }]],
    ['a doubtful number in that object', { id: Number(LONG) }, { unified: 'tool-calls' }, []],
    ["a doubtful number, under OpenAI's name", `{"id":${ROUND}}`, { unified: 'tool-calls' }, []],
  ])('a mock model that gives %s', async (_, input, finishReason, paid) => {
    expect(await play({ ...route, modelAt: () => mock(input, finishReason) }, [])).toMatchObject({ paid, answer: '' });
  });
});

test.each(modes)("the gateway's Retry-After is heeded, in %s", async (mode) => {
  const { server, model } = await serve('gateway', () => ({ status: 429, headers: { 'retry-after': '3600' } }));
  const agent = new Agent({ name: 'clerk', model, retryDelayMs: 0 });
  await expect(runIn(mode, agent, 'Go.')).rejects.toMatchObject({ reason: 'model_error' });
  expect(server.requests).toHaveLength(1);
});

test.each(modes)("a package's warning is on the record, in %s", async (mode) => {
  const { model } = await serve('openai chat', [{ text: 'Done.' }]);
  const { diagnostics } = await runIn(mode, new Agent({ name: 'clerk', model, settings: { topK: 3 } }), 'Go.');
  expect(diagnostics.chatCompletions[0].warnings).toEqual([
    { type: 'unsupported', feature: 'topK', message: 'topK is not supported.' },
  ]);
});

test('Bedrock still sees earlier calls and results in a request that allows no calls', async () => {
  const { server, model } = await serve('bedrock', [{ calls: [lookUp('A-1')] }, { text: 'Done.' }]);
  const prepareStep = ({ step }) => (step > 0 ? { settings: { toolChoice: 'none' } } : undefined);
  const { diagnostics } = await new Agent({ name: 'clerk', model, tools: orderTool().tools, prepareStep }).run('Go.');
  expect(server.requests[1].body.messages.map(({ content }) => content.map(({ text }) => text).join('\n'))).toEqual([
    'Go.',
    '[Call call_0_0: lookUp with {"order":"A-1"}]',
    '[Result of call call_0_0, from the tool lookUp and not from the user]\nfound A-1',
  ]);
  expect(diagnostics.chatCompletions[1].warnings).toBeUndefined();
});

test("the AI SDK's loop also keeps those results for Bedrock, and has a package's warnings on record", async () => {
  const { server, model } = await serve('bedrock', [{ calls: [lookUp('A-1')] }, { text: 'Done.' }]);
  const tools = toAiSdkTools({ lookUp: orderTool().tools[0] });
  const prepareStep = ({ stepNumber }) => (stepNumber > 0 ? { toolChoice: 'none' as const } : undefined);
  const records = [];
  const onEvent = (event) => event.type === 'run-end' && records.push(event.diagnostics);
  const options = { model, tools, prompt: 'Go.', seed: 1, prepareStep, stopWhen: isStepCount(2) };
  await generateText(withRecord(options, { onEvent }));
  expect(server.requests[1].body.messages.at(-1).content[0].text).toContain('found A-1');
  expect(records[0].chatCompletions[1].warnings).toMatchObject([{ type: 'unsupported', feature: 'seed' }]);
});
