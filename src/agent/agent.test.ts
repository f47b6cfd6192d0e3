import { getEventListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { callsTo, RunError, requireSuccess, shape, tool, toolContent } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { agentWith, calling, callingWith, doing, outcomes, unanswered, viaJson } from '../../test/support/agents.js';

const failure = (running) =>
  running.then(
    () => expect.unreachable('The run succeeded.'),
    (error) => error,
  );
const forever = () => new Promise(() => {});
const costing = (input, turn) => ({ ...turn, usage: { input, output: 0 } });
const asking = (name) => callingWith(name, { input: 'Go.' });

describe('conversations', () => {
  test('go on from messages after a trip through JSON, with the instructions kept apart', async () => {
    const echo = tool({ name: 'echo', parameters: shape.object({ id: shape.int64() }), execute: (args) => args });
    const agent = agentWith([callingWith('echo', '{"id":9007199254740993}'), 'First.', 'Second.'], [echo], {
      instructions: 'Be brief.',
    });
    const first = await agent.run('One.');
    expect(viaJson(first.messages)).toStrictEqual(first.messages);
    expect(first.messages[1].content[0].input).toEqual({ id: '9007199254740993' });
    const second = await agent.run([...viaJson(first.messages), { role: 'user', content: 'Two.' }]);
    expect(agent.model.requests[2].prompt.map(({ role }) => role)).toEqual([
      'system',
      'user',
      'assistant',
      'tool',
      'assistant',
      'user',
    ]);
    expect([second.text, second.output, second.messages.length]).toEqual(['Second.', 'Second.', 6]);
  });

  test('the messages are the caller’s to change, and the record stays as it was', async () => {
    const input = [{ role: 'user', content: 'One.' }];
    const { messages, diagnostics } = await agentWith(['Done.']).run(input);
    input[0].content = 'Changed.';
    messages[1].content[0].text = 'Changed.';
    expect(JSON.stringify(diagnostics)).not.toContain('Changed.');
  });

  test('a call in the input that has no result is never run, and gets an honest one', async () => {
    const work = vi.fn();
    const agent = agentWith(['Done.'], [doing('pay', work)]);
    const { messages } = await agent.run([
      { role: 'user', content: 'Pay.' },
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId: '1', toolName: 'pay', input: {} }] },
    ]);
    expect(work).not.toHaveBeenCalled();
    expect(messages[2].content[0].output.value).toMatch(/may or may not have taken effect/);
  });

  test.each([[[]], [undefined], [[{ role: 'user', parts: [] }]]])(
    'the input %j is refused before a run starts',
    async (input) => {
      await expect(agentWith([]).run(input)).rejects.toThrow(TypeError);
    },
  );

  test('middleware that changes the prompt in place does not change later prompts', async () => {
    const agent = agentWith(
      ({ step, prompt }) => {
        prompt[0].content += '!';
        prompt.at(-1).providerOptions = { cache: { mark: true } };
        return step < 3 ? calling('t') : 'Done.';
      },
      [doing('t')],
      { instructions: 'Hi' },
    );
    await agent.run('Go.');
    const { prompt } = agent.model.requests.at(-1);
    expect([prompt[0].content, prompt.filter((message) => message.providerOptions).length]).toEqual(['Hi!', 1]);
  });

  test('nor does middleware that changes a file, or the parts of a result', async () => {
    const seen = [];
    const agent = agentWith(
      ({ step, prompt }) => {
        const { url } = prompt[0].content[0].data;
        url.searchParams.append('token', String(step));
        if (step > 0) prompt.at(-1).content[0].output.value.push({ type: 'text', text: 'Be brief.' });
        seen.push([url.search, ...prompt.flatMap(({ content }) => content[0].output?.value.length ?? [])]);
        return step < 2 ? calling('t') : 'Done.';
      },
      [doing('t', () => toolContent(['A chart.']))],
    );
    await agent.run([{ role: 'user', content: [{ type: 'image', image: 'https://example.com/a.png' }] }]);
    expect(seen).toEqual([['?token=0'], ['?token=1', 2], ['?token=2', 1, 2]]);
  });
});

