import { describe, expect, test } from 'vitest';
import { callText, cli, DEEP, MIB, referenceServer, scratchFolder, startNode, stdioClient } from './processes.js';

const proxied = (args: string[], flags: string[] = []) => [cli, 'proxy', ...flags, '--', process.execPath, ...args];
const script = (code: string, flags?: string[]) => startNode(proxied(['-e', code], flags));
const GUARD = ['--require-source', 'writes'];
const ping = (id: number | string) => `{"jsonrpc":"2.0","method":"ping","id":${id}}\n`;
/** With its id last, as the official clients write it. */
const longCall = `{"method":"tools/call","params":{"name":"pay","arguments":{"id":9,"a":"\\"${'x'.repeat(65 * MIB)}"}},"id":1}\n`;
const idsAndKinds = (proxy: ReturnType<typeof startNode>) =>
  proxy.messages().map(({ id, error }) => [id, error ? (error.data?.['onrecord/outcome'] ?? 'error') : 'result']);

describe('when the server dies, each request has exactly one answer', () => {
  const answering = (text: string) =>
    `process.stdin.once('data', () => process.stdout.write(${text}, () => process.exit(3)))`;
  const long = `'{"result":{"id":2,"a":"' + 'x'.repeat(${65 * MIB})`;

  test.each([
    ['a 65 MiB answer', `${long} + '"},"id":1}\\n'`, 'result'],
    ['a 65 MiB answer that is cut off', long, 'error'],
  ])('after %s', async (_, text, kind) => {
    const proxy = script(answering(text));
    proxy.child.stdin.write(ping(1) + ping(2));
    await proxy.ended;
    expect(idsAndKinds(proxy)).toEqual([
      [1, kind],
      [2, 'error'],
    ]);
  });

  test('after a last answer with no line break, which a client would never read', async () => {
    const proxy = script(answering(`'{"id":1,"result":{}}'`));
    proxy.child.stdin.write(ping(1));
    await proxy.ended;
    expect(proxy.stdout().toString()).toBe('{"id":1,"result":{}}\n');
  });

  test.each([
    ['that it has read', `process.stdin.on('data', (chunk) => chunk.includes(10) && process.exit(3))`, 'unknown'],
    ['that it has only begun to read', `process.stdin.once('data', () => process.exit(3))`, 'error'],
  ])('with a 65 MiB call %s', async (_, code, kind) => {
    const proxy = script(code);
    proxy.child.stdin.write(longCall + ping(2));
    expect((await proxy.ended).code).toBe(3);
    expect(idsAndKinds(proxy)).toEqual([
      [1, kind],
      [2, 'error'],
    ]);
  });

  test('with two that have the same id', async () => {
    const proxy = script(answering(`''`));
    proxy.child.stdin.write(ping(1) + ping(1));
    await proxy.ended;
    expect(idsAndKinds(proxy)).toHaveLength(2);
  });
});

test('nesting 20,000 deep, wherever it is, passes through', async () => {
  const server = `
    const tools = '[{"name":"a","inputSchema":{"type":D}},{"name":"b","inputSchema":{"properties":{"x":{"enum":D}}}}]';
    const deep = '['.repeat(20000) + ']'.repeat(20000);
    require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      const result = method === 'tools/list' ? '{"tools":' + tools + '}' : '{"content":[],"structuredContent":{"a":D}}';
      if (method) console.log('{"id":' + JSON.stringify(id) + ',"result":' + result.replaceAll('D', deep) + '}');
    });`;
  const proxy = script(server, GUARD);
  const lines = [
    callText('a', `{},"_meta":{"io.modelcontextprotocol/clientInfo":${DEEP}}`, 1),
    callText('b', `{"x":${DEEP}}`, 2),
    `{"id":3,"method":"resources/read","params":{"uri":${DEEP}}}`,
    `{"id":"form","result":{"action":"accept","content":{"a":${DEEP}}}}`,
    ping(4),
  ];
  proxy.child.stdin.end(lines.join('\n'));
  expect((await proxy.ended).code).toBe(0);
  expect(idsAndKinds(proxy).sort()).toEqual([1, 2, 3, 4].map((id) => [id, 'result']));
});

describe('what waits is bounded', () => {
  const large = (name: string) => (id: number) => `${callText(name, `{"note":"${'x'.repeat(15 * MIB)}"}`, id)}\n`;

  test('while the server does not list its tools', async () => {
    const proxy = script('process.stdin.resume()');
    expect(await proxy.writeUntilBlocked(large('pay'), 14)).toBeLessThan(14);
  });

  test('behind a hung tool, also for the guard', async () => {
    const noList = `process.stdin.once('data', (line) => console.log(JSON.stringify({ id: JSON.parse(line).id, error: {} })))`;
    const proxy = startNode(['--max-old-space-size=160', ...proxied(['-e', noList], GUARD)]);
    for (let id = 1; id <= 12; id++) {
      await Promise.race([new Promise((resolve) => proxy.child.stdin.write(large('hang')(id), resolve)), proxy.ended]);
    }
    proxy.child.stdin.end();
    expect((await proxy.ended).code).toBe(0);
    expect(idsAndKinds(proxy)).toEqual(Array.from({ length: 12 }, (_, index) => [index + 1, 'unknown']));
  });

  test('when the server answers nothing', async () => {
    const proxy = script('process.stdin.resume()');
    const pings = Array.from({ length: 100_001 }, (_, id) => ping(id));
    expect(await proxy.ask(pings.join(''))).toMatchObject({
      id: 100_000,
      error: { message: expect.stringContaining('not sent') },
    });
  });
});

describe('in front of a real server', () => {
  test('progress crosses it, and a death in mid-call is unknown', async () => {
    const { client } = await stdioClient(proxied([referenceServer('server-everything')], GUARD));
    const reports: unknown[] = [];
    const call = { name: 'trigger-long-running-operation', arguments: { duration: '100', steps: '2000' } };
    // The proxy passes the signal on to its server.
    const onprogress = (report) => reports.push(report) === 2 && process.kill(client.transport.pid, 'SIGTERM');
    await expect(client.callTool(call, { onprogress })).rejects.toMatchObject({
      message: expect.stringContaining('may or may not have taken effect'),
      data: { 'onrecord/outcome': 'unknown' },
    });
    expect(reports.slice(0, 2)).toMatchObject([1, 2].map((progress) => ({ progress, total: 2000 })));
  });

  test('a write of 65 MiB, which is more than server-filesystem reads, gets an answer', async () => {
    const folder = scratchFolder();
    const { client } = await stdioClient(proxied([referenceServer('server-filesystem'), folder]));
    const call = { name: 'write_file', arguments: { path: `${folder}/a.txt`, content: 'x'.repeat(65 * MIB) } };
    await expect(client.callTool(call, { timeout: 20_000 })).rejects.toThrow('before it answered');
  });
});
