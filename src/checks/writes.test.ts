import { setTimeout as delay } from 'node:timers/promises';
import { fail, limitRepeats, recordRun, requireKnownValue, requireSource, requireSuccess, shape, tool } from 'onrecord';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { agentWith, calling, callingWith, doing, outcomes, viaJson } from '../../test/support/agents.js';

const git = (execute = () => 'ok', options = {}) =>
  tool({
    name: 'git',
    parameters: shape.object({ command: shape.string() }),
    readOnly: ({ command }) => command === 'status',
    execute,
    ...options,
  });
const [status, checkout] = ['status', 'checkout'].map((command) => callingWith('git', { command }));
const callsOf = async (script, tools) =>
  viaJson((await agentWith([...script, 'Over.'], tools).run('Go.')).diagnostics).toolCalls;
const subAgent = (name, script, tools) =>
  agentWith([...script, 'Over.'], tools, { name }).asTool({ description: name });

afterEach(() => vi.restoreAllMocks());

describe('readOnly', () => {
  const reads = async (...given) => (await callsOf(...given)).map(({ readOnly }) => readOnly === true);

  test('goes on record, by the arguments that run', async () => {
    expect(await reads([status, checkout], [git()])).toEqual([true, false]);
    expect(await reads([status], [git().withCheck(() => ({ correct: { command: 'reset' }, reason: 'So.' }))])).toEqual([
      false,
    ]);
  });

  test.each([[() => 'yes'], [async () => true], [() => JSON.parse('')]])(
    'only a plain yes makes a read: case %#',
    async (readOnly) => {
      expect(await reads([status], [git(undefined, { readOnly })])).toEqual([false]);
    },
  );

  test('a read with an unknown outcome may be repeated, and a write may not', async () => {
    const calls = await callsOf([status, status, checkout, checkout], [git(() => delay(50), { timeoutMs: 1 })]);
    expect(calls.map(({ outcome }) => outcome)).toEqual(['unknown', 'unknown', 'unknown', 'refused']);
    expect(calls[0].resultText).toContain('safe to repeat');
  });

  test('text is no answer to it', () => {
    expect(() => git(undefined, { readOnly: 'false' })).toThrow('readOnly is true, false or a function');
  });
});

describe('failsWhen', () => {
  const answering = (result, failsWhen) => doing('api', () => result).withOptions({ failsWhen });

  test('makes a failure of a result, which the model and a caller still get as it is', async () => {
    const api = answering({ ok: false }, (result) => !result.ok);
    expect(await callsOf([calling('api')], [api])).toMatchObject([
      { outcome: 'failed', resultText: '{"ok":false}', result: { ok: false } },
    ]);
    expect(await api.invoke({})).toEqual({ ok: false });
    expect(await answering(undefined, (result) => !result).invoke({})).toBeUndefined();
    expect(await callsOf([calling('api')], [answering({ ok: true }, (result) => !result.ok)])).toMatchObject([
      { succeeded: true },
    ]);
  });

  test.each([[(result) => result.body.ok], [async () => false]])(
    'one that gives no answer leaves the outcome unknown: case %#',
    async (failsWhen) => {
      expect(await callsOf([calling('api')], [answering({}, failsWhen)])).toMatchObject([{ outcome: 'unknown' }]);
    },
  );
});

describe('requireSuccess with afterWrites', () => {
  const build = doing('build');
  const runTests = doing('runTests', () => build.invoke({}));
  const tools = () => [
    runTests,
    git(),
    doing('broken', () => fail('Half done.')),
    subAgent('tester', [calling('runTests')], [runTests]),
    subAgent('reader', [status], [git()]),
    subAgent('writer', [checkout], [git()]),
    doing('ship').withCheck(requireSuccess(runTests, { afterWrites: true, except: 'notify' })),
    doing('notify'),
  ];
  const asking = (name) => callingWith(name, { input: 'Go.' });

  test.each([
    ['a write came before the tests', [checkout, calling('runTests')], 'succeeded'],
    ['a read came after them', [calling('runTests'), status], 'succeeded'],
    ['a write came after them', [calling('runTests'), checkout], 'refused'],
    ['a write failed after them', [calling('runTests'), calling('broken')], 'refused'],
    ['a write that is excepted came after them', [calling('runTests'), calling('notify')], 'succeeded'],
    ['and another before that', [calling('runTests'), checkout, calling('notify')], 'refused'],
    ['a write never ran', [calling('runTests'), callingWith('git', '{')], 'succeeded'],
    ['a sub-agent ran them', [asking('tester')], 'succeeded'],
    ['a sub-agent only read', [calling('runTests'), asking('reader')], 'succeeded'],
    ['a sub-agent wrote', [calling('runTests'), asking('writer')], 'refused'],
  ])('when %s', async (_, script, outcome) => {
    expect((await callsOf([...script, calling('ship')], tools())).at(-1).outcome).toBe(outcome);
  });
});

