import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { agentWith, calling, deferred, doing } from '../support/agents.js';
import { codeOf, deciding, sqlitePlace } from './support.js';

const submit = doing('submit');
const stopWhen = (run) => run.toolCalls.length > 0;

test('a chat that stopWhen ended has nothing to go on with, until it gets a message', async () => {
  const chat = sqlitePlace().open().get('ann', 'c');
  const agent = agentWith([calling('submit'), 'It is in.'], [submit], { stopWhen });
  await chat.run(agent, 'File it.');
  expect(await codeOf(chat.run(agent))).toBe('nothing_to_do');
  expect((await chat.run(agent, 'Well?')).text).toBe('It is in.');
  expect((await chat.history()).map(({ endedBy }) => endedBy)).toEqual(['stopWhen', undefined]);
});

test('a message that came with a decision is still open if the run ends before the model gets it', async () => {
  const chat = sqlitePlace().open().get('ann', 'c');
  const agent = agentWith([calling('submit'), 'At five.'], [submit.withOptions({ needsApproval: true })], { stopWhen });
  const { pendingApprovals } = await chat.run(agent, 'File it.');
  expect((await chat.run(agent, 'When do you close?', deciding(pendingApprovals))).text).toBe('');
  expect((await chat.run(agent)).text).toBe('At five.');
});

describe('after a process stops between the calls and the condition', () => {
  async function interrupted() {
    const place = sqlitePlace();
    const [asked, leave] = [deferred(), deferred()];
    const hanging = agentWith([calling('submit')], [submit], { stopWhen: () => asked.resolve() ?? leave.promise });
    const running = place.open().get('ann', 'c').run(hanging, 'File it.');
    await asked.promise;
    const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31_000);
    onTestFinished(async () => {
      now.mockRestore();
      leave.resolve(true);
      await codeOf(running);
    });
    return place.open().get('ann', 'c');
  }

  test('the run that takes over asks it first', async () => {
    const chat = await interrupted();
    const agent = agentWith([], [submit], { stopWhen });
    await chat.run(agent);
    expect(agent.model.requests).toEqual([]);
    expect(await chat.history()).toMatchObject([
      { status: 'interrupted' },
      { status: 'succeeded', endedBy: 'stopWhen' },
    ]);
  });

  test('a new message is answered', async () => {
    const chat = await interrupted();
    expect((await chat.run(agentWith(['Yes.'], [submit], { stopWhen }), 'Is it in?')).text).toBe('Yes.');
  });
});
