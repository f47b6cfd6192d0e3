import { deepStrictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { inspect } from 'node:util';
import {
  Agent,
  attachMetric,
  captureDiagnostics,
  Decimal,
  inFlightDiagnostics,
  recordRun,
  shape,
  Temporal,
  tool,
} from 'onrecord';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, deferred, doing } from '../../../test/support/agents.js';

/** A tool that keeps every snapshot it takes. */
function peeker(name = 'peek') {
  const seen = [];
  return { seen, peek: doing(name, () => void seen.push(inFlightDiagnostics.current)) };
}

const names = (run) => run.toolCalls.map((call) => call.toolName);

describe('in a tool', () => {
  test('ended calls are on record, and the running call is not', async () => {
    const { seen, peek } = peeker();
    await agentWith([calling('edit'), calling('edit', 'peek'), 'Done.'], [doing('edit'), peek]).run('Go.');
    expect(names(seen[0])).toEqual(['edit', 'edit']);
  });

  test('the completion that asked for the running call is pending, and outside the aggregate', async () => {
    const { seen, peek } = peeker();
    const script = [
      { ...calling('peek'), usage: { input: 100, output: 10 } },
      { ...calling('peek', 'peek'), usage: { input: 200, output: 20 } },
      { text: 'Done.', usage: { input: 400, output: 40 } },
    ];
    const { diagnostics } = await agentWith(script, [peek]).run('Go.');
    expect(seen.map((run) => run.chatCompletions.length)).toEqual([0, 1, 1]);
    expect(seen.map((run) => run.pendingCompletion.tokens.inputTokens)).toEqual([100, 200, 200]);
    expect(seen.map((run) => run.aggregateTokenUsage.totalTokens)).toEqual([0, 110, 110]);
    expect(seen.map((run) => run.totalTokenUsage.totalTokens)).toEqual([110, 330, 330]);
    expect(diagnostics.pendingCompletion).toBeNull();
    expect(diagnostics.aggregateTokenUsage.totalTokens).toBe(770);
  });

  test('calls are in the order they started, though they finish in another', async () => {
    const { seen, peek } = peeker();
    const finished = [];
    const { promise: fastIsDone, resolve } = deferred();
    const slow = doing('slow', async () => {
      await fastIsDone;
      await delay(1);
      finished.push('slow');
    });
    const fast = doing('fast', () => resolve(finished.push('fast')));
    await agentWith([calling('slow', 'fast'), calling('peek'), 'Done.'], [slow, fast, peek], {
      toolConcurrency: 2,
    }).run('Go.');
    expect(finished).toEqual(['fast', 'slow']);
    expect(seen[0].toolCalls.map((call) => [call.toolName, call.sequence])).toEqual([
      ['slow', 1],
      ['fast', 2],
    ]);
  });

  test('the times are those of the snapshot, and the outcome is provisional', async () => {
    const { seen, peek } = peeker();
    const script = [calling('peek', 'wait', 'peek'), 'Done.'];
    const { diagnostics } = await agentWith(script, [peek, doing('wait', () => delay(5))]).run('Go.');
    const [early, late] = seen;
    const wait = diagnostics.toolCalls[1];
    expect(early.completedAt).toBeLessThanOrEqual(wait.startedAt);
    expect(late.completedAt).toBeGreaterThanOrEqual(wait.completedAt);
    expect(late.completedAt).toBeLessThan(diagnostics.completedAt);
    expect(late.totalDurationMs).toBe(late.completedAt - late.startedAt);
    expect(late).toMatchObject({ status: 'running', succeeded: true, errorMessage: null, outputResponse: null });
    expect(diagnostics).toMatchObject({ status: 'succeeded', outputResponse: 'Done.' });
  });

  test('a failure that is recorded mid-run shows from then on', async () => {
    const above = [];
    await recordRun({ agentName: 'outer' }, async (builder) => {
      const look = doing('look', () => void above.push(inFlightDiagnostics.current.parent));
      const spoil = doing('spoil', () => builder.recordFailure(new Error('disk full')));
      await agentWith([calling('look', 'spoil', 'look'), 'Done.'], [look, spoil]).run('Go.');
    });
    expect(above.map((run) => [run.succeeded, run.errorMessage])).toEqual([
      [true, null],
      [false, 'disk full'],
    ]);
  });

  test('each read gives a fresh snapshot that later calls never change, even if it is first looked at afterwards', async () => {
    const { seen, peek } = peeker();
    const inner = agentWith([calling('peek'), calling('peek'), 'Inner.'], [peek], { name: 'inner' });
    const script = [calling('peek'), { calls: [{ name: 'inner', args: { input: 'Go.' } }] }, 'Done.'];
    await agentWith(script, [peek, inner.asTool({ description: 'Helps.' })]).run('Go.');
    expect(seen[0]).toMatchObject({ toolCalls: [], chatCompletions: [], subRuns: [] });
    const above = seen[1].parent;
    expect(names(above)).toEqual(['peek']);
    expect(above.subRuns[0]).toMatchObject({ status: 'running', toolCalls: [], outputResponse: null });
    expect(above.totalTokenUsage.totalTokens).toBe(3 * seen[0].totalTokenUsage.totalTokens);
    await recordRun({ agentName: 'a' }, () =>
      expect(inFlightDiagnostics.current).not.toBe(inFlightDiagnostics.current),
    );
  });

  test('typed arguments and results are on record without loss', async () => {
    class Receipt {}
    const receipt = new Receipt();
    const pay = tool({
      name: 'pay',
      parameters: shape.object({
        id: shape.int64(),
        amount: shape.decimal(),
        wait: shape.timeSpan(),
        on: shape.dateTime(),
        tags: shape.array(shape.string()),
      }),
      execute(args) {
        args.tags.push('changed');
        args.on.setUTCFullYear(1999);
        return receipt;
      },
    });
    const { seen, peek } = peeker();
    const args =
      '{"id":9007199254740993,"amount":0.1234567890123456789,"wait":"PT1H","on":"2027-05-03","tags":"[\\"a\\"]"}';
    await agentWith([{ calls: [{ name: 'pay', args }, { name: 'peek' }] }, 'Done.'], [pay, peek]).run('Go.');
    const [call] = seen[0].toolCalls;
    expect(call.rawArguments).toBe(args);
    expect(call.arguments).toMatchObject({ id: 9007199254740993n, on: new Date('2027-05-03'), tags: ['a'] });
    expect(call.arguments.amount).toEqual(new Decimal('0.1234567890123456789'));
    expect(call.arguments.wait).toBeInstanceOf(Temporal.Duration);
    expect(call.coercions.map(({ path }) => path)).toContain('tags');
    expect(call.result).toBe(receipt);
    expect(Object.isFrozen(receipt)).toBe(false);
    expect(() => call.arguments.on.setTime(0)).toThrow(/never changes/);
  });

  test('a snapshot is frozen throughout, and prints, spreads and compares like plain data', async () => {
    const { seen, peek } = peeker();
    await agentWith([calling('edit'), calling('peek'), 'Done.'], [doing('edit'), peek]).run('Go.');
    const [run] = seen;
    const [completion] = run.chatCompletions;
    const parts = [
      run,
      run.toolCalls,
      run.toolCalls[0],
      run.toolCalls[0].arguments,
      run.inputMessages[0],
      run.totalTokenUsage,
    ];
    for (const part of [...parts, completion, completion.requestMessages, completion.response.content[0]]) {
      expect(Object.isFrozen(part)).toBe(true);
    }
    deepStrictEqual({ ...run }, run);
    expect(inspect(run, { depth: 4 })).toContain("toolName: 'edit'");
    expect(inspect(run, { depth: 4 })).not.toContain('Getter');
  });

  test('attachMetric adds to the running call alone', async () => {
    const measure = (name, ms) => doing(name, async () => attachMetric('by', await delay(ms, name)));
    const agent = agentWith([calling('a', 'b'), 'Done.'], [measure('a', 5), measure('b', 0)], { toolConcurrency: 2 });
    const { diagnostics } = await agent.run('Go.');
    expect(diagnostics.toolCalls.map((call) => call.customMetrics)).toEqual([{ by: 'a' }, { by: 'b' }]);
    expect(attachMetric('outside', 1)).toBeUndefined();
  });
});

