import { recordRun } from 'onrecord';
import { openStore } from 'onrecord/store';
import { expect, it, onTestFinished, vi } from 'vitest';
import { agentWith, calling, callingWith, doing, viaJson } from '../support/agents.js';
import { agentsIn, runOf } from './chats.js';
import { closing, jsonOf, recording, scratchPath } from './support.js';

const pay = doing('pay', () => 'paid', { needsApproval: true });
const named = (name, script, tools = [pay]) => agentWith(script, tools, { name });
const pause = (name, ...tools) => named(name, [calling('pay', ...tools)]).run('Pay.');
const approving = ({ pendingApprovals }) => ({ approvals: { [pendingApprovals[0].approvalId]: true } });
const resume = (paused, options = {}) =>
  named('resumer', ['Done.']).run(viaJson(paused.messages), { ...approving(paused), ...options });
const waiting = (store) => agentsIn(store, { waiting: true });

function pruneAll(store, options = {}) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  return store.prune({ olderThanDays: 0, ...options });
}

it.each([true, false])('a run waits until it is resumed, and its twin goes on waiting (history: %s)', async (kept) => {
  const store = recording();
  const [, paused] = [await pause('twin'), await pause('paused')];
  expect(waiting(store)).toEqual(['paused', 'twin']);
  await resume(paused, kept ? { history: [paused.diagnostics] } : {});
  expect(store.list()[0].resumedRunId).toBe(kept ? paused.diagnostics.runId : undefined);
  expect(waiting(store)).toEqual(['twin']);
  expect(agentsIn(store, { status: 'paused', waiting: false })).toEqual(['paused']);

  expect(pruneAll(store)).toBe(2);
  expect(agentsIn(store)).toEqual(['twin']);
  expect(() => pruneAll(store, { includeWaiting: 'false' })).toThrow(/true or false/);
  expect(pruneAll(store, { includeWaiting: true })).toBe(1);
});

it('the wait passes to a run that decides one call and pauses for another', async () => {
  const store = recording();
  const second = await resume(await pause('first', 'pay'));
  expect([second.paused, waiting(store)]).toEqual([true, ['resumer']]);
  await resume(second);
  expect(waiting(store)).toEqual([]);
});

it('a run no longer waits once the user has moved on', async () => {
  const store = recording();
  const { messages } = await pause('paused');
  await named('next', ['Fine.']).run([...messages, { role: 'user', content: 'Never mind.' }]);
  expect(waiting(store)).toEqual([]);
});

it('a run of a conversation waits until that very conversation has a later run', async () => {
  const store = recording();
  const conversation = { ownerId: 'ann', chatId: '1' };
  store.save({ ...jsonOf((await pause('paused')).diagnostics), runId: 'in-chat', agentName: 'in chat', conversation });
  runOf({ conversation: { ownerId: 'bob', chatId: '1' } });
  expect(waiting(store)).toContain('in chat');
  runOf({ conversation });
  expect(waiting(store)).toEqual(['paused']);
});

it('a pause in a sub-agent, or inside recordRun, keeps the whole run waiting until it is resumed', async () => {
  const store = recording();
  const inner = named('inner', [calling('pay'), 'Paid.']).asTool({ description: 'Pays.', canPause: true });
  const lead = named('lead', [callingWith('inner', { input: 'Pay.' }), 'Done.'], [inner]);
  const [above, inside] = [await lead.run('Go.'), await recordRun({ agentName: 'request' }, () => pause('paused'))];
  expect(waiting(store)).toEqual(['request', 'lead']);
  await lead.run(above.messages, approving(above));
  await resume(inside);
  expect(waiting(store)).toEqual([]);
});

it('a run stays resumed in whichever order the two are saved, and when the later one is deleted', async () => {
  const paused = await pause('paused');
  const { diagnostics } = await resume(paused);
  const store = closing(openStore(scratchPath()));
  for (const run of [diagnostics, paused.diagnostics]) store.save(run);
  expect(waiting(store)).toEqual([]);
  store.delete(diagnostics.runId);
  store.save(paused.diagnostics);
  expect(waiting(store)).toEqual([]);
});

it('a saved run that is running while it waits, as a durable one is, waits until it is saved without that', async () => {
  const run = { ...jsonOf((await pause('durable')).diagnostics), status: 'running' };
  const store = closing(openStore(scratchPath()));
  store.save(run);
  expect(pruneAll(store)).toBe(0);
  store.save({ ...run, pendingApprovals: [] });
  expect(pruneAll(store)).toBe(1);
});
