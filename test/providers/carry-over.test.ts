import { createAnthropic } from '@ai-sdk/anthropic';
import { createDeepSeek } from '@ai-sdk/deepseek';
import { createVertex } from '@ai-sdk/google-vertex';
import { createOpenRouter } from '@openrouter/ai-sdk-provider';
import { Agent } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { gatewayTo } from '../support/gateway.js';
import { modelAt } from '../support/model-server.js';
import { lookUp, modes, orderTool, packages, runIn, throughJson } from './harness.js';
import { down, provider, warningsOf } from './strict-provider.js';

const at = (baseURL) => ({ baseURL, apiKey: 'test' });
const THOUGHT = 'A private thought.';
const thinking = {
  reasoning: THOUGHT,
  signature: 'Zmlyc3Q=',
  calls: [lookUp('A1', `functions.lookUp:0|${'x'.repeat(60)}`)],
};
const done = { text: 'Done.' };
const budget = { type: 'enabled', budgetTokens: 1024 };
const settings = { providerOptions: { anthropic: { thinking: budget }, bedrock: { reasoningConfig: budget } } };
const clerk = (model, options = {}) =>
  new Agent({ name: 'clerk', model, tools: orderTool().tools, maxRetries: 0, ...options });
const user = (content) => ({ role: 'user', content });

/** The models whose reasoning is signed, or kept by their provider. */
const signing = {
  anthropic: packages.anthropic,
  'openai responses': packages['openai responses'],
  azure: packages.azure,
  xai: packages.xai,
  'gemini 3': (url) => modelAt(url, 'gemini', 'gemini-3-pro-preview'),
  'gemini 3 on vertex': (url) => createVertex(at(url))('gemini-3-pro-preview'),
  'claude on bedrock': (url) => modelAt(url, 'bedrock', 'anthropic.claude-sonnet-4-5-20250929-v1:0'),
};
const writers = { ...signing, deepseek: packages.deepseek, 'openai-compatible': packages['openai-compatible'] };
const readers = {
  ...writers,
  'openai chat': packages['openai chat'],
  groq: packages.groq,
  mistral: packages.mistral,
  openrouter: packages.openrouter,
  'nova on bedrock': packages.bedrock,
  'gemini 3 in the chat API': (url) => modelAt(url, 'chat', 'gemini-3-flash-preview'),
  'deepseek on another host': (url) => modelAt(url, 'chat', 'deepseek-v4-pro'),
  'gemini 3 on the gateway': (url) => gatewayTo(modelAt(url, 'gemini', 'gemini-3-pro-preview'), 'google/gemini-3-pro'),
};

/** Every other model for some writers, and for the rest every fourth, from a place that differs between them. */
function readersAfter(writer: string, forAll: string[]): string[] {
  const place = Object.keys(writers).indexOf(writer);
  return Object.keys(readers).filter(
    (name, index) => name !== writer && (forAll.includes(writer) || index % 4 === (place + 1) % 4),
  );
}

function expectCarriedOver(next) {
  expect(next.broken).toEqual([]);
  const [{ rawBody, toolResults }] = next.requests;
  expect(toolResults.map(({ text }) => text)).toEqual(['found A1']);
  expect(rawBody).not.toContain(THOUGHT);
  expect(rawBody).not.toContain(thinking.signature);
}

describe.each(Object.keys(writers))('a tool loop that began on %s', (writer) => {
  const others = readersAfter(writer, ['deepseek']);
  const turn = (index) => modes[(index + writer.length) % 2];

  test.each(others.map((name, index) => [name, turn(index)]))('falls back to %s, in %s', async (reader, mode) => {
    const first = await provider(writers[writer], thinking);
    const next = await provider(readers[reader], done);
    const agent = clerk(first.model, { fallbackModels: [next.model], settings });
    const { diagnostics, messages } = await runIn(mode, agent, 'Find A1.');
    expect(first.broken).toEqual([]);
    expectCarriedOver(next);
    const last = diagnostics.chatCompletions.at(-1);
    expect(warningsOf(last)).toContain('earlier reasoning');
    expect(last.requestMessages[1]).toEqual(diagnostics.chatCompletions[0].response);
    expect(messages[1].content[0]).toMatchObject({ type: 'reasoning', text: THOUGHT });
  });
});

describe.each(Object.keys(signing))('messages from %s, without their record,', (writer) => {
  test('are fit for other providers', async () => {
    const first = await provider(writers[writer], thinking);
    const { messages } = await clerk(first.model)
      .run('Find A1.')
      .catch((error) => error);
    // The gateway moves between Google and Vertex itself, and Gemini's chat API is Google's own.
    // Only the record tells Bedrock's models apart.
    const kin = (name) =>
      (writer.startsWith('gemini') && name.endsWith('gateway')) ||
      (writer === 'gemini 3' && name.endsWith('chat API')) ||
      (writer === 'claude on bedrock' && name === 'nova on bedrock');
    for (const reader of readersAfter(writer, ['anthropic', 'gemini 3']).filter((name) => !kin(name))) {
      const next = await provider(readers[reader], done);
      await clerk(next.model, { settings }).run(throughJson(messages));
      expectCarriedOver(next);
    }
  });
});

