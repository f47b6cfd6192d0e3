import { tool } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { testTool } from 'onrecord/testing';
import { expect, onTestFinished, test } from 'vitest';
import { caughtRun, checkedAgent, pausedRun, paying, WORD } from '../../test/support/objected-runs.js';
import { startCollector } from './fixtures/collector.js';

async function traced(options = {}) {
  onTestFinished(traceRuns(options));
  return (await startCollector()).received;
}

const counted = ({ points }) =>
  points('onrecord.objections')
    .map(({ attributes, asDouble, asInt }) => `${asDouble ?? asInt} ${Object.values(attributes).join(' ')}`)
    .sort();
const eventsOf = ({ spans }) =>
  spans.flatMap(({ events }) => events.filter(({ name }) => name === 'onrecord.objection'));

test('refusals, asks and notes are counted by kind, target, agent and tool, and no reason leaves', async () => {
  const received = await traced();
  await caughtRun();
  const got = await received();
  expect(counted(got)).toEqual([
    '1 ask call caught pay',
    '1 note call caught pay',
    '1 note call helper pay',
    '1 refuse call helper pay',
    '2 note answer caught',
    '2 refuse answer caught',
  ]);
  expect(eventsOf(got)).toHaveLength(6);
  expect(got.wire).not.toContain(WORD);
});

test('with content, each event has its reasons, redacted', async () => {
  const received = await traced({ content: true, redact: [WORD] });
  await caughtRun();
  await pausedRun();
  const got = await received();
  const reasons = eventsOf(got).map(({ attributes }) => attributes['onrecord.reason']);
  expect(reasons).toEqual(Array(7).fill(expect.stringContaining('[redacted]')));
  expect(reasons).toContain('To note 0: [redacted]\nTo note 1: [redacted]');
  expect(got.wire).not.toContain(WORD);
});

test.each([true, false])("a sub-agent's ask that pauses, and is then decided %s, counts once", async (approved) => {
  const received = await traced();
  const { resume } = await pausedRun();
  expect((await resume(approved)).text).toBe('Done.');
  expect(counted(await received())).toEqual(['1 ask call helper pay']);
});

test('an ask that pauses twice, and is then approved by a hook, counts once', async () => {
  const received = await traced();
  const agent = checkedAgent('clerk', [{ calls: [paying('ask')] }, 'Done.']);
  const again = await agent.run((await agent.run('Go.')).messages);
  expect(again.pendingApprovals).toHaveLength(1);
  expect((await agent.run(again.messages, { approve: () => true })).text).toBe('Done.');
  expect(counted(await received())).toEqual(['1 ask call clerk pay']);
});

test("a result that failsWhen takes for a failure is the tool's error", async () => {
  const received = await traced();
  await testTool(tool({ name: 'ship', execute: () => ({ ok: false }), failsWhen: ({ ok }) => !ok }));
  expect((await received()).named('execute_tool ship')[0].attributes['error.type']).toBe('tool_error');
});
