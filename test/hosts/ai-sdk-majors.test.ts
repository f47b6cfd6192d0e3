/** Where ai 6 and ai 7 work differently inside, and withRecord must give the same result. This file runs under both. */
import { setTimeout as sleep } from 'node:timers/promises';
import { trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import * as ai from 'ai';
import { Agent, inFlightDiagnostics, tool as ownTool, toolContent } from 'onrecord';
import { toAiSdkTools, toUIMessageStream, withRecord } from 'onrecord/ai-sdk';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { deferred, viaJson } from '../support/agents.js';
import { paymentServer } from '../support/payment-server.js';
import { addedBy, IS_AI_6, requestsOf, spelled } from './ai-major.js';
import { eventually, serve } from './serve.js';

const done = { text: 'Done.' };
const call = (name, args = {}) => ({ calls: [{ name, args }] });
const look = (options = {}) => ai.tool({ inputSchema: z.object({}), execute: () => 'seen', ...options });
const broken = () => Promise.reject(new Error('Broken.'));
const go = { role: 'user', content: 'Go.' };

/** Messages that end with an approved call, which no run has asked about. */
const approving = (toolName) => [
  go,
  {
    role: 'assistant',
    content: [
      { type: 'tool-call', toolCallId: 'c', toolName, input: {} },
      { type: 'tool-approval-request', approvalId: 'a', toolCallId: 'c' },
    ],
  },
  { role: 'tool', content: [{ type: 'tool-approval-response', approvalId: 'a', approved: true }] },
];

test('the suite runs under the major that it is meant for', async () => {
  const server = await serve([done]);
  await ai.generateText(withRecord({ model: server.model(), prompt: 'Go.' }));
  expect(server.requests[0].headers['user-agent']).toContain(IS_AI_6 ? 'ai/6.' : 'ai/7.');
});

describe.each([false, true])('streamed: %s', (streamed) => {
  /** Makes a call, and gives its result once it has ended in any way. */
  async function settled(options) {
    if (!streamed) return ai.generateText(options).catch((error) => ({ error }));
    const result = ai.streamText({ onError() {}, ...options });
    await result.consumeStream({ onError() {} });
    return result;
  }

  async function play(script, options, record = {}, format = 'chat') {
    const server = await serve(script);
    const onRecord = vi.fn();
    const given = { model: server.model(format), messages: [go], stopWhen: ai.stepCountIs(5), ...options };
    const result = await settled(withRecord(spelled(given), { onRecord, ...record }));
    await eventually(() => expect(onRecord).toHaveBeenCalledOnce());
    return { server, result, record: onRecord.mock.calls[0][0] };
  }

  test('calls that share their options and their messages each keep their own instructions and context', async () => {
    const server = await serve(({ toolResults: [seen] }) => (seen ? { text: seen.text } : call('look')));
    const who = ownTool({ name: 'look', execute: (_, { context }) => context.user });
    const records = [];
    const given = {
      model: server.model(),
      messages: [go],
      tools: toAiSdkTools({ look: who }),
      stopWhen: ai.stepCountIs(2),
      // The calls leave this hook in another order than they reached it.
      onStart: (event) => ((event.runtimeContext ?? event.experimental_context).user % 3 ? undefined : sleep(1)),
    };
    const shared = withRecord(spelled(given), { onRecord: (record) => records.push(record) });
    const users = Array.from({ length: 20 }, (_, user) => String(user));
    const ask = async (user) =>
      (await settled({ ...shared, ...spelled({ instructions: `For ${user}.`, runtimeContext: { user } }) })).text;
    expect(await Promise.all(users.map(ask))).toEqual(users);
    await eventually(() => expect(records).toHaveLength(20));
    for (const { chatCompletions, outputResponse } of records)
      expect(chatCompletions[0].requestMessages[0].content).toBe(`For ${outputResponse}.`);
  });

  test('a tool that makes a call with the same options starts a sub-run', async () => {
    const server = await serve(({ userTexts, toolResults }) =>
      userTexts[0] === 'Outer.' && toolResults.length === 0 ? call('look') : { text: userTexts[0] },
    );
    const records = [];
    const tools = { look: look({ execute: async () => (await settled({ ...shared, prompt: 'Inner.' })).text }) };
    const given = { model: server.model(), tools, stopWhen: ai.stepCountIs(2) };
    const shared = withRecord(given, { onRecord: (record) => records.push(record) });
    await settled({ ...shared, prompt: 'Outer.' });
    await eventually(() => expect(records).toHaveLength(2));
    expect(records[1]).toMatchObject({ outputResponse: 'Outer.', subRuns: [{ outputResponse: 'Inner.' }] });
  });

  test.each([
    ['prepareStep, at the first step', { prepareStep: broken }],
    ['stopWhen', { stopWhen: broken }],
    ['needsApproval', { tools: { look: look({ needsApproval: broken }) } }],
    ['onInputAvailable', { tools: { look: look({ onInputAvailable: broken }) } }],
  ])('an error in %s ends the run as failed', async (_, options) => {
    const { record } = await play([call('look'), done], { tools: { look: look() }, ...options });
    expect(record).toMatchObject({ status: 'failed', errorMessage: 'Broken.' });
  });

  // In a stream, ai 7 reports these errors in words of its own.
  test.each(['onInputStart', 'toModelOutput'])('an error in %s ends the run as failed', async (hook) => {
    const { record } = await play([call('look'), done], { tools: { look: look({ [hook]: broken }) } });
    expect(record.status).toBe('failed');
  });

  test('an HTTP error at a later request ends the run as failed', async () => {
    const { record } = await play([call('look'), { status: 401, text: 'Bad key.' }], { tools: { look: look() } });
    expect(record).toMatchObject({ status: 'failed', errorMessage: expect.stringContaining('Bad key') });
  });

  test('a timeout while a tool runs ends the run as failed, and the outcome is unknown', async () => {
    const timer = new AbortController();
    const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValue(timer.signal);
    onTestFinished(() => timeout.mockRestore());
    const execute = () => new Promise(() => timer.abort(new DOMException('Too slow.', 'TimeoutError')));
    const tools = { look: look(), slow: look({ execute }) };
    const { record } = await play([call('look'), call('slow'), done], { tools, timeout: 600_000 });
    expect(record).toMatchObject({ status: 'failed', toolCalls: [{ succeeded: true }, { outcome: 'unknown' }] });
  });

  test('a payment whose answer is lost is not made again', async () => {
    const bank = await paymentServer();
    const pay = look({ execute: async () => (await fetch(`${bank.url}/reset`, { method: 'POST' })).text() });
    const { record } = await play([call('pay'), call('pay'), done], { tools: { pay } });
    expect(record.toolCalls).toMatchObject([{ outcome: 'unknown' }, { refusal: 'repeat' }]);
    expect(bank.payments).toHaveLength(1);
  });

  test('an approval with no signature fails the run, and its call never runs', async () => {
    const execute = vi.fn();
    const tools = { look: look({ execute, needsApproval: true }) };
    const { record } = await play([done], { tools, messages: approving('look'), experimental_toolApprovalSecret: 's' });
    expect([record.status, execute.mock.calls]).toEqual(['failed', []]);
  });

  test('onRecord is awaited before the last callback', async () => {
    const order = [];
    const server = await serve([done]);
    const given = spelled({ model: server.model(), prompt: 'Go.', onEnd: () => void order.push('end') });
    await settled(withRecord(given, { onRecord: () => sleep(5).then(() => order.push('record')) }));
    await eventually(() => expect(order).toEqual(['record', 'end']));
  });

  test('the record has the words that the model was told of an exception', async () => {
    const { record, server } = await play([call('look'), done], { tools: { look: look({ execute: broken }) } });
    expect(record.toolCalls[0].resultText).toContain('Broken.');
    expect(record.toolCalls[0].resultText).toBe(server.requests[1].toolResults[0].text);
  });

  test("a tool's image and file reach the provider, also when a client sends them back", async () => {
    const parts = [
      { type: 'image', image: 'iVBORw0KGgo=' },
      { type: 'file', data: 'JVBERi0x', mediaType: 'application/pdf' },
    ];
    const tools = toAiSdkTools({ show: ownTool({ name: 'show', execute: () => toolContent(parts) }) });
    const first = await play([call('show'), done], { tools }, {}, 'anthropic');
    const [{ output }] = (await first.result.steps)[0].toolResults;
    const part = { type: 'tool-show', toolCallId: 'c', state: 'output-available', input: {}, output: viaJson(output) };
    const sentBack = await ai.convertToModelMessages([{ role: 'assistant', parts: [part] }], { tools });
    const second = await play([done], { tools, messages: [go, ...sentBack] }, {}, 'anthropic');
    for (const { server } of [first, second])
      expect(server.requests.at(-1).body.messages.at(-1).content[0].content).toMatchObject([
        { type: 'image', source: { data: 'iVBORw0KGgo=' } },
        { type: 'document', source: { data: 'JVBERi0x' } },
      ]);
  });

  test("an agent pauses at a check's ask, and runs the approved call with every digit", async () => {
    const server = await serve([call('refund', '{"id":9007199254740993}'), done]);
    const execute = vi.fn(() => inFlightDiagnostics.current?.agentName);
    const tools = { refund: ai.tool({ inputSchema: z.object({ id: z.bigint() }), execute }) };
    const checks = { refund: () => ({ ask: 'It is a lot.' }) };
    const agent = new ai.ToolLoopAgent(withRecord({ id: 'desk', model: server.model(), tools }, { checks }));
    const ask = (messages) => agent[streamed ? 'stream' : 'generate']({ messages });
    const paused = await ask([go]);
    const [{ approvalId, reason }] = await requestsOf(paused);
    expect([reason, execute.mock.calls]).toEqual(['It is a lot.', []]);
    const content = [{ type: 'tool-approval-response', approvalId, approved: true }];
    expect(await (await ask(viaJson([go, ...(await addedBy(paused)), { role: 'tool', content }]))).text).toBe('Done.');
    expect(execute.mock.calls.map(([args]) => args)).toEqual([{ id: 9007199254740993n }]);
    expect(execute).toHaveReturnedWith('desk');
  });

  test('the scripted model plays its script', async () => {
    const scripted = scriptedModel([call('refund', '{"id":9007199254740993}'), 'Done.']);
    const model = IS_AI_6 ? { ...scripted, specificationVersion: 'v3' } : scripted;
    const tools = { refund: ai.tool({ inputSchema: z.object({ id: z.bigint() }), execute: ({ id }) => `${id}` }) };
    const { record } = await play([], { model, tools });
    expect(record).toMatchObject({ outputResponse: 'Done.', toolCalls: [{ result: '9007199254740993' }] });
    expect(scripted.requests).toHaveLength(2);
  });

  test('a call whose prepareStep was replaced fails, and its answer is not let through unchecked', async () => {
    const server = await serve([done]);
    const onRecord = vi.fn();
    await settled({ ...withRecord({ model: server.model(), prompt: 'Go.' }, { onRecord }), prepareStep() {} });
    // ai 7 shows which model it used only by using it.
    expect(server.requests).toHaveLength(IS_AI_6 ? 0 : 1);
    expect(onRecord.mock.calls).toMatchObject([
      [{ outputResponse: null, errorMessage: expect.stringContaining('do not replace them') }],
    ]);
  });

  if (!IS_AI_6) return;

  test.each([
    ['no check', {}],
    ['a check that does not ask', { checks: { look() {} } }],
  ])('ai 6 still refuses an approval that nobody asked for, on a tool with %s', async (_, checks) => {
    const execute = vi.fn();
    const { record } = await play([done], { tools: { look: look({ execute }) }, messages: approving('look') }, checks);
    expect(execute).not.toHaveBeenCalled();
    expect(record.toolCalls).toMatchObject([{ outcome: 'refused', refusal: 'approval' }]);
  });

  test("under ai 6, a step's model of another specification is refused", async () => {
    const { record } = await play([], { prepareStep: () => ({ model: scriptedModel(['Hi.']) }) });
    expect(record.errorMessage).toMatch(/specification v4.*needs v3/);
  });

  test.each([
    ['its own tracer', (provider) => ({ isEnabled: true, tracer: provider.getTracer('own') }), 4],
    ['the global tracer', () => ({ isEnabled: true }), 4],
    ['telemetry off', () => undefined, 0],
  ])('under ai 6, a user with %s gets the spans that they would without withRecord', async (_, settings, count) => {
    const exporter = new InMemorySpanExporter();
    const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
    trace.disable();
    trace.setGlobalTracerProvider(provider);
    onTestFinished(() => trace.disable());
    const { record } = await play([call('look'), done], { tools: { look: look() }, telemetry: settings(provider) });
    expect(record.status).toBe('succeeded');
    await eventually(() => expect(exporter.getFinishedSpans()).toHaveLength(count));
    const results = exporter.getFinishedSpans().flatMap(({ attributes }) => attributes['ai.toolCall.result'] ?? []);
    expect(results).toEqual(count > 0 ? ['"seen"'] : []);
  });
});

test('a call shows in the chat while it runs', async () => {
  const shown = deferred();
  const tools = [ownTool({ name: 'slow', execute: () => shown.promise })];
  const run = new Agent({ name: 'clerk', model: scriptedModel([call('slow'), 'Done.']), tools }).stream('Go.');
  for await (const { type } of toUIMessageStream(run)) if (type === 'tool-input-available') shown.resolve('ok');
  expect((await run.result).text).toBe('Done.');
});

if (IS_AI_6) {
  test.each([
    ['toolApproval', { look: 'user-approval' }, 'needsApproval'],
    ['runtimeContext', { user: 'ana' }, 'experimental_context'],
  ])('ai 6 would ignore %s, so withRecord throws', async (option, value, fix) => {
    const given = { model: (await serve([])).model(), tools: { look: look() } };
    const message = new RegExp(`${option}\` is an option of ai 7.*${fix}`);
    expect(() => withRecord({ ...given, [option]: value })).toThrow(message);
    const agent = new ai.ToolLoopAgent(withRecord({ ...given, prepareCall: (call) => ({ ...call, [option]: value }) }));
    await expect(agent.generate({ prompt: 'Go.' })).rejects.toThrow(message);
  });
}
