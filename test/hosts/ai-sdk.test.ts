import { setTimeout as sleep } from 'node:timers/promises';
import { generateText, jsonSchema, stepCountIs, streamText, ToolLoopAgent, tool } from 'ai';
import { Agent, captureDiagnostics, fail, inFlightDiagnostics, tool as ownTool, shape, toolContent } from 'onrecord';
import { toAiSdkTools, withRecord } from 'onrecord/ai-sdk';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { formats } from '../support/model-server.js';
import { forHost, IS_AI_6, spelled, streamOf, testOfToolApproval } from './ai-major.js';
import { eventually, serve } from './serve.js';

const done = { text: 'Done.' };
const call = (name: string, args: unknown = {}) => ({ calls: [{ name, args }] });

/** Runs a script to its end, and gives the host's steps with our record. */
async function play(script, options, record = {}, { streamed = false, format = 'chat' } = {}) {
  const server = await serve(script);
  const onRecord = vi.fn();
  const given = {
    model: forHost(server.model(format)),
    prompt: 'Go.',
    stopWhen: stepCountIs(5),
    onError() {},
    ...options,
  };
  const recorded = withRecord(spelled(given), { onRecord, ...record });
  const ending = streamed ? streamText(recorded).steps : generateText(recorded).then(({ steps }) => steps);
  const ended = await ending.then(
    (steps) => ({ steps }),
    (error) => ({ error }),
  );
  await eventually(() => expect(onRecord).toHaveBeenCalledOnce());
  const told = server.requests.at(-1)?.toolResults.map(({ text }) => text);
  return { ...ended, server, told, record: onRecord.mock.calls[0][0] };
}

describe.each([false, true])('streamed: %s', (streamed) => {
  test.each(formats)('a Zod bigint gets every digit or is refused, through %s', async (format) => {
    const execute = vi.fn(({ id }) => ({ id }));
    const tools = { refund: tool({ inputSchema: z.object({ id: z.bigint() }), execute }) };
    const { told } = await play([call('refund', '{"id":9007199254740993}'), done], { tools }, {}, { streamed, format });
    const rounds = format === 'gemini' || (['anthropic', 'bedrock'].includes(format) && !streamed);
    expect(execute.mock.calls.map(([{ id }]) => id)).toEqual(rounds ? [] : [9007199254740993n]);
    expect(told[0]).toContain(rounds ? 'The call was not run' : '"9007199254740993"');
  });

  test('a refused call is put to no approver and no client', async () => {
    const inputSchema = z.object({ id: z.number().optional() });
    const tools = {
      refund: tool({ inputSchema, needsApproval: IS_AI_6, execute: () => 'ok' }),
      ask: tool({ inputSchema }),
    };
    const calls = ['refund', 'ask'].map((name) => ({ name, args: '{"id":1}{"id":2}' }));
    const options = { tools, toolApproval: IS_AI_6 ? undefined : { refund: 'user-approval' } };
    const { record, told } = await play([{ calls }, done], options, {}, { streamed });
    expect(record).toMatchObject({ status: 'succeeded', toolCalls: told.map((resultText) => ({ resultText })) });
    expect(told).toHaveLength(2);
  });

  test('a step that throws ends the run as failed', async () => {
    const tools = { look: tool({ inputSchema: z.object({}), execute: () => 'seen' }) };
    const prepareStep = ({ stepNumber }) => (stepNumber > 0 ? Promise.reject(new Error('No step.')) : undefined);
    const { record } = await play([call('look')], { tools, prepareStep }, {}, { streamed });
    expect(record).toMatchObject({ status: 'failed', errorMessage: 'No step.', toolCalls: [{ succeeded: true }] });
  });

  test.each([
    ['an HTTP error', { status: 401, text: 'Bad key.' }, {}, /Bad key/],
    ['a timeout', { fault: 'stall' }, { timeout: 50 }, /timeout/i],
  ])('%s at the first request ends the run as failed', async (_, turn, options, message) => {
    const { record } = await play([turn], options, {}, { streamed });
    expect(record).toMatchObject({ status: 'failed', errorMessage: expect.stringMatching(message) });
  });

  test('each retry is a completion, and the model that a step names is recorded', async () => {
    const other = await serve([{ status: 429, headers: { 'retry-after': '0' } }, done]);
    const { record } = await play(
      [],
      { prepareStep: () => ({ model: other.model('chat', 'other') }) },
      {},
      { streamed },
    );
    expect(record.status).toBe('succeeded');
    expect(record.chatCompletions).toMatchObject([{ succeeded: false }, { succeeded: true, model: 'other' }]);
  });

  test('an unknown tool is on record as refused', async () => {
    const tools = { refund: tool({ inputSchema: z.object({}), execute: () => 'ok' }) };
    const { record } = await play([call('refnud'), done], { tools }, {}, { streamed });
    expect(record.toolCalls.map((each) => each.refusal)).toEqual(['unknown_tool']);
  });

  testOfToolApproval('an unknown tool and a denied call are on record as refused', async () => {
    const tools = { refund: tool({ inputSchema: z.object({}), execute: () => 'ok' }) };
    const options = { tools, toolApproval: { refund: 'denied' } };
    const { record } = await play(
      [{ calls: [{ name: 'refnud' }, { name: 'refund' }] }, done],
      options,
      {},
      { streamed },
    );
    expect(record.toolCalls.map((each) => each.refusal)).toEqual(['unknown_tool', 'approval']);
  });

  test('an agent serves many calls at once, each with its own run and context', async () => {
    const server = await serve(({ toolResults: [seen] }) => (seen ? { text: seen.text } : call('look')));
    const look = ownTool({ name: 'look', execute: (_, { context }) => context.user });
    const records = [];
    const settings = {
      id: 'clerk',
      model: server.model(),
      tools: toAiSdkTools({ look }),
      prepareCall: ({ options, ...rest }) => ({ ...rest, ...spelled({ runtimeContext: options }) }),
    };
    const agent = new ToolLoopAgent(withRecord(settings, { onRecord: (record) => records.push(record) }));
    const ask = async (user) =>
      (await agent[streamed ? 'stream' : 'generate']({ prompt: user, options: { user } })).text;
    expect(await Promise.all(['ana', 'ben'].map(ask))).toEqual(['ana', 'ben']);
    await eventually(() => expect(records).toHaveLength(2));
    for (const { agentName, inputMessages, toolCalls } of records) {
      expect([agentName, toolCalls.map((each) => each.result)]).toEqual(['clerk', [inputMessages[0].content]]);
    }
  });
});

