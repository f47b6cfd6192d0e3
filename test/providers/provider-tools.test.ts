import { anthropic } from '@ai-sdk/anthropic';
import { google } from '@ai-sdk/google';
import { openai } from '@ai-sdk/openai';
import { anthropic as anthropicV3 } from 'ai-sdk-anthropic-v3';
import { openai as openaiV3 } from 'ai-sdk-openai-v3';
import { Agent, callsTo, requireSource, reviveDiagnostics, sourceOf } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { replay } from 'onrecord/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Story } from '../../src/checks/trail/story.js';
import { Trail } from '../../src/checks/trail/trail.js';
import { startCollector } from '../../src/otel/fixtures/collector.js';
import { doing, outcomes } from '../support/agents.js';
import { anthropicSearch, geminiCode, openAiSearch } from '../support/provider-calls.js';
import { modes, packages, runIn, serve } from './harness.js';

const clerk = (model, tools, options = {}) => new Agent({ name: 'clerk', model, tools, maxRetries: 0, ...options });
const search = anthropic.tools.webSearch_20250305({ maxUses: 2 });
const look = doing('look');
const FOUND = 'Order A-48213';

describe.each(modes)('%s', (mode) => {
  test.each([
    ['anthropic', search, anthropicSearch(FOUND), { name: 'web_search', max_uses: 2 }, { query: 'orders' }],
    ['anthropic v3', anthropicV3.tools.webSearch_20250305(), anthropicSearch(FOUND), { name: 'web_search' }, {}],
    ['openai responses', openai.tools.webSearch(), openAiSearch(FOUND), { type: 'web_search' }, {}],
    ['openai responses v3', openaiV3.tools.webSearch(), openAiSearch(FOUND), { type: 'web_search' }, {}],
    ['google', google.tools.codeExecution({}), geminiCode(FOUND), { codeExecution: {} }, { code: 'print(order)' }],
  ])('%s is offered its own tool, whose call is on record once', async (name, find, native, offered, args) => {
    const { server, model } = await serve(name, [{ native, text: 'Found it.' }, { text: 'Yes.' }]);
    const agent = clerk(model, { find });
    const { text, diagnostics, messages } = await runIn(mode, agent, 'Go.');
    expect([text, server.requests[0].body.tools]).toMatchObject(['Found it.', [offered]]);
    const next = await runIn(mode, agent, [...messages, { role: 'user', content: 'Sure?' }], {
      history: [diagnostics],
    });
    for (const record of [diagnostics, reviveDiagnostics(JSON.stringify(diagnostics)), next.diagnostics]) {
      const calls = callsTo(record, 'find');
      expect(calls).toMatchObject([{ providerExecuted: true, outcome: 'succeeded', arguments: args, sequence: 1 }]);
      expect([JSON.stringify(calls[0].result), calls[0].readOnly]).toEqual([
        expect.stringContaining(FOUND),
        name === 'google' ? undefined : true,
      ]);
      expect(sourceOf('A-48213', record)).toMatchObject({ kind: 'result', toolName: 'find', sequence: 1 });
      const { happenings } = Trail.of(record).index(Story);
      expect(happenings.filter((each) => 'toolCallId' in each)).toHaveLength(1);
    }
  });

  test("a reply is pending until our calls have ended, whatever the provider's did", async () => {
    const turn = { native: openAiSearch('rates', 'failed'), calls: [{ name: 'look' }] };
    const { model } = await serve('openai responses', [turn, { text: 'Done.' }]);
    const seen = [];
    const checks = { look: (_, run) => void seen.push(run.pendingCompletion?.sequence, run.toolCalls.length) };
    const result = await runIn(mode, clerk(model, { find: openai.tools.webSearch(), look }, { checks }), 'Go.');
    expect([seen, outcomes(result)]).toEqual([
      [0, 1],
      ['find failed', 'look succeeded'],
    ]);
  });

  test('a call whose result comes after a break is on record with it, and one that gets none is unknown', async () => {
    const [call, found] = anthropicSearch(FOUND);
    const { model } = await serve('anthropic', [
      { native: [call], word: 'pause_turn' },
      { native: [found, { ...call, id: 'srvtoolu_2' }], text: 'Done.' },
    ]);
    const { diagnostics } = await runIn(mode, clerk(model, { search }), 'Go.');
    expect(diagnostics.toolCalls).toMatchObject([
      { id: 'srvtoolu_1', outcome: 'succeeded', arguments: { query: 'orders' } },
      { id: 'srvtoolu_2', outcome: 'unknown' },
    ]);
  });

  test.each(['openai responses', 'openai chat', 'google', 'mistral', 'bedrock'])(
    "a fallback on %s goes without Anthropic's tool, and the record says so",
    async (name) => {
      const first = { native: anthropicSearch(FOUND), calls: [{ name: 'look' }] };
      const { server, model } = await serve('anthropic', [first, { status: 529 }, { text: 'Done.' }]);
      const agent = clerk(model, { search, look }, { fallbackModels: [packages[name](server.url)] });
      const { diagnostics } = await runIn(mode, agent, 'Go.');
      expect(server.requests[2].tools.map((each) => each.name)).toEqual(['look']);
      const warned = diagnostics.chatCompletions.map(({ warnings = [] }) => warnings.map(({ feature }) => feature));
      expect(warned.map((features) => features.includes('tool search'))).toEqual([false, false, true]);
    },
  );

  test("Anthropic's bash tool runs here, behind its checks", async () => {
    const ran = [];
    const shell = anthropic.tools.bash_20250124({ execute: async ({ command }) => `ran ${ran.push(command)}` });
    const calls = ['ls', 'rm -r .'].map((command) => ({ name: 'bash', args: { command } }));
    const { server, model } = await serve('anthropic', [{ calls }, { text: 'Done.' }]);
    const checks = { shell: ({ command }) => (command === 'ls' ? undefined : { refuse: 'Only ls.' }) };
    const result = await runIn(mode, clerk(model, { shell }, { checks }), 'Go.');
    expect([ran, outcomes(result)]).toEqual([['ls'], ['shell succeeded', 'shell refused']]);
    const { body, toolCalls, toolResults } = server.requests[1];
    expect(body.tools).toEqual([{ name: 'bash', type: 'bash_20250124' }]);
    expect([toolCalls[0].name, toolResults[0].text]).toEqual(['bash', 'ran 1']);
  });

  test("OpenAI's shell gets its results and refusals in its own form", async () => {
    const shell = openai.tools.shell({
      needsApproval: ({ action }) => action.commands[0] !== 'ls',
      execute: async () => ({ output: [{ stdout: 'a.txt', stderr: '', outcome: { type: 'exit', exitCode: 3 } }] }),
    });
    const native = ['ls', 'rm'].map((command) => ({
      type: 'shell_call',
      id: `sh_${command}`,
      call_id: command,
      status: 'completed',
      action: { commands: [command] },
    }));
    const { server, model } = await serve('openai responses', [{ native }, { text: 'Done.' }]);
    await runIn(mode, clerk(model, { shell }, { approve: () => false }), 'Go.');
    expect(server.requests[1].body.input.filter(({ type }) => type?.endsWith('_output'))).toMatchObject([
      { type: 'shell_call_output', call_id: 'ls', output: [{ stdout: 'a.txt', outcome: { exit_code: 3 } }] },
      { type: 'shell_call_output', output: [{ stderr: expect.stringMatching(/denied/), outcome: { exit_code: 1 } }] },
    ]);
  });
});

