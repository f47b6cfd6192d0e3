import { AlwaysOffSampler } from '@opentelemetry/sdk-trace-node';
import * as published from '@opentelemetry/semantic-conventions/incubating';
import { Agent, attachMetric, fail, recordRun, shape, tool } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { scriptedModel } from 'onrecord/testing';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startModelServer } from '../../test/support/model-server.js';
import { ATTRIBUTE, providerName } from './conventions.js';
import { inSpan, startCollector } from './fixtures/collector.js';

const [INTERNAL, CLIENT, ERROR] = [1, 3, 2];

// What an observer throws becomes a warning, which would otherwise let a broken tracer pass.
let warnings;
beforeEach(() => {
  warnings = vi.spyOn(process, 'emitWarning');
});
afterEach(() => {
  expect(warnings.mock.calls).toEqual([]);
  warnings.mockRestore();
});

async function traced(options, setUp) {
  onTestFinished(traceRuns(options));
  return (await startCollector(setUp)).received;
}

const pause = () => new Promise((resolve) => setImmediate(resolve));
const named = (name, execute, options) =>
  tool({
    name,
    parameters: shape.object({ id: shape.optional(shape.int64()), note: shape.optional(shape.string()) }),
    execute,
    ...options,
  });
const calls = (...names) => ({ calls: names.map((name) => ({ name })) });
const callThenAnswer = (...names) => scriptedModel(({ step }) => (step === 0 ? calls(...names) : 'Done.'));
const query = named('query', () => inSpan('SELECT', pause));

