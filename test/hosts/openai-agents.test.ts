import {
  Agent,
  OpenAIChatCompletionsModel,
  Runner,
  RunState,
  setTraceProcessors,
  setTracingDisabled,
  tool,
} from '@openai/agents';
import { tool as ownTool, requireSuccess, shape } from 'onrecord';
import { toAgentsTools, withRecord } from 'onrecord/openai-agents';
import OpenAI from 'openai';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { agentsProvider } from './agents-provider.js';
import { serve } from './serve.js';

// The default processor exports to OpenAI.
setTraceProcessors([]);

const done = { text: 'Done.' };
const native = (name, execute, more = {}) =>
  tool({ name, description: name, parameters: z.object({}), execute, ...more });
const outcomes = (record) => record.toolCalls.map((call) => `${call.toolName} ${call.outcome}`);

/** A runner on a script, whose runs each get the earlier ones as their history. */
async function hostWith(script, config = { tracingDisabled: true }) {
  const server = await serve(script);
  const runner = new Runner({ modelProvider: agentsProvider(server), ...config });
  const records = [];
  const run = (agent, input, options = {}) =>
    withRecord(() => runner.run(agent, input), {
      history: records.map((record) => JSON.stringify(record)),
      onRecord: (record) => records.push(record),
      ...options,
    });
  return { server, runner, records, run };
}

async function decided(agent, result, decision) {
  const state = await RunState.fromString(agent, result.state.toString());
  for (const interruption of state.getInterruptions()) state[decision](interruption);
  return state;
}

test.each(['approve', 'reject'])('a 64-bit id survives a saved state: %s', async (decision) => {
  const execute = vi.fn(() => 'refunded');
  const refund = ownTool({
    name: 'refund',
    parameters: shape.object({ id: shape.int64() }),
    needsApproval: ({ id }) => id > 9n,
    execute,
  });
  const agent = new Agent({ name: 'clerk', tools: toAgentsTools([refund]) });
  const { run, records } = await hostWith([{ calls: [{ name: 'refund', args: '{"id":9007199254740993}' }] }, done]);
  const paused = await run(agent, 'Go.');
  expect(paused.interruptions.map((each) => each.arguments)).toEqual(['{"id":"9007199254740993"}']);
  expect(records).toMatchObject([{ status: 'paused', pendingApprovals: [{ arguments: { id: 9007199254740993n } }] }]);
  await run(agent, await decided(agent, paused, decision));
  const approved = decision === 'approve';
  expect(execute.mock.calls.map(([{ id }]) => id)).toEqual(approved ? [9007199254740993n] : []);
  expect(records[1].toolCalls).toMatchObject([{ succeeded: approved, approval: { approved } }]);
});

test('a cut-off call is put to no approver', async () => {
  const execute = vi.fn();
  const agent = new Agent({ name: 'clerk', tools: [native('wipe', execute, { needsApproval: true })] });
  const { run } = await hostWith([{ calls: [{ name: 'wipe', args: '{"only' }], finish: 'length' }, done]);
  expect((await run(agent, 'Go.')).finalOutput).toBe('Done.');
  expect(execute).not.toHaveBeenCalled();
});

test("an approval rule still sees the values that the tool's schema gives", async () => {
  const needsApproval = vi.fn(async () => false);
  const parameters = z.object({ cents: z.number().overwrite((euros) => euros * 100) });
  const agent = new Agent({
    name: 'clerk',
    tools: [native('pay', ({ cents }) => ({ cents: BigInt(cents) }), { parameters, needsApproval })],
  });
  const { run, server } = await hostWith([{ calls: [{ name: 'pay', args: { cents: '5' } }] }, done]);
  await run(agent, 'Go.');
  expect(needsApproval.mock.calls[0][1]).toEqual({ cents: 500 });
  expect(server.requests[1].toolResults[0].text).toBe('{"cents":"500"}');
});

test.each([false, true])("an error behind a tool's errorFunction is a failure, with tracing: %s", async (traced) => {
  const spans = [];
  const ignore = async () => {};
  const onSpanEnd = async (span) => void spans.push(span);
  setTraceProcessors([
    { onTraceStart: ignore, onTraceEnd: ignore, onSpanStart: ignore, onSpanEnd, shutdown: ignore, forceFlush: ignore },
  ]);
  setTracingDisabled(!traced);
  onTestFinished(() => setTracingDisabled(true));
  const edit = native('edit', () => Promise.reject(new Error('Locked.')), { errorFunction: () => 'Try later.' });
  const { run, records } = await hostWith([{ calls: [{ name: 'edit' }] }, done], {});
  await run(new Agent({ name: 'clerk', tools: [edit] }), 'Go.');
  expect(records[0].toolCalls).toMatchObject([{ outcome: 'failed', resultText: 'Try later.' }]);
  expect(spans.filter((span) => span.error).map((span) => span.spanData.name)).toEqual(traced ? ['edit'] : []);
});

