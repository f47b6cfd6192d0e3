import {
  Agent,
  ArgumentError,
  Decimal,
  fail,
  recordRun,
  shape,
  Temporal,
  ToolRefusedError,
  tool,
  toolContent,
} from 'onrecord';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { agentWith, calling, callingWith, doing, outcomes } from '../../test/support/agents.js';

const parameters = shape.object({ lines: shape.array(shape.object({ qty: shape.int32() })) });
const told = async (work) =>
  (await agentWith([calling('t'), 'Done.'], [doing('t', work)]).run('Go.')).diagnostics.toolCalls[0];

describe('called directly', () => {
  const order = tool({
    name: 'order',
    parameters,
    execute: ({ lines }) => (lines.length ? lines[0].qty : fail('Empty.')),
  });

  test('decode and invoke take text or an object', async () => {
    expect(order.decode('{"lines":"[{\\"qty\\":\\"2\\"}]"}')).toEqual({ lines: [{ qty: 2 }] });
    expect(await order.invoke({ lines: [{ qty: '3' }] })).toBe(3);
  });

  test('both fail with an ArgumentError', async () => {
    expect(() => order.decode('{}')).toThrow(ArgumentError);
    await expect(order.invoke('{}')).rejects.toBeInstanceOf(ArgumentError);
  });

  test('invoke resolves to a returned failure, and rejects with what the function threw', async () => {
    expect(await order.invoke({ lines: [] })).toEqual(fail('Empty.'));
    const error = new Error('boom');
    await expect(doing('t', () => Promise.reject(error)).invoke({})).rejects.toBe(error);
    expect(await doing('t', () => {}).invoke({})).toBeUndefined();
  });

  test('only invoke awaits an async refinement', async () => {
    const named = tool({
      name: 't',
      parameters: z.object({ name: z.string().refine(async (name) => name !== 'root') }),
      execute: ({ name }) => name,
    });
    expect(await named.invoke({ name: 'ada' })).toBe('ada');
    await expect(named.invoke({ name: 'root' })).rejects.toBeInstanceOf(ArgumentError);
  });

  test('a checked tool refuses with no run to look at, and runs inside one', async () => {
    const checked = doing('t').withCheck(() => {});
    await expect(checked.invoke({})).rejects.toThrow(/no run to look at/);
    expect(await recordRun({ agentName: 'a' }, () => checked.invoke({}))).toBe('ok');
  });

  test('a tool that needs approval runs only if the caller vouches for it', async () => {
    const guarded = doing('t', undefined, { needsApproval: true });
    await expect(guarded.invoke({})).rejects.toBeInstanceOf(ToolRefusedError);
    expect(await guarded.invoke({}, { approved: true })).toBe('ok');
  });

  test('invoke passes on a context and a signal, and keeps to the timeout', async () => {
    expect(await doing('t', (call) => call.context).invoke({}, { context: 'ada' })).toBe('ada');
    const work = vi.fn();
    await expect(doing('t', work).invoke({}, { signal: AbortSignal.abort('stop') })).rejects.toBe('stop');
    expect(work).not.toHaveBeenCalled();
    await expect(doing('t', () => new Promise(() => {}), { timeoutMs: 5 }).invoke({})).rejects.toMatchObject({
      name: 'TimeoutError',
    });
  });

  test('an option that is misspelled throws, and one that is undefined changes nothing', async () => {
    expect(() => doing('t', undefined, { needApproval: true })).toThrow(/Did you mean "needsApproval"/);
    expect(() => order.withOptions({ timeout: 5 })).toThrow(/no option "timeout"/);
    await expect(agentWith([]).run('Go.', { checkAnswer() {} })).rejects.toThrow(/A run has no option "checkAnswer"/);
    const guarded = doing('t', undefined, { needsApproval: true }).withOptions({ needsApproval: undefined });
    await expect(guarded.invoke({})).rejects.toBeInstanceOf(ToolRefusedError);
  });

  test('a failure that is handed to the builder as a result is recorded as one', async () => {
    const { toolCalls } = await recordRun({ agentName: 'a' }, (builder) => {
      builder.startToolCall({ toolName: 't' }).succeed(fail('Declined.'));
      return builder.diagnostics;
    });
    expect(toolCalls[0]).toMatchObject({ outcome: 'failed', resultText: 'Declined.' });
  });

  test('withOptions gives a copy and leaves the tool as it was', () => {
    const lenient = order.withOptions({ name: 'lenient', unknownKeys: 'ignore' });
    expect([lenient.name, lenient.decode('{"lines":[],"x":1}')]).toEqual(['lenient', { lines: [] }]);
    expect(() => order.decode('{"lines":[],"x":1}')).toThrow(ArgumentError);
  });
});

