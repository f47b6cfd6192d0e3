import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import {
  callText,
  cli,
  eventually,
  fixture,
  httpClient,
  initializeText,
  NEWEST,
  root,
  scratchFolder,
  serveOverHttp,
  startNode,
  stdioClient,
  told,
} from './processes.js';

const shop = fixture('shop.mjs');

const ways = {
  stdio: () => stdioClient([cli, 'serve', shop]),
  'stdio in revision 2026-07-28': () => stdioClient([cli, 'serve', shop], NEWEST),
  async HTTP() {
    const { url, stderr } = await serveOverHttp(shop);
    return { client: await httpClient(url), stderr };
  },
};

type Connection = Awaited<ReturnType<typeof stdioClient>>;

async function expectChecksAndCancelling({ client, stderr }: Connection) {
  expect(await told(client, 'refund')).toContain('No call of findOrder is on record');
  await told(client, 'findOrder', { id: 7 });
  expect(await told(client, 'refund')).toBe('refunded');

  const cancel = new AbortController();
  const waiting = client.callTool({ name: 'wait' }, { signal: cancel.signal });
  await eventually(() => expect(stderr()).toContain('waiting'));
  cancel.abort();
  await expect(waiting).rejects.toThrow();
  await eventually(() => expect(stderr()).toContain('aborted'));
  expect(JSON.parse(await told(client, 'history'))).toEqual([
    'refund refused',
    'findOrder succeeded',
    'refund succeeded',
    'wait unknown',
  ]);
}

async function expectToolsAndResults({ client }: Connection, isNewest: boolean) {
  const { tools } = await client.listTools();
  expect(client.getServerVersion()?.name).toBe('shop');
  expect(client.getInstructions()).toBe('Find an order first.');
  expect(tools[0]).toMatchObject({
    name: 'findOrder',
    description: 'Find an order.',
    inputSchema: { type: 'object', required: ['id'] },
    outputSchema: { type: 'object', required: ['id', 'tags'] },
    annotations: { idempotentHint: true },
  });

  const found = await client.callTool({
    name: 'findOrder',
    arguments: { id: '9007199254740993', tags: '["a","b"]' },
  });
  expect(found.structuredContent).toEqual({ id: '9007199254740993', tags: ['a', 'b'] });
  expect(found.content).toEqual([{ type: 'text', text: '{"id":"9007199254740993","tags":["a","b"]}' }]);
  expect((await client.callTool({ name: 'sizes' })).structuredContent).toEqual(isNewest ? [1, 2] : { result: [1, 2] });
  expect((await client.callTool({ name: 'photo' })).content).toEqual([
    { type: 'text', text: 'A pixel.' },
    { type: 'image', data: 'iVBORw0KGgoAAAAN', mimeType: 'image/png' },
  ]);

  expect(await client.callTool({ name: 'findOrder', arguments: { id: 'seven', tag: [] } })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/id: expected an integer, received "seven".*Did you mean "tags"/s) }],
  });
  // This client has rounded the number already.
  expect(await told(client, 'findOrder', JSON.parse('{"id":9007199254740993}'))).toMatch(/not run.*quote/is);
  expect(await told(client, 'findOrder', { id: 0 })).toBe('There is no such order.');
  expect(await told(client, 'crash')).toBe('The tool failed with an unexpected RangeError.');
  await expect(told(client, 'findOrders')).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('Did you mean "findOrder"?'),
  });
}

test.each(Object.entries(ways))(
  'the official client over %s has its calls checked, can cancel one, and gets results and errors that it can act on',
  async (way, connect) => {
    const connection = await connect();
    await expectChecksAndCancelling(connection);
    await expectToolsAndResults(connection, way.includes('2026'));
  },
);

test('version 1 of the official client is served on both transports', async () => {
  const { url } = await serveOverHttp(shop);
  const stdio = new StdioV1({ command: process.execPath, args: [cli, 'serve', shop], stderr: 'ignore' });
  for (const transport of [stdio, new HttpV1(new URL(url))]) {
    const client = new ClientV1({ name: 'test', version: '1' });
    onTestFinished(() => client.close());
    await client.connect(transport);
    await client.listTools();
    expect((await client.callTool({ name: 'sizes' })).structuredContent).toEqual({ result: [1, 2] });
  }
});

test('stdio keeps every digit, carries only the protocol, and survives bad lines', async () => {
  const server = startNode([cli, 'serve', shop]);
  expect((await server.ask(initializeText)).id).toBe(0);
  for (const args of ['{"id":9007199254740993}', JSON.stringify('{"id":9007199254740993}')]) {
    expect((await server.ask(callText('findOrder', args))).result.structuredContent.id).toBe('9007199254740993');
  }
  expect((await server.ask(callText('findOrder', '{"id":1,"id":2}'))).result.content[0].text).toContain('twice');
  expect((await server.ask('{"jsonrpc":')).error.code).toBe(-32700);
  expect(await server.ask('{"id":5,"method":3}')).toMatchObject({ id: 5, error: { code: -32600 } });
  expect((await server.ask(`"${'x'.repeat(65 * 1024 * 1024)}"`)).error.message).toContain('at most');
  expect((await server.ask(callText('chatter'))).result.content[0].text).toBe('said');
  await eventually(() => expect(server.stderr()).toMatch(/loading the shop.*a log line\nhalf a line/s));
});

