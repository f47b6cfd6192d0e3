import { setTimeout as delay } from 'node:timers/promises';
import {
  callsTo,
  Decimal,
  fail,
  inFlightDiagnostics,
  limitRepeats,
  recordRun,
  requireEvidence,
  requireKnownValue,
  requireSource,
  requireSuccess,
  shape,
  tool,
} from 'onrecord';
import { defineTool } from 'onrecord/runtime';
import { describe, expect, test, vi } from 'vitest';
import { agentWith, calling, callingWith, doing, outcomes } from '../../test/support/agents.js';

const decide = tool({
  name: 'decide',
  parameters: shape.object({ action: shape.enum(['applied', 'rejected']) }),
  execute: (args) => args,
});
const claim = callingWith('decide', { action: 'applied' });
const lastCall = ({ diagnostics }) => diagnostics.toolCalls.at(-1);
const subAgent = (name, script, tools) =>
  agentWith([...script, 'Done.'], tools, { name }).asTool({ description: name });
const asking = (name) => callingWith(name, { input: 'Go.' });

test.each([
  [() => requireKnownValue(undefined), "as in requireKnownValue('orderId')"],
  [() => requireKnownValue(null), "as in requireKnownValue('orderId')"],
  [() => limitRepeats(undefined), 'as in limitRepeats(3)'],
  [() => limitRepeats(0), 'limitRepeats: max must be a whole number'],
  [() => requireSource(null), 'requireSource takes options'],
  [() => requireEvidence(null), 'requireEvidence takes options'],
])('a ready-made check with a bad argument throws when it is made, and names the fix: %s', (make, fix) => {
  expect(make).toThrow(fix);
});

describe('withCheck', () => {
  const checked = async (...checks) =>
    lastCall(
      await agentWith([claim, 'Done.'], [checks.reduce((made, check) => made.withCheck(check), decide)]).run('Go.'),
    );

  test('a check that returns nothing accepts', async () => {
    expect(await checked(async () => {})).toMatchObject({
      succeeded: true,
      check: { verdict: 'accepted' },
      originalArguments: undefined,
    });
  });

  test('a refusal keeps the tool from running, and the model is told why', async () => {
    expect(await checked(() => ({ refuse: 'No edit.' }))).toMatchObject({
      outcome: 'refused',
      refusal: 'check',
      result: undefined,
      check: { verdict: 'refused', reason: 'No edit.' },
      resultText: 'The call was not run. No edit.',
    });
  });

  test('a correction runs in place of the call, with both versions on record, and the next check sees it', async () => {
    const second = vi.fn();
    const call = await checked(() => ({ correct: { action: 'rejected' }, reason: 'The edit failed.' }), second);
    expect(call).toMatchObject({
      originalArguments: { action: 'applied' },
      arguments: { action: 'rejected' },
      result: { action: 'rejected' },
      check: { verdict: 'corrected' },
    });
    expect(call.resultText).toMatch(/corrected this call: The edit failed/);
    expect(second.mock.calls[0][0]).toEqual({ action: 'rejected' });
  });

  test.each([
    [
      'throws',
      () => {
        throw new Error('secret');
      },
    ],
    ['returns false', () => false],
    ['returns a reason alone', () => 'secret'],
    ['corrects with no reason', () => ({ correct: { action: 'rejected' } })],
    [
      'changes the arguments in place',
      (args) => {
        args.action = 'rejected';
      },
    ],
  ])('a check that %s refuses', async (_, check) => {
    const call = await checked(check);
    expect(call).toMatchObject({ outcome: 'refused', check: { verdict: 'refused' }, error: expect.any(Error) });
    expect(call.resultText).not.toContain('secret');
  });

  test('a check that hangs refuses when the tool’s time is up', async () => {
    const hanging = decide.withOptions({ timeoutMs: 5 }).withCheck(() => new Promise(() => {}));
    expect(outcomes(await agentWith([claim, 'Done.'], [hanging]).run('Go.'))).toEqual(['decide refused']);
  });

  test('a checked call waits for earlier calls of its turn under toolConcurrency', async () => {
    const edit = doing('edit', () => delay(10, fail('No match.')));
    const script = [{ calls: [{ name: 'edit' }, ...claim.calls] }, 'Done.'];
    const result = await agentWith(script, [edit, decide.withCheck(requireSuccess(edit))], { toolConcurrency: 8 }).run(
      'Go.',
    );
    expect(lastCall(result).resultText).toMatch(/did not succeed.*No match/);
  });
});