test("Gemini's search goes on record under the tool's key", async () => {
  const about = { id: 's1', toolType: 'GOOGLE_SEARCH_WEB' };
  const native = [
    { toolCall: { ...about, args: { queries: ['rates'] } } },
    { toolResponse: { ...about, response: {} } },
  ];
  const { server } = await serve('google', [{ native, text: 'Done.' }]);
  const agent = clerk(server.model('gemini', 'gemini-3-pro-preview'), { web: google.tools.googleSearch({}), look });
  expect(outcomes(await agent.run('Go.'))).toEqual(['web succeeded']);
  expect(server.requests[0].body.tools).toMatchObject([{ googleSearch: {} }, { functionDeclarations: [{}] }]);
});

test.each([
  ['anthropic', 'textEditor_20250728', 'str_replace_based_edit_tool', { command: 'view', path: '/a' }],
  ['anthropic', 'textEditor_20250124', 'str_replace_editor', { command: 'view', path: '/a' }],
  ['anthropic', 'memory_20250818', 'memory', { command: 'view', path: '/a' }],
  ['anthropic v3', 'bash_20250124', 'bash', { command: 'ls' }],
])('%s: %s runs under any key', async (from, kind, name, args) => {
  const { server, model } = await serve(from, [{ calls: [{ name, args }] }, { text: 'Done.' }]);
  const mine = (from === 'anthropic' ? anthropic : anthropicV3).tools[kind]({ execute: (input) => input });
  const { diagnostics } = await clerk(model, { mine }).run('Go.');
  expect(diagnostics.toolCalls).toMatchObject([{ toolName: 'mine', result: args }]);
  expect(server.requests[1]).toMatchObject({ tools: [{ name }], toolCalls: [{ name }] });
});