describe.each(Object.keys(writers))('%s', (name) => {
  test('gets its own reply back unchanged when the run returns to it', async () => {
    const first = await provider(writers[name], thinking, down, done);
    const other = await provider('groq', { calls: [lookUp('B2')] });
    const { text } = await clerk(first.model, { fallbackModels: [other.model], settings }).run('Find A1.');
    const [, before, after] = first.requests.map(({ body }) => body.messages ?? body.input ?? body.contents);
    expect([text, first.broken]).toEqual(['Done.', []]);
    expect(JSON.stringify(before)).toMatch(/private thought|rs_0/);
    expect(after.slice(0, before.length)).toEqual(before);
  });
});

describe('with one package', () => {
  test.each([
    ['another OpenAI account gets no item of the first', packages['openai responses'], packages['openai responses']],
    ["Nova gets none of Claude's reasoning", signing['claude on bedrock'], packages.bedrock],
    ["Llama gets none of Qwen's", (url) => modelAt(url, 'chat', 'qwen3'), (url) => modelAt(url, 'chat', 'llama-3')],
    ["Claude gets none of another host's", (url) => modelAt(url, 'anthropic', 'MiniMax-M2'), packages.anthropic],
  ])('%s', async (_, writer, reader) => {
    const first = await provider(writer, thinking);
    const next = await provider(reader, done);
    await clerk(first.model, { fallbackModels: [next.model] }).run('Find A1.');
    expectCarriedOver(next);
  });

  test.each(['anthropic.messages', 'googleVertex.anthropic.messages'])(
    "a Claude on %s gets another's thinking, and goes on thinking",
    async (name) => {
      const { url, model, requests } = await provider('anthropic', thinking, down, done);
      const fallbackModels = [createAnthropic({ ...at(url), name })('claude-haiku-4-5')];
      const { diagnostics } = await clerk(model, { fallbackModels, settings }).run('Find A1.');
      expect(requests[2].body).toMatchObject({ messages: requests[1].body.messages, thinking: { type: 'enabled' } });
      expect(diagnostics.chatCompletions[2].warnings).toBeUndefined();
    },
  );

  test.each([
    ['anthropic/claude-sonnet-4.5', true],
    ['openai/gpt-5', false],
  ])("on OpenRouter, %s is sent Claude's signed reasoning: %s", async (id, sent) => {
    const details = [{ type: 'reasoning.text', text: THOUGHT, signature: 's', format: 'anthropic-claude-v1' }];
    const providerOptions = { openrouter: { reasoning_details: details } };
    const content = [
      { type: 'reasoning', text: THOUGHT, providerOptions },
      { type: 'text', text: 'Hello.' },
    ];
    const { model, requests } = await provider((url) => createOpenRouter(at(url)).chat(id), done);
    await clerk(model).run([user('Hi.'), { role: 'assistant', content }, user('Well?')]);
    expect(requests[0].rawBody.includes(THOUGHT)).toBe(sent);
  });
});

describe("Claude's thinking", () => {
  test.each([
    ['claude-sonnet-4-5', settings, undefined],
    ['claude-sonnet-4-5', { reasoning: 'low' }, undefined],
    ['claude-opus-4-6', { reasoning: 'low' }, 'adaptive'],
    ['claude-opus-4-7', settings, 'adaptive'],
  ])("on %s with %j is %s in another model's turn, and on in the next", async (id, settings, during) => {
    const first = await provider('openai chat', { calls: [lookUp('A1')] });
    const claude = await provider((url) => modelAt(url, 'anthropic', id), { calls: [lookUp('B2')] }, done, done);
    const agent = clerk(first.model, { fallbackModels: [claude.model], settings });
    const { messages, diagnostics } = await agent.run('Find A1.');
    await agent.run([...messages, user('Thanks.')]);
    expect(claude.requests.map(({ body }) => body.thinking?.type)).toEqual([during, during, during ?? 'enabled']);
    expect(warningsOf(diagnostics.chatCompletions[2]).includes('thinking')).toBe(!during);
  });
});

