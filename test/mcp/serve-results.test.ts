import { setTimeout as sleep } from 'node:timers/promises';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { shape, type ToolProgress, tool, toolContent } from 'onrecord';
import { connectMcp } from 'onrecord/mcp';
import { traceRuns } from 'onrecord/otel';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bareSession, gate, serveTools } from './http-server.js';
import { eventually, httpClient, NEWEST } from './processes.js';

const UNKNOWN = { isError: true, _meta: { 'onrecord/outcome': 'unknown' } };
const image = { type: 'image', image: 'iVBORw0KGgoAAAAN' } as const;

async function clientV1(url: string) {
  const client = new ClientV1({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new HttpV1(new URL(url)));
  return client;
}

describe('a success that does not fit its output schema', () => {
  const returns = shape.object({ total: shape.number() });
  const results = {
    nan: [{ total: Number.NaN }, '{"total":"NaN"}'],
    missing: [{}, '{}'],
    nothing: [undefined, 'Done.'],
    text: ['Paid.', 'Paid.'],
    content: [toolContent(['Paid.', image]), 'Paid.'],
    broken: [toolContent(['Paid.', { type: 'image', image: 'not base64!' }]), 'Paid.\n[image/*]'],
  } as const;
  const tools = [
    ...Object.entries(results).map(([name, [result]]) => tool({ name, returns, execute: () => result })),
    tool({ name: 'fits', returns, execute: () => ({ total: 1.5 }) }),
    tool({ name: 'extra', returns, execute: () => ({ total: 1.5, more: true }) }),
  ];
  function warnings() {
    const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => spy.mockRestore());
    return () => spy.mock.calls.map(([text]) => String(text));
  }

  test.each([
    ['version 1', clientV1],
    ['version 2', httpClient],
    ['revision 2026-07-28', (url: string) => httpClient(url, NEWEST)],
  ])('reaches the official client whole, and is told as a success: %s', async (_, connect) => {
    const warned = warnings();
    const { url, calls } = await serveTools({ tools, sessionless: true });
    const client = await connect(url);
    await client.listTools();
    for (const [name, [, text]] of Object.entries(results)) {
      const answer = await client.callTool({ name });
      expect(answer, name).toMatchObject(UNKNOWN);
      expect(answer.content[0].text).toContain('The call succeeded, so do not repeat it.');
      expect(answer.content[1].text).toBe(text);
    }
    expect((await client.callTool({ name: 'content' })).content[2].type).toBe('image');
    expect((await client.callTool({ name: 'nan' })).content[0].text).toContain('At /total');
    expect((await client.callTool({ name: 'extra' })).content.at(-1).text).toBe('{"total":1.5,"more":true}');
    const fitting = await client.callTool({ name: 'fits' });
    expect([fitting.isError, fitting.structuredContent]).toEqual([undefined, { total: 1.5 }]);
    expect(new Set(calls().map(({ outcome }) => outcome))).toEqual(new Set(['succeeded']));
    expect(warned().filter((text) => text.includes('"nan"'))).toHaveLength(1);
  });

  test('is a success with its value for connectMcp', async () => {
    warnings();
    const connection = await connectMcp({ url: (await serveTools({ tools })).url });
    onTestFinished(() => connection.close());
    expect(await connection.tools.nan.invoke({})).toEqual({ total: 'NaN' });
    expect(await connection.tools.content.invoke({})).toEqual(results.content[0]);
  });
});