test('one set of options serves many calls at once', async () => {
  const server = await serve(({ toolResults: [seen] }) => (seen ? { text: seen.text } : call('look')));
  const execute = () => inFlightDiagnostics.current?.inputMessages[0].content;
  const tools = { look: tool({ inputSchema: z.object({}), execute }) };
  const shared = withRecord({ model: server.model(), tools, stopWhen: stepCountIs(2) });
  const results = await Promise.all(['a', 'b'].map((prompt) => generateText({ ...shared, prompt })));
  expect(results.map(({ text }) => text)).toEqual(['a', 'b']);
});

test('calls without a check still run side by side, and one after a checked call waits for it', async () => {
  const log = [];
  const both = {};
  both.promise = new Promise((resolve) => Object.assign(both, { resolve }));
  const execute = async ({ n }) => {
    log.push(`start ${n}`);
    if (n === 2) both.resolve();
    await both.promise;
    await sleep(5);
    log.push(`end ${n}`);
  };
  const each = tool({ inputSchema: z.object({ n: z.number() }), execute });
  const calls = ['free', 'free', 'checked', 'free'].map((name, index) => ({ name, args: { n: index + 1 } }));
  await play([{ calls }, done], { tools: { free: each, checked: each } }, { checks: { checked() {} } });
  expect(log.slice(0, 2)).toEqual(['start 1', 'start 2']);
  expect(log.slice(4)).toEqual(['start 3', 'end 3', 'start 4', 'end 4']);
});

