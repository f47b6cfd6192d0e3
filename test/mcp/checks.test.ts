import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, type PendingApproval, requireSource, shape, tool } from 'onrecord';
import { connectMcp, type ServeHttpOptions, serveHttp } from 'onrecord/mcp';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { httpClient, referenceServer, scratchFolder, told } from './processes.js';

test("an agent's checks for every tool, readOnlyHint and failsWhen cover a real server's tools", async () => {
  const folder = scratchFolder();
  const [old, fresh] = [join(folder, 'old.txt'), join(folder, 'new.txt')];
  writeFileSync(old, 'Error: the export broke');
  const args = [referenceServer('server-filesystem'), folder];
  const { tools, close } = await connectMcp({ command: process.execPath, args, stderr: 'ignore' });
  onTestFinished(close);
  const failsWhen = (result: unknown) => JSON.stringify(result).includes('Error:');
  const calls = [
    { name: 'read_text_file', args: { path: old } },
    { name: 'write_file', args: { path: fresh, content: 'x' } },
  ];
  const { diagnostics } = await new Agent({
    name: 'clerk',
    model: scriptedModel([{ calls }, 'Done.']),
    tools: { ...tools, read_text_file: tools.read_text_file.withOptions({ failsWhen }) },
    checks: { '*': ({ path }) => (path === fresh ? { refuse: 'No new files.' } : { note: 'Seen.' }) },
  }).run('Go.');

  expect(diagnostics.toolCalls).toMatchObject([
    { outcome: 'failed', resultText: expect.stringContaining('the export broke'), check: { notes: ['Seen.'] } },
    { outcome: 'refused', check: { reason: 'No new files.' } },
  ]);
  expect(diagnostics.toolCalls.map(({ readOnly }) => readOnly)).toEqual([true, undefined]);
  expect(existsSync(fresh)).toBe(false);
});

describe('a server', () => {
  const parameters = shape.object({ amount: shape.optional(shape.int32()) });
  const named = (name: string, options = {}) => tool({ name, parameters, execute: () => `${name} ran`, ...options });
  const tools = [
    named('find', { readOnly: true }),
    named('peek', { readOnly: true, idempotent: true }),
    named('git', { readOnly: () => true }),
    named('pay'),
  ];
  const checks = { pay: ({ amount = 0 }) => (amount > 100 ? { ask: 'It is over 100.' } : undefined) };
  async function served(options: Partial<ServeHttpOptions> = {}) {
    const server = await serveHttp({ name: 'shop', tools, port: 0, ...options });
    onTestFinished(server.close);
    return httpClient(server.url);
  }

  test('gives readOnlyHint to the tools whose every call is a read', async () => {
    const listed = await (await served()).listTools();
    expect(listed.tools.map(({ annotations }) => annotations)).toEqual([
      { readOnlyHint: true },
      { readOnlyHint: true, idempotentHint: true },
      undefined,
      undefined,
    ]);
  });

  test("sends a check's ask to approve, with its reason", async () => {
    const asked: PendingApproval[] = [];
    const client = await served({ checks, approve: (request) => asked.push(request) === 1 });
    expect(await told(client, 'pay', { amount: 5 })).toBe('pay ran');
    expect(await told(client, 'pay', { amount: 500 })).toBe('pay ran');
    expect(await told(client, 'pay', { amount: 900 })).toMatch(/denied/);
    expect(asked).toMatchObject([500, 900].map((amount) => ({ arguments: { amount }, reason: 'It is over 100.' })));
  });

  test('refuses with the reason of an ask where it has no approve', async () => {
    const client = await served({ checks: { '*': checks.pay } });
    expect(await client.callTool({ name: 'git', arguments: { amount: 500 } })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('It is over 100.') }],
    });
  });

  test('takes its instructions for a source, and fails requireSource closed once its record is full', async () => {
    const parameters = shape.object({ accountId: shape.string() });
    const client = await served({
      tools: [named('pay', { parameters })],
      checks: { '*': requireSource() },
      instructions: 'Fees go to ACC-1000.',
      maxRecordCalls: 2,
    });
    expect(await told(client, 'pay', { accountId: 'ACC-1000' })).toBe('pay ran');
    expect(await told(client, 'pay', { accountId: 'ACC-9999' })).toContain('Do not guess');
    expect(await told(client, 'pay', { accountId: 'ACC-1000' })).toContain('reconnect');
  });

  test('does not start with a check that names no tool', async () => {
    await expect(served({ checks: { pey: checks.pay } })).rejects.toThrow('Did you mean "pay"?');
  });
});
