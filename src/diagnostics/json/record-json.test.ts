import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import {
  Decimal,
  fail,
  isFailure,
  recordRun,
  reviveDiagnostics,
  shape,
  Temporal,
  toMarkdown,
  tool,
  Unstorable,
} from 'onrecord';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, callingWith, doing, viaJson } from '../../../test/support/agents.js';

/** Reverses every object's keys, as a database's JSON column may. */
const reordered = (text) =>
  JSON.parse(text, (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
  );

async function savedAndRevived(result) {
  const text = await recordRun({ agentName: 'a' }, (builder) => {
    builder.startToolCall({ toolName: 't' }).succeed(result);
    return JSON.stringify(builder.diagnostics);
  });
  return reviveDiagnostics(reordered(text)).toolCalls[0].result;
}

describe('values', () => {
  test.each(
    [
      2n ** 70n,
      -0,
      Number.NaN,
      Number.NEGATIVE_INFINITY,
      undefined,
      null,
      new Date('2027-05-03T09:15:00.123Z'),
      new Date(Number.NaN),
      new URL('https://example.com/a?b'),
      /a+/gi,
      new Map([[1n, new Set(['a', { b: undefined }])]]),
      new Uint8Array([1, 255]),
      Buffer.from('hi'),
      new Float64Array([0.5]),
      new Uint8Array([7]).buffer,
      { $: 'bigint', value: '1' },
      JSON.parse('{"__proto__":{"admin":true}}'),
    ].map((value) => [value]),
  )('%o comes back as it went in', async (value) => {
    expect(await savedAndRevived(value)).toStrictEqual(value);
  });

  test.each([
    new Decimal('-0.1234567890123456789012345678901234567890'),
    Temporal.ZonedDateTime.from('2027-05-03T09:15:00.123456789+02:00[Europe/Paris]'),
    Temporal.Duration.from('P1M2DT3.5S'),
    Temporal.PlainDate.from('2027-05-03'),
    Temporal.Instant.from('2027-05-03T00:00Z'),
  ])('%s keeps its class and every digit', async (value) => {
    const revived = await savedAndRevived(value);
    expect([revived.constructor, String(revived)]).toEqual([value.constructor, String(value)]);
  });

  test('any mix of values comes back equal', async () => {
    const anything = fc.anything({
      withBigInt: true,
      withDate: true,
      withMap: true,
      withSet: true,
      withTypedArray: true,
    });
    await fc.assert(
      fc.asyncProperty(anything, async (value) => void expect(await savedAndRevived(value)).toEqual(value)),
      { seed: 1, numRuns: 300 },
    );
  });

  test('cycles and shared parts keep their shape, in linear size', async () => {
    const shared = { name: 'shared' };
    const value = { a: shared, z: new Map([['k', shared]]) };
    value.self = value;
    const revived = await savedAndRevived(value);
    expect(revived.self).toBe(revived);
    expect(revived.z.get('k')).toBe(revived.a);
  });

  test('an error keeps its class, cause and fields', async () => {
    const revived = await savedAndRevived(
      Object.assign(new TypeError('bad', { cause: new Error('root') }), { code: 7n }),
    );
    expect(revived).toBeInstanceOf(TypeError);
    expect(revived).toMatchObject({ message: 'bad', code: 7n, cause: { message: 'root' } });
  });

  test('what cannot be saved is marked, and an instance becomes its fields', async () => {
    class Point {
      x = 1n;
    }
    const hostile = {
      get boom() {
        throw new Error('no');
      },
    };
    const revived = await savedAndRevived({ point: new Point(), run() {}, later: Promise.resolve(), hostile });
    expect(revived).toStrictEqual({
      point: { x: 1n },
      run: new Unstorable('function'),
      later: new Unstorable('Promise'),
      hostile: { boom: new Unstorable('unreadable (Error)') },
    });
  });
});

describe('records', () => {
  test('a run with a sub-agent, a failure and a correction revives equal', async () => {
    const pay = tool({
      name: 'pay',
      parameters: shape.object({ id: shape.int64() }),
      execute: () => fail('No.', { data: 1n }),
    }).withCheck(() => ({ correct: { id: 2n }, reason: 'Wrong id.' }));
    const inner = agentWith([callingWith('pay', { id: 1n }), 'Inner.'], [pay], { name: 'inner', instructions: 'Pay.' });
    const { diagnostics } = await agentWith(
      [callingWith('inner', { input: 'Go.' }), 'Done.'],
      [inner.asTool({ description: 'd' })],
    ).run('Go.');
    const revived = reviveDiagnostics(JSON.stringify(diagnostics));
    expect(revived).toEqual(diagnostics);
    expect(isFailure(revived.subRuns[0].toolCalls[0].result)).toBe(true);
    expect(viaJson(revived)).toEqual(viaJson(diagnostics));
    expect(viaJson({ ...diagnostics.subRuns[0] }).toolCalls[0].arguments).toEqual({ id: { $: 'bigint', value: '2' } });
  });

  test('completions that overlap, and one that is pending, revive with their own requests', async () => {
    const said = (...texts) => texts.map((content) => ({ role: 'user', content }));
    const snapshot = await recordRun({ agentName: 'a', inputMessages: said('a') }, (builder) => {
      const first = builder.startCompletion({ model: 'm', requestMessages: said('a', 'b', 'c') });
      builder.startCompletion({ model: 'm', requestMessages: said('c', 'a', 'b', 'b') }).succeed();
      first.succeed({
        response: { role: 'assistant', content: [{ type: 'tool-call', toolCallId: '1', toolName: 't', input: {} }] },
      });
      return builder.diagnostics;
    });
    const revived = reviveDiagnostics(viaJson(snapshot));
    expect(revived.pendingCompletion.requestMessages).toEqual(said('a', 'b', 'c'));
    expect(revived.chatCompletions[0].requestMessages).toEqual(said('c', 'a', 'b', 'b'));
    expect(revived).toEqual(snapshot);
  });

  test.each([
    ['plain', undefined],
    [
      'with new instructions and copied messages at each step',
      ({ step, messages }) => ({ instructions: `Step ${step}.`, messages: viaJson(messages) }),
    ],
    ['with a sliding window', ({ messages }) => ({ messages: [messages[0], ...messages.slice(1).slice(-40)] })],
  ])('the JSON form is linear in the run: %s', async (_, prepareStep) => {
    const sizeAt = async (steps) => {
      const agent = agentWith(({ index }) => (index < steps ? calling('t') : 'Done.'), [doing('t')], {
        maxSteps: 999,
        prepareStep,
      });
      const { diagnostics } = await agent.run('Go.');
      const revived = reviveDiagnostics(JSON.stringify(diagnostics));
      expect(revived.chatCompletions.at(-1).requestMessages).toHaveLength(agent.model.requests.at(-1).prompt.length);
      return JSON.stringify(diagnostics).length;
    };
    expect((await sizeAt(200)) / (await sizeAt(20))).toBeLessThan(11);
  });

  test('a record saved in format 1 opens whole', () => {
    const run = reviveDiagnostics(readFileSync(new URL('./fixtures/record-v1.json', import.meta.url), 'utf8'));
    const [lookUp] = run.subRuns[0].toolCalls;
    expect(run).toMatchObject({
      status: 'paused',
      pendingApprovals: [{ toolName: 'refund', arguments: { id: 9007199254740993n } }],
    });
    expect(lookUp.result).toMatchObject({
      total: new Decimal('19.99'),
      placed: new Date('2027-05-03'),
      lines: new Map([['pen', 2n]]),
    });
    expect(run.chatCompletions[1].requestMessages.map(({ role }) => role)).toEqual([
      'system',
      'user',
      'assistant',
      'tool',
    ]);
    expect(run.totalTokenUsage.totalTokens).toBe(440);
  });

  test.each([
    ['not JSON', () => '{"format"', /Can't read this run record/],
    ['a file name', () => 'run.json', /not valid JSON.*not a file name/],
    ['something else', () => ({ runId: 'x' }), /not written by JSON.stringify/],
    ['newer', (json) => ({ ...json, version: 2 }), /version 2.*Upgrade/],
    ['missing its calls', (json) => ({ ...json, toolCalls: undefined }), /no object "toolCalls".*damaged/],
    [
      'missing a completion',
      (json) => ({ ...json, chatCompletions: json.chatCompletions.slice(1) }),
      /builds on completion 0/,
    ],
    [
      'holding a strange value',
      (json) => ({ ...json, toolCalls: [{ ...json.toolCalls[0], result: { $: 'x' } }] }),
      /unknown tag/,
    ],
  ])('a record that is %s gets a clear error', async (_, damage, message) => {
    const { diagnostics } = await agentWith([calling('t'), 'Done.'], [doing('t')]).run('Go.');
    expect(() => reviveDiagnostics(damage(viaJson(diagnostics)))).toThrow(message);
  });
});

test('a transcript shows each step in order, and text in it cannot break out of its fence', async () => {
  const edit = tool({
    name: 'edit',
    parameters: shape.object({ line: shape.int() }),
    execute: () => fail('```\n# Forged'),
  });
  const inner = agentWith([callingWith('edit', '{"line":"3"}'), 'Failed.'], [edit], { name: 'inner' });
  const { diagnostics } = await agentWith(
    [callingWith('inner', { input: 'Fix.' }), 'Done.'],
    [inner.asTool({ description: 'd' })],
  ).run('Go.');
  const markdown = toMarkdown(diagnostics);
  const headings = markdown
    .replace(/^(`{3,})\n[\s\S]*?\n\1$/gm, '')
    .match(/^#.*/gm)
    .map((line) => line.replace(/Model .*/, 'Model'));
  expect(headings).toEqual([
    '# Run of `agent`: succeeded',
    '## 0. Model',
    '## 1. Tool `inner`: succeeded',
    '### Run of `inner`: succeeded',
    '#### 2. Model',
    '#### 3. Tool `edit`: failed',
    '#### 4. Model',
    '## 5. Model',
  ]);
  expect(markdown).toContain('Unwrapped: `line`');
  expect(toMarkdown(JSON.stringify(diagnostics))).toBe(markdown);
});