describe('across runs', () => {
  test('a sub-agent sees its own run, and then the parent is current again', async () => {
    const { seen, peek } = peeker();
    const inner = agentWith(
      [
        { ...calling('peek'), usage: { input: 1000, output: 0 } },
        { text: 'Found.', usage: { input: 2000, output: 0 } },
      ],
      [peek],
      { name: 'inner' },
    );
    const script = [
      { calls: [{ name: 'inner', args: { input: 'Look.' } }, { name: 'peek' }], usage: { input: 30, output: 0 } },
      { text: 'Done.', usage: { input: 4, output: 0 } },
    ];
    const { diagnostics } = await agentWith(script, [inner.asTool({ description: 'Looks.' }), peek], {
      name: 'outer',
    }).run('Go.');
    expect(seen.map((run) => run.agentName)).toEqual(['inner', 'outer']);
    expect(seen[0]).toMatchObject({
      parentRunId: diagnostics.runId,
      parentSequence: 1,
      inputMessages: [{ role: 'user', content: 'Look.' }],
    });
    expect(seen[1].toolCalls.map((call) => [call.toolName, call.result])).toEqual([['inner', 'Found.']]);
    expect(diagnostics.subRuns[0].toolCalls[0].sequence).toBe(3);
    expect([diagnostics.aggregateTokenUsage.totalTokens, diagnostics.totalTokenUsage.totalTokens]).toEqual([34, 3034]);
  });

  test('parallel runs of one agent never see each other', async () => {
    const seen = new Map();
    const note = tool({
      name: 'note',
      parameters: shape.object({ who: shape.string() }),
      async execute({ who }) {
        await delay(who === 'a' ? 3 : 1);
        seen.set(
          who,
          inFlightDiagnostics.current.toolCalls.map((call) => call.arguments.who),
        );
      },
    });
    const model = scriptedModel(({ step, prompt }) =>
      step < 3 ? { calls: [{ name: 'note', args: { who: prompt[0].content[0].text } }] } : 'Done.',
    );
    const agent = new Agent({ name: 'agent', model, tools: [note] });
    await Promise.all([agent.run('a'), agent.run('b')]);
    expect(Object.fromEntries(seen)).toEqual({ a: ['a', 'a'], b: ['b', 'b'] });
  });

  test('there is no record before a run, beside it, after it, or in a timer that outlives it', async () => {
    const { promise: runIsOver, resolve } = deferred();
    let later;
    const leave = doing('leave', () => {
      later = runIsOver.then(() => delay(0)).then(() => inFlightDiagnostics.current);
    });
    expect(inFlightDiagnostics.current).toBeNull();
    const running = agentWith([calling('leave'), 'Done.'], [leave]).run('Go.');
    expect(inFlightDiagnostics.current).toBeNull();
    resolve(await running);
    expect(inFlightDiagnostics.current).toBeNull();
    expect(await later).toBeNull();
  });

  test('a capture gets the last run, failed or not, and never a sub-run or a run beside it', async () => {
    const inner = () => agentWith(['Inner.'], [], { name: 'inner' });
    const nesting = () =>
      agentWith([calling('nest'), 'Done.'], [doing('nest', () => inner().run('Go.'))], { name: 'outer' });
    const [first, second] = await Promise.all([
      captureDiagnostics(async (capture) => {
        expect(capture.lastRunDiagnostics).toBeNull();
        const { diagnostics } = await nesting().run('Go.');
        await delay(5);
        return capture.lastRunDiagnostics === diagnostics;
      }),
      captureDiagnostics(async (capture) => {
        await agentWith([{ error: new Error('down') }], [], { name: 'failing' })
          .run('Go.')
          .catch(() => {});
        return capture.lastRunDiagnostics;
      }),
    ]);
    expect(first).toBe(true);
    expect(second).toMatchObject({ agentName: 'failing', succeeded: false, errorType: 'model_error' });
  });
});

