import { EventEmitter } from 'node:events';
import { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { runInNewContext } from 'node:vm';
import { attachMetric, reviveDiagnostics } from 'onrecord';
import { serveHttp } from 'onrecord/mcp';
import { expect, onTestFinished, test } from 'vitest';
import { httpClient } from '../../test/mcp/processes.js';
import { recording } from '../../test/store/support.js';
import { agentWith, calling, doing, viaJson } from '../../test/support/agents.js';
import { httpResults, TOKEN } from '../../test/support/http-results.js';

const http = await httpResults();

const throwing = (error: unknown) => (): never => {
  throw error;
};

/** The one call of a run, as it is and after a trip through the saved record. */
async function callOf(work: () => unknown) {
  const { diagnostics } = await agentWith([calling('look'), 'Done.'], [doing('look', work)]).run('Go.');
  expect(diagnostics.toolCalls).toHaveLength(1);
  return { ...diagnostics.toolCalls[0], saved: reviveDiagnostics(viaJson(diagnostics)).toolCalls[0] };
}

test('sockets, streams and timers are told by their class, unless an emitter says what its data is', async () => {
  const timer = setTimeout(() => {}, 1000, TOKEN);
  clearTimeout(timer);
  const { resultText, saved } = await callOf(() => ({
    socket: new Socket(),
    timer,
    stream: Object.assign(Readable.from([]), { toJSON: () => TOKEN }),
    job: Object.assign(new EventEmitter(), { toJSON: () => ({ id: 7 }) }),
  }));
  expect(JSON.parse(resultText)).toEqual({
    socket: '[Socket]',
    timer: '[Timeout]',
    stream: '[Readable]',
    job: { id: 7 },
  });
  expect(saved.result).toMatchObject({ timer: { description: 'Timeout' }, stream: { description: 'Readable' } });
});

test('data that only has the keys of a response or a socket is told whole', async () => {
  const config = { headers: {}, transformRequest: [], method: 'get' };
  const data = { status: 200, statusCode: 200, headers: { a: 1 }, config, request: 1, _events: {}, emit: true };
  const { resultText, saved } = await callOf(() => ({ ...data, id: 7n }));
  expect(JSON.parse(resultText)).toEqual({ ...data, id: '7' });
  expect(saved.result).toEqual({ ...data, id: 7n });
});

test("the request on any client's error is not saved", async () => {
  const options = { method: 'GET', headers: { authorization: TOKEN } };
  const { saved } = await callOf(throwing(Object.assign(new Error('No.'), { options, config: { retries: 2 } })));
  expect({ ...saved.error }).toEqual({ options: { description: 'Request' }, config: { retries: 2 } });
});

test('a field rule still hides the echo of a header that is not saved', async () => {
  const store = recording({ redact: { field: 'authorization' } });
  const { runId } = await callOf(throwing(http.echo));
  expect(store.get(runId).toolCalls[0].error.response.data).toEqual({ rejected: '[redacted]' });
});

test('a Proxy that throws on every read leaves the call a success', async () => {
  const trap = throwing(new RangeError());
  const { outcome, resultText } = await callOf(() => new Proxy({ id: 7 }, { get: trap, has: trap }));
  expect([outcome, resultText]).toEqual(['succeeded', '{"id":"[Unreadable: RangeError]"}']);
});

test('a timeout from another realm is an unknown outcome', async () => {
  const error = runInNewContext('Object.assign(new Error(), { name: "TimeoutError" })');
  expect((await callOf(throwing(error))).outcome).toBe('unknown');
});

test('a metric keeps the toJSON that hides a field, and one that cannot be read fails nothing', async () => {
  const shown = {
    toJSON() {
      return { name: this.name, id: this.id };
    },
  };
  const hidden = { toJSON: { value: shown.toJSON }, id: { value: 7 } };
  const { outcome, saved } = await callOf(() => {
    const user = Object.defineProperties({ name: 'Ada', token: TOKEN }, hidden);
    attachMetric('own', [user]);
    attachMetric('inherited', Object.assign(Object.create(shown), { name: 'Ada', id: 7, token: TOKEN }));
    attachMetric('response', http.axios);
    attachMetric('broken', Object.defineProperty({ id: 7 }, 'total', { enumerable: true, get: throwing(new Error()) }));
    user.name = 'Bo';
  });
  expect(outcome).toBe('succeeded');
  expect(saved.customMetrics).toEqual({
    own: [{ name: 'Ada', id: 7 }],
    inherited: { name: 'Ada', id: 7 },
    response: { status: 200, statusText: 'OK', data: { id: 7 } },
    broken: { id: 7, total: { description: 'unreadable (Error)' } },
  });
});

test('the MCP server tells a response by its status and data, as text and as structured content', async () => {
  const tools = [doing('look', () => http.axios, { returns: { type: 'object' } }), doing('pay', () => http.error)];
  const server = await serveHttp({ name: 'shop', tools, port: 0 });
  onTestFinished(server.close);
  const client = await httpClient(server.url);
  const order = { status: 200, statusText: 'OK', data: { id: 7 } };
  const { content, structuredContent } = await client.callTool({ name: 'look' });
  expect([JSON.parse(content[0].text), structuredContent]).toEqual([order, order]);
  expect((await client.callTool({ name: 'pay' })).content[0].text).toBe(
    'The tool failed with an unexpected AxiosError.',
  );
});
