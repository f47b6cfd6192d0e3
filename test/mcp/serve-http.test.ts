import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, type RequestOptions, request } from 'node:http';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import {
  callsTo,
  inFlightDiagnostics,
  observeRuns,
  recordRun,
  requireSuccess,
  shape,
  tool,
  toolContent,
} from 'onrecord';
import { createHttpHandler, type ServeHttpOptions, serveHttp } from 'onrecord/mcp';
import { storeRuns } from 'onrecord/store';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bareSession, gate, HEADERS, serveTools } from './http-server.js';
import { callText, eventually, httpClient, initializeText, NEWEST, scratchFolder, told } from './processes.js';

const find = tool({
  name: 'find',
  parameters: shape.object({ id: shape.int64() }),
  execute: ({ id }) => `order ${id}`,
});
const ship = tool({ name: 'ship', execute: () => 'shipped' }).withCheck(requireSuccess(find));
const refund = tool({ name: 'refund', execute: () => 'refunded' }).withCheck((_, record) =>
  callsTo(record, 'refund').some((call) => call.succeeded) ? { refuse: 'It is refunded already.' } : undefined,
);

const serve = (options: Partial<ServeHttpOptions> = {}) => serveTools({ tools: [find, ship, refund], ...options });

test("a server's metadata is on its clients' runs, and a bad value is refused at the start", async () => {
  const server = await serve({ metadata: { release: '1.4' } });
  await told(await httpClient(server.url), 'find', { id: 1 });
  await server.close();
  expect(server.ended()).toMatchObject([{ metadata: { release: '1.4' } }]);
  await expect(serve({ metadata: { release: Number.NaN } })).rejects.toThrow('metadata.release must be');
});

test('an unquoted big integer keeps every digit, alone and in a batch', async () => {
  const { post } = await bareSession((await serve()).url);
  expect((await post(callText('find', '{"id":9007199254740993}'))).text).toContain('order 9007199254740993');
  const batch = `[${callText('find', '{"id":9007199254740995}', 1)}, ${callText('find', '{"id":-9007199254740997}', 2)}]`;
  expect((await post(batch)).text).toMatch(/order 9007199254740995.*order -9007199254740997/s);
});

test("a check sees its own client's calls and no other's", async () => {
  const { url } = await serve();
  const [first, second] = [await httpClient(url), await httpClient(url)];
  await told(first, 'find', { id: 1 });
  expect(await told(second, 'ship')).toContain('No call of find is on record');
  expect(await told(first, 'ship')).toBe('shipped');
});

test('calls that are sent at once run in order, so only one of two refunds passes its check', async () => {
  const slowRefund = refund.withCheck(() => nextTurn());
  const { post } = await bareSession((await serve({ tools: [slowRefund] })).url);
  const { text } = await post(`[${callText('refund', '{}', 1)},${callText('refund', '{}', 2)}]`);
  expect(text).toMatch(/"refunded".*refunded already/s);
});

test('with toolConcurrency raised, calls overlap, and a record that fills up cuts none of them off', async () => {
  const { open, opened } = gate();
  const tools = [tool({ name: 'wait', execute: () => opened }), tool({ name: 'release', execute: open }), find];
  const server = await serve({ tools, toolConcurrency: 3, maxRecordCalls: 2 });
  const { post } = await bareSession(server.url);
  await post(`[${callText('wait', '{}', 1)},${callText('release', '{}', 2)},${callText('find', '{"id":1}', 3)}]`);
  await server.close();
  expect(server.ended().map((run) => run.toolCalls.map((call) => call.outcome))).toEqual([
    ['succeeded', 'succeeded'],
    ['succeeded'],
  ]);
});

test("a client's run reaches process-wide observers, and is no part of the run that started the server", async () => {
  const heard: string[] = [];
  onTestFinished(observeRuns(({ type, agentName, depth }) => agentName === 'shop' && heard.push(`${type} ${depth}`)));
  await recordRun({ agentName: 'outer' }, async () => {
    const server = await serve();
    await told(await httpClient(server.url), 'find', { id: 1 });
    await server.close();
  });
  expect(heard).toEqual(['run-start 0', 'tool-call-start 0', 'tool-call-end 0', 'run-end 0']);
});