describe('a pause does not end the turn', () => {
  async function afterPause(check, nextInput = (paused) => paused.messages) {
    const tools = [
      doing('runTests'),
      doing('commit').withOptions({ needsApproval: true }),
      doing('claim').withCheck(check),
    ];
    const agent = agentWith([calling('runTests', 'claim'), calling('commit'), calling('claim'), 'Over.'], tools);
    const paused = await agent.run('Go.');
    const approvals = { [paused.pendingApprovals[0].approvalId]: true };
    return outcomes(await agent.run(nextInput(paused), { approvals, history: [viaJson(paused.diagnostics)] })).at(-1);
  }

  test('for requireSuccess, unless the user has spoken since', async () => {
    const check = requireSuccess('runTests', { history: false });
    expect(await afterPause(check)).toBe('claim succeeded');
    expect(await afterPause(check, ({ messages }) => [...messages, { role: 'user', content: 'Go.' }])).toBe(
      'claim refused',
    );
  });

  test('nor for limitRepeats', async () => {
    expect(await afterPause(limitRepeats(1))).toBe('claim refused');
  });
});

describe('limitRepeats', () => {
  const third = async (between, readOnly, options) => {
    const runTests = doing('runTests', undefined, { readOnly }).withCheck(limitRepeats(2, options));
    const script = [calling('runTests'), calling('runTests'), between, calling('runTests')];
    return (await callsOf(script, [runTests, git(), doing('broken', () => fail('No.'))])).at(-1).outcome;
  };

  test.each([
    ['a read starts again after a write', checkout, true, undefined, 'succeeded'],
    ['but not after a read', status, true, undefined, 'refused'],
    ['nor after a write that failed', calling('broken'), true, undefined, 'refused'],
    ['nor if it is told not to', checkout, true, { sinceLastWrite: false }, 'refused'],
    ['a write does not start again', checkout, false, undefined, 'refused'],
    ['unless it is told to', checkout, false, { sinceLastWrite: true }, 'succeeded'],
    ['and is not its own last write', status, false, { sinceLastWrite: true }, 'refused'],
  ])('%s', async (_, between, readOnly, options, outcome) => {
    expect(await third(between, readOnly, options)).toBe(outcome);
  });
});

describe('a tool that a check names in vain is warned of', () => {
  const warnings = () => vi.spyOn(process, 'emitWarning').mockImplementation(() => {}).mock.calls;

  test('where it is undefined', () => {
    const warned = warnings();
    requireSuccess('runTests', { after: { edit_file: 1 }.editFile });
    requireKnownValue('id', { from: undefined });
    expect(warned.map(([text]) => text)).toEqual([
      expect.stringContaining('"after" is undefined'),
      expect.stringContaining('"from" is undefined'),
    ]);
  });

  test("where another agent has it, and this run's tools and sub-agents do not", async () => {
    const warned = warnings();
    doing('patchFile');
    const ship = doing('ship').withCheck(
      requireSuccess('runTests', { after: ['patchFile', 'deepEdit', doing('foreign')] }),
    );
    await callsOf(
      [calling('ship'), calling('ship')],
      [ship, doing('runTests'), doing('patch_file'), subAgent('coder', [], [doing('deepEdit')])],
    );
    expect(warned.map(([text]) => text)).toEqual([
      expect.stringMatching(/"patchFile".*none of this run's tools.*Did you mean "patch_file"/),
      expect.stringContaining('"foreign"'),
    ]);
  });
});

test('checks read each call once, however long the run', async () => {
  const parse = vi.spyOn(JSON, 'parse');
  const parsesFor = async (count) => {
    const checks = [
      requireKnownValue('id'),
      requireSource(),
      limitRepeats(1),
      requireSuccess('first', { where: () => true }),
    ];
    const next = tool({
      name: 'next',
      parameters: shape.object({ id: shape.string() }),
      execute: ({ id }) => ({ id: `N-${Number(id.slice(2)) + 1}` }),
    });
    const checked = checks.reduce((made, check) => made.withCheck(check), next);
    parse.mockClear();
    await recordRun({ agentName: 'long' }, async () => {
      let { id } = await doing('first', () => ({ id: 'N-0' })).invoke({});
      while (id !== `N-${count}`) ({ id } = await checked.invoke({ id }));
    });
    return parse.mock.calls.length;
  };
  expect((await parsesFor(400)) / (await parsesFor(40))).toBeLessThan(11);
});