test('no more than 1,000 calls wait behind one that runs', async () => {
  const server = startNode([cli, 'serve', shop]);
  await server.ask(initializeText);
  const calls = Array.from({ length: 1002 }, (_, id) => callText(id === 0 ? 'wait' : 'sizes', '{}', id));
  expect(await server.ask(calls.join('\n'))).toMatchObject({
    id: 1001,
    result: { isError: true, content: [{ text: expect.stringContaining('1000 calls are waiting') }] },
  });
});

test('requests that are piped in are answered, and the process ends though the module keeps a timer', async () => {
  const server = startNode([cli, 'serve', shop]);
  server.child.stdin.end(`${initializeText}\n${callText('findOrder', '{"id":7}')}`);
  expect(await server.ended).toEqual({ code: 0, signal: null });
  expect(server.stdout().toString()).toContain('"structuredContent":{"id":"7"');
});

test('process-wide observers hear each call, and the end of the run on SIGTERM', async () => {
  const events = join(scratchFolder(), 'events');
  const server = startNode([cli, 'serve', shop], { env: { EVENTS: events } });
  await server.ask(initializeText);
  await server.ask(callText('sizes'));
  server.child.stdin.write(`${callText('wait')}\n`);
  await eventually(() => expect(server.stderr()).toContain('waiting'));
  server.child.kill('SIGTERM');
  expect((await server.ended).code).toBe(0);
  expect(readFileSync(events, 'utf8').trim().split('\n')).toEqual([
    'run-start running',
    'tool-call-start',
    'tool-call-end sizes succeeded',
    'tool-call-start',
    'tool-call-end wait unknown',
    'run-end succeeded',
  ]);
});

test.each([
  [[], 2, 'Name one module'],
  [[shop, '--port', '80'], 2, '--port needs --http'],
  [[shop, '--http', '--port', 'web'], 2, '--port takes a number'],
  [['missing.mjs'], 1, 'missing.mjs. Give an absolute path'],
  [[join(root, 'missing.mjs')], 1, 'There is no file'],
  [[join(root, 'dist/runtime.js')], 1, 'exports no tools'],
])('a mistake on the command line is named: %j', async (args, code, message) => {
  const server = startNode([cli, 'serve', ...args]);
  expect((await server.ended).code).toBe(code);
  expect(server.stderr()).toContain(message);
});

test('in a project with no optional peers, the proxy works and the rest says what to install', async () => {
  const cwd = scratchFolder();
  const installed = join(cwd, 'node_modules/onrecord');
  const install = (name: string) => {
    mkdirSync(dirname(join(cwd, 'node_modules', name)), { recursive: true });
    symlinkSync(join(root, 'node_modules', name), join(cwd, 'node_modules', name));
  };
  for (const path of ['dist', 'package.json'])
    cpSync(join(root, path), join(installed, path), { recursive: true, filter: (file) => !file.endsWith('.d.ts') });
  Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).dependencies).forEach(install);
  const source = `import { tool } from 'onrecord';\nexport const tools = [tool({ name: 'hello', execute: () => 'hi' })];`;
  writeFileSync(join(cwd, 'tools.mjs'), source);
  // No type stripper takes an enum, and with no package.json this file is CommonJS.
  writeFileSync(join(cwd, 'tools.ts'), `${source}\nenum Unused { A }`);
  const onrecord = (...args: string[]) => startNode([join(installed, 'dist/cli/main.js'), ...args], { cwd });
  const complaint = async (process: ReturnType<typeof startNode>) => [(await process.ended).code, process.stderr()];

  const proxy = onrecord('proxy', '--', process.execPath, fixture('plain-server.mjs'));
  expect((await proxy.ask(callText('echo', '{"ids":"[1]"}'))).result.content[0].text).toContain('{"ids":[1]}');
  expect(await complaint(onrecord('serve', 'tools.mjs'))).toEqual([
    1,
    expect.stringContaining('npm install @modelcontextprotocol/server'),
  ]);
  expect(await complaint(onrecord('serve', 'tools.ts'))).toEqual([
    1,
    expect.stringContaining('npm install --save-dev tsx'),
  ]);
  const connecting = startNode(['-e', `import('onrecord/mcp').then((mcp) => mcp.connectMcp({ command: 'node' }))`], {
    cwd,
  });
  expect(await complaint(connecting)).toEqual([1, expect.stringContaining('npm install @modelcontextprotocol/client')]);

  ['tsx', '@modelcontextprotocol/server'].forEach(install);
  const server = onrecord('serve', 'tools.ts');
  await server.ask(initializeText);
  expect((await server.ask(callText('hello'))).result.content[0].text).toBe('hi');
});
