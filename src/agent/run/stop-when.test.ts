import { hasToolCall, isStepCount } from 'ai';
import { Agent, callsTo, requireEvidence, requireSuccess, reviveDiagnostics, shape } from 'onrecord';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, doing, outcomes, unanswered, viaJson } from '../../../test/support/agents.js';

const look = doing('look');
const submit = doing('submit');
const submitted = (run) => run.toolCalls.some((call) => call.toolName === 'submit' && call.succeeded);
const saying = (text, ...names) => ({ text, ...calling(...names) });

test('a run ends once its condition is true, with no further request, and can be sent on', async () => {
  const seen = [];
  const stopWhen = async (run) => {
    seen.push([run.toolCalls.length, run.chatCompletions.length, run.pendingCompletion]);
    return callsTo(run, submit).length > 0;
  };
  const script = [calling('look'), saying('Sending.', 'submit', 'look'), 'Sent.'];
  const agent = agentWith(script, [look, submit], { stopWhen });
  const result = await agent.run('Go.');
  expect(seen).toEqual([
    [1, 1, null],
    [3, 2, null],
  ]);
  expect(result).toMatchObject({ paused: false, text: 'Sending.', output: 'Sending.', finishReason: 'tool-calls' });
  const saved = reviveDiagnostics(JSON.stringify(result.diagnostics));
  expect(saved).toMatchObject({ status: 'succeeded', endedBy: 'stopWhen', outputResponse: null });
  expect(unanswered(result.messages)).toEqual([]);
  const next = await agent.run(viaJson(result.messages));
  expect([next.text, 'endedBy' in next.diagnostics]).toEqual(['Sent.', false]);
});

test("any condition of a list ends it, and a run's own replace the agent's", async () => {
  const agent = () => agentWith([calling('submit'), 'Done.'], [submit], { stopWhen: [() => false, submitted] });
  expect((await agent().run('Go.')).diagnostics.endedBy).toBe('stopWhen');
  expect((await agent().stream('Go.').result).diagnostics.endedBy).toBe('stopWhen');
  expect((await agent().run('Go.', { stopWhen: [] })).text).toBe('Done.');
});

test.each([{ maxSteps: 1 }, { budget: { toolCalls: 1 } }])('it is asked before %o ends the run', async (limits) => {
  const { diagnostics } = await agentWith([calling('submit')], [submit], limits).run('Go.', { stopWhen: submitted });
  expect(diagnostics.status).toBe('succeeded');
});

test('an abort during the calls is not turned into a success', async () => {
  const controller = new AbortController();
  const agent = agentWith([calling('pay')], [doing('pay', () => controller.abort())], { stopWhen: () => true });
  await expect(agent.run('Go.', { signal: controller.signal })).rejects.toMatchObject({ reason: 'aborted' });
});

test.each([
  ['throws', () => Promise.reject(new Error('No database.')), /No database/],
  ['gives no boolean', () => {}, /must give true or false/],
  ["reads the AI SDK's steps", (run) => run.steps?.length === 1, /not the AI SDK's \{ steps \}/],
])('a condition that %s fails the run', async (_, stopWhen, message) => {
  const error = await agentWith([calling('look'), 'Done.'], [look], { stopWhen })
    .run('Go.')
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ reason: 'internal', message: expect.stringMatching(message) });
  expect(unanswered(error.messages)).toEqual([]);
});

test("the AI SDK's conditions, and what is no condition, are refused before anything starts", async () => {
  for (const stopWhen of [isStepCount(5), [submitted, hasToolCall('submit')]]) {
    expect(() => agentWith([], [], { stopWhen })).toThrow(/For isStepCount\(5\), write/);
    await expect(agentWith([]).run('Go.', { stopWhen })).rejects.toThrow(/For hasToolCall/);
  }
  expect(() => agentWith([], [], { stopWhen: 5 })).toThrow(/must be a function/);
});

test('a typed agent takes no condition, since it owes an answer', async () => {
  const output = shape.object({ total: shape.int() });
  expect(() => agentWith([], [], { output, stopWhen: submitted })).toThrow(/can't go with an `output` schema/);
  await expect(agentWith([], [], { output }).run('Go.', { stopWhen: submitted })).rejects.toThrow(TypeError);
});

describe('with checkAnswer', () => {
  const agentFor = (text, checkAnswer) =>
    agentWith([saying(text, 'submit')], [look, submit], { stopWhen: submitted, checkAnswer });
  const polite = (text) => (text.includes('please') ? undefined : { refuse: 'Be polite.' });

  test('text that passes is the output', async () => {
    expect((await agentFor('Wait, please.', polite).run('Go.')).output).toBe('Wait, please.');
  });

  test('text that is refused is withdrawn, and replays so', async () => {
    const { text, output, diagnostics, messages } = await agentFor('Wait.', polite).run('Go.');
    expect([text, output]).toEqual(['', '']);
    expect(diagnostics.refusedAnswers).toMatchObject([{ text: 'Wait.', reason: 'Be polite.', besideCalls: true }]);
    expect(messages.at(-1).content).toMatch(/withdrawn. Be polite/);
    expect((await replay(diagnostics, agentFor('', polite))).difference).toBeNull();
    expect((await replay(diagnostics, agentFor('', []))).difference).toMatchObject({ path: 'answer' });
  });

  test('a check of the record is asked even where there is no text', async () => {
    const { diagnostics } = await agentFor(undefined, requireSuccess(look)).run('Go.');
    expect(diagnostics.refusedAnswers).toMatchObject([{ text: '', reason: expect.stringContaining('look') }]);
  });

  test('text that was withdrawn before the calls stays so, once', async () => {
    const { output, diagnostics } = await agentFor('I have submitted the form.', requireEvidence()).run('Go.');
    expect([output, diagnostics.refusedAnswers.length]).toEqual(['', 1]);
  });
});

test("a sub-agent's condition ends its own run, and its caller is told that there is no answer", async () => {
  const filer = agentWith([saying('All is well.', 'submit')], [submit], { name: 'filer', stopWhen: submitted });
  const script = [{ calls: [{ name: 'filer', args: { input: 'File it.' } }] }, 'Filed.'];
  const result = await agentWith(script, [filer.asTool({ description: 'Files.' })]).run('Go.');
  expect([result.text, outcomes(result)]).toEqual(['Filed.', ['filer succeeded']]);
  expect(result.diagnostics.toolCalls[0].result).toMatch(/gave no answer.*submit \(succeeded\).*All is well/s);
});

test("a sub-agent does not inherit its caller's condition", async () => {
  const filer = agentWith([calling('submit'), 'Filed.'], [submit], { name: 'filer' });
  const script = [{ calls: [{ name: 'filer', args: { input: 'File it.' } }] }];
  const agent = agentWith(script, [filer.asTool({ description: 'Files.' })], { stopWhen: () => true });
  expect((await agent.run('Go.')).diagnostics.toolCalls[0].result).toBe('Filed.');
});

test("after a handoff the first agent's condition holds, and the receiver's from its first step", async () => {
  const run = (first, own) => {
    const model = scriptedModel([calling('look'), calling('submit'), 'Done.']);
    const handoffs = [new Agent({ name: 'billing', model, tools: [look, submit], stopWhen: own })];
    return agentWith([calling('transfer_to_billing')], [], { handoffs, stopWhen: first }).run('Go.');
  };
  expect(outcomes(await run(submitted, undefined)).at(-1)).toBe('submit succeeded');
  expect(outcomes(await run(undefined, () => true))).toEqual(['transfer_to_billing succeeded', 'look succeeded']);
});
