import { setTimeout as sleep } from 'node:timers/promises';
import { fail, limitRepeats, requireEvidence, requireSource, tool } from 'onrecord';
import { audit } from 'onrecord/audit';
import { describe, expect, it } from 'vitest';
import { judgeRecord } from '../../src/audit/judge-record.js';
import { AuditRules } from '../../src/audit/rules.js';
import { runsIn } from '../../src/diagnostics/record/walk-runs.js';
import { agentWith, callingWith, viaJson } from '../support/agents.js';
import { brief, CLAIM } from './support.js';

const parameters = { type: 'object', properties: { order_id: { type: 'string' }, other_id: { type: 'string' } } };
const order = (name, execute, options = {}) => tool({ name, parameters, execute, ...options });
const getOrder = order('get_order', () => sleep(1, { next: 'B-2002' }), { readOnly: true });
const cancel = order('cancel_order', ({ order_id }) => (order_id === 'A-1001' ? 'ok' : fail('It has shipped.')));
const call = (name, order_id, other_id = undefined) => ({ name, args: { order_id, other_id } });
const calls = (...list) => ({ calls: list });

const noting = () => ({
  checks: { '*': requireSource({ action: 'note' }) },
  checkAnswer: requireEvidence({ action: 'note' }),
});

/** Each scenario runs under the checks that it is given, and gives its last run with the history of that. */
const SCENARIOS = {
  'calls side by side, and text beside them': async (checked) => {
    const script = [
      { text: CLAIM, ...calls(call('get_order', 'A-1001'), call('get_order', 'B-2002', 'Z-9999')) },
      calls(call('cancel_order', 'B-2002'), { name: 'cancel_order', args: '{"order_id":' }, call('nothing', 'Y-8888')),
      CLAIM,
    ];
    return [await agentWith(script, [getOrder, cancel], checked()).run('See A-1001.')];
  },
  'sub-agents side by side': async (checked) => {
    const helper = (name, id) =>
      agentWith(
        [calls(call('get_order', 'A-1001')), calls(call('cancel_order', id)), `${CLAIM} It is Q-5555.`],
        [getOrder, cancel],
        {
          ...checked(),
          name,
        },
      ).asTool({ name, description: name });
    const tasks = ['one', 'two'].map((name) => ({ name, args: { input: 'Cancel Z-9999.' } }));
    const script = [calls(...tasks), calls(call('get_order', 'Q-5555', 'B-2002')), CLAIM];
    return [
      await agentWith(script, [helper('one', 'Z-9999'), helper('two', 'B-2002'), getOrder], checked()).run(
        'See A-1001.',
      ),
    ];
  },
  'a later turn, with history': async (checked) => {
    const script = [
      calls(call('get_order', 'A-1001')),
      'Found it.',
      calls(call('cancel_order', 'B-2002', 'Z-9999')),
      CLAIM,
    ];
    const agent = agentWith(script, [getOrder, cancel], checked());
    const first = await agent.run('See A-1001.');
    return [await agent.run('Cancel the next one.', { history: [first.diagnostics] }), [first.diagnostics]];
  },
  'a resumed run, whose call has an id from the instructions': async (checked) => {
    const tools = [cancel.withOptions({ needsApproval: true })];
    const script = [calls(call('cancel_order', 'S-7007', 'Z-9999')), CLAIM];
    const agent = agentWith(script, tools, { ...checked(), instructions: 'The order is S-7007.' });
    const { messages, diagnostics, pendingApprovals } = await agent.run('Cancel it.');
    const approvals = { [pendingApprovals[0].approvalId]: true };
    return [await agent.run(messages, { approvals, history: [diagnostics] }), [diagnostics]];
  },
  'a corrected call, and a call that a tool makes': async (checked) => {
    const check = (args) => ({ correct: { ...args, order_id: 'A-1001' }, reason: 'It is the only one.' });
    const outer = order('close_order', () => getOrder.invoke({ order_id: 'X-7777' })).withCheck(check);
    return [
      await agentWith([calls(call('close_order', 'Y-8888', 'Z-9999')), 'Bye.'], [outer], checked()).run('See A-1001.'),
    ];
  },
};