describe('callsTo', () => {
  test('takes the tool, its function, its method or its name', async () => {
    function lookUp() {}
    class Shop {
      refund() {}
    }
    const shop = new Shop();
    const made = (name, source) => defineTool({ name, parameters: shape.object({}), source, execute: () => name });
    const tools = [made('look_up', lookUp), made('give_back', shop.refund)];
    const { diagnostics } = await agentWith([calling('look_up', 'give_back', 'look_up'), 'Done.'], tools).run('Go.');
    const counts = [tools[0], lookUp, 'look_up', shop.refund, Shop.prototype.refund].map(
      (reference) => callsTo(diagnostics, reference).length,
    );
    expect(counts).toEqual([2, 2, 2, 1, 1]);
    expect(callsTo(null, lookUp)).toEqual([]);
    expect(() => callsTo(diagnostics, undefined)).toThrow(/Name the tool/);
  });

  test('reaches sub-agents, the runs above and earlier runs as asked', async () => {
    const note = tool({ name: 'note', parameters: shape.object({ by: shape.string() }), execute: () => {} });
    const noting = (by) => callingWith('note', { by });
    const earlier = await agentWith([noting('earlier'), 'Done.'], [note]).run('Go.');
    let inner;
    const peek = doing('peek', () => {
      inner = inFlightDiagnostics.current;
    });
    const tools = [
      note,
      subAgent('first', [noting('sibling')], [note]),
      subAgent('second', [noting('self'), calling('peek')], [note, peek]),
    ];
    const history = [JSON.stringify(earlier.diagnostics), earlier.diagnostics];
    const { diagnostics } = await agentWith([noting('parent'), asking('first'), asking('second'), 'Done.'], tools).run(
      'Go.',
      { history },
    );
    const by = (run, options) => callsTo(run, note, options).map((call) => call.arguments.by);
    expect(by(diagnostics)).toEqual(['earlier', 'parent']);
    expect(by(diagnostics, { subRuns: true, history: false })).toEqual(['parent', 'sibling', 'self']);
    expect(by(inner)).toEqual(['self']);
    expect(by(inner, { parentRuns: true })).toEqual(['earlier', 'parent', 'self']);
    expect(by(inner, { parentRuns: true, subRuns: true })).toEqual(['earlier', 'parent', 'sibling', 'self']);
  });
});

describe('requireSuccess', () => {
  const tools = () => [
    doing('test'),
    doing('edit', () => delay(5)),
    subAgent('coder', [calling('edit')], [doing('edit')]),
    subAgent('tester', [calling('test')], [doing('test')]),
    decide.withCheck(requireSuccess('test', { after: 'edit' })),
  ];

  test.each([
    ['no test ran', [], 'refused'],
    ['the tests ran after the edit', [calling('edit'), calling('test')], 'succeeded'],
    ['an edit came after the tests', [calling('test'), calling('edit')], 'refused'],
    ['the tests started while the edit was running', [calling('edit', 'test')], 'refused'],
    ['a sub-agent edited after the tests', [calling('test'), asking('coder')], 'refused'],
    ['a sub-agent ran the tests after the edit', [calling('edit'), asking('tester')], 'succeeded'],
    ['a later edit never ran', [calling('test'), callingWith('edit', '{"x":')], 'succeeded'],
  ])('when %s', async (_, script, outcome) => {
    expect(
      lastCall(await agentWith([...script, claim, 'Done.'], tools(), { toolConcurrency: 2 }).run('Go.')).outcome,
    ).toBe(outcome);
  });

  test('orders calls across the runs of a conversation, in whatever order they are given', async () => {
    const record = async (...script) => (await agentWith([...script, 'Done.'], tools()).run('Go.')).diagnostics;
    const [tested, edited] = [
      await record(calling('edit'), calling('edit'), calling('test')),
      await record(calling('edit')),
    ];
    const after = async (history) =>
      lastCall(await agentWith([claim, 'Done.'], tools()).run('Go.', { history })).outcome;
    const retested = await record(calling('test'));
    expect([await after([tested, edited]), await after([edited, tested])]).toEqual(['refused', 'refused']);
    expect(await after([retested, edited, tested])).toBe('succeeded');
  });

  test('history: false takes no proof from an earlier run', async () => {
    const { diagnostics } = await agentWith([calling('test'), 'Done.'], tools()).run('Go.');
    const agent = agentWith([claim, 'Done.'], [decide.withCheck(requireSuccess('test', { history: false }))]);
    expect(outcomes(await agent.run('Go.', { history: [diagnostics] }))).toEqual(['decide refused']);
  });

  test('a renamed copy of a tool still counts as that tool, and not the other way round', async () => {
    const [edit, run] = [doing('edit'), doing('test')];
    const renamed = edit.withCheck(() => {}).withOptions({ name: 'edit_file' });
    const offered = [edit, renamed, run, decide.withCheck(requireSuccess(run, { after: edit }))];
    const result = await agentWith([calling('edit', 'test', 'edit_file'), claim, 'Done.'], offered).run('Go.');
    expect(lastCall(result).resultText).toMatch(/edit_file has run since/);
    expect([edit, renamed].map((each) => callsTo(result.diagnostics, each).length)).toEqual([2, 1]);
  });

  test('a name that no tool has is reported once, and an async predicate refuses', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const offered = (options) => [doing('test'), doing('editFile'), decide.withCheck(requireSuccess('test', options))];
    await agentWith([calling('test'), claim, claim, 'Done.'], offered({ after: ['editFile', 'edit_File'] })).run('Go.');
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/"edit_File".*Did you mean/), 'OnrecordToolNameWarning']]);
    warn.mockRestore();
    const result = await agentWith([calling('test'), claim, 'Done.'], offered({ where: async () => false })).run('Go.');
    expect(lastCall(result).errorMessage).toMatch(/where must not be async/);
  });

  test('when and where narrow it to some claims and some calls', async () => {
    const parameters = shape.object({ file: shape.string(), done: shape.optional(shape.boolean()) });
    const edit = tool({ name: 'edit', parameters, execute: ({ file }) => (file === 'a' ? 'ok' : fail('No.')) });
    const report = tool({ name: 'report', parameters, execute: () => 'noted' }).withCheck(
      requireSuccess(edit, { when: (args) => args.done, where: (call, args) => call.arguments.file === args.file }),
    );
    const script = [
      callingWith('edit', { file: 'a' }),
      callingWith('edit', { file: 'b' }),
      ...[
        ['a', true],
        ['b', true],
        ['b', false],
      ].map(([file, done]) => callingWith('report', { file, done })),
    ];
    expect(outcomes(await agentWith([...script, 'Done.'], [edit, report]).run('Go.')).slice(2)).toEqual([
      'report succeeded',
      'report refused',
      'report succeeded',
    ]);
  });
});

