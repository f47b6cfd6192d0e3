import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fail, inFlightDiagnostics, type RunDiagnostics, recordRun, shape, tool, Unstorable } from 'onrecord';
import { openStore, storeRuns } from 'onrecord/store';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { typedValues } from './fixtures/typed-values.js';
import { closing, jsonOf, recording, runReturning, scratchPath, scriptedAgent } from './support.js';

const refund = tool({
  name: 'refund',
  description: 'Refund an order.',
  parameters: shape.object({ orderId: shape.int64(), lines: shape.optional(shape.array(shape.int32())) }),
  execute: ({ orderId }) => (orderId === 0n ? fail('No such order.') : { orderId }),
});
const refunds = (...args: string[]) => ({ calls: args.map((text) => ({ name: 'refund', args: text })) });
const ids = (runs: readonly { runId: string }[]) => runs.map(({ runId }) => runId);

async function delegatingRun(): Promise<RunDiagnostics> {
  const clerk = await scriptedAgent('clerk', [refunds('{"orderId":0}'), { text: 'It failed.' }], { tools: [refund] });
  const script = [
    refunds('{"orderId":"9007199254740993"}', '{"order":1}'),
    { calls: [{ name: 'clerk', args: { input: 'Refund order 0.' } }] },
    { text: 'One of two refunded.' },
  ];
  const lead = await scriptedAgent('lead', script, { tools: [refund, clerk.asTool({ description: 'Delegate.' })] });
  return (await lead.run('Refund both 100% of my_orders.')).diagnostics;
}

describe('storeRuns', () => {
  it('keeps a run and its sub-agent exactly as they were recorded', async () => {
    const store = recording();
    const run = await delegatingRun();
    const stored = store.get(run.runId);
    expect(jsonOf(stored)).toEqual(jsonOf(run));
    expect(stored?.toolCalls[0]?.arguments).toEqual({ orderId: 9007199254740993n });
    expect(stored?.chatCompletions[2]?.requestMessages).toEqual(run.chatCompletions[2]?.requestMessages);
    expect(store.get(run.subRuns[0]?.runId as string)?.parent?.runId).toBe(run.runId);
    expect(store.get('no-such-run')).toBeUndefined();
  });

  it('gives typed values back as they went in', async () => {
    const store = recording();
    const { runId } = await runReturning(typedValues());
    expect(store.get(runId)?.toolCalls[0]?.result).toStrictEqual(typedValues());
  });

  it('marks what it cannot store, and keeps NUL and lone surrogates', async () => {
    const store = recording();
    const { runId } = await runReturning({ callback: () => 1, text: 'a\0b\ud800' }, 'a\0gent');
    expect(store.get(runId)?.toolCalls[0]?.result).toEqual({
      callback: new Unstorable('function'),
      text: 'a\0b\ud800',
    });
    expect(store.get(runId)?.agentName).toBe('a\0gent');
    expect(ids(store.list({ agent: 'a\0gent' }))).toEqual([runId]);
  });

  it('shows a reader, in mid-run, what a tool sees', async () => {
    const reader = closing(openStore(recording().path, { readOnly: true }));
    const seen: (RunDiagnostics | undefined)[] = [];
    const peek = refund.withCheck(() => {
      const live = inFlightDiagnostics.current as RunDiagnostics;
      seen.push(live, reader.get(live.runId));
    });
    const script = [refunds('{"orderId":1}'), refunds('{"orderId":2}', '{"orderId":3}'), { text: 'Done.' }];
    await (await scriptedAgent('clerk', script, { tools: [peek] })).run('Go.');
    const [live, stored] = seen
      .slice(-2)
      .map((run) => ({ ...(jsonOf(run) as object), completedAt: 0, totalDurationMs: 0 }));
    expect(stored).toEqual(live);
    expect(stored).toMatchObject({ status: 'running', toolCalls: { length: 2 }, pendingCompletion: { sequence: 2 } });
  });

  it('keeps a paused run with the call that waits, which has not run', async () => {
    const store = recording();
    const tools = [refund.withOptions({ needsApproval: true })];
    const { diagnostics } = await (await scriptedAgent('clerk', [refunds('{"orderId":5}')], { tools })).run('Go.');
    expect(jsonOf(store.get(diagnostics.runId))).toEqual(jsonOf(diagnostics));
    expect(store.list()).toMatchObject([{ status: 'paused', toolCallCount: 0 }]);
  });

  it('stops at close, and then says that it is closed', async () => {
    const store = recording();
    await runReturning(1);
    store.close();
    store.close();
    await runReturning(2);
    expect(() => store.list()).toThrow(/is closed/);
    expect(closing(openStore(store.path)).list()).toHaveLength(1);
  });

  it('writes to ONRECORD_STORE by default, for its owner alone', () => {
    const path = join(scratchPath(), 'in', 'a #folder?', 'runs.db');
    vi.stubEnv('ONRECORD_STORE', path);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(closing(storeRuns()).path).toBe(path);
    expect(closing(openStore(undefined, { readOnly: true })).list()).toEqual([]);
    expect(statSync(path).mode & 0o077).toBe(0);
  });

  it('grows in line with the run, though each request repeats the history', async () => {
    const sizeAfter = async (steps: number) => {
      const store = recording();
      const script = ({ index }: { index: number }) => (index < steps ? refunds('{"orderId":7}') : { text: 'Done.' });
      await (await scriptedAgent('clerk', script, { tools: [refund], maxSteps: steps + 1 })).run('Go.');
      store.close();
      return statSync(store.path).size;
    };
    const [empty, short, long] = [await sizeAfter(0), await sizeAfter(40), await sizeAfter(160)];
    expect((long - empty) / (short - empty)).toBeLessThan(4.8);
    expect((long - empty) / 160).toBeLessThan(2500);
  });
});