describe('recordRun', () => {
  const asking = (count) => ({
    role: 'assistant',
    content: Array.from({ length: count }, (_, id) => ({
      type: 'tool-call',
      toolCallId: `${id}`,
      toolName: 'peek',
      input: {},
    })),
  });

  test('records a loop of your own, with tool.invoke', async () => {
    const { seen, peek } = peeker();
    const value = await recordRun({ agentName: 'mine' }, async (builder) => {
      builder
        .startCompletion({ model: 'm' })
        .succeed({ response: asking(2), tokens: { inputTokens: 7, outputTokens: 3 } });
      const native = builder.startToolCall({ toolName: 'native', arguments: { id: 1n } });
      native.within(() => attachMetric('rows', 2));
      native.succeed({ total: 5n });
      await peek.invoke('{}');
      return builder.diagnostics;
    });
    expect(seen[0].toolCalls[0]).toMatchObject({
      rawArguments: '{"id":"1"}',
      resultText: '{"total":"5"}',
      customMetrics: { rows: 2 },
    });
    expect([seen[0].aggregateTokenUsage.totalTokens, value.aggregateTokenUsage.totalTokens]).toEqual([0, 10]);
    expect(names(value)).toEqual(['native', 'peek']);
  });

  test('a throw fails the run, and what was under way is recorded as cut off', async () => {
    let builder;
    const error = new RangeError('no');
    const running = recordRun({ agentName: 'mine' }, (given) => {
      builder = given;
      builder.startToolCall({ toolName: 'pay' });
      builder.startCompletion({ model: 'm' });
      throw error;
    });
    await expect(running).rejects.toBe(error);
    expect(builder.diagnostics).toMatchObject({
      status: 'failed',
      errorMessage: 'no',
      errorType: 'RangeError',
      toolCalls: [{ outcome: 'unknown' }],
      totalTokenUsage: { incomplete: true },
    });
    expect(() => builder.startToolCall({ toolName: 'late' })).toThrow(/has ended/);
  });

  test("an agent's RunError fails the run with its reason and detail", async () => {
    const builder = await recordRun({ agentName: 'mine' }, async (given) => {
      await agentWith(() => calling('missing'))
        .run('Go.')
        .catch((error) => given.recordFailure(error));
      return given;
    });
    expect(builder.diagnostics).toMatchObject({ status: 'failed', errorType: 'max_steps', errorDetail: 'stuck' });
  });

  test('a call that a tool makes does not end the pending completion', async () => {
    const { seen, peek } = peeker();
    const outer = doing('outer', async () => [await peek.invoke({}), await peek.invoke({})]);
    const { diagnostics } = await agentWith([calling('outer'), 'Done.'], [outer]).run('Go.');
    expect(seen[1].pendingCompletion).not.toBeNull();
    expect(names(diagnostics)).toEqual(['outer', 'peek', 'peek']);
  });
});