describe('requireKnownValue', () => {
  const isKnown = (result, value, options) =>
    recordRun({ agentName: 'a' }, async (builder) => {
      await doing('lookUp', () => result).invoke({});
      return requireKnownValue('value', options)({ value }, builder.diagnostics) === undefined;
    });

  test.each([
    [{ id: 9007199254740993n }, 9007199254740993n, true],
    [{ id: 9007199254740993n }, 9007199254740992n, false],
    ['{"id": 9007199254740993}', 9007199254740992n, false],
    ['{"ids":[1,2,3]}', 2, true],
    [{ total: '19.90' }, new Decimal('19.9'), true],
    ['Order 42.', 42, true],
    ['Order 420', 42, false],
    ['Order A-42', 42, false],
    ['Total 1,250', 250, false],
    ['Total 42.5', 42, false],
    ['Balance -42', 42, false],
    ['Mail ada@example.com now', 'ada@example.com', true],
    ['Mail ada@example.com.au', 'ada@example.com', false],
    [{ note: 'say "hi"\nnow' }, 'say "hi"\nnow', true],
    [{ orderId: 1 }, 'orderId', false],
    [['a', 'b'], ['a', 'c'], false],
    ['anything', '', false],
    ['anything', undefined, true],
    [fail('No order 42'), 42, false],
  ])('in %o, %o is known: %s', async (result, value, known) => {
    expect(await isKnown(result, value)).toBe(known);
  });

  test('field limits where in a result the value may be', async () => {
    const result = { orders: [{ lines: { qty: 3 }, id: 42n, note: 'Call 555' }, { id: ['7', 'A 8'] }] };
    const known = await Promise.all(
      [42, 7, 'A 8', 3, 555, 8, 'A'].map((value) => isKnown(result, value, { field: 'id' })),
    );
    expect(known).toEqual([true, true, true, false, false, false, false]);
  });

  test('a parameter that the tool lacks refuses the call', async () => {
    const result = await agentWith([claim, 'Done.'], [decide.withCheck(requireKnownValue('orderId'))]).run('Go.');
    expect(lastCall(result)).toMatchObject({
      outcome: 'refused',
      errorMessage: expect.stringMatching(/no such parameter/),
    });
  });

  test('from limits which tools count', async () => {
    expect([await isKnown('42', 42, { from: 'lookUp' }), await isKnown('42', 42, { from: [doing('search')] })]).toEqual(
      [true, false],
    );
  });
});

test('limitRepeats counts the same arguments however they are spelled', async () => {
  const search = tool({ name: 'search', parameters: shape.record(shape.int()), execute: () => 'none' }).withCheck(
    limitRepeats(2),
  );
  const script = ['{"a":1,"b":2}', '{"b":"2","a":1}', '{"a":1,"b":2}', '{"a":1,"b":3}'].map((args) =>
    callingWith('search', args),
  );
  expect(outcomes(await agentWith([...script, 'Done.'], [search]).run('Go.'))).toEqual([
    'search succeeded',
    'search succeeded',
    'search refused',
    'search succeeded',
  ]);
});