test('the store has each call while its client is still connected, also after a record has filled up', async () => {
  const store = storeRuns({ path: join(scratchFolder(), 'runs.db') });
  onTestFinished(() => store.close());
  const client = await httpClient((await serve({ maxRecordCalls: 2 })).url);
  for (const id of [1, 2, 3]) await told(client, 'find', { id });
  const stored = () => store.list().flatMap(({ runId }) => store.get(runId)?.toolCalls ?? []);
  await eventually(() =>
    expect(
      stored()
        .map((call) => call.arguments?.id)
        .sort(),
    ).toEqual([1n, 2n, 3n]),
  );
});

test('a cancelled call frees its stream', async () => {
  const started = gate();
  const wait = tool({ name: 'wait', execute: () => new Promise(started.open) });
  const { send, post } = await bareSession((await serve({ tools: [wait] })).url);
  const stream = await send(callText('wait', '{}', 8));
  await started.opened;
  await post('{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":8}}');
  expect(await stream.text()).not.toContain('data:');
});

test('a call that needs approval is refused unless the approver agrees', async () => {
  const tools = [find.withOptions({ needsApproval: true })];
  expect(await told(await httpClient((await serve({ tools })).url), 'find', { id: 1 })).toContain('needs approval');
  const client = await httpClient((await serve({ tools, approve: (request) => request.arguments.id === 1n })).url);
  expect([await told(client, 'find', { id: 1 }), await told(client, 'find', { id: 2 })]).toEqual([
    'order 1',
    expect.stringContaining('denied'),
  ]);
});

test('audio, other files and links become the content blocks for them', async () => {
  const parts = [
    { type: 'file', data: 'AAAA', mediaType: 'audio/wav' },
    { type: 'file', data: 'BBBB', mediaType: 'application/pdf', filename: 'a b.pdf' },
    { type: 'file', data: 'https://example.com/c.pdf', mediaType: 'application/pdf' },
  ] as const;
  const { url } = await serve({ tools: [tool({ name: 'files', execute: () => toolContent(parts) })] });
  expect((await (await httpClient(url)).callTool({ name: 'files' })).content).toMatchObject([
    { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' },
    { type: 'resource', resource: { uri: 'attachment:a%20b.pdf', blob: 'BBBB' } },
    { type: 'resource_link', uri: 'https://example.com/c.pdf' },
  ]);
});

describe('a full record', () => {
  const count = tool({ name: 'count', execute: () => inFlightDiagnostics.current?.toolCalls.length });
  const small = find
    .withOptions({ name: 'small' })
    .withCheck(({ id }) => (id > 9n ? { refuse: 'Too big.' } : undefined));
  const tools = [find, refund, count, small];

  test.each([{ maxRecordCalls: 2 }, { maxRecordSize: 20 }])(
    'lets no check pass on what is left of it: %j',
    async (limit) => {
      const server = await serve({ tools, ...limit });
      const client = await httpClient(server.url);
      expect(await told(client, 'refund')).toBe('refunded');
      await told(client, 'find', { id: 1 });
      expect(await told(client, 'refund')).toMatch(/not run.*earlier calls were dropped.*reconnect/);
      expect(await told(client, 'count')).toContain('earlier calls were dropped');
      expect(await told(client, 'small', { id: 2 })).toBe('order 2');
      expect(await told(await httpClient(server.url), 'count')).toBe('0');
      await server.close();
      expect(server.ended().flatMap((run) => run.toolCalls)).toHaveLength(6);
    },
  );

  test('lets no check in a sub-agent pass on it either', async () => {
    const delegate = tool({
      name: 'delegate',
      execute: () =>
        recordRun({ agentName: 'assistant' }, (run) => callsTo(run.diagnostics, 'refund', { parentRuns: true }).length),
    });
    const client = await httpClient((await serve({ tools: [refund, delegate], maxRecordCalls: 2 })).url);
    await told(client, 'refund');
    expect(await told(client, 'delegate')).toBe('1');
    expect(await told(client, 'delegate')).toContain('earlier calls were dropped');
  });

  test('is forgotten on request, except for calls whose outcome is unknown', async () => {
    const slow = tool({ name: 'slow', execute: () => new Promise(() => {}), timeoutMs: 1 });
    const { url } = await serve({ tools: [...tools, slow], maxRecordCalls: 2, whenRecordIsFull: 'forget' });
    const client = await httpClient(url);
    expect(await told(client, 'slow')).toContain('timed out');
    expect([await told(client, 'count'), await told(client, 'count')]).toEqual(['1', '0']);
    expect(await told(client, 'slow')).toContain('cut off earlier');
  });

  test('is freed, and so is that of an abandoned session', async () => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    const results: WeakRef<object>[] = [];
    const make = tool({ name: 'make', execute: () => results[results.push(new WeakRef({})) - 1]?.deref() });
    const alive = () => {
      collect();
      return results.filter((result) => result.deref()).length;
    };
    const { url, close } = await serveHttp({
      name: 'shop',
      tools: [make],
      port: 0,
      maxRecordCalls: 10,
      maxSessions: 1,
    });
    onTestFinished(close);
    const { post } = await bareSession(url);
    for (let call = 0; call < 55; call++) await post(callText('make'));
    await eventually(() => expect(alive()).toBe(5));
    await bareSession(url);
    await eventually(() => expect(alive()).toBe(0));
  });
});

