import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { codeIn, examplesIn } from '../support/doc-blocks.js';
import { strictOptions, userProject } from '../support/user-project.js';
import { eventually, root, scratchFolder, told } from './processes.js';

const path = join(root, 'docs/mcp.md');
const page = readFileSync(path, 'utf8');
const configurations: [string, StdioServerParameters][] = codeIn(path, 'json').flatMap((block) =>
  Object.entries(JSON.parse(block).mcpServers),
);
const configurationOf = (name: string) => Object.fromEntries(configurations)[name];
const orders = Object.fromEntries(examplesIn(path))['orders.ts'];
const [refusal, unwrapLog, sourceLog] = codeIn(path, 'text').map((text) => text.slice(0, -1));

const SHOP_SERVER = `
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const say = (text) => ({ content: [{ type: 'text', text }] });
serveStdio(() => {
  const server = new McpServer({ name: 'shop', version: '1' });
  server.registerTool('listOrders', {}, () => say('Order A-1042.'));
  server.registerTool('refund', { inputSchema: z.object({ orderId: z.string() }) }, () => say('Refunded.'));
  return server;
});`;

/** Starts a configuration as a client would, from a folder outside the project. Only its paths are filled in. */
async function start(configuration: StdioServerParameters, files: Parameters<typeof userProject>[0] = {}) {
  const project = userProject(files);
  onTestFinished(() => project.remove());
  const sdk = 'node_modules/@modelcontextprotocol';
  symlinkSync(join(root, sdk), project.path(sdk), 'junction');
  const filledIn = JSON.parse(JSON.stringify(configuration), (_, value) =>
    typeof value === 'string' ? value.replace('/path/to/project', () => project.root) : value,
  );
  const transport = new StdioClientTransport({ ...filledIn, cwd: scratchFolder(), stderr: 'pipe' });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => {
    stderr += chunk;
  });
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(transport);
  return { client, project, logged: (line: string) => eventually(() => expect(stderr.split('\n')).toContain(line)) };
}

test('the docs have no MCP configuration besides the three that are started here', () => {
  const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((file) => `docs/${file}`)];
  const configuring = pages.filter(
    (file) => file.endsWith('.md') && readFileSync(join(root, file), 'utf8').includes('"mcpServers"'),
  );
  expect(configuring).toEqual(['docs/mcp.md']);
  expect(configurations.map(([name]) => name)).toEqual(['orders', 'memory', 'shop']);
});

test("the configuration for serve offers the page's module, and refuses a refund as the page shows", async () => {
  const { client } = await start(configurationOf('orders'), { 'orders.ts': orders });
  expect(client.getInstructions()).toBe('Find an order before you refund it.');
  expect(await told(client, 'refund', { id: 7 })).toBe(refusal);
  expect(JSON.parse(await told(client, 'findOrder', { id: 7 }))).toEqual({ id: '7', status: 'delivered' });
  expect(await told(client, 'refund', { id: 7 })).toBe('Refunded.');
});

test("with the page's env, a served module can use the path aliases of its project", async () => {
  const [, env] = /`("env": .*?)`/.exec(page) ?? [];
  const { client } = await start(
    { ...configurationOf('orders'), ...JSON.parse(`{${env}}`) },
    {
      'tsconfig.json': { compilerOptions: { ...strictOptions, paths: { '@/*': ['./src/*'] } } },
      'src/tools.ts': orders,
      'orders.ts': "export * from '@/tools.js';",
    },
  );
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['findOrder', 'refund']);
});

test('the configuration for the proxy unwraps a list for the memory server, which gets its env', async () => {
  const { client, project, logged } = await start(configurationOf('memory'));
  const entity = { name: 'Lisbon', entityType: 'city', observations: [] };
  await told(client, 'create_entities', { entities: JSON.stringify([entity]) });
  expect(JSON.parse(project.read('memory.jsonl'))).toMatchObject(entity);
  await logged(unwrapLog);
});

test('the configuration with --require-source refuses an invented id, and passes one that the server gave', async () => {
  const { client, logged } = await start(configurationOf('shop'), { 'shop-server.js': SHOP_SERVER });
  await told(client, 'listOrders');
  expect(await told(client, 'refund', { orderId: 'A-9999' })).toContain('"A-9999" (orderId) did not come from');
  await logged(sourceLog);
  expect(await told(client, 'refund', { orderId: 'A-1042' })).toBe('Refunded.');
});
