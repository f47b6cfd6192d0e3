import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type RunDiagnostics, shape, tool } from 'onrecord';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type Format, modelAt } from '../support/model-server.js';
import { loops } from './loops.js';
import { eventually, serve } from './serve.js';

const PIECE = 'x'.repeat(1000);

/** A model whose first reply repeats one delta of its call until the client hangs up. */
async function endless() {
  const scripted = await serve([{ calls: [{ name: 'save', args: { note: '#'.repeat(60) } }] }, { text: 'Done.' }]);
  let hungUp = false;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const reply = await (await fetch(new URL(request.url ?? '', scripted.url), { method: 'POST', body })).text();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const events = reply.split(/(?<=\n\n)/);
    const at = events.findIndex((event) => /"#+"/.test(event));
    if (at < 0) return void response.end(reply);
    const delta = String(events[at]).replace(/#+/, PIECE);
    const more = () => response.write(delta, () => hungUp || setImmediate(more));
    response.on('close', () => {
      hungUp = true;
    });
    response.write(events.slice(0, at).join(''), more);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { server: { ...scripted, url, model: (format?: Format) => modelAt(url, format) }, hasHungUp: () => hungUp };
}

function saving() {
  const execute = vi.fn();
  const parameters = shape.object({ note: shape.string() });
  return { execute, save: tool({ name: 'save', parameters, limits: { maxBytes: 5000 }, execute }) };
}

async function recordOf(name: keyof typeof loops, setup: Omit<Parameters<typeof loops.onrecord>[0], 'streamed'>) {
  let record: RunDiagnostics | undefined;
  const answer = await loops[name]({
    ...setup,
    streamed: true,
    onEvent: (event) => {
      if (event.type === 'run-end') record = event.diagnostics;
    },
  });
  expect(answer).toBe('Done.');
  await eventually(() => expect(record).toBeDefined());
  return record as RunDiagnostics;
}

test.each([
  ['onrecord', 'chat'],
  ['onrecord', 'responses'],
  ['onrecord', 'anthropic'],
  ['AI SDK', 'chat'],
  ['OpenAI Agents', undefined],
  ['OpenAI Agents, Responses API', undefined],
  ['LangChain', undefined],
  ['LangChain, Responses API', undefined],
] as const)('%s (%s) hangs up on arguments that pass the limit, and tells the model', async (name, format) => {
  const { server, hasHungUp } = await endless();
  const { save, execute } = saving();
  const record = await recordOf(name, { server, model: format && server.model(format), own: { save } });
  expect(record.toolCalls).toMatchObject([{ toolName: 'save', refusal: 'arguments' }]);
  expect(record.toolCalls[0]?.rawArguments.length).toBeLessThan(25_000);
  expect(record.totalTokenUsage.incomplete).toBe(true);
  // The Responses API shows a call's own text only at its end, so this one is refused as any that was cut off.
  expect(server.requests[1]?.toolResults[0]?.text).toMatch(
    format === 'responses' ? /cut off/ : /5,?000 bytes|too large/,
  );
  expect(execute).not.toHaveBeenCalled();
  await eventually(() => expect(hasHungUp()).toBe(true));
});

test('a call that is a little too large costs neither the calls after it nor the usage', async () => {
  const calls = [PIECE.repeat(6), 'short'].map((note) => ({ name: 'save', args: { note } }));
  const server = await serve([{ calls }, { text: 'Done.' }]);
  const record = await recordOf('onrecord', { server, own: { save: saving().save } });
  expect(record.toolCalls.map(({ outcome }) => outcome)).toEqual(['refused', 'succeeded']);
  expect(record.totalTokenUsage.outputTokens).toBe(10);
});