test("OpenAI's apply_patch runs under any key", async () => {
  const operation = { type: 'delete_file', path: 'a.txt' };
  const native = [{ type: 'apply_patch_call', id: 'ap_1', call_id: 'c1', status: 'completed', operation }];
  const { server, model } = await serve('openai responses', [{ native }, { text: 'Done.' }]);
  const patch = openai.tools.applyPatch({ execute: async () => ({ status: 'completed' }) });
  expect(outcomes(await clerk(model, { patch }).run('Go.'))).toEqual(['patch succeeded']);
  expect(server.requests[1].body.input.at(-1)).toMatchObject({ type: 'apply_patch_call_output', status: 'completed' });
});

test('what the provider ran before its stream broke is on record', async () => {
  const broken = { native: anthropicSearch(FOUND), text: 'Fou', fault: 'end', after: -2 };
  const { model } = await serve('anthropic', [broken, { text: 'Done.' }]);
  const agent = clerk(model, { search }, { maxRetries: 1, retryDelayMs: 0 });
  const result = await agent.stream('Go.').result;
  expect([result.text, outcomes(result)]).toEqual(['Done.', ['search succeeded']]);
});

test("an ordinary call that has the name of a provider's tool runs nothing", async () => {
  const { model } = await serve('anthropic', [{ calls: [{ name: 'search' }] }, { text: 'Done.' }]);
  const { diagnostics } = await clerk(model, { search }).run('Go.');
  expect(diagnostics.toolCalls).toMatchObject([{ refusal: 'unknown_tool' }]);
});

test("a provider's call has one span, and is replayed from its reply", async () => {
  onTestFinished(traceRuns());
  const { received } = await startCollector();
  const turn = { native: anthropicSearch(FOUND), calls: [{ name: 'look' }] };
  const { model } = await serve('anthropic', [turn, { text: 'Done.' }]);
  const agent = clerk(model, { search, look });
  const { diagnostics } = await agent.stream('Go.').result;
  const spans = (await received()).spans.filter(({ name }) => name === 'execute_tool search');
  expect(spans).toMatchObject([{ attributes: { 'gen_ai.tool.type': 'extension' } }]);
  for (const target of [agent, [look]]) {
    const replayed = await replay(JSON.stringify(diagnostics), target);
    expect([replayed.difference, outcomes(replayed)]).toEqual([null, ['search succeeded', 'look succeeded']]);
  }
});

describe('a guard on a tool that the provider runs', () => {
  const model = packages.anthropic('http://127.0.0.1/v1');
  const checks = { search: () => undefined };

  test.each([
    ['needsApproval', { ...search, needsApproval: true }],
    ['needsApproval', openai.tools.webSearch({ needsApproval: true })],
    ['needsApproval', openai.tools.shell({ environment: { type: 'containerAuto' }, needsApproval: true })],
    ['onInputAvailable', openai.tools.webSearch({ onInputAvailable: () => {} })],
    ['requireApproval', openai.tools.mcp({ serverLabel: 'shop', requireApproval: 'always' })],
  ])('is refused: %s', (option, find) => {
    expect(() => clerk(model, { find })).toThrow(`so its ${option} can't take effect`);
  });

  test('is refused as a named check, also from prepareStep and after a handoff', async () => {
    const message = /checks.search can't be enforced/;
    expect(() => clerk(model, { search }, { checks })).toThrow(message);
    const prepareStep = () => ({ tools: { search } });
    await expect(clerk(model, [], { checks, prepareStep }).run('Go.')).rejects.toThrow(message);
    const handoffs = [new Agent({ name: 'finder', model, tools: { search } })];
    await expect(clerk(model, [], { checks, handoffs }).run('Go.')).rejects.toThrow(message);
  });

  test('is warned of once as a check for every tool', () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    for (const _ of [1, 2]) clerk(model, { browse: search }, { checks: { '*': requireSource() } });
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/"browse".*do not cover it/), 'OnrecordCheckWarning']]);
  });
});

test('every tool that the packages define for the client is taken with an execute, and refused without', () => {
  const model = packages.anthropic('http://127.0.0.1/v1');
  const made = (options) =>
    [anthropic, openai]
      .flatMap(({ tools }) => Object.values(tools).map((make) => make({ execution: 'client', ...options })))
      .filter(({ isProviderExecuted }) => !isProviderExecuted);
  const refusalOf = (each) => {
    try {
      return void clerk(model, { each });
    } catch (error) {
      return `${each.id}: ${error.message}`;
    }
  };
  expect(made({ execute: () => '' }).flatMap((each) => refusalOf(each) ?? [])).toEqual([
    expect.stringMatching(/^openai.custom: .*must be an object/),
  ]);
  const bare = made({}).filter(({ execute }) => !execute);
  for (const each of [...bare, anthropicV3.tools.bash_20250124({})]) expect(refusalOf(each)).toMatch(/no execute/);
});