describe('sessions', () => {
  test('one that is idle ends with its run, and its client is told so', async () => {
    const server = await serve({ idleTimeoutMs: 1000 });
    const { headers, post } = await bareSession(server.url);
    const stream = new AbortController();
    await fetch(server.url, { headers, signal: stream.signal });
    await post(callText('refund'));
    stream.abort();
    await eventually(() => expect(server.ended()).toHaveLength(1));
    expect(await post(callText('refund'))).toMatchObject({ status: 404, text: expect.stringContaining('has ended') });
  });

  test('at the limit, the longest idle makes room, and one with an open stream never does', async () => {
    const { url } = await serve({ maxSessions: 2 });
    const [listening, idle] = [await bareSession(url), await bareSession(url)];
    const streams = [await fetch(url, { headers: listening.headers })];
    const third = await bareSession(url);
    expect((await idle.post(callText('refund'))).status).toBe(404);
    expect((await listening.post(callText('refund'))).status).toBe(200);
    streams.push(await fetch(url, { headers: third.headers }));
    expect((await bareSession(url)).status).toBe(503);
    await Promise.all(streams.map((stream) => stream.body?.cancel()));
  });

  test('DELETE ends the run', async () => {
    const server = await serve();
    const { headers, post } = await bareSession(server.url);
    await post(callText('refund'));
    await fetch(server.url, { method: 'DELETE', headers });
    await eventually(() => expect(server.ended()).toMatchObject([{ status: 'succeeded' }]));
  });

  test('a client that prefers the revision without sessions falls back to one', async () => {
    const client = await httpClient((await serve()).url, { versionNegotiation: { mode: 'auto' } });
    await told(client, 'find', { id: 1 });
    expect(await told(client, 'ship')).toBe('shipped');
  });

  test('with sessionless, that revision is served, and a check that needs earlier calls refuses', async () => {
    const server = await serve({ sessionless: true });
    const client = await httpClient(server.url, NEWEST);
    expect(await told(client, 'find', { id: '7' })).toBe('order 7');
    expect(await told(client, 'refund')).toMatch(/not run.*has no session/);
    await eventually(() => expect(server.ended()).toHaveLength(2));
  });
});

