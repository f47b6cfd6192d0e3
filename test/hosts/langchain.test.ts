import { ChatAnthropic } from '@langchain/anthropic';
import { RunnableLambda } from '@langchain/core/runnables';
import { Command, interrupt, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { createAgent, createMiddleware, humanInTheLoopMiddleware, ToolMessage, tool, toolStrategy } from 'langchain';
import { fail, tool as ownTool, requireSuccess, shape } from 'onrecord';
import { toLangChainTools, withRecord } from 'onrecord/langchain';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { langChainModel } from './langchain-model.js';
import { eventually, serve } from './serve.js';

const done = { text: 'Done.' };
const input = { messages: 'Go.' };
const thread = { configurable: { thread_id: '1' } };
const big = { calls: [{ name: 'refund', args: '{"id":9007199254740993}' }] };
const native = (name, execute, schema = z.object({})) => tool(execute, { name, schema });
const outcomes = (record) => record.toolCalls.map((call) => `${call.toolName} ${call.outcome}`);

function refundTool(options = {}) {
  const execute = vi.fn(() => 'refunded');
  const parameters = shape.object({ id: shape.optional(shape.int64()) });
  const tools = toLangChainTools([ownTool({ name: 'refund', parameters, execute, ...options })]);
  return { tools, ids: () => execute.mock.calls.map(([{ id }]) => id) };
}

/** An agent on a script. Each `next()` is a recorded copy with the earlier runs as its history. */
async function hostWith(script, params, options = {}) {
  const server = await serve(script);
  const agent = createAgent({ model: langChainModel(server), ...params });
  const records = [];
  const next = () =>
    withRecord(agent, {
      history: records.map((record) => JSON.stringify(record)),
      onRecord: (record) => records.push(record),
      ...options,
    });
  return { server, agent, records, next };
}

test.each([true, false])(
  'a tool of ours that needs approval interrupts the graph, and resumes with %s',
  async (approved) => {
    const { tools, ids } = refundTool({ needsApproval: true });
    const { next, records } = await hostWith([big, done], { tools, checkpointer: new MemorySaver() });
    const paused = await next().invoke(input, thread);
    expect(paused.__interrupt__).toMatchObject([
      { value: { toolName: 'refund', arguments: { id: '9007199254740993' } } },
    ]);
    await next().invoke(new Command({ resume: { approved } }), thread);
    expect(ids()).toEqual(approved ? [9007199254740993n] : []);
    expect(records).toMatchObject([{ status: 'paused' }, { toolCalls: [{ approval: { approved } }] }]);
  },
);

test.each([
  ['an approved call runs with every digit', big, { type: 'approve' }, [9007199254740993n]],
  ['an edited call runs as edited', big, { type: 'edit', editedAction: { name: 'refund', args: { id: '7' } } }, [7n]],
  [
    'a cut-off call stays refused',
    { calls: [{ name: 'refund', args: '{"id":90' }], finish: 'length' },
    { type: 'approve' },
    [],
  ],
])('behind humanInTheLoopMiddleware, %s', async (_, turn, decision, expected) => {
  const { tools, ids } = refundTool();
  const middleware = [humanInTheLoopMiddleware({ interruptOn: { refund: true } })];
  const { next, records } = await hostWith([turn, done], { tools, middleware, checkpointer: new MemorySaver() });
  for await (const _ of await next().stream(input, { ...thread, streamMode: 'messages' }));
  await next().invoke(new Command({ resume: { decisions: [decision] } }), thread);
  expect(ids()).toEqual(expected);
  expect(records.map((record) => record.status)).toEqual(['paused', 'succeeded']);
});

test("an interrupt inside LangChain's tool is a pause, and a checked call does not wait for a finished one", async () => {
  const tools = [native('look', () => 'seen'), native('ask', () => interrupt('Sure?'))];
  const script = [{ calls: [{ name: 'look' }, { name: 'ask' }] }, done];
  const { next, records } = await hostWith(
    script,
    { tools, checkpointer: new MemorySaver() },
    { checks: { ask: requireSuccess('look') } },
  );
  await next().invoke(input, thread);
  await next().invoke(new Command({ resume: 'Yes.' }), thread);
  expect(records.map((record) => [record.status, ...outcomes(record)])).toEqual([
    ['paused', 'look succeeded'],
    ['succeeded', 'ask succeeded'],
  ]);
});

test.each(['v2', 'v3'])('streamEvents %s keeps every digit, and refuses a cut-off call', async (version) => {
  const { tools, ids } = refundTool();
  const { next, records } = await hostWith(
    [big, { calls: [{ name: 'refund', args: '{"id":90' }], finish: 'length' }, done],
    { tools },
  );
  for await (const _ of await next().streamEvents(input, { version }));
  expect(ids()).toEqual([9007199254740993n]);
  await eventually(() => expect(records.map(outcomes)).toEqual([['refund succeeded', 'refund refused']]));
});

test.each([
  ['invoke', (agent) => agent.invoke(input), []],
  ['stream', (agent) => agent.stream(input, { streamMode: 'messages' }), [9007199254740993n]],
  ['streamEvents', (agent) => agent.streamEvents(input, { version: 'v3' }), [9007199254740993n]],
])('with Anthropic, %s keeps every digit or refuses', async (method, start, expected) => {
  const { tools, ids } = refundTool();
  const cutOff = {
    calls: [{ name: 'refund', args: method === 'invoke' ? '{"id":90}' : '{"id":90' }],
    finish: 'length',
  };
  const server = await serve([{ ...big, reasoning: 'Think.', signature: 'c2lnbmVk' }, cutOff, done]);
  const model = new ChatAnthropic({
    model: 'claude-sonnet-4-5',
    apiKey: 'test',
    anthropicApiUrl: server.url.replace('/v1', ''),
  });
  const onRecord = vi.fn();
  const result = await start(withRecord(createAgent({ model, tools }), { onRecord }));
  if (method !== 'invoke') for await (const _ of result);
  expect(ids()).toEqual(expected);
  expect(server.requests[2].toolCalls).toHaveLength(2);
  if (method !== 'invoke') expect(server.requests[2].toolCalls[0].args).toEqual({ id: '9007199254740993' });
  // In version 3 of its event stream, LangChain drops the signature by itself.
  if (method !== 'streamEvents') expect(server.requests[2].rawBody).toContain('c2lnbmVk');
  await eventually(() => expect(onRecord.mock.calls).toMatchObject([[{ outputResponse: 'Done.' }]]));
});

test("the user's middleware can answer for a tool, and still gets what a tool throws", async () => {
  const wrapToolCall = async (request, handler) => {
    const answer = (content) => new ToolMessage({ content, tool_call_id: request.toolCall.id, status: 'error' });
    return request.toolCall.name === 'edit'
      ? answer('Read only.')
      : handler(request).catch((error) => answer(`Caught ${error.message}`));
  };
  const tools = [
    native('edit', () => 'edited'),
    native('report', () => 'noted'),
    native('boom', () => Promise.reject(new Error('it'))),
  ];
  const script = [{ calls: tools.map(({ name }) => ({ name })) }, done];
  const middleware = [createMiddleware({ name: 'own', wrapToolCall })];
  const { next, records, server } = await hostWith(
    script,
    { tools, middleware },
    { checks: { report: requireSuccess('edit') } },
  );
  await next().invoke(input);
  expect(outcomes(records[0])).toEqual(['edit refused', 'report refused', 'boom failed']);
  expect(server.requests[1].toolResults.map(({ text }) => text)).toEqual([
    'Read only.',
    expect.stringContaining('Read only.'),
    'Caught it',
  ]);
});

test("a tool's transforms run once, its refinements refuse, and its command is kept", async () => {
  const schema = z.object({
    cents: z
      .number()
      .refine((euros) => euros < 9)
      .transform((euros) => euros * 100),
  });
  const pay = native(
    'pay',
    ({ cents }, { toolCall }) =>
      new Command({ update: { messages: [new ToolMessage({ content: `${cents}`, tool_call_id: toolCall.id })] } }),
    schema,
  );
  const { next, records, server } = await hostWith(
    [{ calls: ['5', '50'].map((cents) => ({ name: 'pay', args: { cents } })) }, done],
    { tools: [pay] },
  );
  await next().invoke(input);
  expect(outcomes(records[0])).toEqual(['pay succeeded', 'pay refused']);
  expect([records[0].toolCalls[0].resultText, server.requests[1].toolResults[0].text]).toEqual(['500', '500']);
});

test('a structured answer is passed on, with its tokens on record', async () => {
  const responseFormat = toolStrategy(z.object({ total: z.number() }));
  const { next, records } = await hostWith(({ tools }) => ({ calls: [{ name: tools[0].name, args: { total: 3 } }] }), {
    responseFormat,
  });
  expect((await next().invoke(input)).structuredResponse).toEqual({ total: 3 });
  expect(records).toMatchObject([{ status: 'succeeded', totalTokenUsage: { totalTokens: 15 } }]);
});

test("a recorded agent works as a graph's node, keeps its config, and tells its tracers of our tools", async () => {
  const { tools, ids } = refundTool();
  const { next, records } = await hostWith([big, done], { tools });
  const handleToolStart = vi.fn();
  const node = next().withConfig({ callbacks: [{ handleToolStart, awaitHandlers: true }] }).graph;
  await new StateGraph(MessagesAnnotation).addNode('clerk', node).addEdge(START, 'clerk').compile().invoke(input);
  expect(ids()).toEqual([9007199254740993n]);
  expect(records).toHaveLength(1);
  await eventually(() => expect(handleToolStart).toHaveBeenCalledOnce());
});

test('a reader that leaves the stream ends the run', async () => {
  const { next, records } = await hostWith([big, { fault: 'stall' }], { tools: refundTool().tools });
  for await (const _ of await next().stream(input)) break;
  await eventually(() => expect(records).toMatchObject([{ errorType: 'aborted' }]));
});

test('a mistake that would leave a tool unchecked throws', async () => {
  const { agent, next } = await hostWith([], { tools: refundTool().tools });
  expect(() => withRecord(agent, { checks: { refnud() {} } })).toThrow('Did you mean "refund"?');
  expect(() => withRecord(next())).toThrow('already wrapped by withRecord');
  expect(() => withRecord({})).toThrow('createAgent');
});

test('a failure is seen in every form of tool, and outside a recorded run the tool acts as before', async () => {
  const schema = z.object({});
  const failure = fail('No such text.');
  const tools = [
    native('plain', () => failure),
    tool(() => [failure, { line: 3 }], { name: 'artifact', schema, responseFormat: 'content_and_artifact' }),
    native('generator', async function* () {
      yield 'working';
      return failure;
    }),
    RunnableLambda.from(() => failure).asTool({ name: 'runnable', schema }),
  ];
  const { next, records } = await hostWith([{ calls: tools.map(({ name }) => ({ name })) }, done], { tools });
  const answers = (await next().invoke(input)).messages.filter(ToolMessage.isInstance);
  expect(outcomes(records[0])).toEqual(tools.map(({ name }) => `${name} failed`));
  expect(answers).toMatchObject(tools.map(() => ({ status: 'error', content: 'No such text.' })));
  expect(answers[1].artifact).toEqual({ line: 3 });
  expect(await tools[0].invoke({})).toBe(failure);
});

test('a graph that lacks the method which the adapter follows is turned away', async () => {
  const { agent } = await hostWith([], { tools: [] });
  expect(() => withRecord({ options: agent.options, graph: {} })).toThrow('has no _streamIterator');
});