describe('save', () => {
  it('writes a whole record once, however often it is saved, and in whatever form', async () => {
    const run = await delegatingRun();
    const store = closing(openStore(scratchPath()));
    store.save(run.subRuns[0] as RunDiagnostics);
    for (const form of [run, JSON.stringify(run), jsonOf(run) as object]) store.save(form);
    expect(jsonOf(store.get(run.runId))).toEqual(jsonOf(run));
    expect(store.list({ tool: 'refund', outcome: 'failed' })).toMatchObject([{ runId: run.runId, toolCallCount: 4 }]);
    expect(store.list()).toMatchObject([{ totalTokens: run.totalTokenUsage.totalTokens }]);
  });

  it('leaves a run of another process running, and never takes it back in time', async () => {
    const snapshots: RunDiagnostics[] = [];
    const run = await recordRun({ agentName: 'durable' }, (builder) => {
      for (const toolName of ['first', 'second']) {
        const content = [{ type: 'tool-call', toolCallId: 'a', toolName, input: {} }];
        builder.startCompletion({ model: 'm' }).succeed({ response: { role: 'assistant', content } });
        snapshots.push(builder.diagnostics);
        builder.startToolCall({ toolName }).succeed(1);
      }
      return builder;
    });
    const [early, late] = snapshots as [RunDiagnostics, RunDiagnostics];
    const path = scratchPath();
    const afterSaving = (...records: RunDiagnostics[]) => {
      const writer = openStore(path);
      for (const record of records) writer.save(record);
      writer.close();
      return jsonOf(closing(openStore(path)).get(run.runId));
    };
    expect(afterSaving(early)).toEqual(jsonOf(early));
    expect(afterSaving(late, early)).toEqual(jsonOf(late));
    expect(afterSaving(run.diagnostics, late)).toEqual(jsonOf(run.diagnostics));
  });

  it('refuses what is no record, and any write to a store that is read-only', async () => {
    const store = closing(openStore(scratchPath()));
    const record = await runReturning(1);
    expect(() => store.save({})).toThrow(/Can't read this run record/);
    expect(() => closing(openStore(store.path, { readOnly: true })).save(record)).toThrow(/readOnly/);
  });
});

describe('list', () => {
  it('sums up a run with its sub-agents', async () => {
    const store = recording();
    const run = await delegatingRun();
    expect(store.list()).toEqual([
      {
        runId: run.runId,
        agentName: 'lead',
        status: 'succeeded',
        startedAt: run.startedAt,
        durationMs: run.totalDurationMs,
        completionCount: 5,
        toolCallCount: 4,
        unsuccessfulCallCount: 2,
        refusalCount: 0,
        askCount: 0,
        noteCount: 0,
        subRunCount: 1,
        totalTokens: 75,
        input: 'Refund both 100% of my_orders.',
        output: 'One of two refunded.',
        error: null,
      },
    ]);
  });

  it('finds runs by agent, tool, outcome, status, time and text', async () => {
    const store = recording();
    const lead = await delegatingRun();
    const plain = await runReturning({ note: 'say "needle"' }, 'plain');
    await recordRun({ agentName: 'broken' }, (run) => run.recordFailure(new Error('Out of luck.')));
    const found = (query: object) => store.list(query).map(({ agentName }) => agentName);

    expect(found({})).toEqual(['broken', 'plain', 'lead']);
    expect(found({ agent: 'clerk' })).toEqual(['lead']);
    expect(found({ tool: 'lookUp' })).toEqual(['plain']);
    expect(found({ outcome: 'succeeded' })).toEqual(['plain', 'lead']);
    expect(found({ tool: 'refund', outcome: 'failed' })).toEqual(['lead']);
    expect(found({ tool: 'lookUp', outcome: 'failed' })).toEqual([]);
    expect(found({ status: 'failed' })).toEqual(['broken']);
    expect(found({ since: plain.startedAt })).toEqual(['broken', 'plain']);
    expect(found({ since: new Date(0), until: plain.startedAt })).toEqual(['lead']);
    expect(found({ search: 'OF LUCK' })).toEqual(['broken']);
    expect(found({ search: lead.runId.slice(0, 13) })).toEqual(['lead']);
    expect([found({ search: '0% of my_' }), found({ search: 'p_ain' })]).toEqual([['lead'], []]);
    expect([found({ search: '"needle"' }), found({ search: '"needle"', deep: true })]).toEqual([[], ['plain']]);
    expect([found({ limit: 1 }), found({ after: plain.runId })]).toEqual([['broken'], ['lead']]);
  });

  it('finds the same runs when thousands of calls match', async () => {
    const store = closing(openStore(scratchPath()));
    const busy = await recordRun({ agentName: 'busy' }, (run) => {
      for (let count = 0; count < 2100; count++) run.startToolCall({ toolName: 'refund' }).fail('No.');
      return run;
    });
    for (const run of [busy.diagnostics, await delegatingRun(), await runReturning(1)]) store.save(run);
    expect(store.list({ tool: 'refund', outcome: 'failed' })).toMatchObject([
      { agentName: 'lead' },
      { agentName: 'busy' },
    ]);
  });

  it.each([
    [{ agentName: 'x' }, /no option "agentName". Did you mean "agent"/],
    [{ status: 'ok' }, /must be one of: running/],
    [{ outcome: 'ok' }, /must be one of: succeeded/],
    [{ since: 'yesterday' }, /valid Date/],
    [{ limit: 0 }, /above 0/],
    [{ tool: true }, /must be a string/],
  ])('refuses the query %j', (query, message) => {
    expect(() => recording().list(query as object)).toThrow(message);
  });
});

describe('toolStats', () => {
  it('counts, for each tool and model, what was unwrapped or refused and why', async () => {
    const store = recording();
    const calls = refunds(
      '{"orderId":"1","lines":["1","2"]}',
      '{"orderId":"1","lines":[1,"2"]}',
      '{}',
      '{"orderId":"0"}',
    );
    const { diagnostics } = await (await scriptedAgent('clerk', [calls, { text: 'Ok.' }], { tools: [refund] })).run(
      'Go.',
    );
    await runReturning(1, 'other');
    const example = (sequence: number) => ({ runId: diagnostics.runId, sequence });
    expect(store.toolStats({ agent: 'clerk' })).toEqual([
      {
        toolName: 'refund',
        model: 'scripted-model',
        ...{
          calls: 4,
          succeeded: 2,
          refused: 1,
          failed: 1,
          unknown: 0,
          unwrapped: 2,
          refusedByCheck: 0,
          asked: 0,
          noted: 0,
        },
        reasons: [
          { effect: 'unwrapped', reason: 'quoted_number', path: 'lines[]', count: 2, example: example(2) },
          { effect: 'refused', reason: 'missing', path: 'orderId', count: 1, example: example(3) },
        ],
      },
    ]);
    expect(store.toolStats({ since: diagnostics.completedAt })).toMatchObject([{ toolName: 'lookUp', model: null }]);
  });
});

describe('prune', () => {
  it('deletes old runs with their sub-runs, and gives the space back', async () => {
    const store = recording();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 10 * 86_400_000 });
    onTestFinished(() => void vi.useRealTimers());
    const old = await delegatingRun();
    for (let count = 0; count < 250; count++) await runReturning('x'.repeat(2000));
    vi.useRealTimers();
    const recent = await runReturning(1);

    expect(store.prune({ olderThanDays: 11 })).toBe(0);
    expect(store.prune({ olderThanDays: 9 })).toBe(251);
    expect(ids(store.list())).toEqual([recent.runId]);
    expect(store.get(old.subRuns[0]?.runId as string)).toBeUndefined();
    expect(statSync(store.path).size).toBeLessThan(120_000);
    expect(() => store.prune({ olderThanDays: Number.NaN })).toThrow(/olderThanDays: 30/);
  });

  it('keeps a run that is being recorded', async () => {
    const store = recording();
    await recordRun({ agentName: 'slow' }, async () => {
      await new Promise((resolve) => setTimeout(resolve, 5));
      expect(store.prune({ olderThanDays: 0 })).toBe(0);
    });
    expect(store.list()).toHaveLength(1);
  });
});

it('does not create a store that it was asked only to read', () => {
  const path = scratchPath();
  expect(() => openStore(path, { readOnly: true })).toThrow(expect.objectContaining({ code: 'missing', path }));
  expect(existsSync(path)).toBe(false);
});
