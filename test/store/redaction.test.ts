import { readFileSync, symlinkSync } from 'node:fs';
import { attachMetric, Decimal, type RunDiagnostics, recordRun, shape, tool } from 'onrecord';
import { openStore, type Redact, type RunStore } from 'onrecord/store';
import { replay } from 'onrecord/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Redactor } from '../../src/redaction/redaction.js';
import { closing, jsonOf, recording, runReturning, scratchPath, scriptedAgent } from './support.js';

const SECRET = 'sk-hunter2hunter2';

/** Everything that has been written, including what was overwritten since. */
const bytesOf = ({ path }: RunStore) => readFileSync(path, 'latin1') + readFileSync(`${path}-wal`, 'latin1');

/** A run that has the secret in every place where a record can. */
async function leakyRuns(): Promise<RunDiagnostics[]> {
  const login = tool({
    name: 'login',
    description: 'Logs in.',
    parameters: shape.object({ token: shape.string(), mode: shape.optional(shape.string()) }),
    needsApproval: ({ mode }) => mode === 'ask',
    execute: ({ token, mode }) => {
      attachMetric('seen', { [token]: new Set([token]) });
      if (mode === 'throw') throw new Error(`Bad ${token}`, { cause: new Map([[token, [token]]]) });
      return { echo: `Hello ${token}` };
    },
  }).withCheck((args) => (args.mode === 'fix' ? { correct: { token: args.token }, reason: args.token } : undefined));
  const call = (args: object) => ({ name: 'login', args: { token: SECRET, ...args } });
  const script = [
    { calls: [call({}), call({ mode: 'throw' }), call({ mode: 'fix' }), call({ [SECRET]: 1 })] },
    { calls: [call({ mode: 'ask' })], reasoning: SECRET },
    { status: 500, text: `Bad key ${SECRET}` },
    { text: `No ${SECRET}` },
    { text: `Yes ${SECRET}` },
    { calls: [call({ mode: 'ask' })] },
    { status: 401, text: `Bad key ${SECRET}` },
  ];
  const agent = await scriptedAgent('porter', script, {
    tools: [login],
    instructions: `Use {"token": "${SECRET}"}`,
    retryDelayMs: 0,
    checkAnswer: (answer) => (answer.startsWith('No') ? { refuse: answer } : undefined),
  });
  const input = `Log in with {"token": "${SECRET}"}`;
  return [
    (await agent.run(input, { approve: () => ({ approved: false, reason: SECRET }) })).diagnostics,
    (await agent.run(input)).diagnostics,
    await agent.run(input).catch((error) => error.diagnostics),
  ];
}

describe.each<[string, Redact]>([
  ['a string', [undefined, '', SECRET]],
  ['a pattern', /sk-\w+/],
  ['a function', (text) => text.replaceAll(SECRET, '[redacted]')],
  ['a field', { field: 'TOKEN' }],
])('%s as the rule', (_, redact) => {
  it('keeps the secret out of every byte of the file, recorded or saved, and changes nothing else', async () => {
    const store = recording({ redact });
    const runs = await leakyRuns();
    const saved = closing(openStore(scratchPath(), { redact }));
    for (const run of runs) saved.save(run);

    expect(runs.map(({ status }) => status)).toEqual(['succeeded', 'paused', 'failed']);
    expect(runs[0]?.toolCalls[0]?.arguments).toEqual({ token: SECRET });
    for (const each of [store, saved]) {
      expect(bytesOf(each).match(/.{0,80}hunter2.{0,40}/s)?.[0]).toBeUndefined();
      for (const run of runs) {
        expect(jsonOf(each.get(run.runId))).toEqual(JSON.parse(JSON.stringify(run).replaceAll(SECRET, '[redacted]')));
      }
    }
  });
});

