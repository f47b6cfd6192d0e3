/** A payment is made, its answer is lost, and the model tries again. On every route, it is made once. */

import { createMCPClient } from '@ai-sdk/mcp';
import { Experimental_StdioMCPTransport } from '@ai-sdk/mcp/mcp-stdio';
import { loadMcpTools } from '@langchain/mcp-adapters';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import { createAgent } from 'langchain';
import { withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { withRecord as withLangChain } from 'onrecord/langchain';
import { connectMcp, serveHttp } from 'onrecord/mcp';
import { withRecord as withAgents } from 'onrecord/openai-agents';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { agentsProvider } from '../hosts/agents-provider.js';
import { IS_AI_6 } from '../hosts/ai-major.js';
import { langChainModel } from '../hosts/langchain-model.js';
import { loops } from '../hosts/loops.js';
import { serve } from '../hosts/serve.js';
import { cli, eventually, fixture, httpClient, stdioClient } from '../mcp/processes.js';
import { doing } from '../support/agents.js';
import { paymentServer } from '../support/payment-server.js';
import { useFleet } from '../temporal/fleet.js';
import { routes, temporal } from './routes.js';

const TIMEOUT_MS = 100;

function closing(closable) {
  onTestFinished(() => closable.close());
  return closable;
}

/** The calls of the run that `play` makes with the options that it is given. */
async function callsOf(play) {
  const records = [];
  await play({ onRecord: (run) => records.push(run) });
  return eventually(() => records[0].toolCalls);
}

const paying = (bank) => async () => (await fetch(`${bank.url}/reset`, { method: 'POST' })).text();
const mcpServer = (bank, fate) => ({ command: process.execPath, args: [fixture('paying-server.mjs'), bank.url, fate] });
const proxied = ({ command, args }) => ({ command, args: [cli, 'proxy', '--quiet', '--', command, ...args] });

const withTools = async (route, server, tools) =>
  (await route({ server, tools, signal: new AbortController().signal })).flatMap((run) => run.toolCalls);

async function ourClient(server, target, timeoutMs) {
  const { tools } = closing(await connectMcp(target));
  return withTools(routes.local, server, [tools.pay.withOptions({ timeoutMs })]);
}

function openAiAgent(server, given) {
  const runner = new agents.Runner({ modelProvider: agentsProvider(server, false), tracingDisabled: true });
  const agent = new agents.Agent({ name: 'clerk', model: 'scripted-model', ...given });
  return callsOf((record) => withAgents(() => runner.run(agent, 'Go.'), record));
}

const mcpClients = {
  'our MCP client': ourClient,
  async "the AI SDK's MCP client"(server, target, toolMs) {
    const client = closing(await createMCPClient({ transport: new Experimental_StdioMCPTransport(target) }));
    const given = { model: server.model(), tools: await client.tools(), prompt: 'Go.', timeout: { toolMs } };
    return callsOf((record) => ai.generateText(withAiSdk({ ...given, stopWhen: ai.stepCountIs(9) }, record)));
  },
  async "the AI SDK's MCP client in an Agent"(server, target, toolTimeoutMs) {
    const client = closing(await createMCPClient({ transport: new Experimental_StdioMCPTransport(target) }));
    const [run] = await routes.local({ server, tools: await client.tools(), options: { toolTimeoutMs } });
    return run.toolCalls;
  },
  async "OpenAI Agents' MCP client"(server, target, timeout) {
    const mcp = closing(new agents.MCPServerStdio({ ...target, timeout }));
    await mcp.connect();
    // The SDK lists the tools again at each step, which a dead server can't do.
    const listed = await mcp.listTools();
    mcp.listTools = async () => listed;
    return openAiAgent(server, { mcpServers: [mcp] });
  },
  async "LangChain's MCP client"(server, target, defaultToolTimeout) {
    const tools = await loadMcpTools('bank', (await stdioClient(target.args)).client, { defaultToolTimeout });
    const agent = createAgent({ model: langChainModel(server), tools });
    return callsOf((record) => withLangChain(agent, record).invoke({ messages: 'Go.' }));
  },
};

const table = {
  ...Object.fromEntries([
    ...Object.entries({ ...routes, ...(!IS_AI_6 && { Temporal: temporal(useFleet()) }) }).map(([name, route]) => [
      `${name}: our tool loses its connection`,
      (server, bank) => withTools(route, server, [doing('pay', paying(bank))]),
    ]),
    ...['AI SDK', 'OpenAI Agents', 'LangChain'].map((name) => [
      `${name}: its own tool loses its connection`,
      (server, bank) => {
        const native = { pay: { schema: z.object({}), execute: paying(bank) } };
        return callsOf((record) => loops[name]({ server, streamed: false, native, ...record }));
      },
    ]),
    ...Object.entries(mcpClients).flatMap(([name, play]) =>
      ['hangs', 'dies', '-32001', 'passes on a timeout'].map((fate) => [
        `${name}: the server ${fate.replace('-', 'answers -')}`,
        (server, bank) => play(server, mcpServer(bank, fate), fate === 'hangs' ? TIMEOUT_MS : undefined),
      ]),
    ),
  ]),
  'our MCP client: the server answers -32000': (server, bank) => ourClient(server, mcpServer(bank, '-32000')),
  "LangChain's MCP client: the server marks the outcome as unknown": (server, bank) =>
    mcpClients["LangChain's MCP client"](server, mcpServer(bank, 'marks')),
  "OpenAI Agents: its own tool's timeout passes": (server, { url }) => {
    const execute = () => fetch(`${url}/silent`, { method: 'POST' });
    const pay = agents.tool({ name: 'pay', description: '', parameters: z.object({}), timeoutMs: TIMEOUT_MS, execute });
    return openAiAgent(server, { tools: [pay] });
  },
  'the proxy: its server dies': (server, bank) => ourClient(server, proxied(mcpServer(bank, 'dies'))),
  async 'our MCP server, under the official client: its tool loses its connection'(_, bank) {
    const calls = [];
    const onEvent = (event) => event.type === 'tool-call-end' && calls.push(event.call);
    const { url } = closing(await serveHttp({ name: 'bank', port: 0, tools: [doing('pay', paying(bank))], onEvent }));
    const client = await httpClient(url);
    expect((await client.callTool({ name: 'pay' }))._meta).toMatchObject({ 'onrecord/outcome': 'unknown' });
    await client.callTool({ name: 'pay' });
    return calls;
  },
};

test.for(Object.keys(table))('%s', async (name, { skip }) => {
  skip(IS_AI_6 && name === "the AI SDK's MCP client: the server hangs", 'ai 6 has no timeout for one tool call.');
  const bank = await paymentServer();
  const pay = { calls: [{ name: 'pay' }] };
  const server = await serve([pay, pay, { text: 'Done.' }]);
  const calls = await table[name](server, bank);
  expect(calls).toMatchObject([{ outcome: 'unknown' }, { outcome: 'refused', refusal: 'repeat' }]);
  await eventually(() => expect(bank.payments).toHaveLength(1));
  expect(server.requests.at(-1)?.rawBody ?? '').not.toMatch(/try again|fix your mistakes/i);
});