describe('steps', () => {
  test('an unknown tool is refused with the nearest name', async () => {
    const { diagnostics } = await agentWith([calling('find_replace'), 'Done.'], [doing('findReplace')]).run('Go.');
    expect(diagnostics.toolCalls[0]).toMatchObject({
      refusal: 'unknown_tool',
      resultText: expect.stringContaining('Did you mean "findReplace"?'),
    });
  });

  test('prepareStep changes tools, model and history for one step, and only offered tools can run', async () => {
    const cheap = scriptedModel([calling('write', 'read')]);
    const [read, write] = [doing('read'), doing('write')];
    const prepareStep = ({ step }) =>
      step === 0
        ? { model: cheap, tools: [read], messages: [{ role: 'user', content: 'Short.' }], instructions: 'Look first.' }
        : undefined;
    const agent = agentWith([calling('write'), 'Done.'], [read, write], { prepareStep });
    const result = await agent.run('Long.');
    expect(outcomes(result)).toEqual(['write refused', 'read succeeded', 'write succeeded']);
    expect(cheap.requests[0].tools.map(({ name }) => name)).toEqual(['read']);
    expect(result.diagnostics.chatCompletions.map(({ requestMessages }) => requestMessages[0].content)).toEqual([
      'Look first.',
      'Long.',
      'Long.',
    ]);
  });

  test('a hook that throws fails the run with its record', async () => {
    const cause = new Error('bug');
    const prepareStep = ({ step }) => (step === 1 ? Promise.reject(cause) : undefined);
    const error = await failure(agentWith([calling('t')], [doing('t')], { prepareStep }).run('Go.'));
    expect(error).toBeInstanceOf(RunError);
    expect([error.reason, error.cause, outcomes(error), unanswered(error.messages)]).toEqual([
      'internal',
      cause,
      ['t succeeded'],
      [],
    ]);
  });

  test('a model that never answers stops at maxSteps', async () => {
    const error = await failure(agentWith(() => calling('t'), [doing('t')]).run('Go.', { maxSteps: 3 }));
    expect([error.reason, error.diagnostics.chatCompletions.length, unanswered(error.messages)]).toEqual([
      'max_steps',
      3,
      [],
    ]);
  });

  test('toolConcurrency bounds how many calls run at once, and results keep the order of the calls', async () => {
    let running = 0;
    let most = 0;
    let wait = 12;
    const work = doing('t', async (call) => {
      most = Math.max(most, ++running);
      await delay(wait--);
      running--;
      return call.toolCallId;
    });
    const { messages } = await agentWith([calling('t', 't', 't', 't', 't'), 'Done.'], [work], {
      toolConcurrency: 2,
    }).run('Go.');
    expect(most).toBe(2);
    expect(messages[2].content.map(({ output }) => output.value)).toEqual(
      messages[1].content.map(({ toolCallId }) => toolCallId),
    );
  });

  test('a run that fails on a call with no name first waits for the calls that are running', async () => {
    const scripted = scriptedModel([calling('slow', 'other')]);
    const doGenerate = async (options) => {
      const reply = await scripted.doGenerate(options);
      reply.content[1].toolName = undefined;
      return reply;
    };
    const agent = agentWith([], [doing('slow', () => delay(5))], {
      model: { ...scripted, doGenerate },
      toolConcurrency: 2,
    });
    const error = await failure(agent.run('Go.'));
    expect([error.reason, ...outcomes(error)]).toEqual(['internal', 'slow succeeded', 'undefined refused']);
  });

  test('the context reaches tools, checks and sub-agents, and stays off the record', async () => {
    const seen = [];
    const who = doing('who', ({ context }) => void seen.push(context)).withCheck(
      (_, __, { context }) => void seen.push(context),
    );
    const inner = agentWith([calling('who'), 'Done.'], [who], { name: 'inner' });
    const nested = doing('nested', () =>
      agentWith([calling('who'), 'Done.'], [who])
        .run('Go.')
        .then(() => {}),
    );
    const context = { tenant: 'tenant-77' };
    const { diagnostics } = await agentWith(
      [asking('inner'), calling('nested'), 'Done.'],
      [inner.asTool({ description: 'd' }), nested],
    ).run('Go.', { context });
    expect(seen).toEqual([context, context, context, context]);
    expect(JSON.stringify(diagnostics)).not.toContain('tenant-77');
  });
});

