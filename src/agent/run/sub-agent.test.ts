import { requireSuccess, shape, tool } from 'onrecord';
import { replay } from 'onrecord/testing';
import { describe, expect, test, vi } from 'vitest';
import { agentWith, callingWith, doing, outcomes, unanswered, viaJson } from '../../../test/support/agents.js';

const ID = 9007199254740993n;
const asking = (name, input = 'Do it.') => ({ name, args: { input } });
const refunding = (id) => ({ name: 'refund', args: `{"id":${id}}` });
const byStep =
  (...turns) =>
  ({ step }) =>
    Array.isArray(turns[step]) ? { calls: turns[step] } : (turns[step] ?? 'Done.');
const pausing = (agent, options) => agent.asTool({ description: 'd', canPause: true, ...options });

/** Agents that are made anew for each run, as in another process. What their tools do adds up in `ran`. */
function office(build) {
  const ran = [];
  const history = [];
  const refund = tool({
    name: 'refund',
    parameters: shape.object({ id: shape.int64() }),
    needsApproval: true,
    execute: ({ id }) => void ran.push(id),
  });
  const noting = (name) => doing(name, () => void ran.push(name));
  const make = () => build({ refund, noting });
  const run = async (input, options) => {
    const result = await make().run(viaJson(input), { history: viaJson(history), ...options });
    history.push(result.diagnostics);
    return result;
  };
  const resume = (paused, ...decisions) => {
    const entries = decisions.map((decision, index) => [paused.pendingApprovals[index].approvalId, decision]);
    return run(paused.messages, { approvals: Object.fromEntries(entries.filter(([, each]) => each !== undefined)) });
  };
  return { ran, history, make, run, resume };
}

const clerkOf = ({ refund, noting }, name = 'clerk', id = ID) =>
  agentWith(
    byStep([{ name: 'look' }], [refunding(id)], 'Refunded.'),
    [noting('look'), refund.withCheck(requireSuccess('look'))],
    { name },
  );

const oneLevel = (options) => (tools) =>
  agentWith(byStep([{ name: 'before' }, asking('clerk'), { name: 'after' }]), [
    tools.noting('before'),
    pausing(clerkOf(tools), options),
    tools.noting('after'),
  ]);

const twoLevels = (middle) => (tools) => {
  const lead = agentWith(byStep([asking('clerk')]), [pausing(clerkOf(tools))], { name: 'lead' });
  return agentWith(byStep([asking('lead')]), [pausing(lead, middle)]);
};

const sideBySide = (tools) =>
  agentWith(
    byStep([asking('a'), { name: 'beside' }, asking('b')]),
    [pausing(clerkOf(tools, 'a', 1)), tools.noting('beside'), pausing(clerkOf(tools, 'b', 2))],
    { toolConcurrency: 3 },
  );

