import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { wrapLanguageModel } from 'ai';
import {
  Agent,
  attachMetric,
  callsTo,
  Decimal,
  fail,
  inFlightDiagnostics,
  observeRuns,
  RunError,
  requireSuccess,
  shape,
  tool,
  toolContent,
  Unstorable,
} from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { openStore, storeRuns } from 'onrecord/store';
import { sqliteJournal } from 'onrecord/temporal';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, it, vi } from 'vitest';
import { agentOn, big, calling, done as finished, modelOf, small, withHelper } from '../cost/support.js';
import { packages } from '../providers/harness.js';
import { startModelServer } from '../support/model-server.js';
import { byStep, calls, gate, useFleet } from './fleet.js';
import { savedAgent, savedInput } from './saved-run.mjs';
import { historiesOf, temporalCommand } from './servers.mjs';

const ORDER = 9007199254740993n;
const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });
const failureOf = (run) =>
  run.result().then(
    () => expect.unreachable(),
    (error) => error,
  );
const outcomes = ({ toolCalls }) => toolCalls.map((call) => `${call.toolName} ${call.refusal ?? call.outcome}`);
const simple = (name, execute = () => 'ok', options = {}) => tool({ name, execute, ...options });
const never = () => new Promise(() => {});

/** A record without what differs between any two runs. */
function comparable(diagnostics) {
  const varying = /^(runId|parentRunId|startedAt|completedAt|durationMs|totalDurationMs|idempotencyKey|stack)$/;
  return JSON.parse(JSON.stringify(diagnostics), (key, value) => (varying.test(key) ? undefined : value));
}

