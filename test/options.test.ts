import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, fail, shape, tool } from 'onrecord';
import { replay, scriptedModel, testTool } from 'onrecord/testing';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { optionCalls } from './support/option-calls.js';
import { optionPlaces } from './support/option-places.js';

/** Types that hold data, or are things with methods. */
const DATA_TYPES =
  /^(RunDiagnostics|\w*Message|Tool|AnyTool|AiSdkTool|Agent|Receiver|Shape|Schema|JsonSchema|LanguageModel|Failure|Journal|Conversations|RunStore|AgentStream|ToolContext|Coercion|PostgresPool)$/;

const EXEMPT_PLACES = [
  // Passed on to a provider or a host.
  /^toolContent\(parts\)$/,
  /\.settings$/,
  /^ai-sdk\/withRecord\(options\)$/,
  // The same place as ToolContext.progress.
  /\.execute\.progress\(/,
  // Transcripts, and what a reader finds in one.
  /^audit\/audit\(input\)$|\.readClaims\(\)$/,
  // Called by us, by the AI SDK or by Temporal, and not by a user.
  /^(RunError|conversations\/ConversationError|ArgumentError|ToolRefusedError|temporal\/DurableRun|temporal\/workflow\/\w+|ScriptedModel\.\w+)\(/,
  // Agents and a store, of which the types name only the part that is used.
  /^temporal\/createWorker\(options\)\.(agents|store)$/,
  // Verdicts and decisions. One that lacks its key never lets a call through, as the last tests here show.
  /(\.checkAnswer|\.checks|\(check\))\(\)$/,
  /\.(approve(\(\))?|approvals|decide\(decisions\))$/,
];

/** The places where any unknown key throws. */
const STRICT =
  /^(Agent(\.\w+)?\(options\)|tool\(definition\)|Tool\.withOptions\(options\)|(shape\.|require)\w+\(options\)|RunStore\.\w+\((query|runs)\))$|^(audit\/|conversations\/|Chat\.|ai-sdk\/chatRoute|limitRepeats)|\.(budget|prices|contextWindow|limits|from|conversation)$|\(limits\)$/;
/** The places that report a failure, which a throw would lose, or progress, which must not fail a call. */
const NEVER_THROWS = /^(CompletionBuilder\.)?fail\(|\.progress\(/;
/** The places whose other keys are a host's. */
const PASSES_ON = /^temporal\/createWorker\(/;

const folder = mkdtempSync(join(tmpdir(), 'onrecord-options-'));
let count = 0;
const calls = optionCalls(() => join(folder, `${count++}.db`));
const places = optionPlaces((type, place) => DATA_TYPES.test(type) || EXEMPT_PLACES.some((one) => one.test(place)));
const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
const warnings = () => emitWarning.mock.calls.flatMap(([text, name]) => (name === 'OnrecordOptionWarning' ? text : []));

beforeEach(() => void emitWarning.mockClear());
afterAll(() => {
  emitWarning.mockRestore();
  rmSync(folder, { recursive: true, force: true });
});

test('every place that takes options is tried here, so that a new one needs a call in option-calls.ts', () => {
  expect(Object.keys(calls).sort()).toEqual([...places.keys()].sort());
});

describe.each([...places])('%s', (place, keys) => {
  const call = async (options) => calls[place](options);

  test('names the key that was meant by a near miss of any of its keys', async () => {
    for (const key of keys) {
      const typo = key[0] + key;
      const message = `has no option "${typo}". Did you mean "${key}"?`;
      if (NEVER_THROWS.test(place)) {
        await call({ [typo]: 7 });
        expect(warnings().at(-1)).toContain(message);
      } else await expect(call({ [typo]: 7 })).rejects.toThrow(message);
    }
  });

  const stray = `unheardOf${count++}`;
  if (STRICT.test(place)) {
    test('throws for any other key', () =>
      expect(call({ [stray]: 1 })).rejects.toMatchObject({
        name: place.endsWith('.budget') ? 'RangeError' : 'TypeError',
        message: expect.stringContaining(`no option "${stray}"`),
      }));
  } else {
    const expected = PASSES_ON.test(place) ? [] : [expect.stringContaining(`no option "${stray}"`)];
    test(`goes on after any other key, and warns ${expected.length === 0 ? 'never' : 'once'}`, async () => {
      await call({ [stray]: 1 });
      await call({ [stray]: 1 });
      expect(warnings()).toEqual(expected);
    });
  }
});

test.each([
  ['ai-sdk/withRecord(record)', 'check', 'checks'],
  ['store/storeRuns(options)', 'redacts', 'redact'],
  ['store/storeRuns(options)', 'pth', 'path'],
  ['store/openStore(options)', 'readonly', 'readOnly'],
  ['testing/replay(options)', 'stubs', 'stub'],
  ['mcp/serveHttp(options)', 'allowed_hosts', 'allowedHosts'],
  ['mcp/serveHttp(options)', 'authenticat', 'authenticate'],
  ['mcp/serveHttp(options)', 'prot', 'port'],
  ['mcp/connectMcp(options)', 'timeout', 'timeoutMs'],
  ['mcp/connectMcp(options)', 'timeoutSeconds', 'timeoutMs'],
])('%s takes %s for a slip of %s', async (place, typo, key) => {
  await expect(async () => calls[place]({ [typo]: 1 })).rejects.toThrow(`Did you mean "${key}"?`);
});

test.each([
  ['mcp/serveHttp(options)', { sort: 1 }],
  ['otel/traceRuns(options)', { context: 1 }],
  ['DurableClient.start(options)', { pid: 1 }],
  ['mcp/connectMcp(options)', { timeout: 5, timeoutMs: 5000 }],
  ['CompletionBuilder.succeed(end).tokens', { input_tokens: 5, inputTokens: 5 }],
])('%s only warns of %o, which is another word or loses nothing', async (place, options) => {
  await calls[place](options);
  expect(warnings()).toEqual([expect.stringContaining(`no option "${Object.keys(options)[0]}"`)]);
});

test('a failure keeps its unknown outcome beside a misspelled option', async () => {
  const execute = () => fail('Timed out.', { outcome: 'unknown', casue: 1 });
  const call = await testTool(tool({ name: 'pay', parameters: shape.object({}), execute }));
  expect([call.outcome, warnings()]).toEqual(['unknown', ['fail has no option "casue". Did you mean "cause"?']]);
});

test("an agent's replay throws for any unknown key, as its run does", async () => {
  const agent = new Agent({ name: 'clerk', model: scriptedModel(['Done.']) });
  const { diagnostics } = await agent.run('Go.');
  await expect(replay(diagnostics, agent, { unheardOf: 1 })).rejects.toThrow('no option "unheardOf"');
});

test('a decision warns of a key that has no effect, and still decides', async () => {
  const approve = () => ({ approved: false, resaon: 'No.', arguments: {} });
  const tools = [tool({ name: 'pay', needsApproval: true, execute() {} })];
  const model = scriptedModel([{ calls: [{ name: 'pay' }] }, 'Done.']);
  const { diagnostics } = await new Agent({ name: 'a', model, tools, approve }).run('Go.');
  expect(diagnostics.toolCalls[0].approval.approved).toBe(false);
  expect(warnings()).toEqual([
    'A decision has no option "resaon". Did you mean "reason"?',
    expect.stringContaining('A decision has no option "arguments".'),
  ]);
});

test('a replay that copies calls warns of no key that we passed ourselves', async () => {
  const find = tool({ name: 'find', parameters: shape.object({}), execute: () => 'found' });
  const model = scriptedModel([{ calls: [{ name: 'find' }] }, 'Done.']);
  const helper = new Agent({ name: 'helper', model, tools: [find] }).asTool({ description: 'Helps.' });
  const asking = scriptedModel([{ calls: [{ name: 'helper', args: { input: 'Find it.' } }] }, 'Done.']);
  const { diagnostics } = await new Agent({ name: 'clerk', model: asking, tools: [helper] }).run('Go.');
  const { difference } = await replay(diagnostics, [helper], { stub: [helper] });
  expect([difference, warnings()]).toEqual([null, []]);
});

test("a model's settings reach it as they are", async () => {
  const model = scriptedModel(['Done.']);
  const doGenerate = vi.spyOn(model, 'doGenerate');
  await new Agent({ name: 'clerk', model, settings: { topA: 1 } }).run('Go.');
  expect([doGenerate.mock.calls[0][0].topA, warnings()]).toEqual([1, []]);
});

test.each([
  ['verdict', (pay) => testTool(pay.withCheck(() => ({ refused: 'No.' })))],
  ['decision', (pay) => testTool(pay.withOptions({ needsApproval: true }), {}, { approve: { aproved: true } })],
])('a misspelled %s does not let the call run', async (_, send) => {
  const execute = vi.fn();
  const call = await send(tool({ name: 'pay', parameters: shape.object({}), execute }));
  expect([call.outcome, execute.mock.calls]).toEqual(['refused', []]);
});

test.each([
  ['parameters', () => tool({ name: 't', inputSchema: {}, execute() {} })],
  ['instructions', () => new Agent({ name: 'a', model: scriptedModel([]), system: 'Help.' })],
  ['maxSteps', () => new Agent({ name: 'a', model: scriptedModel([]), maxTurns: 3 })],
])("another library's name for `%s` is answered with ours", (ours, make) => {
  expect(make).toThrow(`Did you mean "${ours}"?`);
});