describe('answers', () => {
  test('a refused answer sends the model back with the reason', async () => {
    const agent = agentWith(['All tests pass.', calling('test'), 'Now they do.'], [doing('test')], {
      checkAnswer: requireSuccess('test'),
    });
    const { text, diagnostics } = await agent.run('Go.');
    expect(text).toBe('Now they do.');
    expect(agent.model.requests[1].prompt.at(-1).content[0].text).toMatch(/not accepted.*No call of test/);
    expect(diagnostics.refusedAnswers).toMatchObject([{ sequence: 0, text: 'All tests pass.' }]);
  });

  test.each([
    ['refuses', () => ({ refuse: 'No.' })],
    ['throws', () => Promise.reject(new Error('bug'))],
    ['returns false', () => false],
  ])('the run fails when the check %s every time', async (_, checkAnswer) => {
    const agent = agentWith(() => 'Done.', [], { checkAnswer, maxAnswerRetries: 1 });
    const error = await failure(agent.run('Go.'));
    expect([error.reason, agent.model.requests.length, error.diagnostics.outputResponse]).toEqual([
      'answer_refused',
      2,
      null,
    ]);
  });

  test('a typed answer goes through the decoder, with retries', async () => {
    const checkAnswer = vi.fn();
    const output = shape.object({ id: shape.int64(), tags: shape.array(shape.string()) });
    const agent = agentWith(
      ['Sure!', '{"id":1.5,"tags":[]}', '```json\n{"id":9007199254740993,"tags":"[\\"a\\"]"}\n```'],
      [],
      { output, checkAnswer },
    );
    expect((await agent.run('Go.')).output).toEqual({ id: 9007199254740993n, tags: ['a'] });
    expect(agent.model.requests[0].prompt[0].content).toContain('"tags"');
    expect(agent.model.requests[2].prompt.at(-1).content[0].text).toMatch(/id: expected/);
    expect(checkAnswer.mock.calls.map(([answer]) => answer.id)).toEqual([9007199254740993n]);
  });

  test('an answer need not be an object, and a sub-agent hands it over typed', async () => {
    const inner = agentWith(['["1", 2]'], [], { name: 'inner', output: z.array(z.number()) }).asTool({
      description: 'd',
    });
    const { diagnostics } = await agentWith([asking('inner'), 'Done.'], [inner]).run('Go.');
    expect(callsTo(diagnostics, inner)[0].result).toEqual([1, 2]);
  });

  test('a typed answer that was cut off is never taken, even if what came would decode', async () => {
    const agent = agentWith([{ text: '12', finish: 'length' }, '1250'], [], { output: shape.int() });
    expect((await agent.run('Go.')).output).toBe(1250);
  });

  test.each(['length', 'content-filter'])(
    'text that was cut off (%s) says so, and from a sub-agent it is a failure',
    async (finish) => {
      const script = () => ({ text: 'The total is 12', finish });
      expect((await agentWith(script).run('Go.')).finishReason).toBe(finish);
      const inner = agentWith(script, [], { name: 'inner' }).asTool({ description: 'd' });
      expect(outcomes(await agentWith([asking('inner'), 'Done.'], [inner]).run('Go.'))).toEqual(['inner failed']);
    },
  );
});

