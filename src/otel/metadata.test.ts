import { traceRuns } from 'onrecord/otel';
import { expect, onTestFinished, test } from 'vitest';
import { runOf } from '../../test/store/chats.js';
import { agentWith, calling, doing } from '../../test/support/agents.js';
import { startCollector } from './fixtures/collector.js';

async function traced(options = {}) {
  onTestFinished(traceRuns(options));
  return (await startCollector()).received;
}

const valuesOf = ({ spans }, key) => spans.map(({ attributes }) => attributes[key]);

test("metadata is on each run's span and the conversation on every span, and neither is on a metric", async () => {
  const received = await traced();
  const conversation = { ownerId: 'a/b', chatId: 'c%' };
  runOf({ conversation, metadata: { ticket: 12, beta: true } }, (run) =>
    run.startToolCall({ toolName: 'look' }).succeed(runOf({ agentName: 'inner' })),
  );
  const got = await received();
  expect(valuesOf(got, 'gen_ai.conversation.id')).toEqual(Array(5).fill('a%2Fb/c%25'));
  const runs = got.spans.filter(({ name }) => name.startsWith('invoke_agent'));
  const attributes = { 'onrecord.metadata.ticket': 12, 'onrecord.metadata.beta': true };
  expect(runs).toMatchObject([{ attributes }, { attributes }]);
  const points = JSON.stringify(got.points('gen_ai.invoke_agent.duration'));
  expect([points.includes('gen_ai.agent.name'), /metadata|conversation/.test(points)]).toEqual([true, false]);
});

test('both are redacted, also without content', async () => {
  const received = await traced({ redact: [/\w+@example\.com/, { field: 'token' }] });
  const ownerId = 'ann@example.com';
  runOf({ conversation: { ownerId, chatId: '1' }, metadata: { user: ownerId, token: 'hunter22', [ownerId]: 1 } });
  const got = await received();
  expect(valuesOf(got, 'gen_ai.conversation.id')).toEqual(['[redacted]/1', '[redacted]/1']);
  expect(valuesOf(got, 'onrecord.metadata.token')).toContain('[redacted]');
  expect(got.wire).not.toMatch(/example\.com|hunter22/);
});

test('a run that resumes a pause names the paused run', async () => {
  const received = await traced();
  const agent = agentWith([calling('pay'), 'Done.'], [doing('pay', () => 'paid', { needsApproval: true })]);
  const { messages, diagnostics, pendingApprovals } = await agent.run('Pay.');
  await agent.run(messages, { history: [diagnostics], approvals: { [pendingApprovals[0].approvalId]: true } });
  expect(valuesOf(await received(), 'onrecord.run.resumed_id').filter(Boolean)).toEqual([diagnostics.runId]);
});
