import { randomUUID } from 'node:crypto';
import { requireSuccess, shape, tool } from 'onrecord';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { agentWith, calling, callingWith, doing, outcomes, unanswered, viaJson } from '../../test/support/agents.js';

const refundCall = (id = 1) => ({ name: 'refund', args: `{"id":${id}}` });

function shop(calls = [refundCall()], { check, ...options } = {}) {
  const ran = [];
  const refund = tool({
    name: 'refund',
    parameters: shape.object({ id: shape.int64() }),
    needsApproval: ({ id }) => id !== 0n,
    execute: ({ id }) => ran.push(id),
  });
  const tools = [check ? refund.withCheck(check) : refund, doing('notify', () => ran.push('notify'))];
  return { ran, agent: agentWith(({ step }) => (step === 0 ? { calls } : 'Done.'), tools, options) };
}

const deciding = (paused, ...decisions) =>
  Object.fromEntries(decisions.map((decision, index) => [paused.pendingApprovals[index].approvalId, decision]));
const resume = (agent, paused, ...decisions) =>
  agent.run(viaJson(paused.messages), {
    history: [viaJson(paused.diagnostics)],
    approvals: deciding(paused, ...decisions),
  });

describe('a hook that answers at once', () => {
  test.each([
    [true, 'succeeded'],
    [{ approved: true }, 'succeeded'],
    [false, 'refused'],
    [undefined, 'refused'],
    ['yes', 'refused'],
  ])('%j leaves the call %s', async (answer, outcome) => {
    const approve = vi.fn(async () => answer);
    expect(outcomes(await shop(undefined, { approve }).agent.run('Go.'))).toEqual([`refund ${outcome}`]);
    expect(approve.mock.calls[0][0]).toMatchObject({ toolName: 'refund', arguments: { id: 1n } });
  });

  test('a denial’s reason goes on record and to the model, and a hook that throws denies', async () => {
    const denied = await shop(undefined, { approve: () => ({ approved: false, reason: 'Too much.' }) }).agent.run(
      'Go.',
    );
    expect(denied.diagnostics.toolCalls[0]).toMatchObject({
      approval: { approved: false, reason: 'Too much.' },
      resultText: expect.stringContaining('Too much.'),
    });
    expect(
      outcomes(await shop(undefined, { approve: () => Promise.reject(new Error('down')) }).agent.run('Go.')),
    ).toEqual(['refund refused']);
  });

  test('no one is asked about a call that needs no approval, or that its check refuses', async () => {
    const approve = vi.fn();
    await shop([refundCall(0)], { approve }).agent.run('Go.');
    await shop(undefined, { approve, check: requireSuccess('notify') }).agent.run('Go.');
    expect(approve).not.toHaveBeenCalled();
  });

  test('a sub-agent uses the hook above it, and is denied where that would pause', async () => {
    const outcomeWith = async (approve) => {
      const { diagnostics } = await agentWith(
        [callingWith('agent', { input: 'Go.' }), 'Done.'],
        [shop().agent.asTool({ description: 'd' })],
        { approve },
      ).run('Go.');
      return diagnostics.subRuns[0].toolCalls[0];
    };
    expect((await outcomeWith(() => true)).outcome).toBe('succeeded');
    expect((await outcomeWith(undefined)).resultText).toMatch(/sub-agent can't pause/);
  });
});

describe('a pause', () => {
  test('asks for all approvals at once, holds later calls back, and resumes in order', async () => {
    const { agent, ran } = shop(
      [{ name: 'notify' }, refundCall('9007199254740993'), { name: 'notify' }, refundCall(2), refundCall(0)],
      { toolConcurrency: 4 },
    );
    const paused = await agent.run('Go.');
    expect([paused.paused, paused.diagnostics.status, outcomes(paused), ran]).toEqual([
      true,
      'paused',
      ['notify succeeded'],
      ['notify'],
    ]);
    expect(paused.pendingApprovals.map((pending) => pending.arguments.id)).toEqual([9007199254740993n, 2n]);
    const done = await resume(agent, paused, true, false);
    expect(ran).toEqual(['notify', 9007199254740993n, 'notify', 0n]);
    expect([done.paused, done.text, unanswered(done.messages)]).toEqual([false, 'Done.', []]);
    const { prompt } = agent.model.requests.at(-1);
    expect(prompt.map(({ content }) => content.map(({ type }) => type))).toEqual([
      ['text'],
      Array(5).fill('tool-call'),
      Array(5).fill('tool-result'),
    ]);
  });

  test('a call that is left undecided pauses again under the same id, and other decisions are kept', async () => {
    const { agent, ran } = shop([refundCall(1), refundCall(2)]);
    const paused = await agent.run('Go.');
    const [first, second] = paused.pendingApprovals;
    const again = await agent.run(paused.messages, { approvals: { [second.approvalId]: true } });
    expect([again.pendingApprovals, ran]).toEqual([[first], []]);
    await resume(agent, again, true);
    expect(ran).toEqual([1n, 2n]);
  });

  test('what waits can be sent to a browser as JSON, and a decision must be a boolean', async () => {
    const { agent } = shop([refundCall('9007199254740993')]);
    const paused = await agent.run('Go.');
    expect(viaJson(paused.pendingApprovals)).toMatchObject([
      { toolName: 'refund', arguments: { id: '9007199254740993' } },
    ]);
    await expect(resume(agent, paused, { approved: 'true' })).rejects.toThrow(/A decision is true, false/);
  });

  test('arguments that would not survive the wait are refused, and the run goes on', async () => {
    const parameters = shape.object({ id: shape.union([shape.string(), shape.int64()]) });
    const refund = tool({ name: 'refund', parameters, needsApproval: true, execute: () => {} });
    const result = await agentWith([{ calls: [refundCall('9007199254740993')] }, 'Done.'], [refund]).run('Go.');
    expect([result.text, outcomes(result)]).toEqual(['Done.', ['refund refused']]);
  });

  test('the decision can come as a part of the messages', async () => {
    const { agent, ran } = shop();
    const { messages, pendingApprovals } = await agent.run('Go.');
    await agent.run([
      ...messages,
      {
        role: 'tool',
        content: [{ type: 'tool-approval-response', approvalId: pendingApprovals[0].approvalId, approved: true }],
      },
    ]);
    expect(ran).toEqual([1n]);
  });

  test('arguments that were changed in the messages never run', async () => {
    const { agent, ran } = shop();
    const paused = await agent.run('Go.');
    paused.messages[1].content[0].input.id = '666';
    expect(outcomes(await agent.run(paused.messages, { approvals: deciding(paused, true) }))).toEqual([
      'refund refused',
    ]);
    await resume(agent, paused, true);
    expect(ran).toEqual([1n]);
  });

  test('a random default runs as it was approved', async () => {
    const send = tool({
      name: 'send',
      parameters: z.object({ key: z.string().default(() => randomUUID()) }),
      needsApproval: true,
      execute: (args) => args,
    });
    const agent = agentWith([calling('send'), 'Done.'], [send]);
    const paused = await agent.run('Go.');
    expect((await resume(agent, paused, true)).diagnostics.toolCalls[0].result).toEqual(
      paused.pendingApprovals[0].arguments,
    );
  });

  test.each([
    ['accepts', undefined, [5n]],
    ['makes the same correction', { correct: { id: 5n }, reason: 'Five.' }, [5n]],
    ['makes another correction', { correct: { id: 6n }, reason: 'Six.' }, []],
    ['refuses', { refuse: 'Too late.' }, []],
  ])(
    'corrected arguments are what is approved, and are checked again: the check now %s',
    async (_, verdict, expected) => {
      const check = vi
        .fn()
        .mockReturnValueOnce({ correct: { id: 5n }, reason: 'Five.' })
        .mockReturnValue(verdict);
      const { agent, ran } = shop(undefined, { check });
      const paused = await agent.run('Go.');
      await resume(agent, paused, true);
      expect([paused.pendingApprovals[0].arguments, ran, check.mock.calls[1][0]]).toEqual([
        { id: 5n },
        expected,
        { id: 5n },
      ]);
    },
  );

  test('resuming twice runs nothing twice, and the idempotency key is the same', async () => {
    const { agent, ran } = shop([refundCall(), { name: 'notify' }]);
    const paused = await agent.run('Go.');
    const first = await resume(agent, paused, true);
    const second = await agent.run(paused.messages, {
      approvals: deciding(paused, true),
      history: [paused.diagnostics, first.diagnostics],
    });
    expect([ran, outcomes(second)]).toEqual([
      [1n, 'notify'],
      ['refund refused', 'notify refused'],
    ]);
    expect(second.diagnostics.toolCalls[0].idempotencyKey).toBe(first.diagnostics.toolCalls[0].idempotencyKey);
    await expect(agent.run(first.messages, { approvals: deciding(paused, true) })).rejects.toThrow(
      /No call in these messages waits/,
    );
  });

  test('a broken call behind the pause is refused, and does not come back as an empty one', async () => {
    const { agent, ran } = shop([refundCall(), { name: 'notify', args: '{"to":' }]);
    await resume(agent, await agent.run('Go.'), true);
    expect(ran).toEqual([1n]);
  });

  test('if the user moves on, the call is dropped; with a decision, it runs before their message', async () => {
    const { agent, ran } = shop();
    const paused = await agent.run('Go.');
    const input = [...paused.messages, { role: 'user', content: 'Also…' }];
    const dropped = await agent.run(input);
    expect([ran, unanswered(dropped.messages)]).toEqual([[], []]);
    const done = await agent.run(input, { approvals: deciding(paused, true) });
    expect([ran, done.messages.map(({ role }) => role)]).toEqual([
      [1n],
      ['user', 'assistant', 'tool', 'user', 'assistant'],
    ]);
  });
});

test('a run names the pause that it resumes, and no other in its history', async () => {
  const script = ({ step }) => (step ? 'Paid.' : calling('pay'));
  const agent = agentWith(script, [doing('pay', undefined, { needsApproval: true })]);
  const [older, newer] = [await agent.run('Pay.'), await agent.run('Pay.')];
  const resumedWith = async (...history) => {
    const approvals = { [older.pendingApprovals[0].approvalId]: true };
    return (await agent.run(older.messages, { history, approvals })).diagnostics.resumedRunId;
  };
  expect(await resumedWith(older.diagnostics, newer.diagnostics)).toBe(older.diagnostics.runId);
  expect(await resumedWith(newer.diagnostics)).toBeUndefined();
});
