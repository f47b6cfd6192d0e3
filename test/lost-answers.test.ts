import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { runInNewContext } from 'node:vm';
import axios from 'axios';
import { fail, recordRun, tool } from 'onrecord';
import pg from 'pg';
import * as undici from 'undici';
import { describe, expect, onTestFinished, test } from 'vitest';
import { paymentServer } from './support/payment-server.js';

/** The record of one call of a tool that does this. */
const callOf = (execute) =>
  recordRun({ agentName: 'clerk' }, async (run) => {
    await tool({ name: 'pay', execute })
      .invoke({})
      .catch(() => {});
    return run.diagnostics.toolCalls[0];
  });

const viaHttp = async (url, options) =>
  text((await once(request(url, { method: 'POST', ...options }).end(), 'response'))[0]);
const viaAxios = (url, options) => axios.post(url, undefined, { proxy: false, ...options });
const clients = {
  fetch: async (url, options) => (await fetch(url, { method: 'POST', ...options })).text(),
  axios: viaAxios,
  'axios on fetch': (url, options) => viaAxios(url, { adapter: 'fetch', ...options }),
  undici: async (url, options) => (await undici.request(url, { method: 'POST', ...options })).body.text(),
  'node:http': viaHttp,
};

describe.each(Object.entries(clients))('a tool that uses %s', (_, post) => {
  test.each(['closed', 'reset', 'half', 'garbled'])('has an unknown outcome when the answer is %s', async (fate) => {
    const { url, payments } = await paymentServer();
    const { outcome, resultText } = await callOf(() => post(`${url}/${fate}`));
    expect([outcome, payments.length]).toEqual(['unknown', 1]);
    expect(resultText).toMatch(/^The call [a-z ]+, and may or may not have taken effect. Do not repeat it/);
  });

  test('has an unknown outcome when it aborts its own request', async () => {
    const { url, server } = await paymentServer();
    const controller = new AbortController();
    server.on('request', () => controller.abort());
    expect((await callOf(() => post(`${url}/silent`, { signal: controller.signal }))).outcome).toBe('unknown');
  });

  test('has failed when the connection is refused', async () => {
    const { url, close } = await paymentServer();
    await close();
    expect((await callOf(() => post(url))).outcome).toBe('failed');
  });
});

test.concurrent.for([
  ['axios', (url) => viaAxios(url, { timeout: 20 })],
  ['axios on fetch', (url) => viaAxios(url, { timeout: 20, adapter: 'fetch' })],
  ['undici', (url) => clients.undici(url, { headersTimeout: 20 })],
  ['fetch', (url) => clients.fetch(url, { signal: AbortSignal.timeout(20) })],
])('the timeout of %s leaves the outcome unknown', async ([, post], { onTestFinished }) => {
  const server = createServer((socket) => socket.on('error', () => {}).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const call = await callOf(() => post(`http://127.0.0.1:${server.address().port}`));
  expect(call).toMatchObject({ outcome: 'unknown', resultText: expect.stringContaining('timed out') });
});

test.each([
  [504, 'unknown'],
  [502, 'unknown'],
  [402, 'failed'],
  [500, 'failed'],
])('an error for HTTP %i is %s', async (status, outcome) => {
  const { url } = await paymentServer();
  expect((await callOf(() => viaAxios(`${url}/${status}`))).outcome).toBe(outcome);
});

test('a socket that is reset leaves the outcome unknown', async () => {
  const { port } = await paymentServer();
  const pay = () => {
    const socket = connect(port, '127.0.0.1');
    socket.write('POST /reset HTTP/1.1\r\nHost: bank\r\n\r\n');
    return text(socket);
  };
  expect((await callOf(pay)).outcome).toBe('unknown');
});

test('a query of node-postgres whose connection ends has an unknown outcome', async () => {
  const READY = 'R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I';
  const server = createServer((socket) =>
    socket.on('data', (bytes) => (bytes.includes('COMMIT') ? socket.end() : socket.write(READY))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const pool = new pg.Pool({ host: '127.0.0.1', port: server.address().port, user: 'ann', ssl: false });
  expect((await callOf(() => pool.query('COMMIT'))).outcome).toBe('unknown');
});

const coded = (code, fields) => Object.assign(new Error('secret'), { code }, fields);
const reset = coded('ECONNRESET', { syscall: 'read' });
const slowConnect = coded('ETIMEDOUT', { syscall: 'connect' });

test.each([coded('ENOTFOUND', { syscall: 'getaddrinfo' }), slowConnect])(
  'a request that never left has failed, though axios copies its $code',
  async (error) => {
    const lookup = (_host, _options, done) => setImmediate(done, error);
    const call = await callOf(() => viaAxios('http://bank.invalid', { lookup }));
    expect(call).toMatchObject({ outcome: 'failed', error: { code: error.code } });
  },
);

const cycle = new Error('secret');
cycle.cause = new Error('secret', { cause: cycle });
const getterThrows = Object.defineProperty(new Error('secret', { cause: reset }), 'code', { get: () => cycle.no.such });

test.each([
  ['wraps a lost connection', new Error('secret', { cause: new Error('secret', { cause: reset }) }), 'unknown'],
  ['comes from another realm', runInNewContext('Object.assign(new Error(), { name: "TimeoutError" })'), 'unknown'],
  ['has a getter that throws', getterThrows, 'unknown'],
  ['sums up attempts, one of them sent', new AggregateError([coded('ECONNREFUSED'), reset]), 'unknown'],
  ['sums up attempts to connect', Object.assign(new AggregateError([slowConnect]), { code: 'ETIMEDOUT' }), 'failed'],
  ["is undici's timeout for connecting", new undici.errors.ConnectTimeoutError(), 'failed'],
  ['has -32000 from a service that is not MCP', coded(-32000), 'failed'],
  ['is its own cause', cycle, 'failed'],
])('an error that %s', async (_, error, outcome) => {
  const call = await callOf(() => Promise.reject(error));
  expect(call.outcome).toBe(outcome);
  expect(call.resultText).not.toContain('secret');
});

test('a returned error counts as a thrown one, and `fail` is taken at its word', async () => {
  expect((await callOf(() => reset)).outcome).toBe('unknown');
  expect((await callOf(() => fail('Rolled back.', { cause: reset }))).outcome).toBe('failed');
});

test('a check that loses its connection leaves no doubt about the call that it refused', async () => {
  const inner = tool({ name: 'inner', execute() {} }).withCheck(() => Promise.reject(reset));
  const outer = tool({ name: 'outer', execute: () => inner.invoke({}) });
  const calls = await recordRun({ agentName: 'clerk' }, async (run) => {
    await expect(outer.invoke({})).rejects.toMatchObject({ cause: reset });
    return run.diagnostics.toolCalls;
  });
  expect(calls.find(({ toolName }) => toolName === 'outer').outcome).toBe('failed');
});
