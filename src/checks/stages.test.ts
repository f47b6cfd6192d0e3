// What checks see of agents that code runs one after another, under a parent record.
import {
  callsTo,
  captureDiagnostics,
  limitRepeats,
  recordRun,
  requireEvidence,
  requireSource,
  requireSuccess,
  sourceOf,
  tool,
} from 'onrecord';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, callingWith, doing, outcomes, viaJson } from '../../test/support/agents.js';

const parameters = { type: 'object', properties: { orderId: { type: 'string' } } };
const refund = tool({ name: 'refund', parameters, execute: () => 'ok' });
const refunding = (orderId) => callingWith('refund', { orderId });
const checks = { '*': requireSource() };
const said = async (text, input = 'Go.') => (await agentWith([text]).run(input)).text;
const parent = (work, options = {}) => recordRun({ agentName: 'parent', ...options }, work);
const approving = ({ pendingApprovals }) => ({ [pendingApprovals[0].approvalId]: true });
const recordOf = (work, options = {}) =>
  captureDiagnostics(async (capture) => ({ value: await parent(work, options), record: capture.lastRunDiagnostics }));

describe("a stage's instructions", () => {
  const following = (plan) =>
    agentWith([refunding('X-9'), refunding('D-4'), 'End.'], [refund], { checks, instructions: `Desk D-4. ${plan}` });

  test('are a source for what code wrote, and not for what a model wrote', async () => {
    const { value, record } = await recordOf(async () => following(await said('Use X-9.')).run('Go.'));
    expect(outcomes(value)).toEqual(['refund refused', 'refund succeeded']);
    for (const each of [record, viaJson(record)])
      expect([sourceOf('X-9', each), sourceOf('D-4', each).kind]).toEqual([null, 'instructions']);
  });

  test('are no source for an argument that a tool built them from', async () => {
    const execute = async ({ orderId }) => outcomes(await following(orderId).run('Go.'));
    const agent = agentWith(
      [callingWith('ask', { orderId: 'X-9' }), 'End.'],
      [tool({ name: 'ask', parameters, execute })],
    );
    expect((await agent.run('Go.')).diagnostics.toolCalls[0].result).toEqual(['refund refused', 'refund succeeded']);
  });

  test.each(['agent', 'renamed'])(
    'stay a source in the asTool sub-agent %s, whatever its caller guessed',
    async (name) => {
      const below = following('').asTool({ description: 'Helps.' }).withOptions({ name });
      const { diagnostics } = await agentWith([callingWith(name, { input: 'X-9 at D-4?' }), 'End.'], [below]).run(
        'Go.',
      );
      expect(outcomes({ diagnostics: diagnostics.subRuns[0] })).toEqual(['refund refused', 'refund succeeded']);
    },
  );
});

describe.each([
  ['one parent record', parent],
  ['two parent records', (work) => parent(() => parent(work))],
])('stages that a tool runs under %s', (_, group) => {
  const viaTool = (work, script = ['End.'], options = {}) =>
    agentWith([calling('stages'), ...script], [doing('stages', () => group(work))], options).run('Go.');

  test("make no source of a model's answer, and count what code wrote as instructions", async () => {
    const { diagnostics } = await viaTool(async () => ({ id: 'C-1', said: await said('It is X-9.', 'About T-3.') }));
    for (const record of [diagnostics, viaJson(diagnostics)])
      expect(['X-9', 'C-1', 'T-3'].map((id) => sourceOf(id, record)?.kind)).toEqual([
        undefined,
        'result',
        'instructions',
      ]);
  });

  test('give no evidence by their answer, also when another stage spoke last', async () => {
    const work = async () => [await said('Refunded.'), await said('Approved.')][0];
    const { text } = await viaTool(work, ["I've refunded it.", 'Sorry.'], { checkAnswer: requireEvidence() });
    expect(text).toBe('Sorry.');
  });

  test('are part of that call, so their writes do not make it stale', async () => {
    const work = async () => (await agentWith([refunding('A-1'), 'End.'], [refund]).run('Go.')).text;
    const { diagnostics } = await viaTool(work);
    expect(requireSuccess('stages', { afterWrites: true })('', diagnostics)).toBeUndefined();
  });
});