test("a call that a guardrail rejects is on record before the next call's check", async () => {
  const guardrail = {
    name: 'never',
    run: async () => ({ behavior: { type: 'rejectContent', message: 'Not that file.' } }),
  };
  const tools = [native('edit', () => 'edited', { inputGuardrails: [guardrail] }), native('report', () => 'noted')];
  const { run, records } = await hostWith([{ calls: [{ name: 'edit' }, { name: 'report' }] }, done]);
  await run(new Agent({ name: 'clerk', tools }), 'Go.', { checks: { report: requireSuccess('edit') } });
  expect(records[0].toolCalls[1].resultText).toContain('Not that file.');
});

test('without a check, calls still run side by side', async () => {
  const waiting = [];
  const meet = () => new Promise((resolve) => waiting.push(resolve) === 2 && waiting.map((each) => each('met')));
  const { run, records } = await hostWith([{ calls: [{ name: 'meet' }, { name: 'meet' }] }, done]);
  await run(new Agent({ name: 'clerk', tools: [native('meet', meet)] }), 'Go.');
  expect(outcomes(records[0])).toEqual(['meet succeeded', 'meet succeeded']);
});

test('a handoff stays in the run, and checks reach the agent behind it', async () => {
  const billing = new Agent({ name: 'billing', tools: [native('refund', () => 'refunded')] });
  const { run, records } = await hostWith([
    { calls: [{ name: 'transfer_to_billing' }] },
    { calls: [{ name: 'refund' }] },
    done,
  ]);
  const result = await run(new Agent({ name: 'desk', handoffs: [billing] }), 'Go.', {
    checks: { refund: () => ({ refuse: 'No.' }) },
  });
  expect(result.lastAgent).toBe(billing);
  expect(outcomes(records[0])).toEqual(['transfer_to_billing succeeded', 'refund refused']);
});

test('an agent used as a tool is a sub-run, and its pause is no success', async () => {
  const inner = await serve([{ calls: [{ name: 'refund' }] }, { text: 'Refunded.', usage: { input: 100, output: 0 } }]);
  const model = new OpenAIChatCompletionsModel(new OpenAI({ baseURL: inner.url, apiKey: 'test' }), 'small');
  const billing = new Agent({
    name: 'billing',
    model,
    tools: [native('refund', () => 'refunded', { needsApproval: true })],
  });
  const agent = new Agent({ name: 'desk', tools: [billing.asTool({ toolDescription: 'Bills.' })] });
  const { run, records } = await hostWith([{ calls: [{ name: 'billing', args: { input: 'Refund.' } }] }, done]);
  const check = vi.fn();
  const paused = await run(agent, 'Go.', { checks: { refund: check } });
  expect(records[0]).toMatchObject({ status: 'paused', toolCalls: [], subRuns: [{ status: 'paused' }] });
  await run(agent, await decided(agent, paused, 'approve'), { checks: { refund: check } });
  expect(records[1]).toMatchObject({ toolCalls: [{ result: 'Refunded.' }], totalTokenUsage: { totalTokens: 115 } });
  expect(records[1].subRuns[0].chatCompletions).toMatchObject([{ responseModel: 'small' }]);
  expect(check).toHaveBeenCalledOnce();
});

test("an MCP server's tool is unwrapped and checked, and its error is a failure", async () => {
  const callTool = vi.fn(async (_, { paths }) =>
    Object.assign([{ type: 'text', text: 'read' }], { isError: paths[0] === 'gone' }),
  );
  const inputSchema = { type: 'object', properties: { paths: { type: 'array', items: { type: 'string' } } } };
  const files = {
    name: 'files',
    cacheToolsList: false,
    listTools: async () => [{ name: 'read', inputSchema }],
    callTool,
  };
  const calls = ['["a"]', '["secret"]', '["gone"]'].map((paths) => ({ name: 'read', args: { paths } }));
  const { run, records } = await hostWith([{ calls }, done]);
  const read = ({ paths }) => (paths.includes('secret') ? { refuse: 'No.' } : undefined);
  await run(new Agent({ name: 'clerk', mcpServers: [files] }), 'Go.', { checks: { read } });
  expect(callTool.mock.calls.map(([, args]) => args)).toEqual([{ paths: ['a'] }, { paths: ['gone'] }]);
  expect(outcomes(records[0])).toEqual(['read succeeded', 'read refused', 'read failed']);
});

test('outside withRecord the SDK acts as it did, and our tools refuse to run', async () => {
  const look = native('look', ({ ids }) => ids.join(), { parameters: z.object({ ids: z.array(z.number()) }) });
  const { run, runner, server } = await hostWith(({ toolResults, tools }) =>
    toolResults.length > 0 ? done : { calls: [{ name: tools[0].name, args: { ids: '[1]' } }] },
  );
  const agent = new Agent({ name: 'clerk', tools: [look] });
  await run(agent, 'Go.');
  await runner.run(agent, 'Go.');
  expect([1, 3].map((index) => server.requests[index].toolResults[0].text)).toEqual([
    '1',
    expect.stringContaining('An error occurred'),
  ]);
  const tools = toAgentsTools([ownTool({ name: 'own', execute() {} })]);
  await expect(runner.run(new Agent({ name: 'bare', tools }), 'Go.')).rejects.toThrow('only runs under withRecord');
});

