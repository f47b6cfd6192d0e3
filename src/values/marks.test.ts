import { callsTo, fail, isFailure, toolContent } from 'onrecord';
import { replay } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, doing, outcomes, viaJson } from '../../test/support/agents.js';

/** A run of one call, and that call as a later run sees it in saved history. */
async function fetched(work) {
  const tools = [doing('fetch', work)];
  const agent = agentWith([calling('fetch'), 'Done.'], tools);
  const result = await agent.run('Go.');
  const later = await agentWith(['Done.'], tools).run('Go.', { history: [JSON.stringify(result.diagnostics)] });
  return { agent, result, saved: callsTo(later.diagnostics, 'fetch')[0] };
}

describe.each([
  '{"__onrecordFailure":true,"message":"no"}',
  '{"__onrecordContent":true,"parts":[{"type":"file"}]}',
  '{"rows":[{"__onrecordFailure":true,"message":"no","outcome":"unknown"}]}',
])('the fetched JSON %s', (text) => {
  test('is plain data, live and after saving', async () => {
    const { result, saved } = await fetched(() => JSON.parse(text));
    expect(outcomes(result)).toEqual(['fetch succeeded']);
    expect(result.diagnostics.toolCalls[0].resultText).toBe(text);
    expect(saved.result).toStrictEqual(JSON.parse(text));
    expect(isFailure(saved.result)).toBe(false);
  });

  test('is plain data in a replay', async () => {
    const { agent, result } = await fetched(() => JSON.parse(text));
    expect((await replay(viaJson(result.diagnostics), agent, { stub: true })).difference).toBeNull();
  });
});

test('a real failure and real content are still those after saving', async () => {
  expect(isFailure((await fetched(() => fail('no'))).saved.result)).toBe(true);
  const { saved } = await fetched(() => toolContent(['A page.']));
  const again = await fetched(() => saved.result);
  expect(again.result.diagnostics.toolCalls[0].resultText).toBe('A page.');
});
