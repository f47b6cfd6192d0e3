import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, requireSource, shape, tool } from 'onrecord';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';

const call = (name, args = {}) => ({ calls: [{ name, args }] });
const agentOf = (tools, options = {}, script = []) =>
  new Agent({ name: 'coder', model: scriptedModel(script), tools, ...options });
const record = async (script, tools, options, input = 'Go.') =>
  JSON.stringify((await agentOf(tools, options, script).run(input)).diagnostics);
const differenceOf = async (...args) => (await replay(...args)).difference;

function newFolder(prefix = 'onrecord-replay-') {
  const folder = mkdtempSync(join(tmpdir(), prefix));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const parameters = shape.object({ path: shape.string() });
const writing = (options) =>
  tool({
    name: 'write',
    parameters,
    execute({ path }) {
      writeFileSync(path, 'by the agent');
      return { [path]: new Set([path]) };
    },
    ...options,
  });
const write = writing();

describe.each([
  ['an agent', agentOf],
  ['tools alone', (tools) => tools],
])('against %s', (_, target) => {
  test('stubWrites runs the reads and no write, wherever it is called from', async () => {
    const ran = [];
    const logging = (name, options, then = () => name) =>
      tool({ name, ...options, execute: (args) => ran.push(args.sql ?? name) && then() });
    const pay = logging('pay', { idempotent: true });
    const read = logging('read', { readOnly: true }, () => pay.invoke({}));
    const sql = logging('sql', { parameters: shape.object({ sql: shape.string() }), readOnly: (a) => a.sql === 'get' });
    const net = logging('net', { readOnly: true });
    const inner = agentOf([pay, sql], { name: 'inner' }, [call('pay'), call('sql', { sql: 'get' }), 'Paid.']);
    const tools = [read, sql, net, inner.asTool({ description: 'Pays.' })];
    const script = [call('read'), call('sql', { sql: 'put' }), call('net'), call('inner', { input: 'Go.' }), 'Done.'];
    const saved = await record(script, tools);
    expect(ran.splice(0)).toEqual(['read', 'pay', 'put', 'net', 'pay', 'get']);
    expect(await differenceOf(saved, target(tools), { stubWrites: true, stub: [net] })).toBeNull();
    expect(ran).toEqual(['read', 'get']);
  });

  test('replace moves a run to another folder, whatever its name needs escaping for', async () => {
    const [old, next] = [newFolder('a "b" (c) '), newFolder('$& \\d ')];
    const path = join(old, 'a.txt');
    const tools = [write.withCheck(requireSource())];
    const saved = await record([call('write', { path }), 'Done.'], tools, {}, `Write ${path} now.`);
    writeFileSync(path, 'by a person');
    expect(await differenceOf(saved, target(tools), { replace: { [old]: next } })).toBeNull();
    expect([readFileSync(path, 'utf8'), existsSync(join(next, 'a.txt'))]).toEqual(['by a person', true]);
  });

  test('replace goes longest first in one pass, and leaves names, numbers and bytes alone', async () => {
    const execute = vi.fn(({ text, id }) => ({ text, id, bytes: Buffer.from('user', 'base64') }));
    const tools = [
      tool({ name: 'user', parameters: shape.object({ text: shape.string(), id: shape.int64() }), execute }),
    ];
    const id = 9007199254740993n;
    const saved = await record([call('user', { text: 'user users 900', id }), 'Done.'], tools);
    expect(
      await differenceOf(saved, target(tools), { replace: { user: 'users', users: 'user', 900: '1' } }),
    ).toBeNull();
    expect(execute.mock.lastCall[0]).toEqual({ text: 'users user 1', id });
  });

  test.each([0, 1])('normalize hides a duration and nothing else (exit code %i)', async (exitCode) => {
    let ms = 0;
    const testing = (names) => [
      tool({ name: 'test', failsWhen: (r) => r.exitCode !== 0, execute: () => ({ exitCode, names, ms: ++ms }) }),
    ];
    const saved = await record([call('test'), 'Done.'], testing(['a', 'b']));
    const normalize = (value, { toolName, path }) =>
      toolName === 'test' && path === 'result.ms' ? null : path === 'result.names' ? value.toSorted() : value;
    expect(await differenceOf(saved, target(testing(['a', 'b'])))).not.toBeNull();
    expect(await differenceOf(saved, target(testing(['b', 'a'])), { normalize })).toBeNull();
    expect(await differenceOf(saved, target(testing(['a', 'c'])), { normalize })).toMatchObject({
      path: 'result.names[1]',
    });
  });

  test('normalize never lets a function run with other arguments', async () => {
    const execute = vi.fn();
    const paying = (cents) => [tool({ name: 'pay', parameters: shape.object({ cents }), execute })];
    const saved = await record([call('pay', { cents: '7' }), 'Done.'], paying(shape.string()));
    const difference = await differenceOf(saved, target(paying(shape.number())), { normalize: () => null });
    expect([difference.path, execute.mock.calls.length]).toEqual(['arguments.cents', 1]);
  });
});

describe.each([
  ['its own call', (tool) => [[tool], (path) => call('write', { path })]],
  [
    "a sub-agent's call",
    (tool, path) => [
      [
        agentOf([tool], { name: 'inner' }, [call('write', { path }), 'Written.']).asTool({
          description: 'Writes.',
          canPause: true,
        }),
      ],
      (path) => call('inner', { input: path }),
    ],
  ],
])('a run that was resumed with an approval of %s', (_, setUp) => {
  test('keeps that approval in another folder', async () => {
    const [old, next] = [newFolder(), newFolder()];
    const path = join(old, 'a.txt');
    const [tools, turn] = setUp(
      writing().withCheck((args) => ({ ask: `Write ${args.path}?` })),
      path,
    );
    const agent = agentOf(tools, {}, [turn(path), 'Done.']);
    const paused = await agent.run('Go.');
    const approvals = { [paused.pendingApprovals[0].approvalId]: true };
    const { diagnostics } = await agent.run(paused.messages, { approvals, history: [paused.diagnostics] });
    rmSync(path);
    const options = { replace: { [old]: next }, compareRequests: true };
    expect(await differenceOf(paused.diagnostics, agent, options)).toBeNull();
    expect(await differenceOf(diagnostics, agent, options)).toBeNull();
    expect([existsSync(path), existsSync(join(next, 'a.txt'))]).toEqual([false, true]);
  });
});

describe('compareRequests', () => {
  let ms = 0;
  const tools = [tool({ name: 'test', execute: () => ({ ms: ++ms }) })];
  const script = [call('test'), 'Done.'];
  const options = { compareRequests: true, ignore: ({ path }) => path === 'result.ms' };
  const rewriting = (rewrite) => ({ prepareStep: ({ messages }) => ({ messages: rewrite(messages) }) });
  const blank = (part) => ({ ...part, output: { type: 'text', value: '' } });

  test('does not count a result a second time', async () => {
    expect(await differenceOf(await record(script, tools), agentOf(tools), options)).toBeNull();
  });

  test.each([
    ['new instructions', { instructions: 'Be brief.' }, 'request[0].role'],
    ['replaced messages', rewriting(() => [{ role: 'user', content: 'Stop.' }]), 'request[0].content[0].text'],
    ['dropped messages', rewriting((messages) => messages.slice(0, 1)), 'request[1]'],
    ['an added message', rewriting((messages) => [...messages, { role: 'user', content: 'More.' }]), 'request[1]'],
    [
      'a rewritten result',
      rewriting((all) => all.map((one) => (one.role === 'tool' ? { ...one, content: one.content.map(blank) } : one))),
      'request[2].content[0].output.value',
    ],
  ])('reports %s, and only when asked to', async (_, changed, path) => {
    const saved = await record(script, tools);
    expect(await differenceOf(saved, agentOf(tools, changed), options)).toMatchObject({ path, toolName: null });
    expect(await differenceOf(saved, agentOf(tools, changed), { ignore: options.ignore })).toBeNull();
  });

  test("reports a sub-agent's instructions, after normalize", async () => {
    const delegating = (instructions) => [
      agentOf([], { name: 'inner', instructions }, ['Yes.']).asTool({ description: 'Helps.' }),
    ];
    const saved = await record([call('inner', { input: 'Go.' }), 'Done.'], delegating('Day 1. Help.'));
    const normalize = (value) => (typeof value === 'string' ? value.replace(/Day \d/, 'Day') : value);
    const given = { compareRequests: true, normalize };
    expect(await differenceOf(saved, agentOf(delegating('Day 2. Help.')), given)).toBeNull();
    expect(await differenceOf(saved, agentOf(delegating('Day 2. Refuse.')), given)).toMatchObject({
      agentName: 'inner',
      replayed: 'Day. Refuse.',
    });
  });
});

test.each([
  [{ replace: { '/no/such/folder': '/new' } }, 'that text is not in the record'],
  [{ replace: { Go: undefined } }, 'maps old text to new text'],
  [{ replace: new Map([['Go', 'Stop']]) }, 'maps old text to new text'],
  [{ stubWrites: 'yes' }, '`stubWrites` must be true or false'],
  [{ stubWrite: true }, 'Did you mean "stubWrites"?'],
  [{ compareRequests: true }, 'needs an agent'],
  [{ normalize: () => {} }, 'returned nothing for input'],
  [{ normalize: async (value) => value }, 'returned a promise'],
])('a mistake is refused before any function runs: %$', async (options, message) => {
  const execute = vi.fn();
  const tools = [tool({ name: 'pay', execute })];
  const saved = await record([call('pay'), 'Done.'], tools);
  await expect(replay(saved, tools, options)).rejects.toThrow(message);
  expect(execute).toHaveBeenCalledTimes(1);
});
