import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  callText,
  cli,
  eventually,
  fixture,
  NEWEST,
  referenceServer,
  scratchFolder,
  startNode,
  stdioClient,
  told,
} from './processes.js';

const proxied = (...args: string[]) => [cli, 'proxy', '--', process.execPath, ...args];
const bothWays = (args: string[], env?: Record<string, string>) =>
  Promise.all([stdioClient(args, {}, env), stdioClient(proxied(...args), {}, env)]);

function plainServer(...flags: string[]) {
  const proxy = startNode(proxied(fixture('plain-server.mjs'), ...flags));
  /** The line that the server got for a line from the client. */
  const arrived = async (line: string) => (await proxy.ask(line)).result.content[0].text;
  return { ...proxy, arrived };
}

describe('in front of a real server, a stringified call succeeds that fails without it', () => {
  test('server-memory', async () => {
    const env = { MEMORY_FILE_PATH: join(scratchFolder(), 'memory.jsonl') };
    const entities = [{ name: 'Lisbon', entityType: 'city', observations: ['hilly'] }];
    const call = { name: 'create_entities', arguments: { entities: JSON.stringify(entities) } };
    const [direct, { client, stderr }] = await bothWays([referenceServer('server-memory')], env);
    expect(await told(direct.client, call.name, call.arguments)).toMatch(/expected array, received string/i);

    expect((await client.callTool(call)).structuredContent).toEqual({ entities });
    expect(await client.listTools()).toEqual(await direct.client.listTools());
    await eventually(() => expect(stderr()).toContain('create_entities: unwrapped entities (quoted_json)'));
    expect(stderr()).not.toContain('Lisbon');
  });

  test('server-filesystem', async () => {
    const folder = scratchFolder();
    const path = join(folder, 'note.txt');
    writeFileSync(path, 'one\n');
    const args = { path, edits: '[{"oldText":"one","newText":"[2]"}]', dryRun: 'false' };
    const [direct, { client }] = await bothWays([referenceServer('server-filesystem'), folder]);
    expect(await told(direct.client, 'edit_file', args)).toMatch(/expected array, received string/i);

    await client.listTools();
    await told(client, 'edit_file', args);
    expect(readFileSync(path, 'utf8')).toBe('[2]\n');
  });

  test('an official server of revision 2026-07-28', async () => {
    const { client } = await stdioClient(proxied(fixture('newest-server.mjs')), NEWEST);
    expect(await told(client, 'sum', { terms: '[1, "2"]' })).toBe('3');
  });
});

test('whatever is not a call passes byte for byte, in both directions', async () => {
  const proxy = startNode(proxied('-e', 'process.stdin.pipe(process.stdout)'));
  const input = Buffer.concat([
    Buffer.from('{ "jsonrpc":"2.0", "method":"x" ,"params":{"n":9007199254740993,"f":1.50,"s":"\\u00e9é"} }\r\n\n'),
    Buffer.from('not JSON\n[]\nnull\n[1,{"method":"tools/call","params":null}]\n'),
    Buffer.from([0x22, 0xff, 0xfe, 0x22, 0x0a]),
    Buffer.alloc(65 * 1024 * 1024, 'x'),
    Buffer.from('\n{"id":1,"result":{}}\nno line break'),
  ]);
  proxy.child.stdin.end(input);
  expect((await proxy.ended).code).toBe(0);
  expect(proxy.stdout().equals(input)).toBe(true);
});

test('of a call, only arguments that need it change, and no digit does', async () => {
  const { arrived, stderr } = plainServer('--sloppy');
  const around = (args: string) =>
    `{ "params": {"_meta":{"é":18446744073709551617,"arguments":"]}\\""}, "arguments" : ${args} , "name":"echo"}, "id":1,"method":"tools/call" }`;
  expect(await arrived(around('{"ids":"[9007199254740993]", "amount":"1.50", "note":"é [1]"}'))).toBe(
    around('{"ids":[9007199254740993],"amount":1.50,"note":"é [1]"}'),
  );
  expect(await arrived(around('"{\\"ids\\":[1]}"'))).toBe(around('{"ids":[1]}'));
  expect(await arrived(around('{"ids":[1],"note":null}'))).toBe(around('{"ids":[1]}'));
  for (const untouched of [
    '{ "ids": [ 9007199254740993 ], "amount": 1.50e0, "note": "\\u0041" }',
    '{"ids":"[1,"}',
    '{"note":3.1}',
  ]) {
    expect(await arrived(around(untouched))).toBe(around(untouched));
  }
  expect(await arrived(callText('sloppy', '{"ids":"[1]","other":"[2]"}'))).toContain('{"ids":[1],"other":"[2]"}');
  const batch = (first: string, second: string) => `[${callText('echo', first, 1)}, ${callText('echo', second, 2)}]`;
  expect(await arrived(batch('{"ids":"[1]"}', '{"ids":2}'))).toBe(batch('{"ids":[1]}', '{"ids":[2]}'));
  await eventually(() => expect(stderr()).toContain('echo: passed on as sent, could not unwrap ids (syntax)'));
});