describe.each(['whole', 'streamed'])('a %s run', (mode) => {
  const run = (options, input = 'Go.') => {
    const agent = new Agent({ name: 'clerk', retryDelayMs: 0, ...options });
    return mode === 'whole' ? agent.run(input) : agent.stream(input).result;
  };

  test("is a tree below the caller's span, with sub-agents and the tools' own spans below their calls", async () => {
    const received = await traced();
    const model = scriptedModel(({ step }) => inSpan('POST', () => (step === 0 ? calls('query') : 'Found.')), {
      modelId: 'small',
    });
    const finder = new Agent({ name: 'finder', model, tools: [query] });
    const report = named('report', () => inSpan('render', () => query.invoke({})));
    const script = [{ calls: [{ name: 'finder', args: { input: 'Find.' } }, { name: 'report' }] }, 'Done.'];
    await inSpan('GET /chat', () =>
      run({ model: scriptedModel(script), tools: [finder.asTool({ description: 'Finds.' }), report] }),
    );

    const { outline, named: spansNamed } = await received();
    expect(outline).toEqual([
      'GET /chat',
      '  invoke_agent clerk',
      '    chat scripted',
      '    execute_tool finder',
      '      invoke_agent finder',
      '        chat small',
      '          POST',
      '        execute_tool query',
      '          SELECT',
      '        chat small',
      '          POST',
      '    execute_tool report',
      '      render',
      '        execute_tool query',
      '          SELECT',
      '    chat scripted',
    ]);
    expect(spansNamed('invoke_agent clerk')[0].attributes).toMatchObject({
      'gen_ai.usage.input_tokens': 20,
      'onrecord.run.total_tokens': 60,
    });
  });

  test("has the conventions' attributes and metrics, from a real provider package", async () => {
    const received = await traced();
    const server = await startModelServer([
      {
        calls: [{ name: 'lookUp', args: '{"id":7,"note":1}', id: 'call_a' }],
        usage: { input: 100, output: 20, cached: 60, reasoning: 8 },
      },
      { text: 'Done.', usage: { input: 150, output: 3 } },
    ]);
    onTestFinished(server.close);
    const lookUp = named('lookUp', () => attachMetric('rows', 3)).withCheck(() => {});
    const { diagnostics } = await run({ model: server.model('responses', 'gpt-5'), tools: [lookUp] });
    const { named: spansNamed, points } = await received();
    const [[agent], [chat, answer], [call]] = ['invoke_agent clerk', 'chat gpt-5', 'execute_tool lookUp'].map(
      spansNamed,
    );

    const common = { 'gen_ai.agent.name': 'clerk', 'onrecord.run.id': diagnostics.runId };
    const model = { 'gen_ai.provider.name': 'openai', 'gen_ai.request.model': 'gpt-5' };
    const details = { 'gen_ai.usage.cache_read.input_tokens': 60, 'gen_ai.usage.reasoning.output_tokens': 8 };
    expect([agent, chat, call].map(({ kind, status }) => [kind, status.code])).toEqual([
      [INTERNAL, 0],
      [CLIENT, 0],
      [INTERNAL, 0],
    ]);
    expect(agent.attributes).toEqual({
      ...common,
      ...model,
      ...details,
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.usage.input_tokens': 250,
      'gen_ai.usage.output_tokens': 23,
      'onrecord.run.status': 'succeeded',
      'onrecord.run.total_tokens': 273,
    });
    expect(chat.attributes).toEqual({
      ...common,
      ...model,
      ...details,
      'gen_ai.operation.name': 'chat',
      'gen_ai.response.id': diagnostics.chatCompletions[0].responseId,
      'gen_ai.response.model': 'gpt-5',
      'gen_ai.response.finish_reasons': ['tool_call'],
      'gen_ai.usage.input_tokens': 100,
      'gen_ai.usage.output_tokens': 20,
      'onrecord.sequence': 0,
    });
    expect(call.attributes).toEqual({
      ...common,
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'lookUp',
      'gen_ai.tool.type': 'function',
      'gen_ai.tool.call.id': 'call_a',
      'onrecord.sequence': 1,
      'onrecord.tool.outcome': 'succeeded',
      'onrecord.tool.check': 'accepted',
      'onrecord.tool.coercions': diagnostics.toolCalls[0].coercions.map(({ kind }) => kind),
      'onrecord.tool.metric.rows': 3,
    });
    expect(Number(call.startTimeUnixNano) / 1e6).toBeCloseTo(diagnostics.toolCalls[0].startedAt, 1);
    expect(Number(call.endTimeUnixNano) / 1e6).toBeCloseTo(diagnostics.toolCalls[0].completedAt, 1);
    expect('gen_ai.response.time_to_first_chunk' in answer.attributes).toBe(mode === 'streamed');

    const series = { ...model, 'gen_ai.operation.name': 'chat', 'gen_ai.response.model': 'gpt-5' };
    expect(
      points('gen_ai.client.token.usage').map(({ unit, count, sum, attributes }) => [unit, count, sum, attributes]),
    ).toEqual([
      ['{token}', 2, 250, { ...series, 'gen_ai.token.type': 'input' }],
      ['{token}', 2, 23, { ...series, 'gen_ai.token.type': 'output' }],
    ]);
    expect(points('gen_ai.client.operation.duration')).toMatchObject([{ unit: 's', count: 2, attributes: series }]);
    expect(points('gen_ai.client.operation.duration')[0].explicitBounds.slice(0, 3)).toEqual([0.01, 0.02, 0.04]);
    expect(points('gen_ai.client.operation.time_to_first_chunk')).toHaveLength(mode === 'streamed' ? 1 : 0);
    expect(points('gen_ai.execute_tool.duration')).toMatchObject([
      { count: 1, attributes: { 'gen_ai.tool.name': 'lookUp' } },
    ]);
    expect(points('gen_ai.invoke_agent.duration')[0].sum).toBeCloseTo(diagnostics.totalDurationMs / 1000, 5);
  });

  // Everything here that is content holds the word "hunter2".
  const failingRun = () =>
    run(
      {
        instructions: 'Never say hunter2.',
        maxSteps: 2,
        checkAnswer: (answer) => ({ refuse: `Not ${answer}` }),
        tools: [
          named('echo', ({ note }) => {
            attachMetric('said', note);
            return { note };
          }),
          named('no', ({ note }) => fail(`No ${note}.`)),
          named('crash', ({ note }) => BigInt(note)),
          named('slow', () => new Promise(() => {}), { timeoutMs: 1 }),
          named('guarded', () => {}).withCheck(({ note }) => ({ refuse: `Not ${note}.` })),
        ],
        model: scriptedModel([
          { error: { status: 429, message: 'Slow down, hunter2.' } },
          {
            reasoning: 'It is hunter2.',
            calls: [
              ...['echo', 'no', 'crash', 'slow', 'guarded', 'hunter2'].map((name) => ({
                name,
                args: { note: 'hunter2' },
              })),
              { name: 'echo', args: { id: 'hunter2', hunter2: 1 } },
            ],
          },
          'hunter2',
        ]),
      },
      'My password is hunter2.',
    ).catch((error) => error);

  test('marks each failure with its kind, and sends no content', async () => {
    const received = await traced();
    await failingRun();
    const { spans, wire, points } = await received();
    expect(
      spans.map(({ name, status, attributes }) => [name, status.code === ERROR && attributes['error.type']]),
    ).toEqual([
      ['chat scripted', '429'],
      ['chat scripted', false],
      ['execute_tool echo', false],
      ['execute_tool no', 'tool_error'],
      ['execute_tool crash', 'SyntaxError'],
      ['execute_tool slow', 'timeout'],
      ['execute_tool guarded', 'refused.check'],
      ['execute_tool _OTHER', 'refused.unknown_tool'],
      ['execute_tool echo', 'refused.arguments'],
      ['chat scripted', false],
      ['invoke_agent clerk', 'max_steps'],
    ]);
    expect(spans[8].attributes['onrecord.tool.argument_issues'].sort()).toEqual(['type', 'unknown_key']);
    expect(spans.at(-1).events).toMatchObject([{ name: 'onrecord.answer_withdrawn' }]);
    expect(
      points('gen_ai.client.operation.duration').map(({ count, attributes }) => [count, attributes['error.type']]),
    ).toEqual([
      [1, '429'],
      [2, undefined],
    ]);
    expect(points('gen_ai.client.token.usage').map(({ count }) => count)).toEqual([2, 2]);
    expect(points('gen_ai.invoke_agent.duration')).toMatchObject([{ attributes: { 'error.type': 'max_steps' } }]);
    expect(wire).not.toContain('hunter2');
  });

  test('sends content on opt-in, all of it through the redaction rules', async () => {
    const received = await traced({ content: true, redact: 'hunter2' });
    await failingRun();
    const { spans, wire } = await received();
    const [limited, asked, echo, , crash, , , , , answered, agent] = spans;
    expect(wire).not.toContain('hunter2');
    expect(limited.status.message).toBe('Slow down, [redacted].');
    expect(JSON.parse(asked.attributes['gen_ai.input.messages'])).toEqual([
      { role: 'system', parts: [{ type: 'text', content: 'Never say [redacted].' }] },
      { role: 'user', parts: [{ type: 'text', content: 'My password is [redacted].' }] },
    ]);
    const [reply] = JSON.parse(asked.attributes['gen_ai.output.messages']);
    expect(reply).toMatchObject({ role: 'assistant', finish_reason: 'tool_call' });
    expect(reply.parts.slice(0, 2)).toEqual([
      { type: 'reasoning', content: 'It is [redacted].' },
      { type: 'tool_call', id: 'call_1_0', name: 'echo', arguments: { note: '[redacted]' } },
    ]);
    expect(JSON.parse(answered.attributes['gen_ai.input.messages'])[3].parts[0]).toEqual({
      type: 'tool_call_response',
      id: 'call_1_0',
      response: '{"note":"[redacted]"}',
    });
    expect(echo.attributes).toMatchObject({
      'gen_ai.tool.call.arguments': '{"note":"[redacted]"}',
      'gen_ai.tool.call.result': '{"note":"[redacted]"}',
      'onrecord.tool.metric.said': '[redacted]',
    });
    expect(crash.events).toMatchObject([
      {
        name: 'exception',
        attributes: { 'exception.type': 'SyntaxError', 'exception.message': expect.stringContaining('[redacted]') },
      },
    ]);
    expect(agent.events[0].attributes['onrecord.reason']).toBe('Not [redacted]');
  });

  test('keeps its spans apart from those of parallel runs and calls', async () => {
    const received = await traced();
    const tools = ['a', 'b'].map((name) => named(name, () => pause().then(() => inSpan(`in ${name}`, pause))));
    const model = callThenAnswer('a', 'b');
    await Promise.all(
      Array.from({ length: 20 }, (_, n) =>
        inSpan(`request ${n}`, () => run({ name: `clerk ${n}`, model, tools, toolConcurrency: 2 })),
      ),
    );
    const { outline, spans } = await received();
    const tree = (n) =>
      `request ${n}\n  invoke_agent clerk ${n}\n    chat scripted\n    execute_tool a\n      in a\n    execute_tool b\n      in b\n    chat scripted`;
    expect(
      outline
        .join('\n')
        .split(/\n(?=request)/)
        .sort(),
    ).toEqual(Array.from({ length: 20 }, (_, n) => tree(n)).sort());
    expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(20);
  });

  test('that pauses for approval ends its spans, and not as errors', async () => {
    const received = await traced();
    const tools = [named('refund', () => {}, { needsApproval: true }), query];
    await run({ model: callThenAnswer('refund', 'query', 'refund'), tools });
    const { spans, points } = await received();
    expect(
      spans.map(({ status, attributes }) => [
        status.code,
        attributes['onrecord.tool.outcome'] ?? attributes['onrecord.run.status'],
      ]),
    ).toEqual([
      [0, undefined],
      [0, 'paused'],
      [0, 'paused'],
      [0, 'paused'],
    ]);
    expect(points('gen_ai.execute_tool.duration')).toEqual([]);
  });

  test('reports no tokens where the provider reported none', async () => {
    const received = await traced();
    await run({ model: scriptedModel([{ text: 'Hi.', usage: null }]) });
    const { wire, spans } = await received();
    expect(wire).not.toMatch(/gen_ai\.usage|token\.usage/);
    expect(spans.map(({ attributes }) => attributes['onrecord.usage.incomplete'])).toEqual([true, true]);
  });
});

