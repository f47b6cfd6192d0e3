import { toUIMessageStream } from 'onrecord/ai-sdk';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { agentWith, calling, doing, outcomes } from '../../test/support/agents.js';

afterEach(() => void vi.useRealTimers());

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

test("a report is an event between its call's start and end, and the model never hears of it", async () => {
  let late;
  const slow = doing('slow', ({ progress }) => {
    progress({ done: 1, total: 2, message: 'Halfway.' });
    for (const odd of [undefined, null, 'Words.', { done: Number.NaN, message: 7 }]) progress(odd);
    late = progress;
  });
  const agent = agentWith([calling('slow'), 'Done.'], [slow]);
  const events = [];
  await agent.run('Go.', {
    onEvent: (event) => (event.type === 'tool-call-end' ? late({ done: 2 }) : events.push(event)),
  });
  const reports = events.filter(({ type }) => type === 'tool-progress');
  expect(reports[0]).toMatchObject({ toolName: 'slow', sequence: 1, done: 1, total: 2, message: 'Halfway.' });
  expect(reports.slice(1).map(({ done, message }) => done ?? message)).toEqual([
    undefined,
    undefined,
    'Words.',
    undefined,
  ]);
  expect(JSON.stringify(agent.model.requests)).not.toContain('Halfway');
});

test('useChat gets it as data that is not kept in the message', async () => {
  const slow = doing('slow', ({ progress }) => progress({ done: 3 }));
  const chunks = [];
  for await (const chunk of toUIMessageStream(agentWith([calling('slow'), 'Done.'], [slow]).stream('Go.')))
    chunks.push(chunk);
  const { toolCallId } = chunks.find(({ type }) => type === 'tool-input-available');
  expect(chunks).toContainEqual({
    type: 'data-tool-progress',
    data: { toolCallId, toolName: 'slow', done: 3 },
    transient: true,
  });
});

describe('a call that reports each second for ten, and then is silent for three', () => {
  test.each([
    [{ timeoutMs: 2500 }, 'timed out after 2500 ms', 2500],
    [{ timeoutMs: 2500, maxTimeoutMs: 5200 }, 'timed out after 5200 ms', 5200],
    [{ timeoutMs: 2500, maxTimeoutMs: 60_000 }, 'timed out after 2500 ms', 12_500],
    [{ maxTimeoutMs: 4200 }, 'timed out after 4200 ms', 4200],
    [{ timeoutMs: 3500, maxTimeoutMs: Number.POSITIVE_INFINITY }, 'Finished.', 13_000],
  ])('with %j is told "%s" at %i ms', async (options, told, at) => {
    vi.useFakeTimers();
    async function work({ progress }) {
      for (let done = 0; done < 10; done++) await wait(1000).then(() => progress({ done }));
      return wait(3000).then(() => 'Finished.');
    }
    const running = agentWith([calling('slow'), 'Done.'], [doing('slow', work, options)]).run('Go.');
    await vi.runAllTimersAsync();
    const result = await running;
    expect(result.diagnostics.toolCalls[0]).toMatchObject({
      resultText: expect.stringContaining(told),
      durationMs: at,
    });
    expect(outcomes(result)).toEqual([told === 'Finished.' ? 'slow succeeded' : 'slow unknown']);
  });
});
