import { tool } from 'onrecord';
import { connectMcp, serveHttp } from 'onrecord/mcp';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, fixture, startNode } from './processes.js';

async function start({ port = '0', status = '404', form = 'stream' } = {}) {
  const server = startNode([fixture('session-server.mjs'), port, status, form]);
  const chosen = await server.nextLine();
  const ran = (name) => server.stderr().split(`ran ${name}`).length - 1;
  const restart = async () => {
    server.child.kill('SIGKILL');
    await server.ended;
    return start({ port: chosen, status });
  };
  return { ...server, url: `http://127.0.0.1:${chosen}/mcp`, ran, restart };
}

async function connect({ url }, options) {
  const connection = await connectMcp({ url, ...options });
  onTestFinished(connection.close);
  return connection;
}

test.each(['404', '400'])(
  'after a restart and a %s, calls share one new session, and the one that was under way is not repeated',
  async (status) => {
    const first = await start({ status });
    const { tools } = await connect(first);
    const hanging = expect(tools.hang.invoke({})).rejects.toThrow('connection to the MCP server broke');
    await eventually(() => expect(first.ran('hang')).toBe(1));
    const second = await first.restart();
    await hanging;
    expect(await Promise.all([1, 2, 3].map(() => tools.pay.invoke({})))).toEqual(['1', '1', '1']);
    await eventually(() => expect([second.ran('pay'), second.ran('hang')]).toEqual([3, 0]));
  },
);

test('our own server is used again after a restart, and still hears of a cancellation', async () => {
  const signals = [];
  const tools = [tool({ name: 'wait', execute: (_, { signal }) => new Promise(() => signals.push(signal)) })];
  const first = await serveHttp({ name: 'bank', tools, port: 0 });
  const { wait } = (await connect(first, { headers: { connection: 'close' } })).tools;
  await first.close();
  onTestFinished((await serveHttp({ name: 'bank', tools, port: Number(new URL(first.url).port) })).close);
  const abort = new AbortController();
  const waiting = expect(wait.invoke({}, { signal: abort.signal })).rejects.toThrow('Enough.');
  await eventually(() => expect(signals).toHaveLength(1));
  abort.abort(new Error('Enough.'));
  await waiting;
  await eventually(() => expect(signals[0].aborted).toBe(true));
});

test('a listing starts a new session too, and a call in the ended one still gets its answer', async () => {
  const server = await start();
  const { tools, listTools } = await connect(server);
  const slow = tools.slow.invoke({});
  await eventually(() => expect(server.ran('slow')).toBe(1));
  await tools.forget.invoke({});
  expect(await listTools()).toHaveProperty('pay');
  expect(await slow).toBe('Done at last.');
});

test('a call that finds no new session has failed, and the next one tries again', async () => {
  let trouble;
  const sent = [];
  const troubled = (url, init) => {
    const { method } = JSON.parse(init.body ?? '{}');
    if (method === 'tools/call') sent.push(method);
    return trouble && trouble.method === method ? new Response('', trouble) : fetch(url, init);
  };
  const { tools } = await connect(await start(), { fetch: troubled });
  await tools.forget.invoke({});
  trouble = { method: 'initialize', status: 504 };
  expect(await tools.pay.invoke({})).toMatchObject({ message: expect.stringContaining('was not sent') });
  trouble = undefined;
  expect(await tools.pay.invoke({})).toBe('1');

  for (const [status, sends, words] of [
    [404, 2, 'turned the call away'],
    [400, 1, 'turned the call away'],
    [408, 1, 'got no answer'],
    [502, 1, 'got no answer'],
  ]) {
    sent.length = 0;
    trouble = { method: 'tools/call', status };
    expect((await tools.pay.invoke({}).catch((error) => error)).message).toContain(words);
    expect(sent).toHaveLength(sends);
  }
});

test("a call outlasts the limits of Node's fetch, and still goes through the application's dispatcher", async () => {
  const servers = await Promise.all([start(), start({ form: 'json' })]);
  const connections = await Promise.all(servers.map((server) => connect(server)));
  const before = getGlobalDispatcher();
  const origins = new Set();
  // The same limits as by default, at 1 ms in place of 300 s. Undici looks at them about once a second.
  const hasty = new Agent({ headersTimeout: 1, bodyTimeout: 1 }).on('connect', (origin) => origins.add(`${origin}`));
  setGlobalDispatcher(hasty);
  onTestFinished(() => setGlobalDispatcher(before));
  const answers = await Promise.all(connections.map(({ tools }) => tools.slow.invoke({})));
  expect(answers).toEqual(['Done at last.', 'Done at last.']);
  expect(origins.size).toBe(2);
});

test('a call that is given up on leaves no request open', async () => {
  const server = await start();
  const { tools } = await connect(server);
  const abort = new AbortController();
  const hanging = expect(tools.hang.invoke({}, { signal: abort.signal })).rejects.toThrow('Enough.');
  await eventually(() => expect(server.ran('hang')).toBe(1));
  abort.abort(new Error('Enough.'));
  await hanging;
  await eventually(() => expect(server.stderr()).toContain('left early'));
  expect(await tools.pay.invoke({})).toBe('1');
});