test('a stream that its reader leaves ends every span', async () => {
  const received = await traced();
  const stream = new Agent({
    name: 'clerk',
    model: callThenAnswer('hang'),
    tools: [named('hang', () => new Promise(() => {}))],
  }).stream('Go.');
  for await (const { type } of stream) {
    await pause();
    if (type === 'tool-call-start') break;
  }
  await expect(stream.result).rejects.toMatchObject({ reason: 'aborted' });
  expect((await received()).spans.map(({ attributes }) => attributes['error.type'])).toEqual([
    undefined,
    'cut_off',
    'aborted',
  ]);
});

test("one's own loop is traced, also with providers of its own and no context manager", async () => {
  const { received, tracerProvider, meterProvider } = await startCollector({ register: false });
  onTestFinished(traceRuns({ tracerProvider, meterProvider }));
  const helper = new Agent({ name: 'helper', model: scriptedModel(['Hi.']) });
  const work = recordRun({ agentName: 'own' }, async (run) => {
    run
      .startCompletion({ model: 'claude', provider: 'anthropic.messages' })
      .succeed({ tokens: { inputTokens: 4, outputTokens: 0 } });
    await named('ask', () => helper.run('Hi.')).invoke({});
    run.startToolCall({ toolName: 'forgotten' });
    throw new RangeError('Stop.');
  });
  await expect(work).rejects.toThrow('Stop.');
  const { outline, spans, points } = await received();
  expect(outline).toEqual([
    'invoke_agent own',
    '  chat claude',
    '  execute_tool ask',
    '    invoke_agent helper',
    '      chat scripted',
    '  execute_tool forgotten',
  ]);
  expect(spans.slice(-2).map(({ attributes }) => attributes['error.type'])).toEqual(['cut_off', 'RangeError']);
  expect(points('gen_ai.client.token.usage').slice(0, 2)).toMatchObject([
    { sum: 4 },
    { sum: 0, attributes: { 'gen_ai.provider.name': 'anthropic' } },
  ]);
});