describe('a sub-agent with canPause', () => {
  test('pauses the top run, which goes on from JSON without running anything again', async () => {
    const { ran, run, resume } = office(oneLevel());
    const paused = await run('Go.');
    expect(paused).toMatchObject({
      paused: true,
      pendingApprovals: [{ toolName: 'refund', arguments: { id: ID } }],
      diagnostics: { status: 'paused', subRuns: [{ status: 'paused' }] },
    });
    expect(ran).toEqual(['before', 'look']);
    const done = await resume(paused, true);
    expect(ran).toEqual(['before', 'look', ID, 'after']);
    expect(outcomes(done)).toEqual(['clerk succeeded', 'after succeeded']);
    expect(done.diagnostics.toolCalls[0].result).toBe('Refunded.');
    expect(done.diagnostics.subRuns[0].toolCalls[0].approval).toMatchObject({ approved: true, via: 'approvals' });
    expect(unanswered(done.messages)).toEqual([]);
    expect(JSON.stringify(done.messages)).not.toContain('onrecord');
  });

  test('is told of a denial, and goes on', async () => {
    const { ran, run, resume } = office(oneLevel());
    const done = await resume(await run('Go.'), { approved: false, reason: 'Too much.' });
    expect(ran).toEqual(['before', 'look', 'after']);
    expect(done.diagnostics.subRuns[0].toolCalls[0].resultText).toContain('Too much.');
  });

  test('waits on under the same id while nobody decides, and asks no model', async () => {
    const { ran, run, resume } = office(oneLevel());
    const paused = await run('Go.');
    const still = await resume(paused);
    expect(still.pendingApprovals).toEqual(paused.pendingApprovals);
    expect(still.diagnostics.totalTokenUsage.totalTokens).toBe(0);
    await resume(still, true);
    expect(ran).toEqual(['before', 'look', ID, 'after']);
  });

  test('runs nothing twice when one pause is resumed twice', async () => {
    const { ran, run, resume } = office(oneLevel());
    const paused = await run('Go.');
    await resume(paused, true);
    expect(outcomes(await resume(paused, true))).toEqual(['clerk refused', 'after refused']);
    expect(ran).toEqual(['before', 'look', ID, 'after']);
  });

  test('pauses through two levels', async () => {
    const { ran, run, resume } = office(twoLevels());
    const paused = await run('Go.');
    expect(paused.pendingApprovals).toMatchObject([{ toolName: 'refund', arguments: { id: ID } }]);
    expect((await resume(paused, true)).paused).toBe(false);
    expect(ran).toEqual(['look', ID]);
  });

  test('is denied if an agent between it and the top run may not pause', async () => {
    const { ran, run } = office(twoLevels({ canPause: false }));
    const { paused, diagnostics } = await run('Go.');
    expect([paused, ran]).toEqual([false, ['look']]);
    expect(diagnostics.subRuns[0].subRuns[0].toolCalls[1].resultText).toMatch(/can't pause/);
  });

  test('pauses beside other calls, and each decision reaches its own', async () => {
    const { ran, run, resume } = office(sideBySide);
    const paused = await run('Go.');
    const ids = ({ pendingApprovals }) => pendingApprovals.map((pending) => pending.arguments.id);
    expect(ids(paused)).toEqual([1n, 2n]);
    const half = await resume(paused, undefined, true);
    expect([ids(half), outcomes(half)]).toEqual([[1n], ['b succeeded']]);
    expect(outcomes(await resume(half, false))).toEqual(['a succeeded']);
    expect(ran).toEqual(['beside', 'look', 'look', 2n]);
  });

  test('whose own call needs approval is asked for that once', async () => {
    const { ran, run, resume } = office(oneLevel({ needsApproval: true }));
    const first = await run('Go.');
    const second = await resume(first, true);
    expect([first, second].map(({ pendingApprovals: [{ toolName }] }) => toolName)).toEqual(['clerk', 'refund']);
    const done = await resume(second, true);
    expect(done.diagnostics.toolCalls[0].approval).toMatchObject({ approvalId: first.pendingApprovals[0].approvalId });
    expect(ran).toEqual(['before', 'look', ID, 'after']);
  });

  test('takes a decision from a part of the messages, and a denial beats it', async () => {
    for (const denied of [false, true]) {
      const { ran, run } = office(twoLevels());
      const { messages, pendingApprovals } = await run('Go.');
      const [{ approvalId }] = pendingApprovals;
      const answer = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] };
      await run([...messages, answer], { approvals: denied ? { [approvalId]: false } : {} });
      expect(ran).toEqual(denied ? ['look'] : ['look', ID]);
    }
  });

  test('does not run other arguments that were written into its saved messages', async () => {
    const { ran, make } = office(({ refund }) =>
      agentWith(byStep([asking('clerk')]), [pausing(agentWith(byStep([refunding(20)]), [refund], { name: 'clerk' }))]),
    );
    const { messages, pendingApprovals } = await make().run('Go.');
    const edited = JSON.parse(JSON.stringify(messages).replace(/"id":"?20"?/, '"id":999'));
    const done = await make().run(edited, { approvals: { [pendingApprovals[0].approvalId]: true } });
    expect([ran, outcomes({ diagnostics: done.diagnostics.subRuns[0] })]).toEqual([[], ['refund refused']]);
  });

  test('is never said not to have run, when the user moves on or the run is aborted', async () => {
    const { run, make } = office(oneLevel());
    const { messages } = await run('Go.');
    const agent = make();
    await agent.run([...messages, { role: 'user', content: 'Never mind.' }]);
    const sent = JSON.stringify(agent.model.requests[0]);
    expect(sent).toContain('stopped part-way');
    expect(sent).not.toContain('runIds');
    const error = await agent.run(messages, { signal: AbortSignal.abort() }).catch((thrown) => thrown);
    expect(outcomes(error)).toEqual(['clerk failed', 'after refused']);
  });

  test('names the call whose saved state is damaged', async () => {
    const { run } = office(oneLevel());
    const { messages } = await run('Go.');
    messages[1].content[1].providerOptions.onrecord.messages = 'gone';
    await expect(run(messages)).rejects.toThrow(/has a paused sub-agent that can't be read/);
  });

  test('replays, both the run that paused and the one that went on', async () => {
    const { run, resume, make, history } = office(oneLevel());
    await resume(await run('Go.'), true);
    expect((await replay(viaJson(history[0]), make())).difference).toBeNull();
    expect((await replay(viaJson(history[1]), make(), { history: [history[0]], stub: true })).difference).toBeNull();
  });

  test('is denied under invoke, where nobody could resume it', async () => {
    const { ran, run } = office((tools) => {
      const clerk = pausing(clerkOf(tools));
      return agentWith([callingWith('outer', {}), 'Done.'], [doing('outer', () => clerk.invoke({ input: 'Go.' }))]);
    });
    expect([(await run('Go.')).paused, ran]).toEqual([false, ['look']]);
  });

  test('still asks the hook first', async () => {
    const approve = vi.fn(() => true);
    const { ran, run } = office(twoLevels());
    expect((await run('Go.', { approve })).paused).toBe(false);
    expect([ran, approve.mock.calls.length]).toEqual([['look', ID], 1]);
  });
});
