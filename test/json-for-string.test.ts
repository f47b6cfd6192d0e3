import { requireKnownValue, reviveDiagnostics, shape, tool } from 'onrecord';
import { testTool } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { agentWith, callingWith, outcomes, viaJson } from './support/agents.js';

const SCHEMAS = {
  shape: shape.object({ to: shape.string() }),
  Zod: z.object({ to: z.string() }),
  'JSON Schema': { type: 'object', properties: { to: { type: 'string' } } },
};
const mailWith = (options = {}) =>
  tool({ name: 'mail', parameters: SCHEMAS.shape, execute: ({ to }) => to, ...options });
const mailing = [callingWith('mail', { to: ['a', 'b'] }), 'Done.'];
const NOTICE = 'Note: to takes a string. You sent an array or object, so the tool got its JSON text as one string.';

describe.each(Object.entries(SCHEMAS))('with a %s', (_, parameters) => {
  test('a list for a string becomes its JSON text, and the model is told before the result', async () => {
    const call = await testTool(mailWith({ parameters }), '{"to": ["a", 1.50]}');
    expect([call.result, call.resultText]).toEqual(['["a", 1.50]', `${NOTICE}\n\n["a", 1.50]`]);
    expect(call.coercions).toEqual([{ path: 'to', kind: 'source_text' }]);
  });

  test("'refuse' refuses a list and an object", () => {
    const mail = mailWith({ parameters, jsonForString: 'refuse' });
    for (const to of [['a'], [], { a: 1 }]) expect(() => mail.decode({ to })).toThrow('to: expected a string');
  });

  test.each(['accept', 'refuse'])('%j says nothing of JSON in quotes, a number or a boolean', async (jsonForString) => {
    for (const to of ['["a"]', 7, true]) {
      expect((await testTool(mailWith({ parameters, jsonForString }), { to })).resultText).toBe(String(to));
    }
  });
});

test.each([`{"to": {a: [1.50,],}}`, `{'to': {'a': (1.50,)}}`, `{{"to": {{"a": [1.50]}}}}`])(
  '%s gives strict JSON',
  (text) => {
    expect(mailWith().decode(text).to).toBe('{"a":[1.50]}');
  },
);

test('a union that has a member for the list takes it as a list', async () => {
  const parameters = shape.object({ to: shape.union([shape.string(), shape.array(shape.string())]) });
  expect((await testTool(mailWith({ parameters }), { to: ['a'] })).resultText).toBe('["a"]');
});

test('the notice names five places at most', async () => {
  const parameters = shape.object({ to: shape.array(shape.string()) });
  const { notice } = await testTool(mailWith({ parameters }), { to: Array(1000).fill({}) });
  expect(notice).toContain('to[0], to[1], to[2], to[3], to[4] and 995 more each take a string.');
});

test('the notice is saved with the record, and is no evidence for a check', async () => {
  const parameters = shape.record(shape.string());
  const label = tool({ name: 'label', parameters, execute: () => 'Labelled.' });
  const mail = mailWith().withCheck(requireKnownValue('to'));
  const script = [callingWith('label', { invented: [] }), callingWith('mail', { to: 'invented' }), 'Done.'];
  const result = await agentWith(script, [label, mail]).run('Go.');
  expect(outcomes(result)).toEqual(['label succeeded', 'mail refused']);
  expect(reviveDiagnostics(viaJson(result.diagnostics)).toolCalls[0].notice).toContain('invented takes a string');
});

test('a call that is resumed from messages runs with the JSON text, which the model then sees as its own', async () => {
  const agent = agentWith(mailing, [mailWith({ needsApproval: true })]);
  const { messages, pendingApprovals } = await agent.run('Go.');
  const result = await agent.run(viaJson(messages), { approvals: { [pendingApprovals[0].approvalId]: true } });
  expect(result.diagnostics.toolCalls[0].resultText).toBe('["a","b"]');
  expect(result.messages[1].content[0].input).toEqual({ to: '["a","b"]' });
});

describe("an agent's jsonForString", () => {
  test.each([
    ['refuse', undefined, 'refused'],
    ['refuse', 'accept', 'succeeded'],
    ['accept', 'refuse', 'refused'],
  ])("as %j, with the tool's as %j: %s", async (jsonForString, own, outcome) => {
    const agent = agentWith(mailing, [mailWith({ jsonForString: own })], { jsonForString });
    expect(outcomes(await agent.run('Go.'))).toEqual([`mail ${outcome}`]);
  });

  test('holds for the tools of prepareStep, and leaves the tool itself as it was', async () => {
    const mail = mailWith();
    const agent = agentWith(mailing, [], { jsonForString: 'refuse', prepareStep: () => ({ tools: [mail] }) });
    expect((await agent.run('Go.')).diagnostics.toolCalls[0].refusal).toBe('arguments');
    expect(await mail.invoke({ to: ['a'] })).toBe('["a"]');
  });

  test('holds for the answer', async () => {
    const agent = agentWith(['{"to": ["a"]}', '{"to": "a"}'], [], { jsonForString: 'refuse', output: SCHEMAS.shape });
    expect((await agent.run('Go.')).output).toEqual({ to: 'a' });
  });
});

test('any other value of the option throws', () => {
  const options = { jsonForString: 'reject' };
  for (const make of [
    () => mailWith(options),
    () => mailWith().withOptions(options),
    () => agentWith([], [], options),
  ]) {
    expect(make).toThrow('jsonForString must be "accept" or "refuse"');
  }
});