describe('who is let in', () => {
  const statusWith = (url: string, headers: Record<string, string>) =>
    new Promise((resolve, reject) => {
      request(url, { method: 'POST', headers: { ...HEADERS, ...headers } }, (response) =>
        resolve(response.resume().statusCode),
      )
        .on('error', reject)
        .end(initializeText);
    });

  test('it listens on loopback, and turns away a foreign Host or Origin unless that is allowed', async () => {
    const { url } = await serve({ allowedHosts: ['tools.test'], allowedOrigins: ['app.test'] });
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    for (const headers of [
      { host: 'other.test' },
      { host: 'localhost.other.test' },
      { origin: 'https://other.test' },
      { origin: 'null' },
    ]) {
      expect(await statusWith(url, headers)).toBe(403);
    }
    for (const headers of [{}, { host: 'tools.test:8080' }, { origin: 'https://app.test' }]) {
      expect(await statusWith(url, headers)).toBe(200);
    }
  });

  test('authenticate turns a request away, or gives its calls their context', async () => {
    const whoami = tool({ name: 'whoami', execute: (_, call) => call.context });
    const authenticate = (request: Request) => request.headers.get('authorization') === 'Bearer a' && { user: 'a' };
    const { url } = await serve({ tools: [whoami], authenticate });
    expect(await statusWith(url, {})).toBe(401);
    expect(await told(await httpClient(url, {}, { authorization: 'Bearer a' }), 'whoami')).toBe('{"user":"a"}');
  });

  test('a bad request gets an error, and the session goes on', async () => {
    const { url } = await serve();
    const { post } = await bareSession(url);
    for (const body of ['', '{"jsonrpc"', 'null', '[]', '{"method":"tools/call","params":5}']) {
      expect((await post(body)).status).toBe(400);
    }
    expect((await fetch(url, { method: 'POST', headers: HEADERS, body: callText('refund') })).status).toBe(400);
    expect((await fetch(new URL('/other', url))).status).toBe(404);
    expect((await post(callText('refund'))).text).toContain('refunded');
  });
});

describe('a connection', () => {
  const answerTo = (url: string, options: RequestOptions, send: (sending: ClientRequest) => void) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      send(request(url, { method: 'POST', headers: HEADERS, ...options }, resolve).on('error', reject));
    });

  test('is kept after a whole request, and closed after one whose body was not read', async () => {
    const { url } = await serve();
    const whole = await answerTo(url, { path: url }, (sending) => sending.end(initializeText));
    expect([whole.resume().statusCode, whole.headers.connection]).toEqual([200, 'keep-alive']);
    const headers = { ...HEADERS, host: 'not a host' };
    const unread = await answerTo(url, { headers }, (sending) => sending.write('{'));
    expect([unread.resume().statusCode, unread.headers.connection]).toEqual([403, 'close']);
  });

  test('that drops before its answer aborts the request, and leaves no stream open in its session', async () => {
    const [arrived, aborted] = [gate(), gate()];
    async function authenticate({ method, signal }: Request) {
      if (method !== 'GET') return true;
      arrived.open();
      await once(signal, 'abort');
      aborted.open();
      return true;
    }
    const { url } = await serve({ authenticate, maxSessions: 1 });
    const { headers } = await bareSession(url);
    const leaving = request(url, { headers }).on('error', () => {});
    leaving.end();
    await arrived.opened;
    leaving.destroy();
    await aborted.opened;
    await eventually(async () => expect((await bareSession(url)).status).toBe(200));
  });
});

test('the handler answers web requests with no server of its own', async () => {
  const handler = await createHttpHandler({ name: 'shop', tools: [find] });
  const ask = () =>
    handler.fetch(
      new Request('http://localhost/any', {
        method: 'POST',
        headers: { ...HEADERS, host: 'localhost' },
        body: initializeText,
      }),
    );
  expect(await (await ask()).text()).toContain('"name":"shop"');
  await handler.close();
  expect((await ask()).status).toBe(503);
});

test.each([
  [{ host: '0.0.0.0' }, 'allowedHosts'],
  [{ allowedOrigins: ['https://app.test'] }, 'no scheme'],
  [{ maxRecordCalls: 0 }, 'maxRecordCalls must be'],
  [{ tools: [find, find] }, 'Two tools'],
])('a mistake in the options throws before anything listens: %#', async (options, message) => {
  await expect(serve(options)).rejects.toThrow(message);
});

test('a port that is taken is named', async () => {
  const port = Number(new URL((await serve()).url).port);
  await expect(serve({ port })).rejects.toThrow(`Port ${port} is in use`);
});
