import { Agent, requireEvidence, requireSource, reviveDiagnostics, shape, tool } from 'onrecord';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, test, vi } from 'vitest';
import { deciding, sqlitePlace } from '../../test/conversations/support.js';
import { agentWith, calling, callingWith, doing, outcomes, unanswered, viaJson } from '../../test/support/agents.js';

const to = (name) => `transfer_to_${name}`;
const named = (name, script, tools = [], options = {}) =>
  agentWith(script, tools, { name, instructions: `You are ${name}.`, ...options });
const refund = (options = {}) =>
  tool({
    name: 'refund',
    parameters: shape.object({ orderId: shape.string() }),
    execute: (_, { context }) => context ?? 'Paid.',
    ...options,
  });
const refunding = (orderId) => callingWith('refund', { orderId });
const user = (content) => ({ role: 'user', content });
const toolNames = ({ tools }) => tools.map(({ name }) => name);

test('the receiver answers with its own model, instructions and tools, and the record shows who did what', async () => {
  const heard = [];
  const billing = named('billing', [refunding('A-1001'), 'Refunded.'], [refund()], {
    description: 'Refunds.',
    onEvent: (event) => heard.push(event.type),
  });
  const triage = named('triage', [calling('find'), calling(to('billing'))], [doing('find')], {
    handoffs: [billing, named('Tech desk', [])],
  });
  const events = [];
  const result = await triage.run('Refund A-1001.', { context: 'tenant-1', onEvent: (event) => events.push(event) });

  expect(result).toMatchObject({ text: 'Refunded.', agentName: 'billing' });
  expect(triage.model.requests[0].tools.slice(1)).toMatchObject([
    { name: to('billing'), description: expect.stringContaining('Refunds.') },
    { name: to('Tech_desk') },
  ]);
  expect([billing.model.requests[0].prompt[0].content, toolNames(billing.model.requests[0])]).toEqual([
    'You are billing.',
    ['refund'],
  ]);
  expect(billing.model.requests[0].toolResults).toHaveLength(2);
  const record = reviveDiagnostics(JSON.stringify(result.diagnostics));
  expect(record).toMatchObject({
    agentName: 'triage',
    activeAgent: 'billing',
    handoffs: [{ from: 'triage', to: 'billing', sequence: 3 }],
  });
  expect(record.toolCalls.map(({ agentName }) => agentName)).toEqual([undefined, undefined, 'billing']);
  expect(record.chatCompletions.map(({ agentName }) => agentName)).toEqual([
    undefined,
    undefined,
    'billing',
    'billing',
  ]);
  expect(record.toolCalls[2].result).toBe('tenant-1');
  expect(heard).toEqual(events.slice(events.findIndex(({ type }) => type === 'handoff')).map(({ type }) => type));
  for (const [target, stub] of [
    [triage, true],
    [triage, ['refund']],
    [[doing('find'), refund()], []],
  ])
    expect((await replay(record, target, { stub, context: 'tenant-1' })).difference).toBeNull();
});

test("a reply's other calls run first, as the giver's, and only its first handoff counts", async () => {
  const handoffs = [named('billing', ['Billing here.']), named('tech', [])];
  const triage = named('triage', [calling(to('billing'), to('tech'), 'find')], [doing('find')], {
    handoffs,
    toolConcurrency: 5,
  });
  const result = await triage.run('Help.');
  expect([result.text, outcomes(result)]).toEqual([
    'Billing here.',
    [`${to('tech')} refused`, 'find succeeded', `${to('billing')} succeeded`],
  ]);
  expect(unanswered(result.messages)).toEqual([]);
});

test.each([
  [['pay', to('billing')], 'Billing here.'],
  [[to('billing'), 'pay'], 'Triage again.'],
])('a handoff in the reply %j is not made before the decision on its other call', async (calls, text) => {
  const pay = doing('pay', undefined, { needsApproval: true });
  const handoffs = [named('billing', ['Billing here.'])];
  const triage = named('triage', [calling(...calls), 'Triage again.'], [pay], { handoffs });
  const paused = await triage.run('Help.');
  expect(paused.agentName).toBe('triage');
  const result = await triage.run(viaJson(paused.messages), deciding(paused.pendingApprovals));
  expect([result.text, outcomes(result)[0]]).toEqual([text, 'pay succeeded']);
  expect(JSON.stringify(result.messages)).toMatch(/You are billing|Hand off again/);
});