describe('progress', () => {
  /** The messages that a call's stream carries, if its tool makes these reports. */
  async function onTheWire(reports: ToolProgress[], _meta?: object) {
    let late = () => {};
    const work = tool({
      name: 'work',
      execute(_, { progress }) {
        for (const report of reports) progress(report);
        late = () => progress({ done: 1e9 });
      },
    });
    const { url, events } = await serveTools({
      tools: [work],
      onEvent: ({ type }) => type === 'tool-call-end' && late(),
    });
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'work', _meta } });
    const { text } = await (await bareSession(url)).post(body);
    const messages = [...text.matchAll(/^data: (.+)$/gm)].map(([, json]) => JSON.parse(json as string));
    expect(messages.pop()).toMatchObject({ id: 1, result: {} });
    expect(events.filter(({ type }) => type === 'tool-progress')).toHaveLength(reports.length);
    return messages.map(({ params }) => params);
  }

  test('always increases, never overstates, and ends before the answer', async () => {
    const reports = [
      { message: 'Starting' },
      { done: 0, total: 4 },
      { done: 3 },
      { done: 1, total: 2 },
      {},
      { done: 4 },
      { done: 4 },
    ];
    const sent = await onTheWire(reports, { progressToken: 0 });
    expect(sent[0]).toEqual({ progressToken: 0, progress: 0, message: 'Starting' });
    expect(sent.map(({ progress }) => progress)).toEqual([0, 0, 3, 3, 3, 4, 4].map((done) => expect.closeTo(done, 6)));
    expect(sent.map(({ total }) => total)).toEqual([undefined, 4, 4, 4, 4, 4, undefined]);
    expect(sent.slice(1).every(({ progress }, index) => progress > sent[index].progress)).toBe(true);
  });

  test('is not sent without a token, and a flood of it is thinned', async () => {
    const flood = Array.from({ length: 5000 }, (_, done) => ({ done }));
    expect(await onTheWire(flood)).toEqual([]);
    expect((await onTheWire(flood, { progressToken: 'a' })).length).toBeLessThan(500);
  });

  test.each([
    ['with a session', {}],
    ['without one', NEWEST],
  ])('reaches the official client while the tool runs, the latest report included: %s', async (_, options) => {
    const heard = gate();
    const work = tool({
      name: 'work',
      async execute(_, { progress }) {
        for (let done = 1; done <= 100; done++) progress({ done, total: 100, message: `Row ${done}` });
        await heard.opened;
      },
    });
    const client = await httpClient((await serveTools({ tools: [work], sessionless: true })).url, options);
    const reports: unknown[] = [];
    const onprogress = (report) => reports.push(report) && report.progress === 100 && heard.open();
    await client.callTool({ name: 'work' }, { onprogress });
    expect(reports.at(-1)).toMatchObject({ progress: 100, total: 100, message: 'Row 100' });
  });
});

describe('a call whose end is never learned is unknown, on record and for the client', () => {
  const hang = tool({ name: 'hang', execute: () => new Promise(() => {}) });
  const told = { ...UNKNOWN, content: [{ text: expect.stringContaining('may or may not have taken effect') }] };

  test('when it times out, also if it reports progress all the while', async () => {
    const busy = tool({
      name: 'busy',
      maxTimeoutMs: 60,
      async execute(_, { progress, signal }) {
        for (; !signal.aborted; await sleep(2)) progress({});
      },
    });
    const { url, calls } = await serveTools({ tools: [hang, busy], toolTimeoutMs: 30 });
    const client = await httpClient(url);
    for (const name of ['hang', 'busy']) expect(await client.callTool({ name })).toMatchObject(told);
    expect(calls().map(({ outcome }) => outcome)).toEqual(['unknown', 'unknown']);
  });

  test.each([
    ['the server closes', {}, (server) => server.close()],
    ['the server of a call without a session closes', NEWEST, (server) => server.close()],
    ['its session is ended', {}, (_, client) => client.transport.terminateSession()],
  ])('when %s', async (_, options, end) => {
    const server = await serveTools({ tools: [hang], sessionless: true });
    const client = await httpClient(server.url, options);
    const answer = client.callTool({ name: 'hang' }, { timeout: 10_000 });
    await eventually(() => expect(server.events.at(-1)?.type).toBe('tool-call-start'));
    await end(server, client);
    expect(await answer).toMatchObject(told);
    expect(server.calls()).toMatchObject([{ outcome: 'unknown' }]);
  });
});

test("a call's span goes below the client's traceparent, if that is valid and sampled", async () => {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  onTestFinished(traceRuns({ tracerProvider }));
  const inner = tool({ name: 'inner', execute: () => 1 });
  const server = await serveTools({ tools: [tool({ name: 'outer', execute: () => inner.invoke({}) })] });
  const client = await httpClient(server.url);
  const [traceId, spanId] = ['ab'.repeat(16), 'cd'.repeat(8)];
  for (const traceparent of [`00-${traceId}-${spanId}-01`, `00-${traceId}-${spanId}-00`, 'nonsense', 7]) {
    await client.callTool({ name: 'outer', _meta: { traceparent } });
  }
  await server.close();
  const named = (name: string) => exporter.getFinishedSpans().filter((span) => span.name.endsWith(name));
  const run = named('shop')[0]?.spanContext().spanId;
  expect(named('outer').map((span) => span.parentSpanContext?.spanId)).toEqual([spanId, run, run, run]);
  expect(named('outer')[0]?.spanContext().traceId).toBe(traceId);
  expect(named('outer')[0]?.links[0]?.context.spanId).toBe(run);
  expect(named('inner')[0]?.parentSpanContext?.spanId).not.toBe(spanId);
});
