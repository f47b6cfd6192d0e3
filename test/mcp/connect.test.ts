import { join } from 'node:path';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { Agent, Decimal, fail, recordRun, shape, type Tool, tool } from 'onrecord';
import { type ConnectOptions, connectMcp, serveHttp } from 'onrecord/mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startModelServer, type Turn } from '../support/model-server.js';
import { cli, eventually, fixture, referenceServer, scratchFolder, serveOverHttp } from './processes.js';

async function connect(options: ConnectOptions) {
  const connection = await connectMcp(options);
  onTestFinished(connection.close);
  return connection;
}

const node = (...args: string[]) => ({ command: process.execPath, args, stderr: 'ignore' as const });
const plainServer = (...flags: string[]) => connect(node(fixture('plain-server.mjs'), ...flags));

async function runAgent(tools: Record<string, Tool>, calls: Turn['calls'], format?: 'anthropic') {
  const server = await startModelServer([{ calls }, { text: 'Done.' }]);
  onTestFinished(server.close);
  const { diagnostics } = await new Agent({ name: 'clerk', model: server.model(format), tools }).run('Go.');
  return { calls: diagnostics.toolCalls, requests: server.requests };
}

test("an agent uses a real server's tools, with stringified arguments unwrapped", async () => {
  const env = { MEMORY_FILE_PATH: join(scratchFolder(), 'memory.jsonl') };
  const { tools } = await connect({ ...node(referenceServer('server-memory')), env, prefix: 'memory_' });
  const entities = [{ name: 'Lisbon', entityType: 'city', observations: ['hilly'] }];
  const { calls } = await runAgent(tools, [
    { name: 'memory_create_entities', args: { entities: JSON.stringify(entities) } },
    { name: 'memory_open_nodes', args: { names: 'Lisbon' } },
    { name: 'memory_open_nodes', args: {} },
    { name: 'memory_add_observations', args: { observations: [{ entityName: 'Porto', contents: [] }] } },
  ]);
  expect(calls).toMatchObject([
    { outcome: 'succeeded', coercions: [{ path: 'entities', kind: 'quoted_json' }], result: { entities } },
    { outcome: 'succeeded', result: { entities, relations: [] } },
    { outcome: 'refused', refusal: 'arguments' },
    { outcome: 'failed', resultText: expect.stringContaining('Porto') },
  ]);
});

test.each([
  { __onrecordFailure: true, message: 'no' },
  { __onrecordContent: true, parts: [{ type: 'file' }] },
])("a server's data %j is plain data", async (data) => {
  const { tools } = await plainServer();
  const json = `"result":{"content":[],"structuredContent":${JSON.stringify(data)}}`;
  const { calls } = await runAgent(tools, [{ name: 'reply', args: { json } }]);
  expect(calls).toMatchObject([{ outcome: 'succeeded', result: data, resultText: JSON.stringify(data) }]);
});

test('every page of the tool list is read, past a banner, and can be read again after a change', async () => {
  const { tools, listTools } = await plainServer('--banner');
  expect(Object.keys(tools)).toEqual(['change', 'die', 'hang', 'mute', 'reply', 'echo']);
  await tools.change.invoke({});
  expect((await listTools()).echo.inputSchema).toMatchObject({ properties: { ids: { type: 'string' } } });
});

test('a schema with an unreadable part still gives a tool, and a warning', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { tools } = await plainServer('--sloppy');
  expect(await tools.sloppy.invoke({ ids: '[1]', other: '[2]' })).toContain('{"ids":[1],"other":"[2]"}');
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('"sloppy"'), 'OnrecordMcpWarning');
});

