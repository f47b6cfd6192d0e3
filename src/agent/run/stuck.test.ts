import { readFileSync } from 'node:fs';
import { limitRepeats, reviveDiagnostics, shape, tool } from 'onrecord';
import { replay } from 'onrecord/testing';
import { expect, test } from 'vitest';
import { agentWith, calling, callingWith, doing, unanswered } from '../../../test/support/agents.js';

const refund = tool({ name: 'refund', parameters: shape.object({ id: shape.int64() }), execute: () => 'Refunded.' });
const bad = (id = 'soon') => ({ name: 'refund', args: { id } });
const ending = (script, options, tools = [refund, doing('poll')]) =>
  agentWith(script, tools, { maxSteps: 12, ...options })
    .run('Go.')
    .catch((error) => error);

test.each([
  ['arguments', bad()],
  ['an unknown tool', { name: 'refunds' }],
  ['cut-off text', { name: 'refund', args: '{"id":4' }],
])('a call refused for %s is told that it repeats, and the fifth ends the run', async (_, call) => {
  const error = await ending(() => ({ calls: [call] }), {}, [refund.withCheck(limitRepeats(2))]);
  expect(error).toMatchObject({
    reason: 'max_steps',
    detail: 'stuck',
    message: expect.stringContaining('maxRepeatedRefusals'),
  });
  const { toolCalls, errorDetail } = reviveDiagnostics(JSON.stringify(error.diagnostics));
  expect([errorDetail, toolCalls.map(({ repeats }) => repeats)]).toEqual(['stuck', [undefined, 1, 2, 3, 4]]);
  expect(toolCalls[1].resultText).toMatch(/^You have now sent this same call 2 times/);
  expect(toolCalls[1].resultText.endsWith(toolCalls[0].resultText)).toBe(true);
  expect(unanswered(error.messages)).toEqual([]);
});

test.each([
  ['an option moves the number', () => ({ calls: [bad()] }), { maxRepeatedRefusals: 2 }, 2],
  ['two invalid calls in turn count each', ({ step }) => ({ calls: [bad(`x${step % 2}`)] }), {}, 9],
  ['copies within one reply count once', () => ({ calls: Array(6).fill(bad()) }), {}, 5],
  ['a valid call starts the count again', ({ step }) => (step === 4 ? calling('poll') : { calls: [bad()] }), {}, 10],
])('%s', async (_, script, options, steps) => {
  const { detail, diagnostics } = await ending(script, options);
  expect([detail, diagnostics.chatCompletions.length]).toEqual(['stuck', steps]);
});

test.each([
  ['polling', () => calling('poll')],
  [
    'a call that a check refuses',
    () => callingWith('refund', { id: 1 }),
    { checks: { refund: () => ({ refuse: 'No.' }) } },
  ],
  ['invalid calls that differ', ({ step }) => ({ calls: [bad(`x${step}`)] })],
  ['anything under Infinity', () => ({ calls: [bad()] }), { maxRepeatedRefusals: Number.POSITIVE_INFINITY }],
])('%s goes on to maxSteps', async (_, script, options = {}) => {
  const { reason, detail, diagnostics } = await ending(script, options);
  expect([reason, detail, diagnostics.chatCompletions.length]).toEqual(['max_steps', undefined, 12]);
});

test('a stuck run replays as stuck, and one that release 0eba3e1 let go on replays to its answer', async () => {
  const agent = agentWith([], [refund]);
  const stuck = await replay((await ending(() => ({ calls: [bad()] }), {}, [refund])).diagnostics, agent);
  expect([stuck.difference, stuck.diagnostics.errorDetail]).toEqual([null, 'stuck']);
  const released = await replay(
    readFileSync(new URL('./fixtures/repeats-0eba3e1.json', import.meta.url), 'utf8'),
    agent,
  );
  expect([released.difference, released.diagnostics.status, released.diagnostics.toolCalls.length]).toEqual([
    null,
    'succeeded',
    7,
  ]);
});
