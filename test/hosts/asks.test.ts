import { requireSource, requireSuccess } from 'onrecord';
import { describe, expect, test, vi } from 'vitest';
import { testOfToolApproval } from './ai-major.js';
import { conversation, pausingHosts } from './pausing-hosts.js';

const WHY = 'It is a lot.';
const done = { text: 'Done.' };
const refund = (order) => ({ name: 'refund', args: { order } });
const look = { name: 'look', args: { order: 'A' } };
const turn = (...calls) => ({ calls });
const asking = { refund: () => ({ ask: WHY }) };
const reasons = ({ pendingApprovals }) => pendingApprovals.map(({ reason }) => reason);

describe.each(Object.keys(pausingHosts))('%s', (name) => {
  test.each([
    { streamed: false, keepsHistory: false },
    { streamed: true, keepsHistory: true },
  ])("an ask about the host's own tool pauses, and the approval satisfies it: %j", async (setup) => {
    const { next, ran, records } = await conversation(name, [turn(refund('A')), done], { checks: asking, ...setup });
    const waiting = await next();
    expect([ran, records[0].status, reasons(records[0])]).toEqual([[], 'paused', [WHY]]);
    expect(waiting).toMatchObject([name === 'OpenAI Agents' ? { name: 'refund' } : { reason: WHY }]);
    expect(await next(true)).toEqual([]);
    expect(ran).toEqual(['A']);
    expect(records[1].toolCalls).toMatchObject([{ check: { asks: [WHY] }, approval: { approved: true } }]);
  });

  test("requireSource's ask reaches someone at once, behind another call too", async () => {
    const script = [turn(look, refund('W-999')), done];
    const { next, ran } = await conversation(name, script, { checks: { '*': requireSource({ action: 'ask' }) } });
    expect(await next()).toHaveLength(1);
    await next(true);
    expect(ran).toEqual(['W-999']);
  });

  test('two calls that ask wait together, and their denials are on record', async () => {
    const script = [turn(refund('A'), refund('B')), done];
    const { next, ran, records } = await conversation(name, script, { checks: asking, readOnly: ['refund'] });
    expect(await next()).toHaveLength(2);
    await next(false);
    expect(ran).toEqual([]);
    const denial = { refusal: 'approval', approval: { approved: false }, readOnly: true };
    expect(records[1].toolCalls).toMatchObject([denial, denial]);
  });

  test.each([true, false])('an approval does not satisfy another ask, to which the answer is %s', async (answer) => {
    let ask = WHY;
    const script = [turn(refund('A')), ...(name === 'LangChain' ? [] : [turn(refund('A'))]), done];
    // The AI SDK's messages and LangGraph's checkpoint hold what was asked.
    const setup = { checks: { refund: () => ({ ask }) }, keepsHistory: name === 'OpenAI Agents' };
    const { next, ran, records } = await conversation(name, script, setup);
    await next();
    ask = 'It is abroad.';
    expect(await next(true)).toHaveLength(1);
    expect([ran, reasons(records[1])]).toEqual([[], [ask]]);
    expect(await next(answer)).toEqual([]);
    expect(ran).toEqual(answer ? ['A'] : []);
  });

  test('a check that does not ask runs once, after the calls before it, with the key that the call has', async () => {
    const seen = [];
    const check = (_, { toolCalls }, { idempotencyKey }) => void seen.push([toolCalls.length, idempotencyKey]);
    const script = [turn(refund('A'), look, refund('B')), done];
    const { next, records } = await conversation(name, script, { checks: { '*': check } });
    await next();
    expect(seen).toEqual(records[0].toolCalls.map(({ idempotencyKey }, index) => [index, idempotencyKey]));
    expect(seen).toHaveLength(3);
  });

  test("a resumed call finds its ids in the user's words and the instructions, with no history", async () => {
    const { next, ran, records } = await conversation(name, [turn(refund('W1234567'), refund('W7654321')), done], {
      checks: { refund: [requireSource(), asking.refund] },
      input: 'Refund W1234567.',
      instructions: 'The test order is W7654321.',
      keepsHistory: false,
    });
    await next();
    await next(true);
    expect(ran).toEqual(['W1234567', 'W7654321']);
    expect(records[1].toolCalls.map(({ check }) => check.sources[0].kind)).toEqual(['user', 'instructions']);
  });
});

test.each(['OpenAI Agents', 'LangChain'])('%s asks about a call that comes after another in its turn', async (name) => {
  const { next, ran, records } = await conversation(name, [turn(look, refund('A')), done], { checks: asking });
  expect(await next()).toHaveLength(1);
  expect(records[0].toolCalls).toMatchObject([{ toolName: 'look' }]);
  await next(true);
  expect(ran).toEqual(['A']);
});

describe.each(['AI SDK', 'OpenAI Agents'])("%s, with a tool that needs the host's approval", (name) => {
  const setup = { refund: { needsApproval: true } };

  test('its check runs once, after the approval', async () => {
    const check = vi.fn();
    const { next, ran } = await conversation(name, [turn(refund('A')), done], { ...setup, checks: { refund: check } });
    expect(await next()).toHaveLength(1);
    expect(check).not.toHaveBeenCalled();
    await next(true);
    expect([ran, check.mock.calls.length]).toEqual([['A'], 1]);
  });

  test('an ask that the approver was not shown is put to them when the model calls again', async () => {
    const script = [turn(refund('A')), turn(refund('A')), done];
    const { next, ran, records } = await conversation(name, script, { ...setup, checks: asking });
    await next();
    await next(true);
    expect([ran, reasons(records[1])]).toEqual([[], [WHY]]);
    await next(true);
    expect(ran).toEqual(['A']);
  });
});