test("a schema's transforms run once, and the user's hooks see their output", async () => {
  const seen = [];
  const see = (input) => void seen.push(input);
  const pay = tool({
    inputSchema: z.object({ amount: z.number().transform((euros) => euros * 100) }),
    needsApproval: (input) => see(input) ?? false,
    onInputAvailable: ({ input }) => see(input),
    execute: (input) => see(input) ?? new Date(0),
    toModelOutput: ({ input, output }) => see(input) ?? { type: 'text', value: `in ${output.getUTCFullYear()}` },
  });
  const { told, steps } = await play([call('pay', { amount: '5' }), done], { tools: { pay } });
  expect(seen).toEqual(Array(4).fill({ amount: 500 }));
  expect(told).toEqual(['in 1970']);
  expect(steps[0].toolResults[0]).toMatchObject({ input: { amount: 5 }, output: new Date(0) });
});

test.each([
  ['Zod 3', z3.object({ ids: z3.array(z3.number()) })],
  ['jsonSchema()', jsonSchema({ type: 'object', properties: { ids: { type: 'array', items: { type: 'number' } } } })],
])('a tool written with %s is unwrapped too', async (_, inputSchema) => {
  const { told } = await play([call('sum', { ids: '[1,2]' }), done], {
    tools: { sum: tool({ inputSchema, execute: (args) => args }) },
  });
  expect(told).toEqual(['{"ids":[1,2]}']);
});

test("a client's tool gets unwrapped input with its defaults, and stays off the record", async () => {
  const ask = tool({ inputSchema: z.object({ options: z.array(z.string()), limit: z.number().default(3) }) });
  const { steps, record } = await play([call('ask', { options: '["a"]' })], { tools: { ask } });
  expect(steps[0].toolCalls[0].input).toEqual({ options: ['a'], limit: 3 });
  expect(record).toMatchObject({ status: 'succeeded', toolCalls: [] });
});

test("an MCP server's error is on record as a failure, and reaches the AI SDK as it came", async () => {
  const output = { isError: true, content: [{ type: 'text', text: 'Read only.' }] };
  const tools = { edit: tool({ inputSchema: z.object({}), execute: () => output }) };
  const { steps, record } = await play([call('edit'), done], { tools });
  expect(steps[0].toolResults[0].output).toBe(output);
  expect(record.toolCalls[0].outcome).toBe('failed');
});

test('a call that an MCP server or the proxy marks as unknown is so on record', async () => {
  const mark = { 'onrecord/outcome': 'unknown' };
  const inputSchema = z.object({});
  const tools = {
    slow: tool({ inputSchema, execute: () => ({ isError: true, content: [], _meta: mark }) }),
    dies: tool({ inputSchema, execute: () => Promise.reject(Object.assign(new Error('It exited.'), { data: mark })) }),
  };
  const { record } = await play([{ calls: [{ name: 'slow' }, { name: 'dies' }] }, done], { tools });
  expect(record.toolCalls.map((each) => each.outcome)).toEqual(['unknown', 'unknown']);
});

test('a generator tool keeps its preliminary results, and sees its run', async () => {
  const server = await serve([call('load')]);
  async function* execute() {
    yield 'loading';
    yield { id: 1n, run: inFlightDiagnostics.current?.agentName };
  }
  const tools = { load: tool({ inputSchema: z.object({}), execute }) };
  const outputs = [];
  for await (const part of streamOf(streamText(withRecord({ model: server.model(), prompt: 'Go.', tools })))) {
    if (part.type === 'tool-result') outputs.push(part.output);
  }
  expect(outputs).toEqual(['loading', { id: '1', run: 'ai-sdk' }, { id: '1', run: 'ai-sdk' }]);
});

test("the user's repair hook gets the model's text, and its repair runs", async () => {
  const tools = { look: tool({ inputSchema: z.object({ id: z.bigint() }), execute: ({ id }) => `${id}` }) };
  const repairToolCall = async ({ toolCall }) => ({ ...toolCall, input: toolCall.input.replace('key', 'id') });
  const { told, record } = await play([call('look', '{"key":9007199254740993}'), done], { tools, repairToolCall });
  expect(told).toEqual(['9007199254740993']);
  expect(record.toolCalls.map((each) => each.outcome)).toEqual(['refused', 'succeeded']);
});

