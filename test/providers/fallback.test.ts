import { readUIMessageStream, wrapLanguageModel } from 'ai';
import { Agent, RunError } from 'onrecord';
import { chatRoute, toUIMessageStream } from 'onrecord/ai-sdk';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { sqlitePlace } from '../conversations/support.js';
import { ChatClient } from '../hosts/chat-client.js';
import { modelAt, type Turn } from '../support/model-server.js';
import { lookUp, modes, orderTool, runIn, throughJson } from './harness.js';
import { attemptsIn, down, overloaded, provider, warningsOf } from './strict-provider.js';

const done = { text: 'Done.' };
const agentOn = ([first, ...others], options = {}) =>
  new Agent({
    name: 'clerk',
    model: first.model,
    fallbackModels: others.map(({ model }) => model),
    tools: orderTool().tools,
    maxRetries: 0,
    retryDelayMs: 0,
    ...options,
  });
const failureOf = (run) =>
  run.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe.each(modes)('in %s', (mode) => {
  test('a run that starts on Anthropic with reasoning, and meets a 529, finishes on OpenAI, Google and Mistral in turn', async () => {
    const step = (maker, id?) => ({
      reasoning: `${maker} thinks.`,
      signature: btoa(maker),
      calls: [{ name: 'orders_find', args: { order: maker }, id }],
    });
    const all = [
      await provider('anthropic', step('Claude', 'toolu_01A09q90qw90lq917835lq9'), overloaded, overloaded),
      await provider('openai responses', step('GPT', 'call_Vx1Z8Qq3LrT0aYb7NcKd2WfE')),
      await provider((url) => modelAt(url, 'gemini', 'gemini-3-pro-preview'), step('Gemini')),
      await provider('mistral', done),
    ];
    const { tools, runs } = orderTool('orders.find');
    const settings = { providerOptions: { anthropic: { thinking: { type: 'enabled', budgetTokens: 1024 } } } };
    const agent = agentOn(all, { tools, settings, maxRetries: 1 });
    const { text, diagnostics } = await runIn(mode, agent, 'Find them.');

    expect(text).toBe('Done.');
    expect(all.flatMap(({ broken }) => broken)).toEqual([]);
    expect(runs).toEqual(['Claude', 'GPT', 'Gemini']);
    expect(attemptsIn(diagnostics)).toEqual([
      ...['claude-sonnet-4-5', 'gpt-5', 'gemini-3-pro-preview'].flatMap((id) => [
        `${id} answered`,
        `${id} failed`,
        `${id} failed`,
      ]),
      'mistral-small-latest answered',
    ]);
    expect(diagnostics.chatCompletions.map(({ fallback }) => fallback ?? 0).join('')).toBe('0001112223');
    const last = all.map(({ requests }) => requests.at(-1));
    expect(last.map(({ rawBody }) => rawBody.match(/\w+ thinks|rs_0/g))).toEqual([
      ['Claude thinks'],
      ['rs_0'],
      ['Gemini thinks'],
      null,
    ]);
    expect(last[3].toolResults.map(({ text }) => text)).toEqual(['found Claude', 'found GPT', 'found Gemini']);

    const replayed = await replay(throughJson(diagnostics), agent);
    expect(replayed.difference).toBeNull();
    expect(attemptsIn(replayed.diagnostics)).toEqual(attemptsIn(diagnostics));
    expect(all.map(({ requests }) => requests.length)).toEqual([3, 3, 3, 1]);
  });

  test.each<[string, Turn, number]>([
    ['an error that retries do not cure', down, 3],
    ['an error that is not retried', { status: 401 }, 1],
    ['a Retry-After of an hour', { status: 429, headers: { 'retry-after': '3600' } }, 1],
    ['a request that is too large, with nothing to shorten', { status: 413 }, 1],
  ])('the next model is asked after %s', async (_, fault, attempts) => {
    const all = [await provider('anthropic', fault, fault, fault), await provider('openai chat', down, down, done)];
    const { text } = await runIn(mode, agentOn(all, { maxRetries: 2 }), 'Hi.');
    expect([text, ...all.map(({ requests }) => requests.length)]).toEqual(['Done.', attempts, 3]);
  });

  test('the next model is asked after a timeout', async () => {
    // The second model answers without I/O, so that a slow machine can't time it out too.
    const models = [await provider('anthropic', { fault: 'stall' }), { model: scriptedModel(['Done.']) }];
    const { text, diagnostics } = await runIn(mode, agentOn(models, { modelTimeoutMs: 50 }), 'Hi.');
    expect([text, diagnostics.chatCompletions[0].errorMessage]).toEqual(['Done.', 'Timed out after 50 ms.']);
  });

  test('an abort is no reason to fall back', async () => {
    const controller = new AbortController();
    const all = [await provider('anthropic', { fault: 'stall' }), await provider('groq', done)];
    const onEvent = ({ type }) => type === 'completion-start' && setImmediate(() => controller.abort());
    const error = await failureOf(runIn(mode, agentOn(all), 'Hi.', { signal: controller.signal, onEvent }));
    expect([error.reason, ...attemptsIn(error.diagnostics)]).toEqual(['aborted', 'claude-sonnet-4-5 failed']);
  });
});