describe.each(['mistral', 'openai responses', 'openai chat', 'google', 'bedrock', 'xai'] as const)('%s', (name) => {
  const signed = { type: 'reasoning', text: THOUGHT, providerOptions: { anthropic: { signature: 's' } } };
  const call = { toolCallId: 'srvtoolu_1', toolName: 'web_search' };
  const page = { type: 'web_search_result', url: 'https://example.com/rates', encryptedContent: 'NOISE' };
  const searching = { type: 'tool-call', ...call, input: { query: 'rates' }, providerExecuted: true };
  const found = { type: 'tool-result', ...call, output: { type: 'json', value: [page] } };

  async function sent(content, ...after) {
    const { model, requests, broken } = await provider(name, done);
    const { diagnostics } = await clerk(model).run([user('Hi.'), { role: 'assistant', content }, ...after]);
    expect(broken).toEqual([]);
    return { ...requests[0], warnings: warningsOf(diagnostics.chatCompletions[0]) };
  }

  test('reads a search that Anthropic ran as text', async () => {
    const { rawBody, toolCalls, warnings } = await sent([searching, found], user('Well?'));
    expect(rawBody).toMatch(/web_search.*rates.*example\.com\/rates/);
    expect(rawBody).not.toContain('NOISE');
    expect([toolCalls, warnings]).toEqual([[], ['earlier provider calls']]);
  });

  test('is asked to go on from a turn that Anthropic had paused', async () => {
    expect((await sent([signed, searching])).userTexts).toEqual(['Hi.', 'Go on.']);
  });

  test('gets nothing of a reply that was only reasoning and custom content', async () => {
    const { rawBody, warnings } = await sent([signed, { type: 'custom', kind: 'anthropic.fallback' }], user('Well?'));
    expect(rawBody).not.toMatch(/"(?:assistant|model)"[,}]/);
    expect(warnings).toEqual(['earlier reasoning', 'earlier content']);
  });
});

test("Mistral is told of Gemini's image, and is given Anthropic's summary as one", async () => {
  const image = { type: 'file', data: 'aW1hZ2U=', mediaType: 'image/png' };
  const summary = { type: 'text', text: 'They said hello.', providerOptions: { anthropic: { type: 'compaction' } } };
  const replies = [image, summary].flatMap((part) => [{ role: 'assistant', content: [part] }, user('Well?')]);
  const { model, requests } = await provider('mistral', done);
  await clerk(model).run([user('Hi.'), ...replies]);
  expect(requests[0].body.messages).toMatchObject([
    {},
    { content: '[image/png: a file, not shown here]' },
    {},
    { content: '[Summary of the conversation so far]\nThey said hello.\n' },
    {},
  ]);
});

test("a developer's cache mark stays on another model's reply", async () => {
  const providerOptions = { openai: { itemId: 'msg_1' }, anthropic: { cacheControl: { type: 'ephemeral' } } };
  const { model, requests } = await provider('anthropic', done);
  const reply = { role: 'assistant', content: [{ type: 'text', text: 'Hello.', providerOptions }] };
  await clerk(model).run([user('Hi.'), reply, user('Well?')]);
  expect(requests[0].body.messages[1].content[0].cache_control).toEqual({ type: 'ephemeral' });
});

describe('a model that takes over', () => {
  const deepseek = (url) => createDeepSeek(at(url)).chat('deepseek-v4-pro');

  test('by prepareStep gets none of the reasoning', async () => {
    const first = await provider(deepseek, thinking);
    const next = await provider('mistral', done);
    await clerk(first.model, { prepareStep: ({ step }) => (step > 0 ? { model: next.model } : {}) }).run('Find A1.');
    expectCarriedOver(next);
  });

  test('by a handoff gets none of it', async () => {
    const next = await provider('mistral', done);
    const billing = new Agent({ name: 'billing', model: next.model });
    const first = await provider(deepseek, { reasoning: THOUGHT, calls: [{ name: 'transfer_to_billing' }] });
    const { agentName } = await clerk(first.model, { handoffs: [billing] }).run('Refund me.');
    expect([agentName, next.broken]).toEqual(['billing', []]);
    expect(next.requests[0].rawBody).not.toContain(THOUGHT);
  });
});

describe.each([
  [
    'anthropic',
    'messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.',
  ],
  ['azure', 'The requested item was created under a different Azure OpenAI resource.'],
  ['gemini 3', 'Corrupted thought signature.'],
])('when %s refuses what it wrote itself', (name, text) => {
  const refusal = { status: 400, text };

  test('the run goes on without it, and sends back what is written after', async () => {
    const later = { reasoning: 'A later thought.', signature: 'bGF0ZXI=', calls: [lookUp('B2')] };
    const { model, requests, broken } = await provider(writers[name], thinking, refusal, later, done, done);
    const { messages, diagnostics } = await clerk(model).run('Find A1.');
    await clerk(model).run([...throughJson(messages), user('Thanks.')], { history: [diagnostics] });
    const holding = (words) => requests.map(({ rawBody }) => words.test(rawBody));
    expect(holding(/Zmlyc3Q=|rs_0/)).toEqual([false, true, false, false, false]);
    expect(holding(/bGF0ZXI=|rs_2/)).toEqual([false, false, false, true, true]);
    expect(broken).toEqual([]);
  });

  test('a second refusal ends the run', async () => {
    const { model, requests } = await provider(writers[name], thinking, refusal, refusal, done);
    await expect(clerk(model).run('Find A1.')).rejects.toMatchObject({ reason: 'model_error' });
    expect(requests).toHaveLength(3);
  });
});
