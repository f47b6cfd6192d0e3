import { tool } from 'onrecord';
import { createHttpHandler } from 'onrecord/mcp';
import { expect, onTestFinished, test } from 'vitest';
import { bareSession, gate, HEADERS, serveTools } from './http-server.js';
import {
  callText,
  cli,
  DEEP,
  eventually,
  fixture,
  initializeText,
  MIB,
  startNode,
  stdioClient,
  told,
} from './processes.js';

const shop = [cli, 'serve', fixture('shop.mjs')];
const cancelText = (id: number) => `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":${id}}}`;
const large = `{"text":"${'x'.repeat(15 * MIB)}"}`;

test('large calls behind a hung tool are refused before they fill the heap, and each gets one answer', async () => {
  const server = startNode(['--max-old-space-size=192', ...shop]);
  await server.ask(initializeText);
  server.child.stdin.write(`${callText('wait', '{}', 1)}\n`);
  for (let id = 2; id <= 13; id++) {
    // Where in the message the bulk is makes no difference.
    const line = callText('sizes', id % 2 ? large : `{},"_meta":${large}`, id);
    await Promise.race([new Promise((resolve) => server.child.stdin.write(`${line}\n`, resolve)), server.ended]);
  }
  server.child.stdin.end();
  expect((await server.ended).code).toBe(0);
  const answers = server.messages().slice(1);
  expect(answers.sort((a, b) => a.id - b.id).map(({ id, result }) => `${id} ${result.content[0].text}`)).toEqual(
    Array.from({ length: 13 }, (_, index) => {
      const text = index === 0 ? 'may or may not' : index <= 4 ? 'not run' : 'not run. Too many large calls';
      return expect.stringMatching(`^${index + 1} .*${text}`);
    }),
  );
});

test('a call that is cancelled while it waits gives up its place', async () => {
  const server = startNode(shop);
  await server.ask(initializeText);
  const ids = Array.from({ length: 1000 }, (_, index) => index + 2);
  const lines = [callText('wait'), ...ids.map((id) => callText('sizes', '{}', id)), ...ids.map(cancelText)];
  await server.ask(`${lines.join('\n')}\n{"jsonrpc":"2.0","id":"ping","method":"ping"}`);
  await server.ask(`${callText('history', '{}', 2000)}\n{"jsonrpc":"2.0","id":"ping","method":"ping"}`);
  const { id, result } = await server.ask(cancelText(1));
  expect([id, JSON.parse(result.content[0].text)]).toEqual([2000, ['wait unknown', ...ids.map(() => 'sizes refused')]]);
});

test('a request that is too large is answered by its id, which the official client writes last', async () => {
  const { client } = await stdioClient(shop);
  const call = { name: 'sizes', arguments: { id: 99, text: `"},"id":98,\\${'x'.repeat(65 * MIB)}` } };
  await expect(client.callTool(call, { timeout: 30_000 })).rejects.toThrow('A message is at most');
  expect(await told(client, 'sizes')).toBe('[1,2]');
});

test('on stdio, deep nesting and odd ids cost no request its answer', async () => {
  const server = startNode(shop);
  await server.ask(initializeText);
  const deep = callText('sizes', `{},"_meta":{"a":${DEEP}}`, 1);
  const batch = `[{"id":${DEEP},"method":"ping"},${callText('sizes', '{}', '9007199254740993')},${deep}]`;
  server.child.stdin.end(`${batch}\n`);
  await server.ended;
  expect(server.messages().slice(1)).toMatchObject([{ id: null }, { error: {} }, { id: 1, result: {} }]);
  expect(server.stdout().toString()).toContain('"id":9007199254740993');
});

test('a client that does not read its answers is not read from', async () => {
  const server = startNode(['--max-old-space-size=400', ...shop]);
  await server.ask(initializeText);
  server.child.stdout.pause();
  // The id comes back in the answer.
  const ping = (index: number) => `{"jsonrpc":"2.0","method":"ping","id":"${index}${'x'.repeat(16 * MIB)}"}\n`;
  expect(await server.writeUntilBlocked(ping, 14)).toBeLessThan(14);
});

test('SIGTERM answers the call that runs as unknown, and those that wait as not run', async () => {
  const server = startNode(shop);
  await server.ask(`${initializeText}\n${callText('wait', '{}', 1)}\n${callText('sizes', '{}', 2)}`);
  await eventually(() => expect(server.stderr()).toContain('waiting'));
  server.child.kill('SIGTERM');
  await server.ended;
  const [, running, waiting, ...more] = server.messages().sort((a, b) => a.id - b.id);
  expect(running.result._meta).toEqual({ 'onrecord/outcome': 'unknown' });
  expect([waiting.result.content[0].text, more]).toEqual([expect.stringContaining('was not run'), []]);
});

test('over HTTP, a request whose id is in use does not get the answer of the other', async () => {
  const { open, opened } = gate();
  const { url } = await serveTools({ tools: [tool({ name: 'slow', execute: () => opened.then(() => 'first') })] });
  const session = await bareSession(url);
  const first = await session.send(callText('slow'));
  const second = await session.send(callText('slow'));
  open();
  expect(second.status).toBe(400);
  expect(await first.text()).toContain('first');
  expect((await session.post(callText('slow'))).status).toBe(200);
  expect((await session.post(callText('slow', `{},"_meta":{"a":${DEEP}}`))).text).toContain('first');
});

test('what waits is bounded across all HTTP sessions', async () => {
  const { url } = await serveTools({ tools: [tool({ name: 'hang', execute: () => new Promise(() => {}) })] });
  const body = callText('hang', `{},"_meta":{"a":"${'x'.repeat(52 * MIB)}"}`, 2);
  let last: Response | undefined;
  for (let count = 0; count < 5; count++) {
    const session = await bareSession(url);
    await session.send(callText('hang'));
    last = await session.send(body);
  }
  expect(await last?.text()).toContain('Too many large calls');
});

test('so are the bodies that are arriving, and a small one still gets in', async () => {
  const handler = await createHttpHandler({ name: 'shop', tools: [] });
  onTestFinished(handler.close);
  const headers = { ...HEADERS, host: 'localhost' };
  const post = (body: BodyInit) =>
    handler.fetch(
      new Request('http://localhost/mcp', { method: 'POST', headers, body, duplex: 'half' } as RequestInit),
    );
  const chunk = Buffer.alloc(64 * MIB);
  const stalled = gate();
  const holding = Array.from({ length: 4 }, () =>
    post(
      new ReadableStream({
        start: (body) => body.enqueue(chunk),
        pull: (body) => stalled.opened.then(() => body.error()),
      }),
    ),
  );
  const padded = initializeText + ' '.repeat(MIB);
  await eventually(async () => expect((await post(padded)).status).toBe(503));
  expect((await post(initializeText)).status).toBe(200);
  stalled.open();
  await Promise.allSettled(holding);
  expect((await post(padded)).status).toBe(200);
});