describe.skipIf(!temporalCommand)('durable runs (need the temporal command: see .ci/temporal.sh)', () => {
  const fleet = useFleet();
  const start = async (agent, options = {}) => (await fleet.serve(agent)).runs.start(agent, 'Go.', options);

  // A worker reads each reply back from the journal, so all that was learnt from the response must be in there.
  describe.concurrent("a provider's reply is read as in a local run", () => {
    const pay = (args, word) => ({ calls: [{ name: 'pay', args }], word });
    const parameters = shape.object({ id: shape.optional(shape.int64()), dryRun: shape.optional(shape.boolean()) });
    const output = shape.object({ total: shape.number() });
    const done = { text: 'Done.' };

    /** Plays the turns in both kinds of run, expects the same requests, result and record, and gives the durable run's. */
    async function inBoth(modelAt, turns, { result = 'paid', ...options } = {}) {
      async function play(run) {
        const server = await startModelServer(turns);
        const paid = [];
        const execute = (args) => {
          paid.push(args);
          return result;
        };
        const tools = [tool({ name: 'pay', parameters, execute })];
        const agent = new Agent({ name: 'clerk', model: modelAt(server.url), tools, retryDelayMs: 0, ...options });
        const ended = await run(agent).finally(server.close);
        const sent = server.requests.map(({ rawBody }) => rawBody);
        return { ...ended, diagnostics: comparable(ended.diagnostics), paid, sent };
      }
      const local = await play((agent) => agent.run('Go.'));
      const durable = await play(async (agent) => (await start(agent)).result());
      expect(durable).toEqual(local);
      return durable;
    }

    it("with OpenAI's parallel wrapper", async () => {
      const args = `{"tool_uses":[{"recipient_name":"functions.pay","parameters":{"id":${ORDER}}}]}`;
      const { paid } = await inBoth(packages['openai responses'], [{ calls: [{ name: 'parallel', args }] }, done]);
      expect(paid).toEqual([{ id: ORDER }]);
    });

    it('with fallbacks, refused reasoning and a request that is too large, until every model has failed', async () => {
      async function play(run) {
        const thinking = { reasoning: 'Pay first.', signature: 'c2ln', ...pay('{}') };
        const server = await startModelServer([
          thinking,
          { status: 400, text: 'Invalid `signature` in `thinking` block' },
          thinking,
          { status: 529 },
          { status: 413 },
          pay('{}'),
          { status: 401 },
          { status: 503 },
        ]);
        const [model, ...fallbackModels] = [packages.anthropic(server.url), packages.mistral(server.url)];
        const tools = [tool({ name: 'pay', parameters, execute: () => 'paid '.repeat(1000) })];
        const agent = new Agent({ name: 'clerk', model, fallbackModels, tools, maxRetries: 0 });
        const { message, diagnostics } = await run(agent).finally(server.close);
        return { message, diagnostics: comparable(diagnostics), sent: server.requests.map(({ rawBody }) => rawBody) };
      }
      const local = await play((agent) => agent.run('Go.').catch((error) => error));
      const durable = await play(async (agent) => failureOf(await start(agent)));
      expect([durable.message, durable.sent]).toEqual([local.message, local.sent]);
      expect(durable.message).toMatch(/mistral.*HTTP 401.*\nclaude.*HTTP 503/);
      expect(durable.diagnostics.chatCompletions.map(({ fallback = 0 }) => fallback).join('')).toBe('00001110');
      expect(durable.diagnostics.toolCalls).toHaveLength(3);
    });

    it('with a rounded id, a full context window and an empty reply', async () => {
      const { paid, text, diagnostics } = await inBoth(packages.bedrock, [
        pay(`{"id":${ORDER}}`),
        pay('{"id":1}', 'model_context_window_exceeded'),
        { word: 'malformed_tool_use' },
        pay(`{"id":"${ORDER}"}`),
        done,
      ]);
      expect([paid, text]).toEqual([[{ id: ORDER }], 'Done.']);
      expect(diagnostics.chatCompletions[1].rawFinishReason).toBe('model_context_window_exceeded');
    });

    it('with a rejected call, a call in the text and a marker in a name', async () => {
      const failed_generation = '<function=pay>{"id":1}</function>';
      const error = { message: 'Bad call.', type: 'invalid_request_error', code: 'tool_use_failed', failed_generation };
      const { paid, text, sent } = await inBoth(packages.groq, [
        { status: 400, error },
        { text: failed_generation },
        { calls: [{ name: 'pay<|channel|>commentary', args: '{"dryRun": True}' }] },
        done,
      ]);
      expect([paid, text]).toEqual([[{ dryRun: true }], 'Done.']);
      expect(sent[2]).toMatch(/The provider rejected the call: Bad call.*You wrote a call of pay as text/);
    });

    it('with a pause, blank text, half an emoji and a file that is not taken', async () => {
      const result = toolContent(['😀'.slice(0, 1), { type: 'file', data: Buffer.from('PK'), mediaType: 'audio/wav' }]);
      const turns = [{ text: 'Searching.', word: 'pause_turn' }, { text: '\n\n', ...pay('{}') }, done];
      const { text, sent, diagnostics } = await inBoth(packages.anthropic, turns, { result });
      expect([text, diagnostics.refusedAnswers]).toEqual(['Done.', []]);
      expect(sent[2]).toContain('\ufffd');
      expect(sent[2]).not.toContain('"text":"\\n\\n"');
      expect(diagnostics.chatCompletions[2].warnings).toMatchObject([{ feature: 'file in a tool result' }]);
    });

    it('with a typed answer that the package has picked out', async () => {
      const middleware = {
        wrapGenerate: async ({ doGenerate }) => ({ ...(await doGenerate()), structuredOutputText: '{"total":2}' }),
      };
      const picking = (url) => wrapLanguageModel({ model: packages['openai chat'](url), middleware });
      expect((await inBoth(picking, [{ text: 'A draft: {"total":1}' }], { output })).output).toEqual({ total: 2 });
    });
  });

  describe.concurrent('a run', () => {
    function clerk() {
      const lookUp = tool({
        name: 'lookUp',
        parameters: shape.object({ id: shape.int64() }),
        execute({ id }) {
          attachMetric('rows', 1n);
          return { id, total: new Decimal('19.99'), placed: new Date(0) };
        },
      });
      const note = tool({
        name: 'note',
        parameters: shape.object({ text: shape.string() }),
        execute: async ({ text }) => `${text} ${(await lookUp.invoke({ id: '1' })).total}`,
      }).withCheck(() => ({ correct: { text: 'Corrected.' }, reason: 'It was rude.' }));
      const finder = new Agent({
        name: 'finder',
        model: byStep(calls(['lookUp', `{"id":${ORDER}}`]), 'Found.'),
        tools: [lookUp],
      });
      const judge = new Agent({ name: 'judge', model: byStep('Fair.') });
      return new Agent({
        name: 'clerk',
        instructions: 'Help.',
        model: scriptedModel([
          calls(['finder', { input: 'Find it.' }], 'missing', ['lookUp', { id: 'x' }]),
          { error: { status: 429 } },
          calls(['note', { text: 'Bah.' }], 'broken'),
          'Not JSON.',
          `{"id":"${ORDER}","amount":"19.99"}`,
        ]),
        tools: [finder.asTool({ description: 'Finds.' }), lookUp, note, simple('broken', () => fail('No.'))],
        output: shape.object({ id: shape.int64(), amount: shape.decimal() }),
        checkAnswer: async () => void (await judge.run('Is it fair?')),
      });
    }

    it('gives the same result and record as a local run', async () => {
      const local = await clerk().run('Go.');
      const durable = await (await start(clerk())).result();
      expect(durable.output).toEqual({ id: ORDER, amount: new Decimal('19.99') });
      expect({ ...durable, diagnostics: comparable(durable.diagnostics) }).toEqual({
        ...local,
        diagnostics: comparable(local.diagnostics),
      });
      expect(durable.diagnostics.subRuns.map(({ agentName }) => agentName)).toEqual(['finder', 'judge']);
    });

    it('shows a tool the same record as a local run does, with a typed context', async () => {
      const seen = [];
      const look = simple('look', (_, { context }) => {
        const { current } = inFlightDiagnostics;
        seen.push([comparable(current), comparable(current.parent), context]);
      });
      const inner = () => new Agent({ name: 'inner', model: byStep(calls('look', 'look'), 'Seen.'), tools: [look] });
      const outer = () =>
        new Agent({
          name: 'outer',
          model: byStep(calls('total', ['inner', { input: 'Look.' }]), 'Done.'),
          tools: [simple('total', () => new Decimal('0.1')), inner().asTool({ description: 'Looks.' })],
        });
      const context = { tenant: ORDER, limit: new Decimal('1.10'), roles: new Set(['clerk']) };
      await outer().run('Go.', { context });
      const local = seen.splice(0);
      const { runs } = await fleet.serve(outer(), { maxCachedRuns: 0 });
      await (await runs.start('outer', 'Go.', { context })).result();
      expect(seen).toHaveLength(2);
      expect(seen).toEqual(local);
    });

    it('can be attached to, read while it runs, started again to no effect, and deleted', async () => {
      const [reached, release] = [gate(), gate()];
      const wait = vi.fn(() => {
        reached.open();
        return release.opened;
      });
      const agent = new Agent({
        name: 'a',
        model: byStep(calls('first', 'wait'), 'Done.'),
        tools: [simple('first'), simple('wait', wait)],
      });
      const { runs } = await fleet.serve(agent);
      const run = await runs.start(agent, 'Go.', { id: 'order/7' });
      await reached.opened;
      const attached = await runs.attach('order/7');
      expect(await attached.diagnostics()).toMatchObject({
        runId: run.runId,
        status: 'running',
        toolCalls: [{ toolName: 'first' }],
        pendingCompletion: { sequence: 0 },
      });
      expect((await runs.start(agent, 'Go.', { id: 'order/7' })).runId).toBe(run.runId);
      await expect(runs.start(agent, 'Other.', { id: 'order/7' })).rejects.toThrow('another agent, input or context');
      await expect(runs.delete('order/7')).rejects.toThrow('still going');
      await expect(attached.result({ signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
        name: 'TimeoutError',
      });
      release.open();
      expect((await attached.result()).text).toBe('Done.');
      expect((await (await runs.start(agent, 'Go.', { id: 'order/7' })).result()).text).toBe('Done.');
      expect(wait).toHaveBeenCalledTimes(1);

      await runs.delete('order/7');
      await expect(runs.attach('order/7')).rejects.toThrow('no run with the id "order/7"');
      const next = await (await runs.start(agent, 'Other.', { id: 'order/7' })).result();
      expect(next.diagnostics.runId).not.toBe(run.runId);
      expect(wait).toHaveBeenCalledTimes(2);
    });

    it.each([
      ['model_error', { model: scriptedModel([{ error: { status: 400, message: 'Bad.' } }]) }, 'Bad.'],
      ['timeout', { model: scriptedModel(never), modelTimeoutMs: 20, maxRetries: 0 }, 'Timed out'],
      ['max_steps', { model: scriptedModel(() => calls('step')), maxSteps: 2 }, undefined],
      ['budget', { model: scriptedModel(() => calls('step')), budget: { tokens: 20 } }, undefined],
      ['answer_refused', { model: scriptedModel(() => 'No.'), checkAnswer: () => ({ refuse: 'Lie.' }) }, undefined],
      ['internal', { model: byStep('Hi.'), prepareStep: () => Promise.reject(new RangeError('Hook.')) }, 'Hook.'],
    ])('fails for %s as a local run does', async (reason, options, cause) => {
      const agent = new Agent({ name: 'a', tools: [simple('step')], ...options });
      const error = await failureOf(await start(agent));
      expect(error).toBeInstanceOf(RunError);
      expect(error.reason).toBe(reason);
      expect(error.cause?.message).toEqual(cause && expect.stringContaining(cause));
      if (reason === 'model_error') return;
      const local = await agent.run('Go.').catch((thrown) => thrown);
      expect([error.message, outcomes(error.diagnostics), error.diagnostics.totalTokenUsage]).toEqual([
        local.message,
        outcomes(local.diagnostics),
        local.diagnostics.totalTokenUsage,
      ]);
    });

    it('runs only the tools that prepareStep offered, also ones that it made', async () => {
      const agent = new Agent({
        name: 'a',
        model: byStep(calls('own', 'made0'), calls('own', 'made0'), 'Done.'),
        tools: [simple('own')],
        prepareStep: ({ step, diagnostics }) =>
          step === 0 ? { tools: [simple(`made${diagnostics.totalTokenUsage.totalTokens}`)] } : undefined,
      });
      const { diagnostics } = await (await start(agent)).result();
      expect(outcomes(diagnostics)).toEqual([
        'own unknown_tool',
        'made0 succeeded',
        'own succeeded',
        'made0 unknown_tool',
      ]);
    });

    it('runs calls at once across workers, and a checked call after them all', async () => {
      const all = gate();
      let arrived = 0;
      const inner = simple('inner');
      const meet = simple('meet', async () => {
        if (++arrived === 3) all.open();
        await all.opened;
        await inner.invoke({});
      });
      const claim = simple('claim').withCheck((_, record) =>
        callsTo(record, meet).length === 3 ? undefined : { refuse: 'Too early.' },
      );
      const model = byStep(calls('meet', 'meet', 'meet', 'claim'), 'Done.');
      const agent = new Agent({ name: 'a', model, tools: [meet, claim], toolConcurrency: Number.POSITIVE_INFINITY });
      const { runs, again } = await fleet.serve(agent, { maxConcurrentActivityTaskExecutions: 2 });
      await again();
      const { toolCalls } = (await (await runs.start(agent, 'Go.')).result()).diagnostics;
      expect(toolCalls.map((call) => call.succeeded)).toEqual(Array(7).fill(true));
      expect(new Set(toolCalls.map((call) => call.sequence)).size).toBe(7);
      expect(new Set(toolCalls.map((call) => call.idempotencyKey)).size).toBe(7);
      const meetings = toolCalls.filter((call) => call.toolName === 'meet');
      expect(Math.min(...meetings.map((call) => call.endSequence))).toBeGreaterThan(meetings[2].sequence);
    });

    it('keeps one budget for sub-agents that run at once', async () => {
      const work = vi.fn();
      const inner = new Agent({
        name: 'inner',
        model: scriptedModel(() => calls('work')),
        tools: [simple('work', work)],
      });
      const ask = ['inner', { input: 'Work.' }];
      const tools = [inner.asTool({ description: 'Works.' })];
      const agent = new Agent({ name: 'a', model: byStep(calls(ask, ask), calls(ask)), tools, toolConcurrency: 2 });
      const error = await failureOf(await start(agent, { budget: { toolCalls: 6 } }));
      expect(error.reason).toBe('budget');
      expect(work).toHaveBeenCalledTimes(4);
    });

    it("prices a receiver and its sub-agent at the run's prices and their own, under one cost budget", async () => {
      const turns = [calling('transfer_to_billing'), calling('helper', { input: 'Help.' }), finished];
      const billing = withHelper({ name: 'billing', model: modelOf('small', ...turns), prices: { small } });
      const agent = agentOn(modelOf('big', ...turns), { handoffs: [billing] });
      const { runs } = await fleet.serve(agent);
      const prices = { big, small: big };
      const [whole, stopped] = await Promise.all([
        runs.start(agent, 'Go.', { prices }).then((run) => run.result()),
        runs.start(agent, 'Go.', { prices, budget: { cost: '0.306' } }).then(failureOf),
      ]);
      expect([whole.diagnostics.totalCost, stopped.reason, stopped.diagnostics.totalCost]).toEqual([
        '0.309',
        'budget',
        '0.306',
      ]);
    });

    it('has an unknown cost once a request is lost with its worker, which stops a cost budget', async () => {
      const model = scriptedModel(never, { modelId: 'big' });
      const agent = agentOn(model, { prices: { big }, budget: { cost: '1' } });
      const { runs, stop, again } = await fleet.serve(agent);
      const run = await runs.start(agent, 'Go.');
      await eventually(() => expect(model.requests).toHaveLength(1));
      await stop();
      await again();
      const { detail, diagnostics } = await failureOf(run);
      expect([detail, diagnostics.unknownCost.reason, model.requests.length]).toEqual(['unknown_cost', 'usage', 1]);
    });

    it('gives up on a sub-agent at its timeout, and refuses to repeat the call', async () => {
      const inner = new Agent({ name: 'inner', model: scriptedModel(never) });
      const ask = calls(['inner', { input: 'Work.' }]);
      const tools = [inner.asTool({ description: 'Works.', timeoutMs: 1500 })];
      const { diagnostics } = await (
        await start(new Agent({ name: 'a', model: byStep(ask, ask, 'Done.'), tools }))
      ).result();
      expect(outcomes(diagnostics)).toEqual(['inner unknown', 'inner repeat']);
      expect(diagnostics.subRuns).toMatchObject([{ status: 'failed', errorType: 'aborted' }]);
    });

    it('keeps the outcome of a call whose result is too large, and says so', async () => {
      const tools = [simple('dump', () => 'x'.repeat(17 * 2 ** 20)), simple('big', () => 'y'.repeat(3 * 2 ** 20))];
      const agent = new Agent({ name: 'a', model: byStep(calls('dump', 'big'), 'Done.'), tools });
      const [dump, big] = (await (await start(agent)).result()).diagnostics.toolCalls;
      expect(dump).toMatchObject({ outcome: 'succeeded', result: expect.any(Unstorable) });
      expect(dump.resultText).toMatch(/succeeded, but its result is too large.* 34\.0 MiB.* at most 32 MiB/);
      expect(big.result).toHaveLength(3 * 2 ** 20);
    });

    it('fails clearly on a reply that is too large', async () => {
      const error = await failureOf(await start(new Agent({ name: 'a', model: byStep('x'.repeat(33 * 2 ** 20)) })));
      expect(error.message).toMatch(/A step is too large.* at most 32 MiB/);
      expect(error.diagnostics.totalTokenUsage.incomplete).toBe(true);
    });
  });

  // These mostly wait for retries and timeouts. In a suite of their own, they wait while the others work.
  describe.concurrent('a run in trouble', () => {
    it('fails clearly when no worker has its agent, or its journal', async () => {
      const agent = new Agent({ name: 'reviewer', model: byStep('Hi.') });
      const journal = sqliteJournal(join(fleet.folder, 'other.db'));
      const [right, wrong] = await Promise.all([fleet.serve(agent), fleet.serve(agent, { journal })]);
      const runs = await Promise.all([right.runs.start('reveiwer', 'Go.'), wrong.runs.start(agent, 'Go.')]);
      const [unknown, lost] = await Promise.all(runs.map(failureOf));
      expect(unknown.message).toContain('no agent named "reveiwer". Did you mean "reviewer"?');
      expect(lost.message).toContain('Give workers and clients the same journal.');
      journal.close();
    });

    it('waits out a deploy that lacks its agent, once it is in flight', async () => {
      const tools = [simple('pay', () => 'paid', { needsApproval: true })];
      const agent = new Agent({ name: 'a', model: byStep(calls('pay'), 'Done.'), tools });
      const { runs, stop, again } = await fleet.serve(agent, { maxCachedWorkflows: 0 });
      const run = await runs.start(agent, 'Go.');
      const [{ approvalId }] = await run.waitForApprovals();
      await stop();
      await run.decide({ [approvalId]: true });
      const stopWrong = await again({ agents: [new Agent({ name: 'other', model: byStep() })] });
      await eventually(async () => {
        const [activity] = (await fleet.client.workflow.getHandle(run.id).describe()).raw.pendingActivities;
        expect(activity.lastFailure.message).toContain('no agent named "a"');
        expect(activity.attempt).toBeGreaterThan(4);
      });
      await stopWrong();
      await again();
      expect(outcomes((await run.result()).diagnostics)).toEqual(['pay succeeded']);
    }, 120_000);

    it('keeps a result through an outage of the journal, and through an append whose answer is lost', async () => {
      let failures = 0;
      const pay = vi.fn(() => {
        failures = 3;
        return 'paid';
      });
      const journal = {
        ...fleet.journal,
        async append(...entry) {
          if (failures > 0 && --failures > 0) throw new Error('Down.');
          const written = await fleet.journal.append(...entry);
          if (written && /"(intent|done)"/.test(entry[2])) throw new Error('The connection was reset.');
          return written;
        },
      };
      const agent = new Agent({ name: 'a', model: byStep(calls('pay'), 'Done.'), tools: [simple('pay', pay)] });
      const { runs } = await fleet.serve(agent, { journal });
      const { diagnostics } = await (await runs.start(agent, 'Go.')).result();
      expect(diagnostics.toolCalls).toMatchObject([{ outcome: 'succeeded', result: 'paid' }]);
      expect(diagnostics.chatCompletions).toHaveLength(2);
      expect(pay).toHaveBeenCalledTimes(1);
    });

    it.each([
      [false, { outcome: 'unknown' }],
      [true, { outcome: 'succeeded', result: 'fresh' }],
    ])('lets an attempt that was given up for lost write nothing late (idempotent: %s)', async (idempotent, call) => {
      const [release, left] = [gate(), gate()];
      const slow = vi.fn(() => 'fresh').mockImplementationOnce(() => release.opened);
      // The run is still going when the late result comes.
      const model = scriptedModel(({ step }) => {
        if (step === 0) return calls('slow');
        release.open('late');
        return left.opened;
      });
      const agent = new Agent({ name: 'a', model, tools: [simple('slow', slow, { idempotent })] });
      // Its heartbeats get lost, so it never learns that it has been replaced.
      const cutOff = (context) => {
        if (context.info.activityType !== 'onrecordCallTool' || context.info.attempt > 1) return {};
        vi.spyOn(context, 'heartbeat').mockImplementation(() => {});
        return { inbound: { execute: (input, next) => next(input).finally(() => left.open('Done.')) } };
      };
      const { runs } = await fleet.serve(agent, { interceptors: { activity: [cutOff] }, heartbeatTimeoutMs: 5000 });
      const { diagnostics } = await (await runs.start(agent, 'Go.')).result();
      expect(diagnostics.toolCalls).toMatchObject([call]);
      expect(slow).toHaveBeenCalledTimes(idempotent ? 2 : 1);
    });

    it('is not aborted by a worker that shuts down, and starts an idempotent call three times at most', async () => {
      const sync = vi.fn(never);
      const tools = [simple('sync', sync, { idempotent: true })];
      const agent = new Agent({ name: 'a', model: byStep(calls('sync'), 'Done.'), tools });
      let { runs, stop, again } = await fleet.serve(agent, { maxCachedWorkflows: 0 });
      const run = await runs.start(agent, 'Go.');
      for (const count of [1, 2, 3]) {
        await eventually(() => expect(sync).toHaveBeenCalledTimes(count));
        await stop();
        stop = await again();
      }
      const { diagnostics } = await run.result();
      expect(diagnostics.toolCalls).toMatchObject([
        { outcome: 'unknown', resultText: expect.stringContaining('safe to repeat') },
      ]);
      expect(sync).toHaveBeenCalledTimes(3);
    });
  });

  describe.concurrent('cancelling', () => {
    it('aborts the running tool of a sub-agent, and gives every call a result', async () => {
      const reached = gate();
      const hang = simple('hang', (_, { signal }) => new Promise(() => reached.open({ signal })));
      const inner = new Agent({ name: 'inner', model: byStep(calls('hang')), tools: [hang] });
      const tools = [inner.asTool({ description: 'Hangs.' }), simple('later')];
      const run = await start(
        new Agent({ name: 'a', model: byStep(calls(['inner', { input: 'Go.' }], 'later')), tools }),
      );
      const { signal } = await reached.opened;
      await run.cancel();
      const { reason, diagnostics, messages } = await failureOf(run);
      expect([reason, signal.aborted]).toEqual(['aborted', true]);
      expect(outcomes(diagnostics)).toEqual(['inner unknown', 'later stopped']);
      expect(outcomes(diagnostics.subRuns[0])).toEqual(['hang unknown']);
      expect(messages.at(-1).content).toHaveLength(2);
      await expect(fleet.client.workflow.getHandle(run.id).result()).rejects.toMatchObject({
        cause: { name: 'CancelledFailure' },
      });
    });

    it('closes the record of a workflow that was terminated', async () => {
      const reached = gate();
      const run = await start(new Agent({ name: 'a', model: scriptedModel(() => new Promise(() => reached.open())) }));
      await reached.opened;
      await fleet.client.workflow.getHandle(run.id).terminate('By hand.');
      const { reason, message, diagnostics } = await failureOf(run);
      expect([reason, message]).toEqual(['aborted', 'Its workflow ended before the run did. By hand.']);
      expect(diagnostics.chatCompletions).toMatchObject([{ succeeded: false, tokens: { incomplete: true } }]);
    });
  });

  describe.concurrent('approvals', () => {
    const parameters = shape.object({ id: shape.int64(), amount: shape.decimal() });
    const refundOf = (execute) => tool({ name: 'refund', parameters, needsApproval: true, execute });
    const ask = (amount) => ['refund', `{"id":${ORDER},"amount":${amount}}`];

    it('wait with no worker up, and run exactly what was approved', async () => {
      const execute = vi.fn(() => 'refunded');
      const model = byStep(calls(ask('19.99'), 'note', ask('5')), 'Done.');
      const agent = new Agent({ name: 'a', model, tools: [refundOf(execute), simple('note')] });
      const { runs, stop, again } = await fleet.serve(agent, { maxCachedWorkflows: 0 });
      const run = await runs.start(agent, 'Go.');
      const [first, second] = await run.waitForApprovals();
      expect(first.arguments).toEqual({ id: ORDER, amount: new Decimal('19.99') });
      await stop();

      const later = await runs.attach(run.id);
      await expect(later.decide({ nonsense: true })).rejects.toThrow('waits for the approval "nonsense"');
      for (const unclear of [{ approved: 'true' }, 'true', 1, {}, null, undefined])
        await expect(later.decide({ [first.approvalId]: false, [second.approvalId]: unclear })).rejects.toThrow(
          TypeError,
        );
      expect(await run.pendingApprovals()).toEqual([first, second]);
      await later.decide({ [first.approvalId]: true });
      await run.decide({ [first.approvalId]: true });
      await expect(run.decide({ [first.approvalId]: false })).rejects.toThrow('has been approved already');
      expect(await run.pendingApprovals()).toEqual([second]);
      await later.decide({ [second.approvalId]: { approved: false, reason: 'Once is enough.' } });
      expect(execute).not.toHaveBeenCalled();

      await again();
      const { diagnostics } = await later.result();
      expect(outcomes(diagnostics)).toEqual(['refund succeeded', 'note succeeded', 'refund approval']);
      expect(diagnostics.toolCalls[2].resultText).toContain('Once is enough.');
      expect(execute.mock.calls.map(([args]) => args)).toEqual([first.arguments]);
      expect(first.approvalId).toContain(diagnostics.toolCalls[0].idempotencyKey);
      expect(await run.waitForApprovals()).toEqual([]);
    });

    it('say who decided, in a run whose metadata its sub-agent inherits, and wait in the store till then', async () => {
      const store = openStore(join(fleet.folder, 'waiting.db'));
      const inner = new Agent({
        name: 'inner',
        model: byStep(calls(ask('1')), 'Paid.'),
        tools: [refundOf(() => 'ok')],
      });
      const tools = [inner.asTool({ description: 'Refunds.' })];
      const agent = new Agent({ name: 'a', model: byStep(calls(['inner', { input: 'Go.' }]), 'Done.'), tools });
      const { runs } = await fleet.serve(agent);
      await expect(runs.start(agent, 'Go.', { metadata: { user: 1n } })).rejects.toThrow('metadata.user must be');
      const metadata = { user: 'ann', ticket: 12 };
      const run = await runs.start(agent, 'Go.', { metadata });
      const [{ approvalId }] = await run.waitForApprovals();
      store.save(await run.diagnostics());
      expect(store.list({ metadata, waiting: true })).toMatchObject([{ status: 'running' }]);

      await run.decide({ [approvalId]: { approved: true, by: 'bob' } });
      const { diagnostics } = await run.result();
      expect(diagnostics).toMatchObject({
        metadata,
        subRuns: [{ metadata, toolCalls: [{ approval: { by: 'bob' } }] }],
      });
      store.save(diagnostics);
      expect(store.list({ waiting: true })).toEqual([]);
      store.close();
    });

    it('that resume a local pause name the paused run, and so does the sub-agent that paused', async () => {
      const inner = new Agent({
        name: 'inner',
        model: byStep(calls(ask('1')), 'Paid.'),
        tools: [refundOf(() => 'ok')],
      });
      const tools = [inner.asTool({ description: 'Refunds.', canPause: true })];
      const agent = new Agent({ name: 'a', model: byStep(calls(['inner', { input: 'Go.' }]), 'Done.'), tools });
      const { messages, diagnostics: paused, pendingApprovals } = await agent.run('Go.');
      const approvals = { [pendingApprovals[0].approvalId]: { approved: true, by: 'bob' } };
      const run = await (await fleet.serve(agent)).runs.start(agent, messages, { approvals, history: [paused] });
      expect((await run.result()).diagnostics).toMatchObject({
        resumedRunId: paused.runId,
        subRuns: [{ resumedRunId: paused.subRuns[0].runId, toolCalls: [{ approval: { by: 'bob' } }] }],
      });
    });

    it('are checked again when a sub-agent resumes', async () => {
      let open = true;
      const refund = refundOf(() => 'refunded').withCheck(() =>
        open ? undefined : { refuse: 'The order is closed.' },
      );
      const inner = new Agent({ name: 'inner', model: byStep(calls(ask('1')), 'Tried.'), tools: [refund] });
      const tools = [inner.asTool({ description: 'Refunds.' })];
      const run = await start(
        new Agent({ name: 'a', model: byStep(calls(['inner', { input: 'Go.' }]), 'Done.'), tools }),
      );
      const [{ approvalId }] = await run.waitForApprovals();
      open = false;
      await run.decide({ [approvalId]: true });
      expect(outcomes((await run.result()).diagnostics.subRuns[0])).toEqual(['refund check']);
    });

    it('end with a run that is cancelled', async () => {
      const run = await start(new Agent({ name: 'a', model: byStep(calls(ask('1'))), tools: [refundOf(never)] }));
      const [{ approvalId }] = await run.waitForApprovals();
      await run.cancel();
      expect(outcomes((await failureOf(run)).diagnostics)).toEqual(['refund stopped']);
      await expect(run.decide({ [approvalId]: true })).rejects.toThrow('No call');
    });

    it('carry over from a local run, whose history the checks read', async () => {
      const refund = refundOf(() => 'refunded').withCheck(requireSuccess('lookUp'));
      const model = byStep(calls('lookUp'), calls(ask('1')), 'Done.');
      const agent = new Agent({ name: 'a', model, tools: [simple('lookUp'), refund] });
      const { messages, diagnostics, pendingApprovals } = await agent.run('Go.');
      const options = { history: [diagnostics], approvals: { [pendingApprovals[0].approvalId]: true } };
      const run = await (await fleet.serve(agent)).runs.start(agent, messages, options);
      expect(outcomes((await run.result()).diagnostics)).toEqual(['refund succeeded']);
    });

    it('carry over from a local run whose sub-agent has paused', async () => {
      const [look, pay] = [vi.fn(), vi.fn(() => 'refunded')];
      const tools = [simple('lookUp', look), refundOf(pay).withCheck(requireSuccess('lookUp'))];
      const clerk = new Agent({ name: 'clerk', model: byStep(calls('lookUp'), calls(ask('1')), 'Refunded.'), tools });
      const model = byStep(calls(['clerk', { input: 'Do it.' }]), 'Done.');
      const agent = new Agent({ name: 'a', model, tools: [clerk.asTool({ description: 'd', canPause: true })] });
      const { messages, diagnostics, pendingApprovals } = await agent.run('Go.');
      const options = { history: [diagnostics], approvals: { [pendingApprovals[0].approvalId]: true } };
      const run = await (await fleet.serve(agent)).runs.start(agent, messages, options);
      const record = (await run.result()).diagnostics;
      expect([record, ...record.subRuns].map(outcomes)).toEqual([['clerk succeeded'], ['refund succeeded']]);
      expect([look.mock.calls.length, pay.mock.calls.length]).toEqual([1, 1]);
    });
  });

  describe.concurrent('a long run', () => {
    it('continues as new, also within a turn, and reads each entry once', async () => {
      const work = vi.fn(() => 'r'.repeat(4096));
      const model = byStep(calls(...Array(12).fill('work')), 'Done.');
      const agent = new Agent({ name: 'a', model, tools: [simple('work', work)], toolConcurrency: 2 });
      let read = 0;
      const journal = {
        ...fleet.journal,
        read: (...from) =>
          fleet.journal.read(...from).then((all) => {
            read += all.length;
            return all;
          }),
      };
      const run = await (await fleet.serve(agent, { journal })).runs.start(agent, 'Go.');
      expect((await run.result()).diagnostics.toolCalls).toHaveLength(12);
      expect(work).toHaveBeenCalledTimes(12);
      expect(read).toBe(1);
      const histories = await historiesOf(fleet.client, run.id);
      expect(histories.length).toBeGreaterThan(2);
    });

    it('goes on from a journal that version 1 wrote, and repeats nothing', async () => {
      const entries = JSON.parse(readFileSync(join(import.meta.dirname, 'fixtures/journal-v1.json'), 'utf8'));
      for (const [position, entry] of entries.entries())
        await fleet.journal.append('saved', position, JSON.stringify(entry));
      const ran = [];
      const agent = savedAgent(ran);
      const run = await (await fleet.serve(agent)).runs.start(agent, savedInput.text, {
        id: 'saved',
        ...savedInput.options,
      });
      const [{ approvalId }] = await run.waitForApprovals();
      await run.decide({ [approvalId]: true });
      expect((await run.result()).output).toEqual({ refunded: new Decimal('19.99') });
      expect(ran).toEqual(['refund', 'note']);
    });

    it('runs the example', async () => {
      const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'examples/temporal/main.ts'], {
        cwd: join(import.meta.dirname, '../..'),
        env: { ...process.env, TEMPORAL_ADDRESS: fleet.address, EXAMPLE_FOLDER: join(fleet.folder, 'example') },
      });
      expect(stdout).toContain('A refund of 19.99 for order 9007199254740993 waits for approval');
      expect(stdout).toMatch(/first: looked up[\s\S]*Killed[\s\S]*second: refunded 19\.99[\s\S]*Answer: Refunded/);
    }, 180_000);
  });

  describe('observers', () => {
    it('store a run while it waits, and store and trace it once however often its workflow replays', async () => {
      const [heard, retold] = [[], []];
      const live = openStore(join(fleet.folder, 'live.db'));
      const recorded = storeRuns({ path: join(fleet.folder, 'recorded.db') });
      const spans = new InMemorySpanExporter();
      const stopTracing = traceRuns({
        tracerProvider: new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }),
      });
      const stop = observeRuns((event) => retold.push(`${event.agentName} ${event.type}`));
      const inner = new Agent({ name: 'inner', model: byStep('Found.') });
      const agent = new Agent({
        name: 'outer',
        model: byStep(calls(['inner', { input: 'Go.' }], 'pay'), 'Done.'),
        tools: [inner.asTool({ description: 'Finds.' }), simple('pay', () => ORDER, { needsApproval: true })],
        onEvent: (event) => heard.push(`${event.agentName} ${event.type}`),
      });
      const run = await (await fleet.serve(agent, { store: live, maxCachedWorkflows: 0 })).runs.start(agent, 'Go.');
      const [{ approvalId }] = await run.waitForApprovals();
      await eventually(() =>
        expect(live.get(run.runId)).toMatchObject({ status: 'running', pendingApprovals: [{ approvalId }] }),
      );
      await run.decide({ [approvalId]: true });
      const { diagnostics } = await run.result();
      await fleet.client.workflow.getHandle(run.id).result();
      stop();
      stopTracing();
      const traced = spans.getFinishedSpans();
      expect(traced).toHaveLength(7);
      expect(new Set(traced.map((span) => span.spanContext().traceId)).size).toBe(1);
      for (const store of [live, recorded]) {
        expect(store.list()).toHaveLength(1);
        expect(JSON.parse(JSON.stringify(store.get(run.runId)))).toEqual(JSON.parse(JSON.stringify(diagnostics)));
        store.close();
      }
      const completion = (name) => [`${name} completion-start`, `${name} completion-end`];
      const before = [
        'outer run-start',
        ...completion('outer'),
        'outer tool-call-start',
        'inner run-start',
        ...completion('inner'),
        'inner run-end',
        'outer tool-call-end',
      ];
      const after = ['outer tool-call-start', 'outer tool-call-end', ...completion('outer'), 'outer run-end'];
      expect(heard).toEqual([...before, 'outer tool-call-start', 'outer approval-request', ...after]);
      expect(retold).toEqual([...before, ...after]);
    });
  });
});
