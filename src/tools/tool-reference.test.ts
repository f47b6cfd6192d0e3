import { callsTo, requireSuccess } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, doing, outcomes, viaJson } from '../../test/support/agents.js';

describe.each([
  ['in the run', false],
  ['in saved history', true],
])('a call of "verify" %s', (_, isSaved) => {
  async function reportAfter(verify, tests) {
    const tools = [verify, doing('report').withCheck(requireSuccess(tests))];
    const first = await agentWith([calling('verify'), ...(isSaved ? [] : [calling('report')]), 'Done.'], tools).run(
      'Go.',
    );
    if (!isSaved) return first;
    return agentWith([calling('report'), 'Done.'], tools).run('Go.', { history: [viaJson(first.diagnostics)] });
  }

  test('counts for the tool that it is a copy of', async () => {
    const tests = doing('tests');
    const result = await reportAfter(tests.withOptions({ name: 'verify' }), tests);
    expect(outcomes(result).at(-1)).toBe('report succeeded');
    expect(callsTo(result.diagnostics, tests)).toHaveLength(1);
  });

  test('does not count for a tool that merely has a copy of that name', async () => {
    const tests = doing('tests');
    tests.withOptions({ name: 'verify' });
    const result = await reportAfter(doing('verify'), tests);
    expect(outcomes(result).at(-1)).toBe('report refused');
    expect(callsTo(result.diagnostics, tests)).toEqual([]);
  });
});

test("callsTo asks for the record when it is given a run's result", async () => {
  const tests = doing('tests');
  const result = await agentWith([calling('tests'), 'Done.'], [tests]).run('Go.');
  expect(() => callsTo(result, tests)).toThrow('result.diagnostics');
});