describe('what carries over', () => {
  test("the first agent's checks hold for the receiver, and see the whole record", async () => {
    const script = [
      refunding('Z-9999'),
      'I have refunded your order.',
      refunding('A-1001'),
      'I have refunded your order.',
    ];
    const billing = named('billing', script, [refund()]);
    const note = () => ({ note: 'Seen.' });
    const options = {
      handoffs: [billing],
      checks: { '*': requireSource(), refund: note },
      checkAnswer: requireEvidence(),
    };
    const result = await named(
      'triage',
      [calling('find', to('billing'))],
      [doing('find', () => 'A-1001', { readOnly: true })],
      options,
    ).run('Refund me.');
    expect(outcomes(result).slice(2)).toEqual(['refund refused', 'refund succeeded']);
    expect(result.diagnostics.toolCalls[3].check.notes).toEqual(['Seen.']);
    expect(result.diagnostics.refusedAnswers).toHaveLength(1);
  });

  test.each(["I'm transferring you to our billing team.", 'I have transferred you to billing.'])(
    '%j is no false claim',
    async (text) => {
      const triage = named('triage', [calling(to('billing'))], [refund()], {
        handoffs: [named('billing', () => text)],
        checkAnswer: requireEvidence(),
      });
      expect((await triage.run('Help.')).diagnostics.refusedAnswers).toEqual([]);
    },
  );

  test.each([
    ['the first agent', { budget: { tokens: 45 } }, {}],
    ['the receiver', {}, { budget: { tokens: 45 } }],
  ])('the budget of %s counts all that the run spends', async (_, first, own) => {
    const billing = named('billing', () => calling('poll'), [doing('poll')], own);
    const error = await named('triage', [calling(to('billing'))], [], { handoffs: [billing], ...first })
      .run('Help.')
      .catch((thrown) => thrown);
    expect([error.reason, billing.model.requests.length]).toEqual(['budget', 2]);
  });

  test("the receiver's approver and timeouts come before the first agent's, which serve where it has none", async () => {
    const play = async (own) => {
      const slow = doing('slow', () => new Promise(() => {}), { needsApproval: true });
      const billing = named('billing', [calling('slow'), 'Done.'], [slow], own);
      const triage = named('triage', [calling(to('billing'))], [], {
        handoffs: [billing],
        approve: () => true,
        toolTimeoutMs: 2,
      });
      return (await triage.run('Help.')).diagnostics.toolCalls[1].errorMessage;
    };
    expect(await play({})).toContain('after 2 ms');
    expect(await play({ toolTimeoutMs: 3 })).toContain('after 3 ms');
    expect(await play({ approve: () => false })).toBe('Approval was denied.');
  });

  test("the limit on a giver's result holds in the receiver's requests", async () => {
    const billing = named('billing', ['Done.']);
    const dump = doing('dump', () => 'word '.repeat(2000), { maxResultChars: 500 });
    await named('triage', [calling('dump', to('billing'))], [dump], { handoffs: [billing] }).run('Help.');
    expect(billing.model.requests[0].toolResults[0].text.length).toBeLessThanOrEqual(500);
  });
});

