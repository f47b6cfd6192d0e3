import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { recordRun } from 'onrecord';
import { connectMcp } from 'onrecord/mcp';
import { traceRuns } from 'onrecord/otel';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startCollector } from '../../src/otel/fixtures/collector.js';
import { referenceServer, scratchFolder } from './processes.js';

const node = (...args) => ({ command: process.execPath, args, stderr: 'ignore' });
const text = (words, audience) => ({ type: 'text', text: words, ...(audience && { annotations: { audience } }) });
const image = { type: 'image', data: 'iVBORw0KGgoAAAAN', mimeType: 'image/png' };

const callOf = (tool, args = {}, onEvent = undefined) =>
  recordRun({ agentName: 'clerk', onEvent }, async (run) => {
    await tool.invoke(args).catch(() => {});
    return run.diagnostics.toolCalls[0];
  });

/** The tools of an official server in this process, each given as `[name, config, work]`. */
async function toolsOf(registered, options) {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'shop', version: '1' });
    for (const each of registered) server.registerTool(...each);
    return server;
  });
  const fetch = (url, init) => handler.fetch(new Request(url, init));
  const connection = await connectMcp({ url: 'http://localhost/mcp', fetch, ...options });
  onTestFinished(connection.close);
  return connection.tools;
}

const answering = async (result) => callOf((await toolsOf([['pay', {}, () => result]])).pay);

test.each([
  ['an image', [image], { orderId: 'A-7' }, '[image/png]\n{"orderId":"A-7"}'],
  ['an image that it repeats', [image], { id: 7, png: image.data }, '[image/png]\n{"id":7,"png":"[image/png]"}'],
  ['an image and the same JSON', [image, text('{"id": 7}')], { id: 7 }, '[image/png]\n{"id": 7}'],
  [
    'a text that holds parts of its values',
    [text('Charged 150 to order 12')],
    { amount: 15, fee: 0, order: 12 },
    'Charged 150 to order 12\n{"amount":15,"fee":0,"order":12}',
  ],
  ['a text that holds its value by chance', [text('Made 1 ticket')], { id: 1 }, 'Made 1 ticket\n{"id":1}'],
  ['a text that leaves out a null', [text('Looked.')], { owner: null }, 'Looked.\n{"owner":null}'],
  ['a block for each of its items', [text('a'), text('{"b":1}')], { result: ['a', { b: 1 }] }, 'a\n{"b":1}'],
  ['a block for the user that it repeats', [text('Hi', ['user'])], { content: [text('Hi', ['user'])] }, 'Done.'],
])('structured content beside %s is told once', async (_, content, structuredContent, resultText) => {
  expect(await answering({ content, structuredContent })).toMatchObject({ outcome: 'succeeded', resultText });
});

test.each([
  ['failed', undefined],
  ['unknown', { 'onrecord/outcome': 'unknown' }],
])('an error keeps its structured content when it is %s', async (outcome, _meta) => {
  const data = { orderId: 'A-7' };
  const call = await answering({ isError: true, content: [text('Declined.')], structuredContent: data, _meta });
  expect(call).toMatchObject({ outcome, result: { data } });
  expect(call.resultText).toContain('Declined.\n{"orderId":"A-7"}');
});

test("the filesystem server's empty file is empty, and its image is not told as base64", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'empty.txt'), '');
  writeFileSync(join(folder, 'dot.png'), image.data, 'base64');
  const { tools, close } = await connectMcp(node(referenceServer('server-filesystem'), folder));
  onTestFinished(close);
  expect((await callOf(tools.read_text_file, { path: join(folder, 'empty.txt') })).resultText).toBe('');
  expect((await callOf(tools.read_media_file, { path: join(folder, 'dot.png') })).resultText).toBe('[image/png]');
});

test('approval can be required by destructiveHint, which holds unless the server says otherwise', async () => {
  const hints = {
    drop: { destructiveHint: true },
    add: { destructiveHint: false },
    read: { readOnlyHint: true },
    mute: {},
  };
  const registered = Object.entries(hints).map(([name, annotations]) => [
    name,
    { annotations },
    () => ({ content: [] }),
  ]);
  const refusals = async (requireApproval) => {
    const tools = Object.values(await toolsOf(registered, { requireApproval }));
    return (await Promise.all(tools.map((tool) => callOf(tool)))).map(({ refusal }) => refusal ?? 'ran');
  };
  expect(await refusals(({ destructiveHint }) => destructiveHint)).toEqual(['approval', 'ran', 'ran', 'approval']);
  expect(await refusals((tool) => tool.destructivHint)).toEqual(Array(4).fill('approval'));
  await expect(refusals('always')).rejects.toThrow('requireApproval must be true, false or a function');
});

test('a call carries its own span as traceparent, and what is for the user stays out of the trace', async () => {
  const { received } = await startCollector();
  const metas = [];
  const work = ({ mcpReq }) => {
    metas.push(mcpReq._meta);
    return { content: [text('For your eyes', ['user'])] };
  };
  const { pay } = await toolsOf([['pay', {}, work]]);
  await callOf(pay);
  onTestFinished(traceRuns());
  await callOf(pay);
  const { spans } = await received();
  const { traceId, spanId } = spans.find(({ name }) => name === 'execute_tool pay');
  expect(metas.map((meta) => meta.traceparent)).toEqual([undefined, `00-${traceId}-${spanId}-01`]);
  expect(JSON.stringify(spans)).not.toContain('For your eyes');
});

describe('the reference server with every feature', () => {
  let everything;
  let warnings;
  beforeAll(async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    everything = await connectMcp({ ...node(referenceServer('server-everything')), maxTimeoutMs: 50_000 });
    warnings = warn.mock.calls.map(([message]) => message);
    warn.mockRestore();
  });
  afterAll(() => everything.close());

  test('has a tool that only runs as a task, which is left out with a warning', () => {
    expect(everything.tools).not.toHaveProperty('simulate-research-query');
    expect(warnings).toEqual([expect.stringMatching(/"simulate-research-query" is skipped.*task/)]);
  });

  test('has blocks for the user alone, which go on record and not to the model', async () => {
    const call = await callOf(everything.tools['get-annotated-message'], { messageType: 'error', includeImage: true });
    expect(call).toMatchObject({
      result: 'Error: Operation failed',
      customMetrics: { userContent: [{ type: 'image' }] },
    });
  });

  test('reports progress, which renews the timeout up to the maximum', async () => {
    const slow = everything.tools['trigger-long-running-operation'].withOptions({ timeoutMs: 1000 });
    const reports = [];
    const onEvent = ({ type, done, total }) => type === 'tool-progress' && reports.push([done, total]);
    const args = { duration: 1.5, steps: 15 };
    const calls = await Promise.all([
      callOf(slow, args, onEvent),
      callOf(slow.withOptions({ maxTimeoutMs: 1200 }), args),
    ]);
    expect(calls).toMatchObject([
      { outcome: 'succeeded' },
      { outcome: 'unknown', resultText: expect.stringContaining('timed out after 1200 ms') },
    ]);
    expect(reports).toEqual(Array.from({ length: 15 }, (_, step) => [step + 1, 15]));
  });
});