test('an answer that a check refuses, or that the model declines, is no reason to fall back', async () => {
  const declined = { text: 'I cannot help.', finish: 'content-filter' } as const;
  const all = [await provider('anthropic', done, done, declined), await provider('groq', done)];
  const refusing = agentOn(all, { checkAnswer: () => 'Not so.', maxAnswerRetries: 1 });
  expect((await failureOf(refusing.run('Hi.'))).reason).toBe('answer_refused');
  expect((await agentOn(all).run('Hi.')).finishReason).toBe('content-filter');
  expect(all[1].requests).toEqual([]);
});

test('a run stays with the model that answered, goes round to the first, and the next run starts there', async () => {
  const calling = (order) => ({ calls: [lookUp(order)] });
  const all = [
    await provider('anthropic', down, calling('C'), done, done),
    await provider('openai chat', calling('A'), calling('B')),
    await provider('groq'),
  ];
  const agent = agentOn(all);
  const { diagnostics } = await agent.run('Go.');
  expect(diagnostics.chatCompletions.map(({ fallback }) => fallback ?? 0)).toEqual([0, 1, 1, 1, 2, 0, 0]);
  expect(attemptsIn((await agent.run('Again.')).diagnostics)).toEqual(['claude-sonnet-4-5 answered']);
});

test('when every model fails, the error says why each did, and a replay ends the same', async () => {
  const all = [
    await provider('anthropic', { calls: [lookUp('A')] }, overloaded, overloaded),
    await provider('openai chat', { status: 401, text: 'Incorrect API key' }),
    await provider('groq'),
  ];
  const agent = agentOn(all, { maxRetries: 1 });
  const error = await failureOf(agent.run('Go.'));
  expect(error).toBeInstanceOf(RunError);
  expect(error).toMatchObject({ reason: 'model_error', cause: { statusCode: 503 } });
  expect(error.message.split('\n')).toEqual([
    'Every model failed.',
    'claude-sonnet-4-5 (anthropic.messages): HTTP 529: Overloaded',
    'gpt-4o (openai.chat): HTTP 401: Incorrect API key',
    'llama-3.3-70b-versatile (groq.chat): HTTP 503: Unavailable',
  ]);
  const { difference, diagnostics } = await replay(throughJson(error.diagnostics), agent);
  expect([difference, diagnostics.errorMessage]).toEqual([null, error.message]);
});

