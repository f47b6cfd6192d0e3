import {
  callsTo,
  Decimal,
  fail,
  inFlightDiagnostics,
  limitRepeats,
  recordRun,
  requireSuccess,
  shape,
  tool,
} from 'onrecord';
import { afterCalls, madeUpRecord, testTool } from 'onrecord/testing';
import { expect, test, vi } from 'vitest';

const editFile = vi.fn();
const edit = tool({
  name: 'edit',
  parameters: shape.object({ path: shape.string(), line: shape.int64() }),
  execute: editFile,
});
const lastEditWorked = () => callsTo(inFlightDiagnostics.current, edit).at(-1)?.succeeded ?? false;
const decide = tool({
  name: 'decide',
  parameters: shape.object({ id: shape.int32() }),
  execute: ({ id }, { context }) => ({ id, applied: lastEditWorked(), by: context }),
});

test.each([
  [{}, 'succeeded', true],
  [{ result: fail('No match.') }, 'failed', false],
  [{ error: new Error('Disk full.') }, 'failed', false],
  [{ outcome: 'refused' }, 'refused', false],
  [{ outcome: 'unknown' }, 'unknown', false],
])('a tool sees an earlier call made up as %o, whose function never ran', async (end, outcome, applied) => {
  const call = await testTool(decide, { id: 7 }, { after: [{ tool: edit, ...end }], context: 'ada' });
  expect(call.result).toEqual({ id: 7, applied, by: 'ada' });
  expect(madeUpRecord([{ tool: edit, ...end }]).toolCalls).toMatchObject([{ toolName: 'edit', outcome }]);
  expect(editFile).not.toHaveBeenCalled();
});

test('the call takes the whole path: decoding, checks and approval', async () => {
  const guarded = decide.withCheck(requireSuccess(edit)).withOptions({ needsApproval: true });
  const after = [{ tool: edit }];
  expect(await testTool(guarded, '{"id":"x"}', { after })).toMatchObject({ refusal: 'arguments' });
  expect(await testTool(guarded, { id: 7 })).toMatchObject({ refusal: 'check' });
  expect(await testTool(guarded, { id: 7 }, { after })).toMatchObject({ refusal: 'approval' });
  expect(await testTool(guarded, { id: 7 }, { after, approve: true, delivery: 'stringified' })).toMatchObject({
    outcome: 'succeeded',
    coercions: [{ path: 'id' }],
  });
});

test('it gives the record of its own call, not of one that the tool made', async () => {
  const outer = tool({ name: 'outer', execute: () => decide.invoke({ id: 1 }) });
  expect(await testTool(outer)).toMatchObject({ toolName: 'outer', result: { id: 1 } });
});

test('made-up arguments are decoded for a tool, and taken as they are for a name', () => {
  const price = new Decimal('0.10');
  const { toolCalls } = madeUpRecord([
    { tool: edit, args: { path: 'a.ts', line: 3 }, metrics: { bytes: 9 } },
    { tool: 'quote', args: { price } },
  ]);
  expect(toolCalls).toMatchObject([{ arguments: { line: 3n }, customMetrics: { bytes: 9 } }, { arguments: { price } }]);
});

test('a made-up record serves as history, and a plain function runs against one', async () => {
  const once = decide.withCheck(limitRepeats(1));
  expect(await testTool(once, { id: 1 }, { after: [{ tool: decide, args: { id: 1 } }] })).toMatchObject({
    refusal: 'check',
  });
  expect((await testTool(decide, { id: 1 }, { history: [madeUpRecord([{ tool: edit }])] })).result.applied).toBe(true);
  expect(await afterCalls([{ tool: editFile }], lastEditWorked)).toBe(true);
  expect(await afterCalls([], lastEditWorked)).toBe(false);
});

test('nothing made up reaches a run that is going on', async () => {
  await recordRun({ agentName: 'real' }, async (run) => {
    madeUpRecord([{ tool: edit }]);
    await testTool(decide, { id: 1 });
    expect(run.diagnostics).toMatchObject({ toolCalls: [], subRuns: [] });
  });
});

test('a call that could not have happened is an error that names the fix', async () => {
  expect(() => madeUpRecord([{ tool: edit, args: { path: 'a.ts' } }])).toThrow(/line.*\{ tool: 'edit' \}/s);
  expect(() => madeUpRecord([{ tool: edit, result: 1, error: 'no' }])).toThrow('result or error');
  expect(() => madeUpRecord([{ tool: edit, outcome: 'failed' }])).toThrow('give `error`');
  await expect(testTool(lastEditWorked)).rejects.toThrow('use afterCalls');
  expect(() => madeUpRecord({ tool: edit })).toThrow('go in a list');
  expect(() => madeUpRecord([edit])).toThrow('write { tool: edit }');
});

test('a misspelled delivery is an error, and not a literal call', async () => {
  await expect(testTool(decide, { id: 1 }, { delivery: 'stringify' })).rejects.toThrow("'literal' or 'stringified'");
});