describe('a conversation stays with the agent that took it', () => {
  const team = () => {
    const lastText = ({ prompt }) => prompt.at(-1).content[0].text;
    const billing = named(
      'billing',
      (request) => ({ Refund: refunding('A-1'), Other: calling(to('triage')) })[lastText(request)] ?? 'Billing.',
      [refund({ needsApproval: true })],
      { handoffs: () => [triage] },
    );
    const triage = named(
      'triage',
      (request) => (lastText(request) === 'Bill' ? calling(to('billing')) : 'Triage.'),
      [],
      { handoffs: [billing] },
    );
    return triage;
  };

  test('on a server, through a pause, until it is handed back', async () => {
    const place = sqlitePlace();
    const run = (...request) =>
      place
        .open()
        .get('ann', 'c')
        .run(team(), ...request);
    const answers = [await run('Hi'), await run('Bill'), await run('Hi'), await run('Refund')];
    answers.push(await run(deciding(answers[3].pendingApprovals)), await run('Other'), await run('Hi'));
    expect(answers.map(({ agentName }) => agentName)).toEqual([
      'triage',
      ...Array(4).fill('billing'),
      'triage',
      'triage',
    ]);
    expect(outcomes(answers[4])).toEqual(['refund succeeded']);
    const history = await place.open().get('ann', 'c').history();
    expect(history.map(({ activeAgent }) => activeAgent)).toEqual([
      undefined,
      ...Array(4).fill('billing'),
      'triage',
      undefined,
    ]);
  });

  test('by its messages, unless a history says otherwise', async () => {
    const triage = team();
    const [greeted, handed] = [await triage.run('Hi'), await triage.run('Bill')];
    const next = [...viaJson(handed.messages), user('Hi')];
    expect((await triage.run(next)).text).toBe('Billing.');
    expect((await triage.run(next, { history: [greeted.diagnostics] })).text).toBe('Triage.');
  });

  test("inside a sub-agent's pause", async () => {
    const billing = named('billing', [refunding('A-1'), 'Refunded.'], [refund({ needsApproval: true })]);
    const triage = named('triage', [calling(to('billing'))], [], { handoffs: [billing] });
    const desk = agentWith(
      [callingWith('triage', { input: 'Refund.' }), 'Done.'],
      [triage.asTool({ description: 'Helps.' })],
    );
    const chat = sqlitePlace().open().get('ann', 'c');
    const { diagnostics } = await chat.run(desk, deciding((await chat.run(desk, 'Go.')).pendingApprovals));
    expect(diagnostics.toolCalls[0].result).toBe('Refunded.');
  });
});

test('agents that hand a conversation back and forth are stopped', async () => {
  const ping = named('ping', () => calling(to('pong')), [], { handoffs: () => [pong] });
  const pong = named('pong', () => calling(to('ping')), [], { handoffs: [ping] });
  for (const [options, count] of [
    [{}, 5],
    [{ maxHandoffs: 2 }, 2],
  ]) {
    const error = await ping.run('Help.', options).catch((thrown) => thrown);
    expect([error.reason, error.detail, error.diagnostics.handoffs.length]).toEqual(['max_steps', 'handoffs', count]);
    expect(unanswered(error.messages)).toEqual([]);
  }
});

test('a check can refuse a handoff, and a step with tools of its own offers none unless it says so', async () => {
  const handoffs = [named('billing', [])];
  const checks = { [to('billing')]: () => ({ refuse: 'Sign in first.' }) };
  const guarded = await named('triage', [calling(to('billing')), 'Please sign in.'], [], { handoffs, checks }).run(
    'Help.',
  );
  expect([guarded.agentName, outcomes(guarded)]).toEqual(['triage', [`${to('billing')} refused`]]);

  const login = doing('login');
  const steps = [{ tools: [login] }, { tools: [login], handoffs: true }, { handoffs: false }, {}];
  const triage = named('triage', [...Array(3).fill(calling('login')), 'Done.'], [login], {
    handoffs,
    prepareStep: ({ step }) => steps[step],
  });
  await triage.run('Help.');
  expect(triage.model.requests.map((request) => toolNames(request).length)).toEqual([1, 2, 1, 2]);
});

test('a typed answer keeps its type, and a mistake is refused before a run starts', async () => {
  const output = shape.object({ total: shape.int64() });
  const billing = named('billing', ['{"total":9007199254740993}'], [], { output });
  expect(
    (await named('triage', [calling(to('billing'))], [], { output, handoffs: [billing] }).run('Help.')).output,
  ).toEqual({ total: 9007199254740993n });

  const onEvent = vi.fn();
  const start = async (options) =>
    new Agent({ name: 'triage', model: scriptedModel([]), onEvent, ...options }).run('Help.');
  await expect(start({ handoffs: [billing] })).rejects.toThrow('same `output` schema');
  await expect(start({ handoffs: [named('a', []), named('a', [])] })).rejects.toThrow(/named "(transfer_to_)?a"/);
  await expect(start({ handoffs: [undefined] })).rejects.toThrow('pass () => [agent]');
  await expect(start({ handoffs: billing })).rejects.toThrow('a list of agents');
  await expect(start({ handoffs: [named('a', [], [refund()])], checks: { refnud: () => {} } })).rejects.toThrow(
    'Did you mean "refund"?',
  );
  expect(onEvent).not.toHaveBeenCalled();
});