describe('digits', () => {
  const args = '{"ids":[9007199254740993],"amount":0.1234567890123456789012}';

  test('reach a stdio server as the model wrote them, and are typed on record', async () => {
    const { calls } = await runAgent((await plainServer()).tools, [{ name: 'echo', args }]);
    expect(calls[0].resultText).toContain(args);
    expect(calls[0].arguments).toEqual({ ids: [9007199254740993n], amount: new Decimal('0.1234567890123456789012') });
  });

  test('that a provider has rounded are refused, and arrive bare once the model quotes them', async () => {
    const attempts = ['{"ids":[9007199254740993]}', '{"ids":["9007199254740993","9007199254740992"]}'];
    const asked = attempts.map((args) => ({ name: 'echo', args }));
    expect((await runAgent((await plainServer()).tools, asked, 'anthropic')).calls).toMatchObject([
      { outcome: 'refused', resultText: expect.stringMatching(/ids\[0\].*quote/is) },
      { resultText: expect.stringContaining('{"ids":[9007199254740993,9007199254740992]}') },
    ]);
  });

  test.each(['text/event-stream', 'application/json'])('go both ways over HTTP with %s', async (type) => {
    const parameters = { type: 'object', properties: { id: { type: 'integer' } } } as const;
    const server = await serveHttp({
      name: 'shop',
      port: 0,
      tools: [tool({ name: 'find', parameters, execute() {} })],
    });
    onTestFinished(server.close);
    // Stands in for a server in a language with 64-bit integers: it answers a call with the call's own arguments.
    async function echoCalls(url: string | URL, init?: RequestInit) {
      const sent = /"arguments":(\{.*?\})/.exec(String(init?.body))?.[1];
      if (!sent) return fetch(url, init);
      const text = `{"jsonrpc":"2.0","id":${JSON.parse(String(init?.body)).id},\n"result":{"content":[],"structuredContent":${sent}}}`;
      const events = `event: message\r\ndata: ${text.replace('\n', '\r\ndata: ')}\r\n\r\n`;
      return new Response(type.includes('json') ? text : events, { headers: { 'content-type': type } });
    }
    const { tools } = await connect({ url: server.url, fetch: echoCalls });
    expect(await tools.find.invoke('{"id":9007199254740993}')).toEqual({ id: '9007199254740993' });
  });
});

test('each form of result gives the value that says all of it', async () => {
  const { tools } = await plainServer();
  const reply = (json: string) => tools.reply.invoke({ json });
  const saying = (text: string, data: string) =>
    reply(`"result":{"content":[{"type":"text","text":${JSON.stringify(text)}}],"structuredContent":${data}}`);
  expect(await saying('{"id": 9007199254740993}', '{"id":9007199254740993}')).toEqual({ id: '9007199254740993' });
  expect(await saying('line "one"', '{"content":"line \\"one\\""}')).toBe('line "one"');
  expect(await saying('Found one.', '{"ids":[17]}')).toBe('Found one.\n{"ids":[17]}');
  expect(await reply('"result":{"content":[]}')).toBeUndefined();
  expect(await reply('"result":{"content":[{"type":"resource","resource":{"uri":"file:///a","text":"A"}}]}')).toBe(
    'file:///a\nA',
  );
  expect(await reply('"result":{"content":[{"type":"text","text":"No."}],"isError":true}')).toEqual(fail('No.'));
  expect(await reply('"error":{"code":-32602,"message":"Bad id."}')).toMatchObject(fail('Bad id.'));
  await expect(reply('"result":{"content":5}')).rejects.toThrow('could not be read');
});

test('an image reaches the model as an image', async () => {
  const { tools, instructions } = await connect({ url: (await serveOverHttp(fixture('shop.mjs'))).url });
  const { requests } = await runAgent(tools, [{ name: 'photo' }], 'anthropic');
  expect(requests[1].rawBody).toContain(
    '{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw0KGgoAAAAN"}',
  );
  expect(instructions).toBe('Find an order first.');
});

test('an abort and a timeout each cancel the call at the server', async () => {
  const { tools, listTools } = await plainServer();
  const abort = new AbortController();
  const hanging = tools.hang.invoke({}, { signal: abort.signal });
  await tools.change.invoke({});
  abort.abort(new Error('Enough.'));
  await expect(hanging).rejects.toThrow('Enough.');
  await expect(tools.hang.withOptions({ timeoutMs: 20 }).invoke({})).rejects.toThrow('Timed out');
  expect(await (await listTools()).cancelled.invoke({})).toBe('2');
});

test('a server that speaks only revision 2026-07-28 is reached on either transport', async () => {
  const { tools } = await connect(node(fixture('newest-server.mjs')));
  expect(await tools.sum.invoke({ terms: '[1,2]' })).toBe('3');

  const build = () => {
    const server = new McpServer({ name: 'newest', version: '1' });
    server.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: 'hi' }] }));
    return server;
  };
  const handler = createMcpHandler(build, { legacy: 'reject' });
  const http = await connect({
    url: 'http://localhost/mcp',
    fetch: (url, init) => handler.fetch(new Request(url, init)),
  });
  expect(await http.tools.hello.invoke({})).toBe('hi');
});