test('content keeps every digit, withholds secret fields and their echoes, and leaves out the bytes of files', async () => {
  const received = await traced({ content: true, redact: { field: 'note' } });
  const model = scriptedModel([
    { calls: [{ name: 'echo', args: { id: 9007199254740993n, note: 'swordfish' } }] },
    'It was swordfish.',
  ]);
  const content = [
    { type: 'image', image: 'iVBORw0KGgoAAAA' },
    { type: 'file', data: new URL('https://example.com/a.pdf'), mediaType: 'application/pdf' },
  ];
  await new Agent({ name: 'clerk', model, tools: [named('echo', ({ note }) => `Got ${note}.`)] }).run([
    { role: 'user', content },
  ]);
  const { wire, spans } = await received();
  expect(wire).not.toMatch(/swordfish|iVBOR/);
  expect(spans[1].attributes['gen_ai.tool.call.arguments']).toBe('{"id":"9007199254740993","note":"[redacted]"}');
  expect(JSON.parse(spans.at(-1).attributes['gen_ai.input.messages'])[0].parts).toMatchObject([
    { type: 'blob', modality: 'image', mime_type: 'image/png' },
    { type: 'uri', uri: 'https://example.com/a.pdf' },
  ]);
});

test('a run that is not sampled is still measured, and its content is never read', async () => {
  const redact = vi.fn((text) => text);
  const received = await traced({ content: true, redact }, { sampler: new AlwaysOffSampler() });
  await new Agent({ name: 'clerk', model: callThenAnswer('no'), tools: [named('no', () => fail('No.'))] }).run('Go.');
  const { spans, points } = await received();
  expect(spans).toEqual([]);
  expect(points('gen_ai.execute_tool.duration')).toMatchObject([
    { count: 1, attributes: { 'error.type': 'tool_error' } },
  ]);
  expect(redact).not.toHaveBeenCalled();
});

