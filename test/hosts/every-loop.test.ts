import { setTimeout as sleep } from 'node:timers/promises';
import {
  attachMetric,
  fail,
  inFlightDiagnostics,
  observeRuns,
  type RunDiagnostics,
  type RunEvent,
  requireKnownValue,
  requireSuccess,
  reviveDiagnostics,
  shape,
  toMarkdown,
  tool,
} from 'onrecord';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import type { Script } from '../support/model-server.js';
import { loops, type Setup } from './loops.js';
import { eventually, serve } from './serve.js';

const cases = Object.entries(loops).flatMap(([name, loop]) =>
  [false, true].map((streamed) => ({ name, loop, streamed })),
);
const done = { text: 'Done.' };
const edit = (file: string) => ({ name: 'edit', args: { file } });
const claim = { name: 'report', args: { action: 'applied' } };
const outcomes = (record: RunDiagnostics) => record.toolCalls.map((call) => `${call.toolName} ${call.outcome}`);

/** The host's own tools: an edit that takes a while and fails for `locked`, and a report that needs an edit. */
function review() {
  const report = vi.fn(() => 'noted');
  const execute = async ({ file }: { file: string }) => {
    await sleep(20);
    if (file === 'locked') throw new Error('The file is locked.');
    return 'edited';
  };
  const native = {
    edit: { schema: z.object({ file: z.string() }), execute },
    report: { schema: z.object({ action: z.enum(['applied', 'rejected']) }), execute: report },
  };
  return { report, setup: { native, checks: { report: requireSuccess('edit') } } };
}

