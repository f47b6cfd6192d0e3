import { limitRepeats, recordRun, requireKnownValue, requireSource, requireSuccess, tool } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, callingWith, doing, outcomes, viaJson } from '../../../test/support/agents.js';

const checked = (...checks) => checks.reduce((made, check) => made.withCheck(check), doing('pay'));
const asking = (reason) => () => ({ ask: reason });
const approving = ({ pendingApprovals }, decision = true) => ({
  approvals: Object.fromEntries(pendingApprovals.map(({ approvalId }) => [approvalId, decision])),
});

describe('a check that asks', () => {
  test('pauses with its reason, and the approval satisfies it', async () => {
    const agent = agentWith([calling('pay'), 'Paid.'], [checked(asking('It is large.'), asking('It is new.'))]);
    const paused = await agent.run('Go.');
    expect(viaJson(paused.diagnostics).pendingApprovals).toMatchObject([{ reason: 'It is large.\nIt is new.' }]);
    const { diagnostics } = await agent.run(viaJson(paused.messages), approving(paused));
    expect(diagnostics.toolCalls).toMatchObject([
      {
        succeeded: true,
        check: { verdict: 'accepted', asks: ['It is large.', 'It is new.'] },
        approval: { approved: true },
      },
    ]);
  });

  test('is on the record of a call that is denied after the pause', async () => {
    const agent = agentWith([calling('pay'), 'No.'], [checked(asking('It is large.'))]);
    const paused = await agent.run('Go.');
    const { diagnostics } = await agent.run(paused.messages, {
      ...approving(paused, false),
      history: [paused.diagnostics],
    });
    expect(diagnostics.toolCalls).toMatchObject([{ refusal: 'approval', check: { asks: ['It is large.'] } }]);
  });

  test('asks again for a reason that the approver never saw, and the first approval does not do for that', async () => {
    let reason = 'It is large.';
    const agent = agentWith([calling('pay'), 'Paid.'], [checked(() => ({ ask: reason }))]);
    const first = await agent.run('Go.');
    reason = 'The account is frozen.';
    const second = await agent.run(first.messages, approving(first));
    expect([outcomes(second), second.pendingApprovals[0].reason]).toEqual([[], reason]);
    await expect(agent.run(second.messages, approving(first))).rejects.toThrow('No call in these messages waits');
    const history = [first.diagnostics, second.diagnostics];
    expect(outcomes(await agent.run(second.messages, { ...approving(second), history }))).toEqual(['pay succeeded']);
  });

  test('runs on its approval if the check no longer asks, and not if it now refuses', async () => {
    for (const [later, outcome] of [
      [undefined, 'pay succeeded'],
      [{ refuse: 'No.' }, 'pay refused'],
    ]) {
      const verdicts = [{ ask: 'Why?' }, later];
      const agent = agentWith([calling('pay'), 'Over.'], [checked(() => verdicts.shift())]);
      const paused = await agent.run('Go.');
      expect(outcomes(await agent.run(paused.messages, approving(paused)))).toEqual([outcome]);
    }
  });

  test("goes to the hook once, whatever the tool's own rule says", async () => {
    const reasons = [];
    const approve = ({ reason }) => reasons.push(reason) && { approved: false, reason: 'Too much.' };
    const pay = checked(asking('Why?')).withOptions({ needsApproval: () => false });
    const { diagnostics } = await agentWith([calling('pay'), 'No.'], [pay], { approve }).run('Go.');
    expect(reasons).toEqual(['Why?']);
    expect(diagnostics.toolCalls).toMatchObject([{ refusal: 'approval', check: { asks: ['Why?'] } }]);
  });

  test('refuses where nobody can be asked', async () => {
    const pay = checked(asking('It is large.'));
    await recordRun({ agentName: 'script' }, async () => {
      await expect(pay.invoke({})).rejects.toMatchObject({
        refusal: 'check',
        message: expect.stringContaining('It is large.'),
      });
      expect(await pay.invoke({}, { approved: true })).toBe('ok');
    });
    const below = agentWith([calling('pay'), 'No.'], [pay], { name: 'below' }).asTool({ description: 'Pays.' });
    const { diagnostics } = await agentWith([callingWith('below', { input: 'Go.' }), 'No.'], [below]).run('Go.');
    expect(diagnostics.subRuns[0].toolCalls).toMatchObject([
      { refusal: 'check', check: { verdict: 'refused', reason: 'It is large.' } },
    ]);
  });

  test('asks nobody if a later check refuses', async () => {
    const result = await agentWith([calling('pay'), 'No.'], [checked(asking('Why?'), () => ({ refuse: 'No.' }))]).run(
      'Go.',
    );
    expect([result.paused, result.diagnostics.toolCalls[0].check]).toEqual([
      false,
      { verdict: 'refused', reason: 'No.' },
    ]);
  });

  test.each([
    [{ ask: true }],
    [{ note: 1 }],
    [{ ask: 'Why?', correct: {}, reason: 'So.' }],
    [{ refuse: true, note: 'Hm.' }],
  ])('%j is no verdict, and refuses', async (verdict) => {
    expect(outcomes(await agentWith([calling('pay'), 'No.'], [checked(() => verdict)]).run('Go.'))).toEqual([
      'pay refused',
    ]);
  });

  test('about an answer refuses it', async () => {
    const checkAnswer = (text) => (text === 'Yes.' ? { ask: 'Sure?' } : undefined);
    expect((await agentWith(['Yes.', 'No.'], [], { checkAnswer }).run('Go.')).text).toBe('No.');
  });
});

describe.each([
  ['requireSource', (action) => requireSource({ action })],
  ['requireKnownValue', (action) => requireKnownValue('id', { action })],
  ['requireSuccess', (action) => requireSuccess('lookUp', { action })],
  ['limitRepeats', (action) => limitRepeats(1, { action })],
])('%s', (_, make) => {
  const twice = (action) => {
    const pay = tool({ name: 'pay', parameters: { type: 'object', properties: { id: {} } }, execute: () => 'ok' });
    const call = callingWith('pay', { id: 'X-9' });
    return agentWith([call, call, 'Over.'], [pay.withCheck(make(action)), doing('lookUp')]).run('Go.');
  };

  test('can only note, and then the model hears nothing', async () => {
    expect((await twice('note')).diagnostics.toolCalls.at(-1)).toMatchObject({
      resultText: 'ok',
      check: { verdict: 'accepted', notes: [expect.any(String)] },
    });
  });

  test('can ask', async () => {
    expect((await twice('ask')).pendingApprovals).toMatchObject([{ reason: expect.any(String) }]);
  });
});

describe("an agent's checks", () => {
  test("'*' covers every tool, those of prepareStep too, after the tool's own checks and those by its name", async () => {
    const noting = (note) => () => ({ note });
    const agent = agentWith([calling('pay'), calling('late'), 'Over.'], [checked(noting('own'))], {
      checks: { '*': noting('every'), pay: [noting('named')] },
      prepareStep: ({ step }) => (step === 1 ? { tools: [doing('late')] } : undefined),
    });
    const { toolCalls } = (await agent.run('Go.')).diagnostics;
    expect(toolCalls.map(({ check }) => check.notes)).toEqual([['own', 'named', 'every'], ['every']]);
  });

  test.each([
    [{ pya: () => {} }, 'Did you mean "pay"?'],
    [{ '*': 'requireSource' }, 'must be a function'],
    [[() => {}], "checks: { '*': check }"],
    [() => {}, "checks: { '*': check }"],
  ])('a mistake throws: case %#', (checks, message) => {
    expect(() => agentWith([], [doing('pay')], { checks })).toThrow(message);
  });
});