describe("the settings' headers", () => {
  const settings = { headers: { 'x-key': 'secret' }, temperature: 0.5 };

  test.each([
    ['another provider', 'anthropic', (model) => model],
    ['another host of the same package', 'openai chat', (model) => model],
    ['a model that hides its address', 'openai chat', (model) => wrapLanguageModel({ model, middleware: {} })],
  ])('do not reach %s, and a warning says so', async (_, name, wrap) => {
    const [first, next] = [await provider('openai chat'), await provider(name, done)];
    const models = [first, next].map(({ model }) => ({ model: wrap(model) }));
    const { diagnostics } = await agentOn(models, { settings }).run('Hi.');
    expect([first, next].map(({ requests }) => requests[0].headers['x-key'])).toEqual(['secret', undefined]);
    expect(next.requests[0].body.temperature).toBe(0.5);
    expect(warningsOf(diagnostics.chatCompletions[1])).toEqual(['headers']);
  });

  test.each(['chat', 'responses', 'anthropic', 'gemini', 'bedrock'] as const)(
    'reach another model on the same server, in the %s format',
    async (format) => {
      const first = await provider((url) => modelAt(url, format), down, done);
      await agentOn([first, { model: modelAt(first.url, format, 'small') }], { settings }).run('Hi.');
      expect(first.requests[1]).toMatchObject({ model: 'small', headers: settings.headers });
    },
  );
});

describe.each([
  ['reasoning', 4, ''],
  ['reasoning and text', 11, 'Half an answer'],
])('a stream that breaks after %s', (_, after, text) => {
  async function breaking() {
    const broken = { reasoning: 'Half a thought', text: 'Half an answer', fault: 'error', after } as const;
    return agentOn([await provider('anthropic', broken), await provider('deepseek', { reasoning: 'Easy.', ...done })]);
  }
  const shown = (parts) => parts.flatMap((part) => (part.text === undefined ? [] : `${part.type}: ${part.text}`));

  test('withdraws it before the next model speaks', async () => {
    const stream = (await breaking()).stream('Hi.');
    const events = [];
    for await (const event of stream) if (/-delta|withdrawn/.test(event.type)) events.push(event);
    const place = events.findIndex(({ type }) => type === 'answer-withdrawn');
    expect(events[place]).toMatchObject({ text, sequence: events[0].sequence });
    expect(
      events
        .slice(place + 1)
        .map((event) => event.text)
        .join(''),
    ).toBe('Easy.Done.');
    expect(JSON.stringify((await stream.result).messages)).not.toContain('Half');
  });

  test('leaves none of it in a UI message', async () => {
    let message;
    for await (message of readUIMessageStream({ stream: toUIMessageStream((await breaking()).stream('Hi.')) }));
    expect(shown(message.parts)).toEqual(['reasoning: Easy.', 'text: Done.']);
  });

  test('leaves none of it in a chat, live or loaded again', async () => {
    const route = chatRoute({ chats: sqlitePlace().open(), agent: await breaking(), owner: () => 'ann' });
    const client = new ChatClient(route);
    await client.say('Hi.');
    const { messages } = await (await route(new Request('http://127.0.0.1/api/chat?id=chat'))).json();
    expect(client.errors).toEqual([]);
    expect([shown(client.parts), shown(messages[1].parts)]).toEqual(Array(2).fill(['reasoning: Easy.', 'text: Done.']));
  });
});

test("in a conversation that another process goes on with, each model gets its own reasoning and not the other's", async () => {
  const all = [
    await provider((url) => modelAt(url, 'chat', 'qwen3'), { reasoning: 'Qwen thinks.', text: 'One.' }, down, down),
    await provider((url) => modelAt(url, 'chat', 'glm-5'), { reasoning: 'GLM thinks.', text: 'Two.' }, done),
  ];
  const place = sqlitePlace();
  for (const words of ['First.', 'Second.', 'Third.']) await place.open().get('ann', 'chat').run(agentOn(all), words);
  const lastBodies = all.map(({ requests }) => requests.at(-1).rawBody);
  expect(lastBodies.map((body) => body.match(/\w+ thinks|One|Two/g))).toEqual([
    ['One', 'Qwen thinks', 'Two'],
    ['One', 'Two', 'GLM thinks'],
  ]);
});