describe('in text', () => {
  const long = `eyJ${'abcdefghij'.repeat(20)}`;

  it.each<[string, Redact, string, string]>([
    ['JSON escapes', 'a"b/c', '{"x":"a\\"b\\/c"}', '{"x":"[redacted]"}'],
    ['\\u escapes', /sk-\d+/, '{"x":"s\\u006b-12","n":1.50}', '{"x":"[redacted]","n":1.50}'],
    ['JSON quoted in JSON', { field: 'pin' }, '"{\\"pin\\":12}"', '"{\\"pin\\":\\"[redacted]\\"}"'],
    ['URL encoding', 'p@ss word', '?p=p%40ss%20word', '?p=[redacted]'],
    ['a form', 'a $(b)!~', `${new URLSearchParams({ p: 'a $(b)!~' })}`, 'p=[redacted]'],
    ['a form with no escape', ['a', 'a b'], 'p=a+b', 'p=[redacted]'],
    ["a URL's password", 'a $(b)%!', new URL('pg://u:a $(b)%!@h').href, 'pg://u:[redacted]@h'],
    ['any mix of escapes', 'aé/😀', '%61%c3%A9/😀 aé%2f%F0%9F%98%80 aé%2f', '[redacted] [redacted] aé%2f'],
    ['a URL inside a URL', 'p@ss word', 'next=%3Fp%3Dp%2540ss%2Bword', 'next=%3Fp%3D[redacted]'],
    ['a long secret in a form', '😀 b('.repeat(1000), `😀${'😀+b%28'.repeat(1000)}&a`, '😀[redacted]&a'],
    [
      'a key without quotes',
      { field: 'pin' },
      '{pin: "1 2", a: {b, PIN:3}}',
      '{pin: "[redacted]", a: {b, PIN:[redacted]}}',
    ],
    [
      'such a key in JSON',
      { field: 'pin' },
      '["{pin: \\"1\\"}","{pin: 2}"]',
      '["{pin: \\"[redacted]\\"}","{pin: [redacted]}"]',
    ],
    ['a keyword argument', { field: 'pin' }, "f(pin='1', spin='2')", "f(pin='[redacted]', spin='2')"],
    ['prose that names a field', { field: 'pin' }, 'pin: expected a string', 'pin: expected a string'],
    ['a secret that begins with another', ['abc', 'abcdef'], 'abcdef', '[redacted]'],
    ['a secret that an issue shortened', long, `received "${long.slice(0, 119)}….`, 'received "[redacted].'],
    ['a nested value', { field: 'card' }, '{"card": {"n":[1,"}"]}, "a":1}', '{"card": "[redacted]", "a":1}'],
    ['a Python literal', { field: 'pin' }, "{'pin': '12', 'a': 1}", `{'pin': "[redacted]", 'a': 1}`],
    ['cut-off text', { field: 'pin' }, '{"pin":"12', '{"pin":"[redacted]"'],
    ['a pattern that can match nothing', /\d*/y, 'a1b22', 'a[redacted]b[redacted]'],
  ])('sees through %s', (_, redact, text, expected) => {
    expect(new Redactor(redact).text(text)).toBe(expected);
  });

  it('takes megabytes of unclosed quotes and escapes', () => {
    const text = `"${'\\"'.repeat(500_000)}`;
    expect(new Redactor([SECRET, { field: 'pin' }]).text(text)).toBe(text);
  });
});

it('redacts numbers and typed values, and leaves the others their types', async () => {
  const store = recording({ redact: [/4111\d{12}/, { field: 'login' }] });
  const card = '4111111111111111';
  const shared = { password: 'only here' };
  const kept = { day: new Date(0) };
  const hit = [Number(card), BigInt(card), new Decimal(card), Buffer.from(card)];
  const { runId } = await runReturning({ hit, kept: [1n, kept, kept], login: [shared, shared] });
  expect(store.get(runId)?.toolCalls[0]?.result).toEqual({
    hit: Array(4).fill('[redacted]'),
    kept: [1n, kept, kept],
    login: '[redacted]',
  });
  expect(bytesOf(store)).not.toContain('only here');
});

it("catches an answer's echo of a field that only a sub-agent saw, in a record that is saved whole", async () => {
  const store = closing(openStore(scratchPath(), { redact: { field: 'token' } }));
  const { diagnostics } = await recordRun({ agentName: 'lead' }, async (run) => {
    await runReturning({ token: SECRET });
    run.recordOutput(`It is ${SECRET}.`);
    return run;
  });
  store.save(diagnostics);
  expect(store.get(diagnostics.runId)?.outputResponse).toBe('It is [redacted].');
});

it("keeps a message's structure whatever the rule does", async () => {
  const store = recording({ redact: () => 'x' });
  const inputMessages = [{ role: 'user' as const, content: [{ type: 'text', text: 'Hello.' }] }];
  const { runId } = await recordRun({ agentName: 'clerk', inputMessages }, (run) => run);
  expect(store.get(runId)?.inputMessages).toEqual([{ role: 'user', content: [{ type: 'text', text: 'x' }] }]);
});