describe.each(['AI SDK', 'OpenAI Agents'])('%s, with a call that is corrected and asked about', (name) => {
  test.each([
    [true, ['B']],
    [false, []],
  ])('keeping the history (%s) runs %j', async (keepsHistory, expected) => {
    const checks = { refund: [() => ({ correct: { order: 'B' }, reason: 'It is B.' }), asking.refund] };
    const { next, ran, records } = await conversation(name, [turn(refund('A')), done], { checks, keepsHistory });
    await next();
    expect(records[0].pendingApprovals).toMatchObject([{ arguments: { order: 'B' } }]);
    await next(true);
    expect(ran).toEqual(expected);
  });
});

describe('the AI SDK', () => {
  test('an ask behind another call of its turn is refused, and reaches someone when the call comes by itself', async () => {
    const script = [turn(look, refund('A')), turn(refund('A')), done];
    const { next, ran, server } = await conversation('AI SDK', script, { checks: asking });
    expect(await next()).toMatchObject([{ reason: WHY }]);
    expect(server.requests[1].toolResults[1].text).toMatch(
      /^The call was not run\. It is a lot\. .*again, by itself\.$/,
    );
    await next(true);
    expect(ran).toEqual(['A']);
  });

  testOfToolApproval.each([[{ refund: 'approved' }], [() => 'approved']])(
    'the rule %j is no answer to an ask',
    async (toolApproval) => {
      const { next, ran } = await conversation('AI SDK', [turn(refund('A'))], {
        checks: asking,
        host: { toolApproval },
      });
      expect(await next()).toMatchObject([{ reason: WHY }]);
      expect(ran).toEqual([]);
    },
  );

  testOfToolApproval('a call that a rule denies is not checked', async () => {
    const check = vi.fn(asking.refund);
    const setup = { checks: { refund: check }, host: { toolApproval: { refund: 'denied' } } };
    const { next, records } = await conversation('AI SDK', [turn(refund('A')), done], setup);
    expect(await next()).toEqual([]);
    expect(records[0].toolCalls).toMatchObject([{ refusal: 'approval' }]);
    expect(check).not.toHaveBeenCalled();
  });
});

describe('OpenAI Agents', () => {
  const always = (state) => state.approve(state.getInterruptions()[0], { alwaysApprove: true });

  test('alwaysApprove answers the ask that it was given for, and no other', async () => {
    const script = [turn(refund('A'), refund('B')), turn(refund('C')), done];
    const { next, ran, records } = await conversation('OpenAI Agents', script, { checks: asking });
    await next();
    expect(await next(always)).toHaveLength(1);
    expect(ran).toEqual(['A']);
    expect(records[1].toolCalls[1]).toMatchObject({ refusal: 'check', approval: null });
    await next(true);
    expect(ran).toEqual(['A', 'C']);
  });

  test('a call that waits under alwaysApprove does not run when nobody decides on it', async () => {
    const script = [turn(refund('A')), turn(refund('B')), done];
    const { next, ran } = await conversation('OpenAI Agents', script, { checks: asking });
    await next();
    await next(always);
    await next(() => {});
    expect(ran).toEqual(['A']);
  });

  test('alwaysApprove still covers a checked call that does not ask', async () => {
    const setup = { checks: { refund() {} }, refund: { needsApproval: true } };
    const { next, ran } = await conversation('OpenAI Agents', [turn(refund('A')), turn(refund('B')), done], setup);
    await next();
    expect([await next(always), ran]).toEqual([[], ['A', 'B']]);
  });

  test('a call that an input guardrail rejects is not checked', async () => {
    const check = vi.fn();
    const run = async () => ({ behavior: { type: 'rejectContent', message: 'No.' } });
    const setup = { checks: { refund: check }, refund: { inputGuardrails: [{ name: 'never', run }] } };
    const { next, records } = await conversation('OpenAI Agents', [turn(refund('A')), done], setup);
    await next();
    expect(records[0].toolCalls).toMatchObject([{ outcome: 'refused', resultText: 'No.' }]);
    expect(check).not.toHaveBeenCalled();
  });
});

test('LangChain without a checkpointer refuses a call that asks', async () => {
  const setup = { checks: asking, host: { checkpointer: undefined } };
  const { next, ran, records } = await conversation('LangChain', [turn(refund('A')), done], setup);
  expect([await next(), ran]).toEqual([[], []]);
  expect(records[0].toolCalls).toMatchObject([{ refusal: 'check', resultText: `The call was not run. ${WHY}` }]);
});

test("a pause does not end a later turn of a LangChain thread, whose input is the user's new message alone", async () => {
  const checks = { refund: [requireSuccess('look', { history: false }), asking.refund] };
  const { next, ran } = await conversation('LangChain', [done, turn(look), turn(refund('A')), done], { checks });
  await next();
  expect(await next()).toHaveLength(1);
  await next(true);
  expect(ran).toEqual(['A']);
});