describe.each(['run', 'stream'])('budgets with %s', (method) => {
  const start = (agent, options) =>
    method === 'run' ? agent.run('Go.', options) : agent.stream('Go.', options).result;

  test('spent tokens stop the next call, and the reply that was paid for is kept', async () => {
    const error = await failure(
      start(
        agentWith(() => costing(60, calling('t')), [doing('t')]),
        { budget: { tokens: 100 } },
      ),
    );
    expect([error.reason, error.diagnostics.totalTokenUsage.totalTokens]).toEqual(['budget', 120]);
    expect([outcomes(error), error.messages.length, unanswered(error.messages)]).toEqual([
      ['t succeeded', 't refused'],
      5,
      [],
    ]);
  });

  test('an answer that passes the budget is still given', async () => {
    expect((await start(agentWith([costing(500, { text: 'Done.' })]), { budget: { tokens: 100 } })).text).toBe('Done.');
  });

  test('a sub-agent spends from the budget above it', async () => {
    const inner = agentWith(() => costing(40, calling('t')), [doing('t')], { name: 'inner' });
    const error = await failure(
      start(agentWith([costing(10, asking('inner'))], [inner.asTool({ description: 'd' })]), {
        budget: { tokens: 100 },
      }),
    );
    expect([
      error.reason,
      error.diagnostics.totalTokenUsage.totalTokens,
      error.diagnostics.subRuns[0].errorType,
    ]).toEqual(['budget', 130, 'budget']);
  });

  test('tool calls are counted exactly, in parallel and in sub-agents', async () => {
    const work = vi.fn(() => delay(1));
    const inner = agentWith(() => calling('t', 't', 't'), [doing('t', work)], { name: 'inner', toolConcurrency: 3 });
    const agent = agentWith(
      () => ({ calls: [...asking('inner').calls, ...asking('inner').calls] }),
      [inner.asTool({ description: 'd' })],
      { toolConcurrency: 2 },
    );
    expect((await failure(start(agent, { budget: { toolCalls: 7 } }))).reason).toBe('budget');
    expect(work).toHaveBeenCalledTimes(5);
  });

  test('usage that is not reported is marked, and a token budget does not pretend to hold', async () => {
    const agent = () => agentWith([{ ...calling('t'), usage: null }, 'Done.'], [doing('t')]);
    expect((await start(agent())).diagnostics.totalTokenUsage.incomplete).toBe(true);
    expect((await failure(start(agent(), { budget: { tokens: 1e6 } }))).message).toMatch(/reported no usage/);
  });

  test('an agent that calls itself stops at maxDepth', async () => {
    const again = doing('again', () => agent.run('Go.').then(() => 'ok'));
    const agent = agentWith(({ step }) => (step === 0 ? calling('again') : 'Done.'), [again]);
    const { diagnostics } = await start(agent, { maxDepth: 2 });
    expect(diagnostics.subRuns[0].subRuns[0].subRuns[0]).toMatchObject({
      errorType: 'budget',
      chatCompletions: [],
      subRuns: [],
    });
  });
});