describe('a stage that pauses', () => {
  const gate = doing('gate', () => 'ok', { needsApproval: true });

  test("resumes under the same parent with its own history, and a model's words stay no source", async () => {
    const clerk = agentWith([calling('gate'), refunding('X-9'), 'End.'], [gate, refund], { checks });
    const resumed = await parent(async () => {
      const paused = await clerk.run(await said('Use X-9.'));
      return clerk.run(paused.messages, { history: [paused.diagnostics], approvals: approving(paused) });
    });
    expect(outcomes(resumed)).toEqual(['gate succeeded', 'refund refused']);
  });

  const repeating = (max) =>
    agentWith([refunding('A-1'), calling('gate'), refunding('A-1'), 'End.'], [gate, refund], {
      checks: { refund: limitRepeats(max) },
    });

  test('has its calls counted once under the same parent', async () => {
    const clerk = repeating(2);
    const resumed = await parent(async () => {
      const paused = await clerk.run('Go.');
      return clerk.run(paused.messages, { history: [viaJson(paused.diagnostics)], approvals: approving(paused) });
    });
    expect(outcomes(resumed)).toEqual(['gate succeeded', 'refund succeeded']);
  });

  test('goes on with the same turn under a new parent', async () => {
    const clerk = repeating(1);
    const { value: paused, record } = await recordOf(() => clerk.run('Go.'));
    const resumed = await parent(() => clerk.run(paused.messages, { approvals: approving(paused) }), {
      history: [viaJson(record)],
    });
    expect(outcomes(resumed)).toEqual(['gate succeeded', 'refund refused']);
  });

  test('leaves no turn open once it has been decided', async () => {
    const clerk = repeating(2);
    const { record } = await recordOf(async () => {
      const paused = await clerk.run('Go.');
      await clerk.run(paused.messages, { approvals: approving(paused) });
    });
    const next = await parent(() => repeating(1).run('Go.'), { history: [record] });
    expect(outcomes(next)).toEqual(['refund succeeded']);
  });
});

describe('across stages', () => {
  const stage = (script, options = {}, run = {}) => agentWith(script, [refund], options).run('Go.', run);

  test("the context is a source, even with a model's answer in it", async () => {
    const result = await parent(async () =>
      stage([refunding('X-9'), 'End.'], { checks }, { context: await said('X-9') }),
    );
    expect(result.diagnostics.toolCalls[0].check.sources).toMatchObject([{ kind: 'context' }]);
  });

  test.each([
    ['write', [refunding('A-1'), 'End.'], "I've refunded it."],
    ['answer', ["I've refunded it."], 'Sorry.'],
  ])("requireEvidence goes by an earlier stage's calls, after its %s", async (_, earlier, expected) => {
    const { text } = await parent(async () => {
      await stage(earlier);
      return stage(["I've refunded it.", 'Sorry.'], { checkAnswer: requireEvidence() });
    });
    expect(text).toBe(expected);
  });

  test("requireSuccess takes the parent's own call as proof, until a stage writes", async () => {
    const tests = doing('tests', () => 'ok', { readOnly: true });
    const options = { checks: { refund: requireSuccess(tests, { afterWrites: true }) } };
    const result = await parent(async () => {
      await tests.invoke({});
      return stage([refunding('A-1'), refunding('A-2'), 'End.'], options);
    });
    expect(outcomes(result)).toEqual(['refund succeeded', 'refund refused']);
  });

  test('limitRepeats counts them together, and callsTo does when it is asked to', async () => {
    const { diagnostics } = await parent(async () => {
      await stage([refunding('A-1'), 'End.']);
      return stage([refunding('A-1'), 'End.'], { checks: { refund: limitRepeats(1) } });
    });
    const found = (options) => callsTo(diagnostics, refund, options).map(({ outcome }) => outcome);
    expect([found({}), found({ parentRuns: true, subRuns: true })]).toEqual([['refused'], ['succeeded', 'refused']]);
  });
});

test('an abort reaches a stage that a tool runs under its own record, with no signal passed on', async () => {
  const controller = new AbortController();
  const stage = agentWith(
    [calling('wait'), refunding('A-1'), 'End.'],
    [doing('wait', () => controller.abort()), refund],
  );
  let staged;
  const work = doing('work', () => parent(() => parent(() => (staged = stage.run('Go.')))));
  const running = agentWith([calling('work'), 'End.'], [work]).run('Go.', { signal: controller.signal });
  await expect(running).rejects.toMatchObject({ reason: 'aborted' });
  await expect(staged).rejects.toMatchObject({ reason: 'aborted', diagnostics: { toolCalls: [{ toolName: 'wait' }] } });
});
