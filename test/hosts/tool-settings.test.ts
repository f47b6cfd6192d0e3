import * as agents from '@openai/agents';
import * as ai from 'ai';
import * as langchain from 'langchain';
import { requireEvidence, requireSource } from 'onrecord';
import { withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { withRecord as withLangChain } from 'onrecord/langchain';
import { withRecord as withAgents } from 'onrecord/openai-agents';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { calling, doing } from '../support/agents.js';
import { agentsProvider } from './agents-provider.js';
import { langChainModel } from './langchain-model.js';
import { loops, watched } from './loops.js';
import { serve } from './serve.js';

const done = { text: 'Done.' };
const schema = z.object({});
const lines = ({ toolCalls }) =>
  toolCalls.map(({ toolName, outcome, readOnly }) => `${toolName} ${outcome}${readOnly ? ' read' : ''}`);

describe.each(['AI SDK', 'OpenAI Agents', 'LangChain'])('%s', (name) => {
  const native = {
    look: { schema, execute: () => 'Error: gone' },
    pay: { schema, execute: () => ({ ok: false }) },
    git: { schema: z.object({ command: z.string() }), execute: () => 'ok' },
  };
  const play = (script, options) => watched(loops[name], script, { streamed: false, native, ...options });

  test('readOnly goes by name or by the arguments, and is on a call whose arguments were refused too', async () => {
    const git = (command) => ({ name: 'git', args: { command } });
    const calls = [git('status'), git('checkout'), { name: 'look', args: { extra: 1 } }];
    const readOnly = { look: true, git: ({ command }) => command === 'status' };
    const { record } = await play([{ calls }, done], { readOnly });
    expect(lines(record).toSorted()).toEqual(['git succeeded', 'git succeeded read', 'look refused read']);
  });

  test('failsWhen changes the record, and not what the model is told', async () => {
    const script = [calling('look'), calling('pay'), calling('mine'), done];
    const own = { mine: doing('mine', () => 'Error: no') };
    const failsWhen = { pay: ({ ok }) => !ok, '*': (result) => String(result).startsWith('Error') };
    const [judged, plain] = [await play(script, { own, failsWhen }), await play(script, { own })];
    expect(lines(judged.record)).toEqual(['look failed', 'pay failed', 'mine failed']);
    expect(lines(plain.record)).toEqual(['look succeeded', 'pay succeeded', 'mine succeeded']);
    expect(judged.requests[3].rawBody).toBe(plain.requests[3].rawBody);
  });

  test('an answer check knows which of the offered tools can write', async () => {
    const readClaims = vi.fn(() => []);
    await play([done], { readOnly: ['look'], checkAnswer: requireEvidence({ readClaims }) });
    expect(readClaims).toHaveBeenCalledWith('Done.', { tools: ['pay', 'git'] });
  });

  test("a check for every tool sees the tools' schemas, and warns of a parameter that none has", async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await play([calling('look'), done], { checks: { '*': requireSource({ parameters: ['command', 'comand'] }) } });
    expect(warn.mock.calls.map(([message]) => message)).toEqual([expect.stringContaining('"comand"')]);
  });

  test.each([
    [{ readOnly: ['lok'] }, 'readOnly.lok names none of the tools that run in this process. Did you mean "look"?'],
    [{ failsWhen: { pai: () => true } }, 'failsWhen.pai names none'],
    [{ readOnly: true }, 'readOnly takes a list of tool names'],
    [{ readOnly: new Set(['look']) }, 'readOnly takes a list of tool names'],
    [{ failsWhen: () => true }, 'failsWhen takes functions by tool name'],
    [{ checkAnswer: [undefined] }, 'checkAnswer must be a function'],
    [{ maxAnswerRetries: -1 }, 'maxAnswerRetries'],
  ])('%j throws', async (options, message) => {
    await expect(loops[name]({ server: await serve([]), native, ...options })).rejects.toThrow(message);
  });
});

describe("'*' and readOnlyHint reach tools that are not known at the start", () => {
  // Where the MCP clients of the AI SDK and of LangChain put a server's annotations.
  const annotations = { readOnlyHint: true };
  const metadata = { annotations };
  const hosts = {
    "the AI SDK's prepareCall": (server, record) => {
      const tools = { read: ai.tool({ inputSchema: schema, metadata, execute: () => 'ok' }) };
      const settings = { model: server.model(), prepareCall: (call) => ({ ...call, tools }) };
      return new ai.ToolLoopAgent(withAiSdk(settings, record)).generate({ prompt: 'Go.' });
    },
    'an MCP server of an OpenAI agent that is handed off to': (server, record) => {
      const files = {
        name: 'files',
        listTools: async () => [{ name: 'read', inputSchema: { type: 'object' }, annotations }],
        callTool: async () => [{ type: 'text', text: 'ok' }],
      };
      const reader = new agents.Agent({ name: 'reader', model: 'scripted-model', mcpServers: [files] });
      const desk = new agents.Agent({ name: 'desk', model: 'scripted-model', handoffs: [reader] });
      const runner = new agents.Runner({ modelProvider: agentsProvider(server, false), tracingDisabled: true });
      return withAgents(() => runner.run(desk, 'Go.'), record);
    },
    "LangChain's middleware": (server, record) => {
      const tool = langchain.tool(() => 'ok', { name: 'read', schema, metadata });
      const adding = langchain.createMiddleware({
        name: 'adding',
        wrapModelCall: (request, handler) => handler({ ...request, tools: [tool] }),
        wrapToolCall: (request, handler) => handler({ ...request, tool }),
      });
      const agent = langchain.createAgent({ model: langChainModel(server), middleware: [adding] });
      return withLangChain(agent, record).invoke({ messages: 'Go.' });
    },
  };

  test.each(Object.keys(hosts))('%s', async (name) => {
    const server = await serve(({ tools, toolCalls }) =>
      toolCalls.at(-1)?.name === 'read' ? done : calling(tools[0].name),
    );
    const records = [];
    await hosts[name](server, { checks: { '*': () => ({ note: 'Seen.' }) }, onRecord: (run) => records.push(run) });
    expect(records[0].toolCalls.at(-1)).toMatchObject({
      toolName: 'read',
      outcome: 'succeeded',
      readOnly: true,
      check: { notes: ['Seen.'] },
    });
  });
});
