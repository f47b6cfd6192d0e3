import { createMCPClient } from '@ai-sdk/mcp';
import { tool as aiTool, dynamicTool, jsonSchema, zodSchema } from 'ai';
import { Agent, fail, shape, tool } from 'onrecord';
import { toAiSdkTools } from 'onrecord/ai-sdk';
import { serveHttp } from 'onrecord/mcp';
import { replay } from 'onrecord/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { serve } from '../../../test/hosts/serve.js';
import { doing, outcomes } from '../../../test/support/agents.js';

const none = z.object({});
const done = { text: 'Done.' };
const plain = (options = {}) => aiTool({ inputSchema: none, execute: () => 'ok', ...options });

/** Runs an agent whose model makes these calls of `it` in one reply. */
async function calling(it, calls = [{}], { format, tools, ...options } = {}, runOptions = {}) {
  const server = await serve([{ calls: calls.map((args) => ({ name: 'it', args })) }, done]);
  const agent = new Agent({ name: 'clerk', model: server.model(format), tools: { it, ...tools }, ...options });
  const result = await agent.run('Go.', runOptions);
  const told = server.requests[1]?.toolResults.map(({ text }) => text);
  return { ...result, agent, told, calls: result.diagnostics.toolCalls, request: server.requests[0] };
}

const count = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
const atLeastOne = (value) =>
  value.count > 0 ? { success: true, value } : { success: false, error: new Error('Too few.') };

test.each([
  ['Zod', z.object({ count: z.int().min(1) })],
  ['jsonSchema()', jsonSchema({ ...count, properties: { count: { type: 'integer', minimum: 1 } } })],
  ['jsonSchema() with validate', jsonSchema(count, { validate: atLeastOne })],
  ['jsonSchema() with an async validate', jsonSchema(() => count, { validate: async (value) => atLeastOne(value) })],
  ['a lazy schema', () => zodSchema(z.object({ count: z.int().refine((value) => value > 0) }))],
  ['Zod 3 in zodSchema()', zodSchema(z3.object({ count: z3.number().int().min(1) }))],
])('arguments are unwrapped and validated by %s', async (_, inputSchema) => {
  const it = dynamicTool({ description: 'Counts.', inputSchema, execute: async (input) => input });
  const { calls, request } = await calling(it, [{ count: '2' }, { count: 0 }]);
  expect(request.tools).toMatchObject([{ name: 'it', description: 'Counts.', schema: { required: ['count'] } }]);
  expect(calls).toMatchObject([{ result: { count: 2 }, coercions: [{ path: 'count' }] }, { refusal: 'arguments' }]);
});

test('every digit arrives, and an unknown key is refused', async () => {
  const it = plain({ inputSchema: z.object({ id: z.int64() }), execute: ({ id }) => id });
  const { calls } = await calling(it, ['{"id":9007199254740993}', { id: 1, force: true }]);
  expect(calls).toMatchObject([{ result: 9007199254740993n }, { refusal: 'arguments' }]);
});

test("the hooks and then execute get the call's id, the messages, a signal and the context", async () => {
  const seen = [];
  const noting = (name) => (options) => void seen.push([name, options]);
  const it = plain({
    contextSchema: z.object({ user: z.string().toUpperCase() }),
    onInputStart: noting('start'),
    onInputDelta: noting('delta'),
    onInputAvailable: noting('available'),
    execute: (_, options) => noting('execute')(options),
  });
  await calling(it, [{}], { instructions: 'Be brief.' }, { context: { user: 'ann' } });
  const options = {
    toolCallId: 'call_0_0',
    messages: [{ role: 'user', content: 'Go.' }],
    abortSignal: expect.any(AbortSignal),
    context: { user: 'ANN' },
    experimental_context: { user: 'ANN' },
  };
  expect(seen).toEqual([
    ['start', options],
    ['delta', { ...options, inputTextDelta: '{}' }],
    ['available', { ...options, input: {} }],
    ['execute', options],
  ]);
});