test('our tools keep their failures, secrets, images and sub-agents', async () => {
  const inner = await serve([{ text: 'Found.' }]);
  const tools = toAiSdkTools({
    fails: ownTool({ name: 'fails', execute: () => fail('No such order.') }),
    throws: ownTool({ name: 'throws', execute: () => Promise.reject(new RangeError('secret')) }),
    shows: ownTool({ name: 'shows', execute: () => toolContent([{ type: 'image', image: 'iVBORw0KGgo=' }]) }),
    asks: new Agent({ name: 'asks', model: inner.model() }).asTool({ description: 'Asks.' }),
  });
  const calls = Object.keys(tools).map((name) => ({ name, args: name === 'asks' ? { input: 'Find.' } : {} }));
  const { told, record } = await play([{ calls }, done], { tools }, {}, { format: 'anthropic' });
  expect(told).toEqual([
    'No such order.',
    'The tool failed with an unexpected RangeError.',
    expect.stringContaining('"type":"image"'),
    'Found.',
  ]);
  expect(record.subRuns).toHaveLength(1);
});

test("our tools are offered in the provider's dialect", async () => {
  const parameters = shape.object({ level: shape.enum([1, 2]) });
  const set = ownTool({ name: 'set', parameters, execute() {} });
  const [host, ours] = [
    await play([done], { tools: toAiSdkTools({ set }) }, {}, { format: 'gemini' }),
    await serve([done]),
  ];
  await new Agent({ name: 'own', model: ours.model('gemini'), tools: [set] }).run('Go.');
  expect(host.server.requests[0].tools[0].schema).toEqual(ours.requests[0].tools[0].schema);
});

test('a stream that breaks midway fails the run, and its call never runs', async () => {
  const execute = vi.fn();
  const tools = { look: tool({ inputSchema: z.object({}), execute }) };
  for (const fault of ['reset', 'end', 'error']) {
    const { record } = await play([{ ...call('look'), fault, after: -3 }], { tools }, {}, { streamed: true });
    expect(record).toMatchObject({ status: 'failed', chatCompletions: [{ succeeded: false }] });
  }
  expect(execute).not.toHaveBeenCalled();
});

test("the user's callbacks and telemetry still hear of the run, and its opt-out holds", async () => {
  const [onStart, onFinish, heard] = [vi.fn(), vi.fn(), vi.fn()];
  const { record } = await play([done], {
    onStart,
    onFinish,
    telemetry: { functionId: 'chat', integrations: spelled({ onEnd: heard }) },
  });
  await play([done], { telemetry: { isEnabled: false, integrations: { onEnd: heard } } });
  expect(record.agentName).toBe('chat');
  for (const callback of [onStart, onFinish, heard]) expect(callback).toHaveBeenCalledOnce();
});

test('an abort ends the run of a stream that nobody reads', async () => {
  const server = await serve([{ fault: 'stall' }]);
  const [controller, onRecord] = [new AbortController(), vi.fn()];
  streamText(
    withRecord({ model: server.model(), prompt: 'Go.', abortSignal: controller.signal, onError() {} }, { onRecord }),
  );
  await eventually(() => expect(server.requests).toHaveLength(1));
  controller.abort();
  expect(onRecord.mock.calls).toMatchObject([[{ errorType: 'aborted' }]]);
});

test('captureDiagnostics is given the record', async () => {
  const server = await serve([done]);
  const record = await captureDiagnostics(async (capture) => {
    await generateText(withRecord({ model: server.model(), prompt: 'Go.' }));
    return capture.lastRunDiagnostics;
  });
  expect(record?.outputResponse).toBe('Done.');
});

test('a mistake that would leave a tool unchecked throws', async () => {
  const model = (await serve([done])).model();
  const inputSchema = z.object({});
  const options = {
    model,
    prompt: 'Go.',
    tools: { refund: tool({ inputSchema, execute() {} }), ask: tool({ inputSchema }) },
  };
  expect(() => withRecord(options, { checks: { refnud() {} } })).toThrow('Did you mean "refund"?');
  expect(() => withRecord(options, { checks: { ask() {} } })).toThrow('none of the tools that run in this process');
  expect(() => withRecord(options, { checks: { refund: true } })).toThrow('must be a function');
  expect(() => withRecord(options, { history: ['{}'] })).toThrow("Can't read this run record");
  expect(() => withRecord(withRecord(options))).toThrow('Call it once');
  await expect(generateText({ ...withRecord(options), ...spelled({ telemetry: {} }) })).rejects.toThrow(
    'do not replace them',
  );
});