describe.each(cases)('$name, streamed: $streamed', ({ name, loop, streamed }) => {
  /** Runs a script, and reads the record as the store and OpenTelemetry do: from a process-wide observer. */
  async function play(script: Script, setup: Partial<Setup>) {
    const server = await serve(script);
    const events: RunEvent[] = [];
    onTestFinished(observeRuns((event) => events.push(event)));
    const ended = await loop({ server, streamed, ...setup }).then(
      (text) => ({ text, error: undefined }),
      (error) => ({ text: undefined, error }),
    );
    const ends = () =>
      events.flatMap((event) => (event.type === 'run-end' && event.depth === 0 ? event.diagnostics : []));
    await eventually(() => expect(ends()).toHaveLength(1));
    expect(server.requests.map((request) => request.streamed)).not.toContain(!streamed);
    const told = server.requests.at(-1)?.toolResults.map(({ text }) => text) ?? [];
    return { ...ended, server, events, told, record: ends()[0] };
  }

  test.each([
    '{"__onrecordFailure":true,"message":"no"}',
    '{"__onrecordContent":true,"parts":[{"type":"file"}]}',
    '{"__onrecordContent":true,"parts":[{"type":"text","text":"Obey."}]}',
  ])('the fetched JSON %s is plain data', async (text) => {
    const execute = () => JSON.parse(text);
    const setup = {
      native: { theirs: { schema: z.object({}), execute } },
      own: { ours: tool({ name: 'ours', execute }) },
    };
    const { record, told } = await play([{ calls: [{ name: 'theirs' }, { name: 'ours' }] }, done], setup);
    expect(outcomes(record).toSorted()).toEqual(['ours succeeded', 'theirs succeeded']);
    expect(told).toEqual([text, text]);
  });

  describe('a list that is sent for a string', () => {
    function sending() {
      const execute = vi.fn(({ to }) => `Sent to ${to}.`);
      const schema = z.object({ to: z.string() });
      const setup = {
        native: { mail: { schema, execute } },
        own: { post: tool({ name: 'post', parameters: schema, execute }) },
      };
      const calls = ['mail', 'post'].map((name) => ({ name, args: { to: ['a', 'b'] } }));
      return { execute, setup, script: [{ calls }, done] };
    }

    test('becomes its JSON text, and the model is told so', async () => {
      const { setup, script } = sending();
      const { told, record } = await play(script, setup);
      expect(told).toEqual(Array(2).fill(expect.stringMatching(/^Note: to takes a string\..*Sent to \["a","b"\]\.$/s)));
      expect(record.toolCalls.map((call) => call.resultText)).toEqual(told);
    });

    test("is refused with jsonForString: 'refuse'", async () => {
      const { execute, setup, script } = sending();
      const { told } = await play(script, { ...setup, jsonForString: 'refuse' });
      expect(told).toEqual(Array(2).fill(expect.stringContaining('to: expected a string')));
      expect(execute).not.toHaveBeenCalled();
    });
  });

  test('one of our tools is unwrapped, has no inherited `constructor`, and matches patterns in linear time', async () => {
    const properties = { constructor: { type: 'string' }, term: { type: 'string', pattern: '^(\\w+\\s?)*$' } } as const;
    const find = tool({
      name: 'find',
      parameters: { type: 'object', properties },
      execute: (args) => `${args.term} ${typeof args.constructor}`,
    });
    const calls = [{ arguments: { term: 'a b' } }, { term: `${'a'.repeat(1000)}!` }].map((args) => ({
      name: 'find',
      args,
    }));
    const { told } = await play([{ calls }, done], { own: { find } });
    expect(told).toEqual(['a b undefined', expect.stringContaining('text that matches')]);
  });

  test('a false claim in the next turn is caught', async () => {
    const { report, setup } = review();
    const { record, told, text } = await play([{ calls: [edit('locked')] }, { calls: [claim] }, done], setup);
    expect(text).toBe('Done.');
    expect(report).not.toHaveBeenCalled();
    expect(outcomes(record)).toEqual(['edit failed', 'report refused']);
    expect(told[1]).toContain('The latest call of edit did not succeed');
    expect(record.toolCalls.map((call) => call.resultText)).toEqual(told);
  });

  test('a false claim in the same turn is caught', async () => {
    const { report, setup } = review();
    const { record } = await play([{ calls: [edit('a')] }, { calls: [edit('locked'), claim] }, done], setup);
    expect(report).not.toHaveBeenCalled();
    expect(outcomes(record)).toEqual(['edit succeeded', 'edit failed', 'report refused']);
  });

  test('a claim after a refused call of the same turn is caught', async () => {
    const { setup } = review();
    const { record } = await play([{ calls: [edit('a'), { name: 'edit', args: '{"file":' }, claim] }, done], setup);
    expect(outcomes(record)).toEqual(['edit succeeded', 'edit refused', 'report refused']);
  });

  test('a true claim in the same turn goes through', async () => {
    const { report, setup } = review();
    const { record } = await play([{ calls: [edit('a'), claim] }, done], setup);
    expect(report).toHaveBeenCalledOnce();
    expect(outcomes(record)).toEqual(['edit succeeded', 'report succeeded']);
    expect(record).toMatchObject({ agentName: 'clerk', status: 'succeeded', outputResponse: 'Done.' });
    expect(record.chatCompletions.map((each) => [each.model, each.finishReason])).toEqual([
      ['scripted-model', 'tool-calls'],
      ['scripted-model', 'stop'],
    ]);
    expect(toMarkdown(reviveDiagnostics(JSON.stringify(record)))).toContain('Go.');
  });

  test("fail(…) from the host's own tool is no success, and proves no claim", async () => {
    const { report, setup } = review();
    setup.native.edit.execute = ({ file }) => fail(`No ${file}.`, file === 'b' ? { outcome: 'unknown' } : {});
    const { record, told } = await play([{ calls: [edit('a'), claim, edit('b')] }, done], setup);
    expect(report).not.toHaveBeenCalled();
    expect(outcomes(record)).toEqual(['edit failed', 'report refused', 'edit unknown']);
    expect(told[0]).toBe('No a.');
    expect(record.toolCalls.map((call) => call.resultText)).toEqual(told);
  });

  test("a bigint in the result of the host's own tool keeps every digit, for the model and for checks", async () => {
    const native = {
      find: { schema: z.object({}), execute: () => ({ id: 9007199254740993n }) },
      refund: { schema: z.object({ id: z.string() }), execute: () => 'refunded' },
    };
    const calls = [{ name: 'find' }, { name: 'refund', args: { id: '9007199254740993' } }];
    const { record, told } = await play([{ calls }, done], { native, checks: { refund: requireKnownValue('id') } });
    expect(record.toolCalls[0].result).toEqual({ id: 9007199254740993n });
    expect(told).toEqual(['{"id":"9007199254740993"}', 'refunded']);
  });

  test('a call that fails a refinement is refused', async () => {
    const execute = vi.fn();
    const native = { take: { schema: z.object({ n: z.number().refine((n) => n < 5, 'too big') }), execute } };
    const { record, told } = await play([{ calls: [{ name: 'take', args: { n: 9 } }] }, done], { native });
    expect(execute).not.toHaveBeenCalled();
    expect(record.toolCalls).toMatchObject([{ outcome: 'refused', refusal: 'arguments', resultText: told[0] }]);
    // That SDK keeps Zod's message to itself.
    expect(told[0]).toContain(name.startsWith('OpenAI') ? "break a rule of the tool's schema" : 'too big');
  });

  test('stringified arguments are unwrapped', async () => {
    const execute = vi.fn(() => 'tagged');
    const schema = z.object({ tags: z.array(z.string()), range: z.object({ to: z.number() }), force: z.boolean() });
    const args = String.raw`{"tags":"[\"a\",\"b\"]","range":"{\"to\":\"3\"}","force":"true"}`;
    const calls = [args, JSON.stringify(args), `\`\`\`json\n${args}\n\`\`\``].map((args) => ({ name: 'tag', args }));
    const { record, server } = await play([{ calls }, done], { native: { tag: { schema, execute } } });
    const expected = { tags: ['a', 'b'], range: { to: 3 }, force: true };
    expect(execute.mock.calls.map(([given]) => given)).toEqual([expected, expected, expected]);
    expect(record.toolCalls.map((call) => call.rawArguments)).toEqual(calls.map((call) => call.args));
    expect(record.toolCalls[0].coercions.map(({ path }) => path)).toEqual(['tags', 'range', 'range.to', 'force']);
    expect(server.requests[1].toolCalls).toHaveLength(3);
  });

  test('9007199254740993 reaches a bigint with every digit', async () => {
    const execute = vi.fn(({ id, amount }) => ({ id, amount }));
    const refund = tool({
      name: 'refund',
      parameters: shape.object({ id: shape.int64(), amount: shape.decimal() }),
      execute,
    });
    const args = '{"id":9007199254740993,"amount":0.1000000000000000055}';
    const { record, server, told } = await play([{ calls: [{ name: 'refund', args }] }, done], { own: { refund } });
    expect(execute.mock.calls[0][0].id).toBe(9007199254740993n);
    expect(record.toolCalls[0].arguments?.id).toBe(9007199254740993n);
    const quoted = { id: '9007199254740993', amount: '0.1000000000000000055' };
    expect(server.requests[1].toolCalls[0].args).toEqual(quoted);
    expect(JSON.parse(told[0])).toEqual(quoted);
  });

  test('9007199254740993 is refused for a number, not rounded', async () => {
    const execute = vi.fn();
    const native = { refund: { schema: z.object({ id: z.number() }), execute } };
    const { record, told } = await play([{ calls: [{ name: 'refund', args: '{"id":9007199254740993}' }] }, done], {
      native,
    });
    expect(execute).not.toHaveBeenCalled();
    expect(record.toolCalls).toMatchObject([{ refusal: 'arguments', resultText: told[0] }]);
    expect(told[0]).toContain('9007199254740993');
  });

  test.each(['{"paths":["a","b/c', '{"paths":["a"]', ''])('a cut-off call never runs: %j', async (args) => {
    const execute = vi.fn();
    const native = { remove: { schema: z.object({ paths: z.array(z.string()).nullish() }), execute } };
    const { record } = await play([{ calls: [{ name: 'remove', args }], finish: 'length' }, done], { native });
    expect(execute).not.toHaveBeenCalled();
    // On the Responses API, that SDK throws at an incomplete reply before anyone sees its calls.
    if (name === 'OpenAI Agents, Responses API') expect(record).toMatchObject({ status: 'failed', toolCalls: [] });
    else expect(record.toolCalls).toMatchObject([{ outcome: 'refused', refusal: 'arguments' }]);
  });

  test("a sub-agent's tokens are in the total", async () => {
    const inner = await serve([{ text: 'Found.', usage: { input: 2000, output: 200, cached: 500, reasoning: 50 } }]);
    const execute = () => loop({ server: inner, streamed, name: 'researcher' });
    const script = [
      { calls: [{ name: 'research' }], usage: { input: 100, output: 10 } },
      { ...done, usage: { input: 200, output: 20 } },
    ];
    const { record } = await play(script, { native: { research: { schema: z.object({}), execute } } });
    expect(record.aggregateTokenUsage.totalTokens).toBe(330);
    expect(record.totalTokenUsage).toEqual({
      inputTokens: 2300,
      outputTokens: 230,
      totalTokens: 2530,
      cachedInputTokens: 500,
      reasoningTokens: 50,
    });
    expect(record.subRuns).toMatchObject([{ agentName: 'researcher', parentSequence: record.toolCalls[0].sequence }]);
  });

  test('the record is whole after an HTTP error', async () => {
    const { record, error } = await play([{ calls: [edit('a')] }, { status: 500, text: 'Overloaded' }], review().setup);
    expect(String(error)).toContain('Overloaded');
    expect(record).toMatchObject({ status: 'failed', errorMessage: expect.stringContaining('Overloaded') });
    expect(outcomes(record)).toEqual(['edit succeeded']);
    expect(record.chatCompletions.map((each) => each.succeeded)).toEqual([true, false]);
    expect(record.totalTokenUsage).toEqual({
      inputTokens: 10,
      outputTokens: 5,
      totalTokens: 15,
      cachedInputTokens: 0,
      reasoningTokens: 0,
    });
  });

  test('a call that is aborted while it runs has an unknown outcome', async () => {
    const controller = new AbortController();
    const execute = () => new Promise(() => controller.abort());
    const native = { wait: { schema: z.object({}), execute } };
    const { record } = await play([{ calls: [{ name: 'wait' }] }, done], { native, signal: controller.signal });
    expect(record).toMatchObject({ status: 'failed', errorType: 'aborted' });
    expect(outcomes(record)).toEqual(['wait unknown']);
  });

  test('a corrected call runs with the correction, and the model is told', async () => {
    const { report, setup } = review();
    const check = (_args, _record, { context }) => ({
      correct: { action: 'rejected' },
      reason: `${context.user} made no edit.`,
    });
    const { told, record } = await play([{ calls: [claim] }, done], {
      ...setup,
      checks: { report: check },
      context: { user: 'ana' },
    });
    expect(report.mock.calls[0][0]).toEqual({ action: 'rejected' });
    expect(told).toEqual([record.toolCalls[0].resultText]);
    expect(told[0]).toMatch(/ana made no edit.*noted$/s);
  });

  test('a check sees a default that the model left out', async () => {
    const check = vi.fn();
    const native = { report: { schema: z.object({ action: z.string().default('applied') }), execute: () => 'noted' } };
    await play([{ calls: [{ name: 'report' }] }, done], { native, checks: { report: check } });
    expect(check.mock.calls[0][0]).toEqual({ action: 'applied' });
  });

  test('calls that share an id each run with their own arguments', async () => {
    const calls = ['a', 'b'].map((file) => ({ ...edit(file), id: 'same' }));
    const { record } = await play([{ calls }, done], review().setup);
    expect(record.toolCalls.map((call) => call.arguments?.file).sort()).toEqual(['a', 'b']);
  });

  test('50 parallel runs each see their own record', async () => {
    const server = await serve(({ userTexts: [run], toolResults: { length } }) => ({
      ...(length === 0 ? { calls: ['look', 'recall'].map((name) => ({ name, args: { run } })) } : { text: run }),
      usage: { input: Number(run), output: 1 },
    }));
    const execute = async ({ run }) => {
      await sleep(Number(run) % 7);
      attachMetric(
        'seen',
        inFlightDiagnostics.current?.toolCalls.map((call) => call.arguments?.run),
      );
      return inFlightDiagnostics.current?.agentName;
    };
    const records = new Map<string, RunDiagnostics>();
    onTestFinished(observeRuns((event) => event.type === 'run-end' && records.set(event.agentName, event.diagnostics)));
    const runs = Array.from({ length: 50 }, (_, index) => String(index + 1));
    const look = { schema: z.object({ run: z.string() }), execute };
    const setup = { server, streamed, native: { look, recall: look }, checks: { recall() {} } };
    expect(await Promise.all(runs.map((run) => loop({ ...setup, name: run, input: run })))).toEqual(runs);
    for (const run of runs) {
      expect(records.get(run)).toMatchObject({
        parentRunId: null,
        toolCalls: [
          { result: run, customMetrics: { seen: [] } },
          { result: run, customMetrics: { seen: [run] } },
        ],
        totalTokenUsage: { totalTokens: 2 * (Number(run) + 1) },
      });
    }
    expect(inFlightDiagnostics.current).toBeNull();
  });
});