test.each([
  ['a context that does not fit', { contextSchema: z.object({ user: z.string() }) }, /contextSchema/],
  ['a hook that throws', { onInputAvailable: () => Promise.reject(new Error('Not now.')) }, /Not now/],
])('%s keeps the function from running', async (_, options, errorMessage) => {
  let ran = false;
  const { calls } = await calling(plain({ ...options, execute: () => (ran = true) }));
  expect([ran, calls]).toMatchObject([
    false,
    [{ outcome: 'failed', errorMessage: expect.stringMatching(errorMessage) }],
  ]);
});

test("a generator's last value is the result, and the others are progress", async () => {
  const heard = [];
  const onEvent = (event) => event.type === 'tool-progress' && heard.push(event.done);
  async function* execute() {
    yield 'loading';
    yield { sunny: true };
  }
  const { told } = await calling(plain({ execute }), [{}], { onEvent });
  expect([told, heard]).toEqual([['{"sunny":true}'], [1, 2]]);
});

test('an abort reaches the signal, and ends a generator', async () => {
  const controller = new AbortController();
  const seen = [];
  async function* execute(_, { abortSignal }) {
    try {
      yield controller.abort();
      seen.push('went on');
    } finally {
      seen.push(abortSignal.aborted);
    }
  }
  const running = calling(plain({ execute }), [{}], {}, { signal: controller.signal });
  await expect(running).rejects.toMatchObject({ diagnostics: { toolCalls: [{ outcome: 'unknown' }] } });
  await expect.poll(() => seen).toEqual([true]);
});

describe('toModelOutput', () => {
  const secret = () => ({ key: 'sk-1', total: 5 });

  test.each([
    [({ output }) => ({ type: 'text', value: `Total ${output.total}` }), 'succeeded', 'Total 5'],
    [async ({ output }) => ({ type: 'json', value: [output.total] }), 'succeeded', '[5]'],
    [() => ({ type: 'content', value: [{ type: 'text', text: 'Five.' }] }), 'succeeded', 'Five.'],
    [() => ({ type: 'error-text', value: 'Too low.' }), 'failed', 'Too low.'],
    [() => Promise.reject(new Error('sk-1')), 'succeeded', 'The call was made, but its result could not be shown.'],
    [({ output }) => output, 'succeeded', 'The call was made, but its result could not be shown.'],
  ])('says what the model is told, and the record keeps the result (%#)', async (toModelOutput, outcome, text) => {
    const { calls, told } = await calling(plain({ execute: secret, toModelOutput }));
    expect([calls, told]).toMatchObject([[{ outcome, result: secret(), resultText: text }], [text]]);
  });

  test.each(['image-data', 'media'])("can show an image as ai 6's %s part", async (type) => {
    const toModelOutput = () => ({ type: 'content', value: [{ type, data: 'iVBORw0KGgo=', mediaType: 'image/png' }] });
    const { told } = await calling(plain({ toModelOutput }), [{}], { format: 'anthropic' });
    expect(told[0]).toContain('"media_type":"image/png","data":"iVBORw0KGgo="');
  });

  test('is not asked about a failure', async () => {
    const it = plain({ execute: () => fail('No funds.'), toModelOutput: () => ({ type: 'text', value: 'Paid.' }) });
    expect((await calling(it)).told).toEqual(['No funds.']);
  });
});

describe('needsApproval', () => {
  test.each([true, () => true, async () => 1])('pauses the run (%#)', async (needsApproval) => {
    expect(await calling(plain({ needsApproval }))).toMatchObject({ paused: true, calls: [] });
  });

  test('is given the input and the options, and refuses the call if it throws', async () => {
    const needsApproval = ({ big }, { context, messages }) => big ?? context.missing[messages.length];
    const it = plain({ inputSchema: z.object({ big: z.boolean().optional() }), needsApproval });
    const { calls } = await calling(it, [{ big: false }, {}], {}, { context: {} });
    expect(calls).toMatchObject([{ succeeded: true }, { refusal: 'approval' }]);
  });

  test('counts when it is set on a tool that another agent has had', async () => {
    const it = plain();
    expect((await calling(it)).paused).toBe(false);
    it.needsApproval = true;
    expect((await calling(it)).paused).toBe(true);
  });

  test('holds for one of ours that toAiSdkTools has wrapped, from either side', async () => {
    const { guarded, open } = toAiSdkTools({
      guarded: doing('a', undefined, { needsApproval: true }),
      open: doing('b'),
    });
    const tools = [guarded, { ...guarded, needsApproval: () => false }, { ...open, needsApproval: true }, open];
    const results = await Promise.all(tools.map((it) => calling(it)));
    expect(results.map(({ paused }) => paused)).toEqual([true, true, true, false]);
    expect(outcomes(results[3])).toEqual(['it succeeded']);
  });
});