describe('in a run', () => {
  test('bad arguments never run the tool: the model learns the path, what was due and what came, and tries again', async () => {
    const execute = vi.fn(() => 'ordered');
    const script = [
      callingWith('order', '{"lines":[{"qty":"1,250"}]}'),
      callingWith('order', '{"lines":[{"qty":1250}]}'),
      'Done.',
    ];
    const agent = agentWith(script, [tool({ name: 'order', parameters, execute })]);
    const result = await agent.run('Go.');
    expect(outcomes(result)).toEqual(['order refused', 'order succeeded']);
    expect(agent.model.requests[1].prompt.at(-1).content[0].output.value).toMatch(
      /lines\[0\]\.qty: expected .*integer.*received "1,250"/,
    );
    expect(execute.mock.calls.map(([args]) => args)).toEqual([{ lines: [{ qty: 1250 }] }]);
  });

  test('of an exception the model learns only the class, and the record keeps it whole', async () => {
    const error = new TypeError('password=hunter2');
    const call = await told(() => Promise.reject(error));
    expect(call).toMatchObject({
      outcome: 'failed',
      succeeded: false,
      errorMessage: 'password=hunter2',
      resultText: 'The tool failed with an unexpected TypeError.',
    });
    expect(call.error).toBe(error);
  });

  test.each([[undefined], [null], ['text'], [Object.create(null)], [Symbol('s')]])(
    'throwing %o fails the call, and not the run',
    async (thrown) => {
      expect((await told(() => Promise.reject(thrown))).outcome).toBe('failed');
    },
  );

  test('a failure tells the model its message and data, and never its cause', async () => {
    const cause = new Error('secret');
    expect(await told(() => fail('Not found.', { data: { id: 1n }, cause }))).toMatchObject({
      outcome: 'failed',
      error: cause,
      resultText: 'Not found.\n{"id":"1"}',
    });
  });

  test('a returned error and a generator are failures, and a failure inside a result keeps its cause to itself', async () => {
    const secret = new Error('secret');
    expect(await told(() => secret)).toMatchObject({
      outcome: 'failed',
      resultText: 'The tool failed with an unexpected Error.',
    });
    expect(
      (
        await told(async function* () {
          yield 1;
        })
      ).errorMessage,
    ).toMatch(/can't be a generator/);
    expect((await told(() => [1, fail('No.', { cause: secret })])).resultText).toBe('[1,{"error":"No."}]');
  });

  test.each([
    ['says so', () => fail('The connection broke.', { outcome: 'unknown' })],
    ['throws a timeout of its own', () => Promise.reject(new DOMException('slow', 'TimeoutError'))],
  ])('the outcome is unknown when a tool %s', async (_, work) => {
    const result = await agentWith([calling('t', 't'), 'Done.'], [doing('t', work)]).run('Go.');
    expect(outcomes(result)).toEqual(['t unknown', 't refused']);
    expect(result.diagnostics.toolCalls[0].resultText).toMatch(/may or may not have taken effect/);
  });

  const cycle = { name: 'a' };
  cycle.self = cycle;
  let deep = [];
  for (let depth = 0; depth < 100_000; depth++) deep = [deep];

  test.each([
    [{ id: 9007199254740993n }, '{"id":"9007199254740993"}'],
    [new Decimal('1e-30'), '0.000000000000000000000000000001'],
    [[new Date(0), new Date(Number.NaN)], '["1970-01-01T00:00:00.000Z","Invalid Date"]'],
    [Temporal.ZonedDateTime.from('2027-05-03T09:15+05:30[+05:30]'), '2027-05-03T09:15:00+05:30'],
    [new Map([['a', new Set([1])]]), '{"a":[1]}'],
    [
      new Map([
        [1, 'a'],
        ['1', 'b'],
      ]),
      '[[1,"a"],["1","b"]]',
    ],
    [cycle, '{"name":"a","self":"[Circular]"}'],
    [{ ratio: Number.NaN }, '{"ratio":"NaN"}'],
    [{ rows: Promise.resolve() }, '{"rows":"[Promise]"}'],
    [
      {
        toJSON() {
          throw new RangeError('no');
        },
      },
      '[Unreadable: RangeError]',
    ],
    [undefined, 'Done.'],
  ])('an awkward result is told as text: %#', async (result, text) => {
    expect(await told(() => result)).toMatchObject({ outcome: 'succeeded', resultText: text });
  });

  test('a result nested past the call stack is cut short', async () => {
    expect((await told(() => deep)).resultText).toContain('[Too deep]');
  });

  test('what the model was told stays, though the result changes later', async () => {
    const cart = { items: 1 };
    const call = await told(() => cart);
    cart.items = 2;
    expect([call.result.items, call.resultText]).toEqual([2, '{"items":1}']);
  });

  test('an image in a result reaches the model as a file', async () => {
    const png = Buffer.from('89504e470d0a1a0a', 'hex');
    const agent = agentWith(
      [calling('t'), 'Done.'],
      [doing('t', () => toolContent(['Chart:', { type: 'image', image: png }]))],
    );
    const { diagnostics } = await agent.run('Go.');
    expect(agent.model.requests[1].prompt.at(-1).content[0].output.value).toEqual([
      { type: 'text', text: 'Chart:' },
      { type: 'file', mediaType: 'image/png', data: { type: 'data', data: png.toString('base64') } },
    ]);
    expect(diagnostics.toolCalls[0].resultText).toBe('Chart:\n[image/png]');
  });
});

test.each([
  [{ tools: [doing('t'), doing('t')] }, /Two tools are named "t"/],
  [{ tools: { refund() {} } }, /tools\["refund"\] is not a tool.*\.gen/],
  [{ model: 'openai/gpt-5' }, /provider package/],
  [{ model: { specificationVersion: 'v2', modelId: 'old', doGenerate() {} } }, /specification v2/],
  [{ maxStep: 3 }, /Did you mean "maxSteps"/],
  [{ name: '' }, /needs a name/],
  [{ maxSteps: Number.NaN }, /maxSteps must be/],
  [{ toolConcurrency: 0 }, /toolConcurrency must be/],
  [{ budget: { maxTokens: 5 } }, /no option "maxTokens". Did you mean "tokens"/],
])('a mistake in the options fails when the agent is made: %#', (options, message) => {
  expect(() => new Agent({ name: 'a', model: agentWith([]).model, ...options })).toThrow(message);
});