test('a mistake that would leave a tool unchecked throws', async () => {
  const { run } = await hostWith([done]);
  const agent = new Agent({ name: 'clerk', tools: [native('refund', () => '')] });
  await expect(run(agent, 'Go.', { checks: { refnud() {} } })).rejects.toThrow('Did you mean "refund"?');
  await expect(withRecord(() => 'no run')).rejects.toThrow('saw no run');
  await expect(withRecord(agent)).rejects.toThrow('takes a function');
});

test("input that Zod rejects is a refusal, whatever the tool's errorFunction makes of it", async () => {
  const parameters = z.object({ n: z.number().refine((n) => n < 5) });
  const tools = [
    native('worded', vi.fn(), { parameters, errorFunction: () => 'Keep n under 5.' }),
    native('strict', vi.fn(), { parameters, errorFunction: null }),
  ];
  const { run, records } = await hostWith(tools.map(({ name }) => ({ calls: [{ name, args: { n: 9 } }] })));
  await expect(run(new Agent({ name: 'clerk', tools }), 'Go.')).rejects.toThrow('Invalid');
  expect(outcomes(records[0])).toEqual(['worded refused', 'strict refused']);
  expect(records[0].toolCalls[0].resultText).toBe('Keep n under 5.');
});

test('a call that an MCP server or the proxy marks as unknown is so on record', async () => {
  const mark = { 'onrecord/outcome': 'unknown' };
  const bank = {
    name: 'bank',
    cacheToolsList: false,
    listTools: async () => ['slow', 'dies'].map((name) => ({ name, inputSchema: { type: 'object', properties: {} } })),
    async callTool(name) {
      if (name === 'dies') throw Object.assign(new Error('It exited.'), { data: mark });
      return Object.assign([{ type: 'text', text: 'Timed out.' }], { isError: true, _meta: mark });
    },
  };
  const { run, records } = await hostWith([{ calls: [{ name: 'slow' }] }, { calls: [{ name: 'dies' }] }, done]);
  await run(new Agent({ name: 'clerk', mcpServers: [bank] }), 'Go.');
  expect(outcomes(records[0])).toEqual(['slow unknown', 'dies unknown']);
});

const firstOutput = (_context, [first]) => ({ isFinalOutput: true, finalOutput: first.output });

test.each(['stop_on_first_tool', { stopAtToolNames: ['pay'] }, firstOutput])(
  'with the toolUseBehavior %o, a refusal goes to the model and does not end the run',
  async (toolUseBehavior) => {
    const paying = (to) => ({ calls: [{ name: 'pay', args: { to } }] });
    const { run, records, server } = await hostWith([paying('eve'), paying(['a', 'b']), paying(7)]);
    const parameters = z.object({ to: z.number().or(z.literal('eve')) });
    const agent = new Agent({ name: 'clerk', tools: [native('pay', () => 'Paid.', { parameters })], toolUseBehavior });
    const pay = ({ to }) => (to === 'eve' ? { refuse: 'Not her.' } : undefined);
    const { finalOutput } = await run(agent, 'Go.', { checks: { pay } });
    expect(finalOutput).toBe('Paid.');
    expect(records[0].toolCalls.map(({ refusal }) => refusal)).toEqual(['check', 'arguments', null]);
    expect(server.requests[1].toolResults[0].text).toContain('Not her.');
    expect(agent.clone({}).toolUseBehavior).toBe(toolUseBehavior);
  },
);

test('stop_on_first_tool stops at a first call that ran, and not at one that is refused after its approval', async () => {
  const { run } = await hostWith([{ calls: [{ name: 'look' }, { name: 'pay' }] }, { calls: [{ name: 'wire' }] }, done]);
  const tools = [
    native('look', () => 'Seen.'),
    native('pay', vi.fn()),
    native('wire', vi.fn(), { needsApproval: true }),
  ];
  const agent = new Agent({ name: 'clerk', tools, toolUseBehavior: 'stop_on_first_tool' });
  const refuse = () => ({ refuse: 'No.' });
  const options = { checks: { pay: refuse, wire: refuse } };
  expect((await run(agent, 'Go.', options)).finalOutput).toBe('Seen.');
  const state = await decided(agent, await run(agent, 'Go.', options), 'approve');
  expect((await run(agent, state, options)).finalOutput).toBe('Done.');
});

test("a rejection's message is on record, also after the state was saved", async () => {
  const { run, records } = await hostWith([{ calls: [{ name: 'pay' }, { name: 'pay' }] }, done]);
  const agent = new Agent({ name: 'clerk', tools: [native('pay', vi.fn(), { needsApproval: true })] });
  const { state, interruptions } = await run(agent, 'Go.');
  state.reject(interruptions[0], { message: 'Over the limit.' });
  state.reject(interruptions[1]);
  await run(agent, await RunState.fromString(agent, state.toString()));
  expect(records[1].toolCalls.map(({ approval }) => approval.reason)).toEqual(['Over the limit.', null]);
  expect(records[1].toolCalls[0].resultText).toContain('Over the limit.');
});
