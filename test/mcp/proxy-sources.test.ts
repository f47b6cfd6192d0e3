import { describe, expect, test } from 'vitest';
import { callText, cli, eventually, fixture, NEWEST, startNode, stdioClient, told } from './processes.js';

async function bank(flags: string[], options = {}) {
  const args = [cli, 'proxy', ...flags, process.execPath, fixture('bank-server.mjs')];
  const { client, stderr } = await stdioClient(args, { ...options, capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { account: 'ACC-5001' } }));
  const pay = (id: string, more = {}) => told(client, 'pay', { accountIds: [id], ...more });
  const logged = (text: string) => eventually(() => expect(stderr()).toContain(text));
  return { client, stderr, pay, logged };
}

describe.each([
  ['2025-11-25', {}],
  ['2026-07-28', NEWEST],
])('with --require-source writes, in revision %s', (_, options) => {
  test('a write needs a value that the server or a form has supplied', async () => {
    const { client, stderr, pay, logged } = await bank(['--require-source', 'writes', '--quiet'], options);
    await told(client, 'payees');
    expect(await told(client, 'search', { accountId: 'ACC-9999' })).toBe('Nothing about ACC-9999.');
    expect(await client.callTool({ name: 'pay', arguments: { accountIds: '["ACC-9999"]' } })).toMatchObject({
      isError: true,
      content: [
        { text: expect.stringMatching(/not made. "ACC-9999" \(accountIds\[0\]\) did not come .* Do not guess/) },
      ],
    });
    await logged('pay: refused, no source for accountIds[0]');
    expect(stderr()).not.toContain('ACC-');

    expect(await pay('ACC-1000')).toBe('Paid.');
    expect(await pay('ACC-2001', { planId: 'basic' })).toBe('Paid.');
    const supplies = {
      'ACC-3001': () => client.readResource({ uri: 'bank://rent' }),
      'ACC-4001': () => client.getPrompt({ name: 'bills' }),
      'ACC-5001': () => told(client, 'ask'),
    };
    for (const [id, supply] of Object.entries(supplies)) {
      expect(await pay(id)).toContain('was not made');
      await supply();
      expect(await pay(id)).toBe('Paid.');
    }
  });
});

test('a call passes while there is nothing to look at, and a full record says what it forgot', async () => {
  const { client, pay, logged } = await bank(['--require-source', 'pay']);
  expect(await pay('ACC-9999')).toBe('Paid.');
  await logged('pay: passed on unchecked');

  await told(client, 'payees');
  await told(client, 'export');
  await told(client, 'search', { accountId: 'x' });
  await logged('the record was full');
  expect(await pay('ACC-2001')).toContain('no longer remembered');
  expect(await pay('ACC-1000')).toBe('Paid.');
  await told(client, 'payees');
  expect(await pay('ACC-2001')).toBe('Paid.');
});

test('a parameter narrows the check to itself, and a misspelled name is reported', async () => {
  const targets = ['pay:name', 'search:acountId', 'pey', 'writes:nmae'].map((target) => `--require-source=${target}`);
  const { client, pay, logged } = await bank(targets);
  await told(client, 'payees');
  expect(await pay('ACC-9999', { name: 'Ada' })).toBe('Paid.');
  expect(await pay('ACC-2001', { name: 'Eve' })).toContain('"Eve" (name)');
  expect(await told(client, 'search', { accountId: 'ACC-2001' })).toContain('Its check could not run');
  await logged('Did you mean "accountId"?');
  await logged('Did you mean "pay"?');
  await logged('"nmae", and no tool has that parameter');
});

test('with --log-only, nothing is refused', async () => {
  const { client, pay, logged } = await bank(['--log-only', '--require-source', 'writes', '--']);
  await told(client, 'payees');
  expect(await pay('ACC-9999')).toBe('Paid.');
  await logged('pay: would be refused, no source for accountIds[0]');
});

test('long ids are compared by every digit, and a refused call is taken out of its batch', async () => {
  const proxy = startNode([
    cli,
    'proxy',
    '--require-source',
    'echo',
    '--',
    process.execPath,
    fixture('plain-server.mjs'),
  ]);
  await proxy.ask(callText('long'));
  await proxy.ask(callText('reply', JSON.stringify({ json: '"result":{"content":7}' })));
  await eventually(() => expect(proxy.stderr()).toContain('answer to reply could not be read'));

  const [good, bad] = [
    callText('echo', '{"ids":[9007199254740993]}', 2),
    callText('echo', '{"ids":[9007199254740992]}', 3),
  ];
  expect(await proxy.ask(`[${bad},${good}]`)).toMatchObject([{ id: 3, result: { isError: true } }]);
  expect(JSON.parse(await proxy.nextLine())).toMatchObject({ id: 2, result: { content: [{ text: `[${good}]` }] } });
});

test.each([
  [['--log-only'], 'needs --require-source'],
  [['--require-source', 'pay,refund'], "takes one tool's name"],
])('the mistake %j is explained', async (flags, message) => {
  const proxy = startNode([cli, 'proxy', ...flags, '--', process.execPath, fixture('plain-server.mjs')]);
  expect((await proxy.ended).code).toBe(2);
  expect(proxy.stderr()).toContain(message);
});