it('withholds the text, and warns, if a rule throws', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const store = recording({ redact: (text) => JSON.parse(text) });
  const { runId } = await runReturning(SECRET);
  expect(store.get(runId)?.toolCalls[0]?.result).toBe('[redaction failed]');
  expect(warn.mock.calls).toEqual([[expect.not.stringContaining('hunter'), 'OnrecordRedactionWarning']]);
});

it.each([
  ['succeeded', '}'],
  ['refused', ', '],
])('redacts a key without quotes in the arguments of a call that ends as %s', async (outcome, end) => {
  const store = recording({ redact: { field: 'password' } });
  const login = tool({ name: 'login', parameters: shape.object({ password: shape.string() }), execute: () => 'in' });
  await recordRun({ agentName: 'porter' }, () => login.invoke(`{password: "hunter2hunter2"${end}`).catch(() => {}));
  expect(store.get(store.list()[0]?.runId as string)?.toolCalls).toMatchObject([
    { outcome, rawArguments: `{password: "[redacted]"${end}` },
  ]);
  expect(bytesOf(store).match(/.{0,80}hunter.{0,40}/s)?.[0]).toBeUndefined();
});

it("applies a file's rules to every store of it in the process, and to no other file", async () => {
  const run = await runReturning({ key: SECRET, pin: 12, name: 'Ada' });
  const path = scratchPath();
  const earlier = closing(openStore(path));
  recording({ path, redact: SECRET }).close();
  symlinkSync(path, `${path}.link`);
  closing(openStore(`${path}.link`, { redact: { field: 'pin' } }));
  const other = closing(openStore(scratchPath()));
  for (const store of [earlier, other]) store.save(run);
  expect(earlier.get(run.runId)?.toolCalls[0]?.result).toEqual({ key: '[redacted]', pin: '[redacted]', name: 'Ada' });
  expect(other.get(run.runId)?.toolCalls[0]?.result).toEqual({ key: SECRET, pin: 12, name: 'Ada' });
});

it('replays a redacted part of a result as unknown, and compares the rest', async () => {
  const store = recording({ redact: [/sk-\w+/, /4111\d{12}/, { field: 'login' }] });
  const result = { note: `Use ${SECRET} now`, card: 4111111111111111n, login: { a: 1 }, 'sk-a': 1, 'sk-b': 2 };
  const giving = (changed: object) => tool({ name: 'read', execute: () => ({ ...result, ...changed }) });
  const { runId } = await recordRun({ agentName: 'clerk' }, (run) =>
    giving({})
      .invoke({})
      .then(() => run),
  );
  const differenceWith = async (changed: object) =>
    (await replay(store.get(runId) as RunDiagnostics, [giving(changed)])).difference?.path;
  expect(await differenceWith({})).toBeUndefined();
  expect(await differenceWith({ note: 'Use sk-other now', login: null })).toBeUndefined();
  expect(await differenceWith({ note: `Use ${SECRET} later` })).toBe('result.note');
  expect(await differenceWith({ 'sk-b': 3 })).toContain('[redacted] 4');
  expect(await differenceWith({ more: 1 })).toBe('result.more');
});

it.each<[string, Redact]>([
  ['a string', SECRET],
  ['a field', { field: 'key' }],
])('refuses to repeat a call whose outcome is unknown, from a record redacted by %s', async (_, redact) => {
  const store = recording({ redact });
  const execute = vi.fn(() => new Promise(() => {}));
  const parameters = shape.object({ key: shape.string(), cents: shape.int64() });
  const tools = [tool({ name: 'pay', parameters, timeoutMs: 10, execute })];
  const pay = async (cents: number, history: RunDiagnostics[]) => {
    const script = [{ calls: [{ name: 'pay', args: { key: `Bearer ${SECRET}`, cents } }] }, { text: 'Done.' }];
    return (await (await scriptedAgent('payer', script, { tools })).run('Pay.', { history })).diagnostics;
  };
  const stored = store.get((await pay(1, [])).runId) as RunDiagnostics;
  expect(stored.toolCalls).toMatchObject([
    { outcome: 'unknown', arguments: { key: expect.stringContaining('[redacted]') } },
  ]);
  expect((await pay(1, [stored])).toolCalls).toMatchObject([{ refusal: 'repeat' }]);
  expect(execute).toHaveBeenCalledTimes(1);
  expect((await pay(2, [stored])).toolCalls).toMatchObject([{ outcome: 'unknown' }]);
});

it('refuses a rule of an unknown kind at once', () => {
  expect(() => recording({ redact: { key: 'x' } as never })).toThrow(/must be a string, a RegExp/);
});
