import { recordRun, shape, tool } from 'onrecord';
import { madeUpRecord, replay } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { caughtRun, checkedAgent, look, pausedRun, pay, paying, sourcedRun } from '../../test/support/objected-runs.js';

const factsOf = (run) => ({
  calls: run.toolCalls.map(({ check, readOnly, outcome }) => ({ check, readOnly, outcome })),
  refusedAnswers: run.refusedAnswers,
  notedAnswers: run.notedAnswers,
  subRuns: run.subRuns.map(factsOf),
});

describe('a replay', () => {
  test('gives back every ask, note, read and withdrawn text, by an agent, by tools and by copying', async () => {
    const { agent, tools, run } = await caughtRun();
    for (const [target, stub] of [[agent], [tools], [tools, true], [[], ['pay', 'look', 'helper']]]) {
      const { difference, diagnostics } = await replay(JSON.stringify(run), target, { stub });
      expect(difference).toBeNull();
      expect(factsOf(diagnostics)).toEqual(factsOf(run));
    }
  });

  test.each([true, false])('pauses at an ask again, and resumes with the decision %s', async (approved) => {
    const { agent, run, resume } = await pausedRun();
    expect(await replay(run, agent)).toMatchObject({
      difference: null,
      diagnostics: { pendingApprovals: [{ reason: run.pendingApprovals[0].reason }] },
    });
    expect((await replay((await resume(approved)).diagnostics, agent)).difference).toBeNull();
  });

  test('finds sources anew, and takes their other run ids for no difference', async () => {
    const { agent, run } = await sourcedRun();
    const { difference, diagnostics } = await replay(JSON.stringify(run), agent, { stub: true });
    expect(difference).toBeNull();
    expect(diagnostics.toolCalls[1].check.sources).toMatchObject([{ toolName: 'list', runId: diagnostics.runId }]);
  });

  test('refuses an ask again that nobody could be asked', async () => {
    const { diagnostics } = await recordRun({ agentName: 'alone' }, async (run) => {
      await pay.invoke({ verdicts: ['ask'] }).catch(String);
      return run;
    });
    expect(await replay(diagnostics, [pay])).toMatchObject({
      difference: null,
      diagnostics: { toolCalls: [{ refusal: 'check' }] },
    });
  });

  test('takes a new note for no difference, and a new or reworded ask for one', async () => {
    const fixed = look.withCheck(() => ({ correct: {}, reason: 'Tidied.' }));
    const script = [{ calls: [{ name: 'look' }, paying('ask')] }, 'Done.'];
    const agent = checkedAgent('clerk', script, { tools: [fixed, pay] });
    const { diagnostics } = await agent.run('Go.', { approve: () => true });
    const pathWith = async (...tools) => (await replay(diagnostics, tools)).difference?.path;
    const [noting, asking] = [() => ({ note: 'New.' }), () => ({ ask: 'New.' })];
    expect(await pathWith(fixed.withCheck(noting), pay.withCheck(noting))).toBeUndefined();
    expect(await pathWith(fixed.withCheck(asking), pay)).toBe('approval');
    expect(await pathWith(fixed, pay.withCheck(asking))).toBe('check.asks[1]');
  });

  test('finds text beside a call that is no longer withdrawn, or newly is', async () => {
    const script = [{ text: 'False start.', calls: [{ name: 'look' }] }, 'Done.'];
    const [strict, lax] = [checkedAgent('clerk', script), checkedAgent('clerk', script, { checkAnswer: undefined })];
    const [caught, missed] = [(await strict.run('Go.')).diagnostics, (await lax.run('Go.')).diagnostics];
    expect((await replay(caught, lax)).difference).toMatchObject({ path: 'answer', replayed: 'accepted', sequence: 0 });
    expect((await replay(missed, strict)).difference).toMatchObject({ path: 'answer', replayed: 'refused' });
  });
});

test('a made-up call is a read or a failure as its tool says, or a read as it says itself', () => {
  const git = tool({
    name: 'git',
    parameters: shape.object({ command: shape.string() }),
    readOnly: ({ command }) => command === 'status',
    failsWhen: (result) => result.startsWith('fatal'),
    execute: () => '',
  });
  const { toolCalls } = madeUpRecord([
    { tool: git, args: { command: 'status' } },
    { tool: git, args: { command: 'push' }, result: 'fatal: no remote' },
    { tool: 'search', readOnly: true },
    { tool: look, readOnly: false },
  ]);
  expect(toolCalls.map(({ readOnly, outcome }) => [readOnly, outcome])).toEqual([
    [true, 'succeeded'],
    [undefined, 'failed'],
    [true, 'succeeded'],
    [undefined, 'succeeded'],
  ]);
});