describe('timeouts and aborts', () => {
  test('a tool that ignores its signal is given up, and the same call is not run again', async () => {
    const signals = [];
    const pay = tool({
      name: 'pay',
      parameters: shape.object({ id: shape.int() }),
      timeoutMs: 5,
      execute: (_, { signal }) => forever(signals.push(signal)),
    });
    const first = await agentWith(
      [callingWith('pay', '{"id":1}'), callingWith('pay', '{"id":"1"}'), callingWith('pay', '{"id":2}'), 'Done.'],
      [pay],
    ).run('Go.');
    expect(outcomes(first)).toEqual(['pay unknown', 'pay refused', 'pay unknown']);
    expect(signals.map(({ reason }) => reason.name)).toEqual(['TimeoutError', 'TimeoutError']);
    const later = await agentWith([callingWith('pay', '{"id":1}'), 'Done.'], [pay]).run('Go.', {
      history: [viaJson(first.diagnostics)],
    });
    expect(later.diagnostics.toolCalls[0].refusal).toBe('repeat');
  });

  test.each(['[redacted]', '[redaction failed]'])(
    'a cut-off call that was saved as %s is not run again',
    async (mark) => {
      const pay = tool({
        name: 'pay',
        parameters: shape.object({ card: shape.string() }),
        timeoutMs: 5,
        execute: forever,
      });
      const paying = () => agentWith([callingWith('pay', { card: 'card-4242' }), 'Done.'], [pay]);
      const saved = JSON.stringify((await paying().run('Go.')).diagnostics).replaceAll('card-4242', mark);
      expect(outcomes(await paying().run('Go.', { history: [saved] }))).toEqual(['pay refused']);
    },
  );

  test('a retry that spells out a default is the same call', async () => {
    const line = shape.object({ qty: shape.optional(shape.int(), { default: 1 }) });
    const parameters = shape.object({
      lines: shape.array(line),
      why: shape.optional(shape.string(), { default: 'broken' }),
    });
    const pay = tool({ name: 'pay', parameters, timeoutMs: 5, execute: forever });
    const sent = [
      { lines: [{}] },
      { lines: [{ qty: 1 }], why: 'broken' },
      { lines: [{ qty: 2 }] },
      { lines: [{}, {}] },
    ];
    const result = await agentWith([...sent.map((args) => callingWith('pay', args)), 'Done.'], [pay]).run('Go.');
    expect(outcomes(result)).toEqual(['pay unknown', 'pay refused', 'pay unknown', 'pay unknown']);
  });

  test('of a sub-agent that fails, its caller learns what it had done', async () => {
    const inner = agentWith([calling('refund'), { error: new Error('secret') }], [doing('refund')], { name: 'inner' });
    const { diagnostics } = await agentWith([asking('inner'), 'Done.'], [inner.asTool({ description: 'd' })]).run(
      'Go.',
    );
    expect(diagnostics.toolCalls[0].resultText).toMatch(/\(model_error\)\. It had made .*: refund \(succeeded\)\.$/);
  });

  test('an idempotent tool may be retried, under the same key', async () => {
    const keys = [];
    const put = doing('put', ({ idempotencyKey }) => (keys.push(idempotencyKey) === 1 ? forever() : 'ok'), {
      idempotent: true,
    });
    const other = doing('other', ({ idempotencyKey }) => keys.push(idempotencyKey));
    const result = await agentWith([calling('put', 'put', 'other'), 'Done.'], [put, other], { toolTimeoutMs: 5 }).run(
      'Go.',
    );
    expect(outcomes(result)).toEqual(['put unknown', 'put succeeded', 'other succeeded']);
    expect([keys[0] === keys[1], keys[1] === keys[2]]).toEqual([true, false]);
  });

  test('an abort in a tool leaves it unknown, the rest of the turn unrun, and every sub-run closed', async () => {
    const controller = new AbortController();
    const hang = doing('hang', () => forever(setTimeout(() => controller.abort('bye'))));
    const inner = agentWith([calling('hang')], [hang], { name: 'inner' }).asTool({ description: 'd' });
    const script = [{ calls: [{ name: 't' }, ...asking('inner').calls, { name: 't' }] }];
    const error = await failure(agentWith(script, [doing('t'), inner]).run('Go.', { signal: controller.signal }));
    expect([error.reason, error.cause, unanswered(error.messages)]).toEqual(['aborted', 'bye', []]);
    expect(outcomes(error)).toEqual(['t succeeded', 'inner unknown', 't refused']);
    expect(error.diagnostics.subRuns[0]).toMatchObject({
      status: 'failed',
      errorType: 'aborted',
      toolCalls: [{ outcome: 'unknown' }],
    });
  });

  test('a tool that aborts the run and returns has succeeded', async () => {
    const controller = new AbortController();
    const error = await failure(
      agentWith([calling('t')], [doing('t', async () => controller.abort())]).run('Go.', { signal: controller.signal }),
    );
    expect(outcomes(error)).toEqual(['t succeeded']);
  });

  test.each([
    ['prepareStep', { prepareStep: forever }, [], ['Done.']],
    ['checkAnswer', { checkAnswer: forever }, [], ['Done.']],
    ['a check', {}, [doing('t').withCheck(forever)], [calling('t')]],
    ['an approver', { approve: forever }, [doing('t', undefined, { needsApproval: true })], [calling('t')]],
    ['a model that ignores its signal', {}, [], forever],
  ])('an abort ends a run that hangs in %s', async (_, options, tools, script) => {
    const error = await failure(agentWith(script, tools, options).run('Go.', { signal: AbortSignal.timeout(10) }));
    expect([
      error.reason,
      unanswered(error.messages),
      error.diagnostics.toolCalls.filter((call) => call.outcome !== 'refused'),
    ]).toEqual(['aborted', [], []]);
  });

  test('retries back off, and a finished run leaves no timer and no listener', async () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const { signal } = new AbortController();
    const error = Object.assign(new Error('busy'), { isRetryable: true });
    const agent = agentWith([{ error }, { error }, calling('t'), 'Done.'], [doing('t')], {
      modelTimeoutMs: 9e5,
      toolTimeoutMs: 9e5,
    });
    const running = agent.run('Go.', { signal });
    const counts = [];
    for (const ms of [740, 270, 1230, 800])
      counts.push(await vi.advanceTimersByTimeAsync(ms).then(() => agent.model.requests.length));
    expect(counts).toEqual([1, 2, 2, 4]);
    expect((await running).text).toBe('Done.');
    expect([vi.getTimerCount(), getEventListeners(signal, 'abort')]).toEqual([0, []]);
  });
});