/** The notes on a record, each with its run's agent and the sequence of its step. */
function notesOn(record) {
  return runsIn(record).flatMap(({ agentName, toolCalls, notedAnswers = [] }) => [
    ...toolCalls.flatMap(({ rawArguments, check }) =>
      (check?.notes ?? []).map((note) => `${agentName} ${rawArguments} ${note}`),
    ),
    ...notedAnswers.map(({ text, besideCalls, reason }) => `${agentName} ${text} ${besideCalls} ${reason}`),
  ]);
}

const notedSteps = (record) =>
  runsIn(record).flatMap(({ runId, toolCalls, notedAnswers = [] }) =>
    [...toolCalls.filter(({ check }) => check?.notes), ...notedAnswers].map(({ sequence }) => `${runId} ${sequence}`),
  );

describe('auditing a record', () => {
  it.each(Object.keys(SCENARIOS))('finds exactly what the live checks noted, in %s', async (name) => {
    const [{ diagnostics: watched }, earlier = []] = await SCENARIOS[name](noting);
    expect(notesOn(watched).length).toBeGreaterThan(0);
    const findings = await audit(watched);
    expect(new Set(findings.map(({ runId, sequence }) => `${runId} ${sequence}`))).toEqual(
      new Set(notedSteps(watched)),
    );
    for (const saved of [JSON.stringify(watched), viaJson(watched)])
      expect(await audit(saved, { history: earlier.map(viaJson) })).toEqual(findings);

    // The same notes go on the record of a run that had no checks, and none goes on twice.
    const [{ diagnostics: unwatched }] = await SCENARIOS[name](() => ({}));
    expect(notesOn(unwatched)).toEqual([]);
    for (const record of [unwatched, watched])
      expect(notesOn((await judgeRecord({ record }, new AuditRules({}))).record)).toEqual(notesOn(watched));
  });

  it('lets a check that reads the turn see the calls beside its own, as a loop would', async () => {
    const same = call('get_order', 'A-1001');
    const { diagnostics } = await agentWith([calls(same, same, same), 'Bye.'], [getOrder]).run('See A-1001.');
    expect(await audit(diagnostics, { checks: { '*': limitRepeats(1) } })).toMatchObject([
      { sequence: 2 },
      { sequence: 3 },
    ]);
  });

  it("finds a sub-agent's sources in the run above it, and gives that sub-agent's findings alone", async () => {
    const [{ diagnostics }] = await SCENARIOS['sub-agents side by side'](() => ({}));
    expect(brief(await audit(diagnostics.subRuns[0]))).toEqual(['invented_value Z-9999', `unsupported_claim ${CLAIM}`]);
  });

  it('knows the context of a run in memory. For a saved one it must be given, or its use be on record', async () => {
    const context = { orderId: 'K-4242' };
    const run = (options) =>
      agentWith([calls(call('get_order', 'K-4242')), 'Bye.'], [getOrder], options).run('Go.', { context });
    const { diagnostics } = await run({});
    expect(await audit(diagnostics)).toEqual([]);
    expect(brief(await audit(viaJson(diagnostics)))).toEqual(['invented_value K-4242']);
    expect(await audit(viaJson(diagnostics), { context })).toEqual([]);
    expect(await audit(viaJson((await run(noting())).diagnostics))).toEqual([]);
  });

  it('does not take a redacted value for an invented one', async () => {
    const { diagnostics } = await agentWith(
      [callingWith('get_order', { order_id: '[redacted]' }), 'Bye.'],
      [getOrder],
    ).run('Go.');
    expect(await audit(diagnostics)).toEqual([]);
  });
});
