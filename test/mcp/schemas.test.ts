import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { ArgumentError } from 'onrecord';
import { connectMcp } from 'onrecord/mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cli, fixture, scratchFolder, startNode } from './processes.js';

const ids = { type: 'array', items: { type: 'integer' } };
const properties = { ids };

function serverOf(tools) {
  const file = join(scratchFolder(), 'tools.json');
  writeFileSync(file, JSON.stringify(tools));
  return [fixture('listing-server.mjs'), file];
}

async function connect(options) {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const connection = await connectMcp(options);
  onTestFinished(connection.close);
  return { ...connection, warnings: warn.mock.calls.map(([message]) => message) };
}

const connectTo = (tools) => connect({ command: process.execPath, args: serverOf(tools) });
const named = (schemas) => Object.entries(schemas).map(([name, inputSchema]) => ({ name, inputSchema }));

const READABLE = {
  noType: { properties },
  requiredNull: { type: 'object', properties, required: null },
  requiredName: { type: 'object', properties, required: 'ids' },
  requiredFlag: { type: 'object', properties, required: true },
  nullable: { type: ['object', 'null'], properties },
  upperCase: { type: 'OBJECT', properties },
  quoted: JSON.stringify({ type: 'object', properties }),
  reference: { $ref: '#/$defs/Input', $defs: { Input: { type: 'object', properties } } },
  union: { anyOf: [{ type: 'object', properties }, { type: 'null' }] },
};
const BLANK = {
  empty: {},
  absent: undefined,
  null: null,
  true: true,
  php: { type: 'object', properties: [] },
  go: { type: 'object', properties: null, required: null },
  titled: { $schema: 'http://json-schema.org/draft-07/schema#', title: 'Input' },
};
const UNUSABLE = {
  list: ids,
  text: { type: 'string' },
  false: false,
  prose: 'a list of ids',
  bareParameters: properties,
  bareDescription: { description: { type: 'string' } },
  listedProperties: { type: 'object', properties: [{ name: 'ids' }] },
  requiredObject: { type: 'object', properties, required: { ids: true } },
  referenceToText: { $ref: '#/$defs/Input', $defs: { Input: { type: 'string' } } },
};

describe('a tool whose schema breaks the protocol', () => {
  test('is used, with no warning, if the schema has one reading', async () => {
    const { tools, warnings } = await connectTo(named({ ...READABLE, ...BLANK }));
    for (const name of Object.keys(READABLE))
      expect(await tools[name].invoke({ ids: '[1]' }), name).toBe('{"ids":[1]}');
    for (const name of Object.keys(BLANK)) expect(await tools[name].invoke(''), name).toBe('{}');
    expect(Object.values(tools).map(({ inputSchema }) => inputSchema.type)).toEqual(Array(16).fill('object'));
    await expect(tools.requiredName.invoke({})).rejects.toThrow(ArgumentError);
    expect(warnings).toEqual([]);
  });

  test('is otherwise skipped with a warning that names it, and the rest are kept', async () => {
    const listed = [...named(UNUSABLE), null, { inputSchema: {} }, ...named({ good: { type: 'object' } })];
    const { tools, warnings, listTools } = await connectTo(listed);
    expect([Object.keys(tools), Object.keys(await listTools())]).toEqual([['good'], ['good']]);
    expect(warnings).toEqual([
      ...Object.keys(UNUSABLE).map((name) => expect.stringContaining(`The MCP tool "${name}" is skipped. Its `)),
      ...Array(2).fill('An MCP tool is skipped. It has no name.'),
    ]);
  });

  test('does not cost the list over HTTP in revision 2026-07-28 either', async () => {
    const handler = createMcpHandler(
      () => {
        const server = new McpServer({ name: 'newest', version: '1' });
        server.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: 'hi' }] }));
        return server;
      },
      { legacy: 'reject' },
    );
    const extra = JSON.stringify(named({ list: ids, empty: {} })).slice(1, -1);
    async function withFaultyTools(url, init) {
      const response = await handler.fetch(new Request(url, init));
      return new Response((await response.text()).replace('"tools":[', `"tools":[${extra},`) || null, response);
    }
    const { tools, warnings } = await connect({ url: 'http://127.0.0.1/mcp', fetch: withFaultyTools });
    expect([Object.keys(tools), warnings.length]).toEqual([['empty', 'hello'], 1]);
  });
});

test('faults in what is never used of a tool do not matter', async () => {
  const faults = { description: null, title: 'Find', outputSchema: { type: 'array' }, icons: 5, _meta: null };
  const annotations = { title: null, readOnlyHint: 'yes' };
  const { tools, warnings } = await connectTo([{ name: 'find', inputSchema: { properties }, annotations, ...faults }]);
  expect([tools.find.description, await tools.find.invoke({ ids: 1 }), warnings]).toEqual(['Find', '{"ids":[1]}', []]);
});

const search = {
  type: 'object',
  properties: { ids, term: { type: 'string', pattern: '^(\\w+\\s?)*$' }, constructor: { type: 'string' } },
};

test("a server's tool follows the rules for arguments, and keeps every digit when its options change", async () => {
  const { tools } = await connectTo(named({ search }));
  expect(await tools.search.invoke('{"arguments": {"ids": {"item": [1, 2]},}}')).toBe('{"ids":[1,2]}');
  expect(tools.search.decode('{}').constructor).toBeUndefined();
  expect(() => tools.search.decode({ term: `${'a'.repeat(100_000)}!` })).toThrow('text that matches');
  const strict = tools.search.withOptions({ jsonForString: 'refuse', limits: { maxDepth: 4 } });
  expect(strict.decode('{"ids": [9007199254740993]}')).toEqual({ ids: [9007199254740993n] });
  expect(() => strict.decode({ constructor: ['a'] })).toThrow('constructor: expected a string');
});

test('the proxy follows the same rules, and passes on as sent what they refuse', async () => {
  const listed = named({ search, ...READABLE, ...UNUSABLE });
  const proxy = startNode([cli, 'proxy', '--', process.execPath, ...serverOf(listed)]);
  const arrived = async (name, args) => {
    const line = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } });
    return JSON.parse((await proxy.ask(line)).result.content[0].text);
  };
  for (const args of [
    { arguments: { ids: [1] } },
    { 'ids[0]': 1 },
    { ids: { item: 1 } },
    { ids: '[1,]' },
    '{ids: [1]}}',
  ]) {
    expect(await arrived('search', args)).toEqual({ ids: [1] });
  }
  for (const args of [{ ids: [1], trace: 'x' }, { 'ids[1]': 1 }, { ids: {} }, { term: `${'a'.repeat(1000)}!` }]) {
    expect(await arrived('search', args)).toEqual(args);
  }
  for (const name of Object.keys(READABLE)) expect(await arrived(name, { ids: '[1]' }), name).toEqual({ ids: [1] });
  for (const name of Object.keys(UNUSABLE)) expect(await arrived(name, { ids: '[1]' }), name).toEqual({ ids: '[1]' });
});