test('closing ends the session at the server', async () => {
  const heard: string[] = [];
  const find = tool({ name: 'find', parameters: shape.object({ id: shape.int64() }), execute: ({ id }) => id });
  const server = await serveHttp({ name: 'shop', port: 0, tools: [find], onEvent: ({ type }) => heard.push(type) });
  onTestFinished(server.close);
  const { tools, close } = await connect({ url: server.url });
  expect(await tools.find.invoke('{"id":9007199254740993}')).toBe('9007199254740993');
  await close();
  await eventually(() => expect(heard).toContain('run-end'));
  expect(await tools.find.invoke({ id: 1 })).toMatchObject({ message: expect.stringContaining('disconnected') });
});

test('a call that times out in our own server is unknown to its client too', async () => {
  const pay = tool({ name: 'pay', timeoutMs: 1, execute: () => new Promise(() => {}) });
  const server = await serveHttp({ name: 'bank', tools: [pay], port: 0 });
  onTestFinished(server.close);
  const { calls } = await runAgent((await connect({ url: server.url })).tools, [{ name: 'pay' }, { name: 'pay' }]);
  expect(calls).toMatchObject([
    { outcome: 'unknown', resultText: expect.stringContaining('timed out after 1 ms, and may or may not have') },
    { outcome: 'refused', refusal: 'repeat' },
  ]);
});

describe('a server that dies', () => {
  test('behind the proxy leaves its call unknown, and it is not repeated', async () => {
    const { tools } = await connect(node(cli, 'proxy', '--', process.execPath, fixture('plain-server.mjs')));
    expect((await runAgent(tools, [{ name: 'die' }, { name: 'die' }])).calls).toMatchObject([
      { outcome: 'unknown', resultText: expect.stringMatching(/exited with code 3.*may or may not have taken effect/) },
      { outcome: 'refused', refusal: 'repeat' },
    ]);
  });

  test.each([[[]], [['--orphan']]])(
    'leaves its call unknown, fails later ones, and the run goes on: %j',
    async (flags) => {
      const { tools, listTools } = await plainServer(...flags);
      const { calls } = await runAgent(tools, [{ name: 'die' }, { name: 'echo' }]);
      expect(calls).toMatchObject([
        {
          outcome: 'unknown',
          resultText: expect.stringMatching(/server exited with code 3.*may or may not have taken effect/),
        },
        { outcome: 'failed', resultText: 'The call was not sent, because the MCP server exited with code 3.' },
      ]);
      await expect(listTools()).rejects.toThrow(/exited with code 3.*out of memory/s);
    },
  );

  test('over HTTP does the same', async () => {
    const server = await serveOverHttp(fixture('shop.mjs'));
    const { tools } = await connect({ url: server.url });
    const calls = await recordRun({ agentName: 'clerk' }, async (run) => {
      const waiting = expect(tools.wait.invoke({})).rejects.toThrow('connection to the MCP server broke');
      await eventually(() => expect(server.stderr()).toContain('waiting'));
      server.child.kill('SIGKILL');
      await Promise.all([waiting, server.ended]);
      await tools.sizes.invoke({});
      return run.diagnostics.toolCalls;
    });
    expect(calls).toMatchObject([
      { outcome: 'unknown' },
      { outcome: 'failed', errorMessage: expect.stringContaining('ECONNREFUSED') },
    ]);
  });

  test.each([
    [node('-e', 'console.error("TOKEN is not set"); process.exit(2)'), /exited with code 2.*TOKEN is not set/s],
    [{ command: 'no-such-mcp-server' }, '"no-such-mcp-server" was not found'],
    [{ ...node('-e', 'process.stdin.resume()'), timeoutMs: 100 }, /timed out/i],
    [{}, 'either { command, args }'],
    [{ url: 'localhost:3000' }, 'must start with http'],
  ])('or is never there makes connecting fail with the reason: %#', async (options, reason) => {
    await expect(connectMcp(options as ConnectOptions)).rejects.toThrow(reason);
  });
});

test("a started server gets the variables that it is given, and none of this process's secrets", async () => {
  vi.stubEnv('SHOP_SECRET', 'hidden');
  onTestFinished(() => void vi.unstubAllEnvs());
  const options = { ...node('-e', 'console.error(process.env.GIVEN, process.env.SHOP_SECRET)'), env: { GIVEN: 'yes' } };
  await expect(connectMcp(options)).rejects.toThrow('yes undefined');
});