test('a second call takes over without doubling, and a stop lets a run finish its trace', async () => {
  const received = await traced();
  let stop;
  const helper = new Agent({ name: 'helper', model: scriptedModel(() => 'Hi.') });
  const during = (name, work) =>
    new Agent({
      name,
      model: callThenAnswer('a'),
      tools: [
        named('a', () => {
          work();
          return helper.run('Hi.');
        }),
      ],
    }).run('Go.');
  await during('first', () => {
    stop = traceRuns();
  });
  await during('second', stop);
  await during('third', () => {});
  const tree = [
    '  chat scripted',
    '  execute_tool a',
    '    invoke_agent helper',
    '      chat scripted',
    '  chat scripted',
  ];
  expect((await received()).outline).toEqual(['invoke_agent first', ...tree, 'invoke_agent second', ...tree]);
});

test('with no SDK a run goes on as ever, and a wrong option throws', async () => {
  onTestFinished(traceRuns());
  expect((await new Agent({ name: 'clerk', model: callThenAnswer('query'), tools: [query] }).run('Go.')).text).toBe(
    'Done.',
  );
  expect(() => traceRuns({ content: 'false' })).toThrow('true or false');
  expect(() => traceRuns({ redact: 5 })).toThrow(TypeError);
});

test('the names of attributes and providers are the published ones', () => {
  const names = new Set(Object.values(published));
  expect(Object.values(ATTRIBUTE).filter((name) => !name.startsWith('onrecord.') && !names.has(name))).toEqual([]);
  const ids = [
    'openai.chat',
    'azure.responses',
    'anthropic.messages',
    'google.generative-ai',
    'google.vertex.chat',
    'amazon-bedrock',
    'mistral.chat',
    'xai.responses',
    'groq.chat',
    'deepseek.chat',
  ];
  expect(new Set(ids.map(providerName).filter((name) => names.has(name))).size).toBe(ids.length);
});