test.each([
  ['says so', []],
  ['has given its list a lifetime', ['--ttl']],
])('it follows a change of the tools where the server %s', async (_, flags) => {
  const { arrived, ask, nextLine } = plainServer(...flags);
  const call = callText('echo', '{"ids":"[1]","note":"[2]"}');
  expect(await arrived(call)).toContain('{"ids":[1],"note":"[2]"}');
  if ((await ask(callText('change'))).method === 'notifications/tools/list_changed') await nextLine();
  expect(await arrived(call)).toContain('{"ids":"[1]","note":[2]}');
});

test('while it asks for the tools, later requests keep their order and answers to the server go by', async () => {
  const { ask, nextLine } = plainServer('--ask-first');
  const ping = '{"jsonrpc":"2.0","id":2,"method":"initialize"}';
  expect((await ask(`${callText('echo', '{"ids":"[1]"}')}\n${ping}`)).method).toBe('roots/list');
  expect((await ask('{"jsonrpc":"2.0","id":"roots","result":{"roots":[]}}')).result.content[0].text).toContain(
    '"ids":[1]',
  );
  expect(JSON.parse(await nextLine()).id).toBe(2);
});

test('a call goes on as sent if the server will not list its tools', async () => {
  const call = callText('echo', '{"ids":"[1]"}');
  expect(await plainServer('--no-list').arrived(call)).toBe(call);
});

test('a call that is held when the input ends is still delivered', async () => {
  const { child, ended, stdout } = plainServer();
  child.stdin.end(`${callText('echo', '{"ids":"[1]"}')}\n`);
  expect((await ended).code).toBe(0);
  expect(stdout().toString()).toContain('\\"ids\\":[1]');
});

describe('the end of the server', () => {
  test.each([[[]], [['--orphan']]])('fails each open request, and gives its exit code: %j', async (flags) => {
    const { child, ended, stdout, stderr } = plainServer(...flags);
    child.stdin.write(`${callText('hang', '{}', '9007199254740993')}\n${callText('die', '{}', '"b"')}\n`);
    expect((await ended).code).toBe(3);
    const message =
      'The MCP server exited with code 3 before it answered. The call may or may not have taken effect. Find out what happened before you repeat it.';
    const error = `"error":{"code":-32000,"message":"${message}","data":{"onrecord/outcome":"unknown"}}}`;
    expect(stdout().toString().split('\n').slice(1)).toEqual([
      `{"jsonrpc":"2.0","id":9007199254740993,${error}`,
      `{"jsonrpc":"2.0","id":"b",${error}`,
      '',
    ]);
    expect(stderr()).toMatch(/out of memory.*the server exited with code 3/s);
  });

  test('does not cast doubt on a call that it was never sent', async () => {
    const proxy = startNode(proxied('-e', `process.stdin.once('data', () => process.exit(3))`));
    expect((await proxy.ask(callText('pay'))).error).toEqual({
      code: -32603,
      message: 'The MCP server exited with code 3 before it answered.',
    });
  });

  test('is a clear error in the official client', async () => {
    const { client } = await stdioClient(proxied(fixture('plain-server.mjs')));
    await expect(told(client, 'die')).rejects.toThrow('exited with code 3 before it answered');
  });

  test('is brought about if it closes its output', async () => {
    expect((await plainServer().ask(callText('mute'))).error.message).toContain('before it answered');
  });

  test.each(['SIGTERM', 'SIGINT', 'SIGHUP'] as const)('is its own decision on %s', async (signal) => {
    const proxy = startNode(
      proxied('-e', `process.on('${signal}', () => process.exit(42)).stdin.resume(); console.log()`),
    );
    await proxy.nextLine();
    proxy.child.kill(signal);
    expect(await proxy.ended).toEqual({ code: 42, signal: null });
  });

  test('by a signal ends the proxy by the same', async () => {
    const proxy = startNode(proxied('-e', `process.kill(process.pid, 'SIGTERM')`));
    expect(await proxy.ended).toEqual({ code: null, signal: 'SIGTERM' });
  });
});

test.each([
  [['--', 'no-such-mcp-server'], 127, '"no-such-mcp-server" was not found'],
  [['--'], 2, 'Give the command'],
  [['--loud', '--', 'node'], 2, '--loud'],
])('a mistake on the command line is named: %j', async (args, code, message) => {
  const proxy = startNode([cli, 'proxy', ...args]);
  expect((await proxy.ended).code).toBe(code);
  expect(proxy.stderr()).toContain(message);
});