test("checks cover it by its key and under '*'", async () => {
  const checks = { it: () => ({ note: 'Named.' }), '*': () => ({ refuse: 'Shared.' }) };
  const { calls } = await calling(plain(), [{}], { checks });
  expect(calls).toMatchObject([{ refusal: 'check', check: { notes: ['Named.'], reason: 'Shared.' } }]);
});

test('strict, providerOptions and inputExamples reach the provider', async () => {
  const it = plain({
    inputSchema: z.object({ city: z.string() }),
    strict: true,
    inputExamples: [{ input: { city: 'Oslo' } }],
    providerOptions: { anthropic: { cacheControl: { type: 'ephemeral' } } },
  });
  const { request } = await calling(it, [{ city: 'Oslo' }], { format: 'anthropic' });
  expect(request.body.tools).toMatchObject([
    { strict: true, input_examples: [{ city: 'Oslo' }], cache_control: { type: 'ephemeral' } },
  ]);
});

test('a run replays, with the tool run again or stubbed', async () => {
  let runs = 0;
  const { agent, diagnostics } = await calling(plain({ execute: () => ++runs }));
  expect((await replay(diagnostics, agent, { stub: ['it'] })).difference).toBeNull();
  expect((await replay(diagnostics, agent)).difference).toMatchObject({ path: 'result', recorded: 1, replayed: 2 });
});

test("the tools of the AI SDK's MCP client keep their hints and their failures", async () => {
  const parameters = shape.object({ id: shape.int64() });
  const execute = ({ id }) => (id > 0n ? `Order ${id}` : fail('No such order.'));
  const mcp = await serveHttp({
    name: 'shop',
    port: 0,
    tools: [tool({ name: 'it', parameters, readOnly: true, execute })],
  });
  const client = await createMCPClient({
    transport: { type: 'http', url: String(mcp.url) },
    protocolVersionDiscovery: false,
  });
  onTestFinished(() => client.close().then(() => mcp.close()));
  const { calls, told } = await calling((await client.tools()).it, [{ id: 7 }, { id: 0 }, '{"id":9007199254740993}']);
  expect(told).toEqual(['Order 7', 'No such order.', 'Order 9007199254740993']);
  expect(calls).toMatchObject([{ readOnly: true, result: { content: [{}] } }, { outcome: 'failed' }, {}]);
});

test.each([
  ['has no name', [plain()], /tools\[0\] is an AI SDK tool, which has no name.*as a record/],
  ['has no execute', { it: plain({ execute: undefined }) }, /"it". It has no execute.*stopWhen/],
  ['has a function for a description', { it: plain({ description: () => 'Hi.' }) }, /Give it text/],
  ['is deferred', { it: plain({ deferLoading: true }) }, /deferLoading.*prepareStep/],
  ['has a bare Zod 3 schema', { it: plain({ inputSchema: z3.object({}) }) }, /Wrap it in zodSchema\(\)/],
  ['has a promise of a schema', { it: plain({ inputSchema: jsonSchema(Promise.resolve(count)) }) }, /Await it/],
  ["has one of ours's name", { it: plain(), other: doing('it') }, /Two tools are named "it"/],
])('a tool that %s is refused, with the fix', async (_, tools, message) => {
  const model = (await serve([])).model();
  expect(() => new Agent({ name: 'clerk', model, tools })).toThrow(message);
});
