import { Agent, RunError } from 'onrecord';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { inBothModes, lookUp, orderTool, runIn, serve, throughJson } from './harness.js';

const first = { calls: [lookUp('A')], usage: { input: 100, output: 20 } };
// The reply that a fault strikes. However much of it arrives, its call must not run.
const doomed = { text: 'Next I look up X.', calls: [lookUp('X')], usage: { input: 1000, output: 200 } };
const done = { text: 'Done.', usage: { input: 7, output: 3 } };

/** Watches the timers that the product's own code sets, and gives those that have neither fired nor been cleared. */
function watchTimers() {
  const live = new Map();
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  const spies = [
    vi.spyOn(globalThis, 'setTimeout').mockImplementation((callback, ms, ...args) => {
      const timer = set(() => (live.delete(timer) || true) && callback(...args), ms);
      if (/[\\/]src[\\/](agent|tools|diagnostics)[\\/]/.test(new Error().stack)) live.set(timer, ms);
      if (live.has(timer)) watch.delays.push(ms);
      return timer;
    }),
    vi.spyOn(globalThis, 'clearTimeout').mockImplementation((timer) => {
      live.delete(timer);
      clear(timer);
    }),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  const watch = { delays: [], left: () => [...live.values()] };
  return watch;
}

const routes = inBothModes(
  'openai-compatible',
  'openai chat',
  'openai responses',
  'anthropic',
  'google',
  'openai chat v3',
  'anthropic v3',
);

describe.each(routes)('%s, %s', (name, mode) => {
  /** Runs a script whose turns may be functions of the run's abort controller, and checks what must hold however it ends. */
  async function attempt(turns, { during, onEvent, ...options } = {}) {
    const controller = new AbortController();
    const { server, model } = await serve(name, ({ index }) =>
      typeof turns[index] === 'function' ? turns[index](controller) : turns[index],
    );
    const { tools, runs } = orderTool('lookUp', (order) => during?.(order, controller));
    const agent = new Agent({
      name: 'clerk',
      model,
      tools,
      retryDelayMs: 1,
      modelTimeoutMs: 50_000,
      toolTimeoutMs: 50_000,
    });
    const timers = watchTimers();
    if (turns.length === 0) controller.abort();
    const runOptions = { ...options, signal: controller.signal, onEvent: (event) => onEvent?.(event, controller) };
    const end = await runIn(mode, agent, 'Go.', runOptions).catch((error) => error);

    expect([timers.delays.length > 0, timers.left()]).toEqual([turns.length > 0, []]);
    await Promise.all(server.requests.map((request) => request.closed));
    expect(end.diagnostics.succeeded).toBe(!(end instanceof RunError));
    expect(end.diagnostics.chatCompletions).toHaveLength(server.requests.length);
    await expectSendable(end);
    return { end, runs, delays: timers.delays, requests: server.requests, ...end.diagnostics };
  }

  async function expectSendable({ messages, diagnostics }) {
    const parts = messages.flatMap((message) => message.content);
    const idsOf = (type) => parts.filter((part) => part.type === type).map((part) => part.toolCallId);
    expect(idsOf('tool-result')).toEqual(idsOf('tool-call'));
    expect(idsOf('tool-call')).toEqual(diagnostics.toolCalls.map((call) => call.id));

    const { server, model } = await serve(name, [done]);
    const { tools, runs } = orderTool();
    const { text } = await runIn(mode, new Agent({ name: 'clerk', model, tools }), [
      ...throughJson(messages),
      { role: 'user', content: 'Well?' },
    ]);
    expect([text, runs]).toEqual(['Done.', []]);
    // OpenAI's package wraps the text of an error in an object.
    const told = server.requests[0].toolResults.map(({ text }) =>
      text.startsWith('{') ? JSON.parse(text).error : text,
    );
    expect(told).toEqual(diagnostics.toolCalls.map((call) => call.resultText));
  }

  function expectOnlyFirstCall({ runs, toolCalls, chatCompletions }) {
    expect(runs).toEqual(['A']);
    expect(toolCalls).toMatchObject([{ outcome: 'succeeded', resultText: 'found A' }]);
    expect(chatCompletions[0]).toMatchObject({ succeeded: true, tokens: { inputTokens: 100, outputTokens: 20 } });
  }

  const passing = [
    ['429', { status: 429, headers: { 'retry-after': '0' } }],
    ['500', { status: 500 }],
    ['a reset connection', { fault: 'reset' }],
    ['a reset midway', { ...doomed, fault: 'reset', after: 4 }],
    ['garbage midway', { ...doomed, fault: 'garbage', after: 4 }],
    ['an early end', { ...doomed, fault: 'end', after: 4 }],
    [
      'an end before the reply is declared over',
      {
        ...doomed,
        fault: 'end',
        after: { google: -1, 'openai responses': -1, anthropic: -2, 'anthropic v3': -2 }[name] ?? -3,
      },
    ],
    ['an empty response', { fault: 'end' }],
    ['an error midway', { ...doomed, fault: 'error', after: 4 }],
  ];

  test.each(passing)('%s is retried with the same request', async (_, fault) => {
    const run = await attempt([first, fault, done]);
    expectOnlyFirstCall(run);
    expect(run.end.text).toBe('Done.');
    expect(run.requests[2].rawBody).toBe(run.requests[1].rawBody);
    expect(run.chatCompletions.map((completion) => completion.succeeded)).toEqual([true, false, true]);
    // Anthropic reports the input as its stream opens. An HTTP error costs nothing; any other fault may have.
    const reported = name.startsWith('anthropic') && mode === 'stream' && fault.after ? 1000 : 0;
    expect(run.totalTokenUsage).toMatchObject({ inputTokens: 107 + reported, outputTokens: 23 });
    expect(run.totalTokenUsage.incomplete).toBe(fault.status ? undefined : true);
  });

  // Whether these two are retried is for each package to say.
  const unreadable = [
    ['garbage', { fault: 'garbage' }],
    ['an error in place of the reply', { fault: 'error' }],
  ];

  test.each([...passing, ...unreadable])('%s that persists ends the run with model_error', async (_, fault) => {
    const run = await attempt([first, fault, fault], { maxRetries: 1 });
    expectOnlyFirstCall(run);
    expect(run.end).toMatchObject({ reason: 'model_error', cause: expect.anything() });
  });

  test('400 is not retried, and says what the provider said', async () => {
    const run = await attempt([first, { status: 400, text: 'Context too long.' }]);
    expectOnlyFirstCall(run);
    expect(run.end).toMatchObject({
      reason: 'model_error',
      message: expect.stringMatching(/400.*Context too long/),
      cause: { statusCode: 400 },
    });
  });

  test('Retry-After, in each of its forms, takes the place of the backoff', async () => {
    const asked = [{ 'retry-after': '0.007' }, { 'retry-after-ms': '3' }, { 'retry-after': new Date(0).toUTCString() }];
    const run = await attempt([...asked.map((headers) => ({ status: 429, headers })), done], {
      maxRetries: 3,
      retryDelayMs: 900,
    });
    expect([run.end.text, run.delays.filter((ms) => ms !== 50_000)]).toEqual(['Done.', [7, 3, 0]]);
  });

  test('a Retry-After of an hour ends the run at once', async () => {
    const run = await attempt([first, { status: 429, headers: { 'retry-after': '3600' } }]);
    expectOnlyFirstCall(run);
    expect(run.end).toMatchObject({ reason: 'model_error', cause: { statusCode: 429 } });
  });

  test.each([
    ['before the response', {}],
    ['midway', { after: 4 }],
  ])('a stall %s ends the run with timeout, and the connection is let go', async (_, place) => {
    // The clock is moved once the request has stalled, so that a slow machine can't time out a healthy one.
    const expire = () => {
      const timer = vi.mocked(setTimeout).mock.calls.findLast(([, ms]) => ms === 40_000);
      setTimeout(timer[0], 50);
      return { ...doomed, fault: 'stall', ...place };
    };
    const run = await attempt([first, expire], { modelTimeoutMs: 40_000, maxRetries: 0 });
    expectOnlyFirstCall(run);
    expect(run.end.reason).toBe('timeout');
  });

  test('an abort before the run sends nothing', async () => {
    const run = await attempt([]);
    expect([run.end.reason, run.requests]).toEqual(['aborted', []]);
  });

  test.each([
    ['while the model is silent', {}],
    ['while the reply arrives', { after: 4 }],
  ])('an abort %s ends the run, and the connection is let go', async (_, place) => {
    const abort = (controller) => {
      setTimeout(() => controller.abort('closed the tab'), 30);
      return { ...doomed, fault: 'stall', ...place };
    };
    const run = await attempt([first, abort]);
    expectOnlyFirstCall(run);
    expect(run.end).toMatchObject({ reason: 'aborted', cause: 'closed the tab' });
  });

  test('an abort while waiting to retry ends the wait', async () => {
    const onEvent = (event, controller) =>
      event.completion?.succeeded === false && setTimeout(() => controller.abort(), 10);
    const run = await attempt([first, { status: 429, headers: { 'retry-after': '59' } }], {
      onEvent: (...args) => void setImmediate(onEvent, ...args),
    });
    expectOnlyFirstCall(run);
    expect(run.end.reason).toBe('aborted');
  }, 20_000);

  const three = { ...first, calls: [lookUp('A'), lookUp('B'), lookUp('C')] };
  const on = (type) => (event, controller) => event.type === type && controller.abort();
  const hangOnB = (order, controller) => order === 'B' && new Promise(() => controller.abort());

  test.each([
    ['once the reply is in', { onEvent: on('completion-end') }, [], ['refused', 'refused', 'refused']],
    ['between calls', { onEvent: on('tool-call-end') }, ['A'], ['succeeded', 'refused', 'refused']],
    ['during a call that ignores it', { during: hangOnB }, ['A', 'B'], ['succeeded', 'unknown', 'refused']],
  ])('an abort %s keeps the reply that was paid for', async (_, options, runs, outcomes) => {
    const run = await attempt([three], options);
    expect([run.end.reason, run.runs, run.toolCalls.map((call) => call.outcome)]).toEqual(['aborted', runs, outcomes]);
    expect(run.totalTokenUsage).toEqual({
      inputTokens: 100,
      outputTokens: 20,
      totalTokens: 120,
      cachedInputTokens: 0,
      reasoningTokens: 0,
    });
  });

  test('a call cut off by the token limit never runs, however its package closes it', async () => {
    const embedded = name === 'google' || (name.startsWith('anthropic') && mode === 'run');
    const cut = { name: 'lookUp', args: embedded ? '{"order":"B"}' : '{"order":"B' };
    const run = await attempt([{ calls: [lookUp('A'), cut], finish: 'length' }, done]);
    expect([run.runs, run.toolCalls.map((call) => call.outcome)]).toEqual([['A'], ['succeeded', 'refused']]);
    expect(run.toolCalls[1].resultText).toMatch(/cut off/i);
  });

  if (mode === 'run') return;

  test('text that a broken stream had sent is withdrawn', async () => {
    const events = [];
    await attempt([{ text: 'It is refunded.', fault: 'end', after: name === 'google' ? 2 : 4 }, done], {
      onEvent: (event) => events.push(event),
    });
    const withdrawn = events.filter((event) => event.type === 'answer-withdrawn');
    const sent = events.filter((event) => event.type === 'text-delta' && event.sequence === withdrawn[0].sequence);
    expect(withdrawn).toMatchObject([{ text: sent.map((event) => event.text).join('') }]);
    expect(withdrawn[0].text).toMatch(/^It is ref/);
  });
});

test.each([
  ['openai-compatible', -1],
  ['openai chat v3', -1],
  ['anthropic', -1],
  ['openai responses', Number.POSITIVE_INFINITY],
  ['google', Number.POSITIVE_INFINITY],
])('usage that %s reported just before its stream stalled is on record', async (name, after) => {
  const usage = { input: 100, output: 20, cached: 30 };
  const { model } = await serve(name, [{ text: 'Done.', usage, fault: 'stall', after }]);
  const controller = new AbortController();
  // Events that were written together are read together, so the usage is in by the next turn of the event loop.
  const onEvent = (event) => event.type === 'text-delta' && setTimeout(() => controller.abort(), 100);
  const { result } = new Agent({ name: 'clerk', model }).stream('Go.', { signal: controller.signal, onEvent });
  const { diagnostics } = await result.catch((error) => error);
  expect(diagnostics.totalTokenUsage).toMatchObject({ inputTokens: 100, outputTokens: 20, cachedInputTokens: 30 });
});
