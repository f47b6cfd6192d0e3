import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, attachMetric, Decimal, fail, recordRun, requireSuccess, shape, Temporal, tool } from 'onrecord';
import { storeRuns } from 'onrecord/store';
import { replay, scriptedModel } from 'onrecord/testing';
import { afterEach, describe, expect, test, vi } from 'vitest';

const live = scriptedModel([]);
afterEach(() => expect(live.requests).toEqual([]));

const ID = 9007199254740993n;
const parameters = shape.object({ id: shape.int64() });
const named = (name, execute, options) => tool({ name, parameters, execute, ...options });
const calls = (...names) => ({ calls: names.map((name) => ({ name, args: { id: ID } })) });
const today = (tools, options) => new Agent({ name: 'clerk', model: live, tools, ...options });

/** Runs an agent on a script, and gives its record as JSON text, however the run ended. */
async function record(script, tools, options, runOptions, input = 'Go.') {
  const agent = new Agent({ name: 'clerk', model: scriptedModel(script), tools, retryDelayMs: 0, ...options });
  return JSON.stringify((await agent.run(input, runOptions).catch((error) => error)).diagnostics);
}

class Receipt {
  total = new Decimal('0.30');
  print = () => '';
}
const order = (id) => ({
  id,
  placed: new Date(0),
  takes: Temporal.Duration.from('PT1H'),
  tags: new Set(['a']),
  receipt: new Receipt(),
  lines: [{ qty: 2 }],
});
const lookUp = named('lookUp', ({ id }) => order(id));

describe.each([
  ['an agent', today],
  ['tools alone', (tools) => tools],
])('against %s', (_, target) => {
  const differenceOf = async (saved, tools, options) => (await replay(saved, target(tools), options)).difference;

  test('an unchanged run has no difference, with typed values, bad calls, failures and retries', async () => {
    const tools = [lookUp, named('no', () => fail('No.', { data: 1n })), named('crash', () => JSON.parse('{'))];
    const saved = await record(
      [
        { error: { status: 503 } },
        calls('lookUp', 'no', 'crash', 'missing'),
        { calls: [{ name: 'lookUp', args: '{"id":' }] },
        { calls: [{ name: 'lookUp', args: '{}' }], finish: 'length' },
        'Done.',
      ],
      tools,
    );
    const { difference, diagnostics } = await replay(saved, target(tools));
    expect(difference).toBeNull();
    expect(diagnostics).toMatchObject({
      status: 'succeeded',
      outputResponse: 'Done.',
      totalTokenUsage: JSON.parse(saved).totalTokenUsage,
    });
    expect(diagnostics.toolCalls.map(({ outcome }) => outcome).join()).toBe(
      'succeeded,failed,failed,refused,refused,refused',
    );
    expect(diagnostics.toolCalls[0].result.receipt).toBeInstanceOf(Receipt);
  });

  test('a changed result is reported with its path, and nothing runs after it', async () => {
    const refund = vi.fn();
    const saved = await record([calls('lookUp', 'refund'), 'Done.'], [lookUp, named('refund', () => {})]);
    const changed = named('lookUp', ({ id }) => ({ ...order(id), lines: [{ qty: 3 }] }));
    expect(await differenceOf(saved, [changed, named('refund', refund)])).toEqual({
      message: 'clerk > lookUp #1: result.lines[0].qty was 2 and is now 3.',
      agentName: 'clerk',
      toolName: 'lookUp',
      sequence: 1,
      path: 'result.lines[0].qty',
      recorded: 2,
      replayed: 3,
    });
    expect(refund).not.toHaveBeenCalled();
  });

  test('the order of keys is no difference, and the last digit is', async () => {
    const saved = await record([calls('a'), 'Done.'], [named('a', () => ({ x: ID, y: 1 }))]);
    expect(await differenceOf(saved, [named('a', () => ({ y: 1, x: ID }))])).toBeNull();
    expect(await differenceOf(saved, [named('a', () => ({ x: ID - 1n, y: 1 }))])).toMatchObject({ path: 'result.x' });
  });

  test('an ignored difference does not hide the next', async () => {
    const saved = await record([calls('a'), 'Done.'], [named('a', () => ({ at: 1, sum: 5 }))]);
    const ignore = ({ path }) => path === 'result.at';
    expect(await differenceOf(saved, [named('a', () => ({ at: 2, sum: 5 }))], { ignore })).toBeNull();
    expect(await differenceOf(saved, [named('a', () => ({ at: 2, sum: 6 }))], { ignore })).toMatchObject({
      path: 'result.sum',
    });
    await expect(differenceOf(saved, [named('a', () => 0)], { ignore: () => JSON.parse('{') })).rejects.toThrow(
      SyntaxError,
    );
  });

  test('a new check shows that it would have stopped the bad call', async () => {
    const edit = named('edit', () => fail('No match.'));
    const close = named('close', () => 'closed');
    const saved = await record([calls('edit', 'close'), 'Done.'], [edit, close]);
    expect((await differenceOf(saved, [edit, close.withCheck(requireSuccess(edit))])).message).toBe(
      'clerk > close #2: outcome was "succeeded" and is now "refused (check)". The latest call of edit did not succeed. It said: No match.',
    );
    expect(await differenceOf(saved, [edit, close.withCheck(() => {})])).toBeNull();
    expect(await differenceOf(saved, [edit])).toMatchObject({ replayed: 'refused (unknown_tool)' });
  });

  test('a function never runs where it did not on record, or with other arguments', async () => {
    const execute = vi.fn();
    const refund = named('refund', execute);
    const wasRefused = await record([calls('refund'), 'Done.'], [refund.withCheck(() => ({ refuse: 'Too much.' }))]);
    expect(await differenceOf(wasRefused, [refund])).toMatchObject({
      recorded: 'refused (check)',
      replayed: 'would run',
    });
    const ran = await record([calls('refund'), 'Done.'], [named('refund', () => {})]);
    const corrected = refund.withCheck(() => ({ correct: { id: 1n }, reason: 'Wrong order.' }));
    expect(await differenceOf(ran, [corrected])).toMatchObject({
      path: 'arguments.id',
      recorded: String(ID),
      replayed: '1',
    });
    const timedOut = await record(
      [calls('refund'), 'Done.'],
      [named('refund', () => new Promise(() => {}), { timeoutMs: 1 })],
    );
    expect(await differenceOf(timedOut, [refund])).toBeNull();
    expect(execute).not.toHaveBeenCalled();
  });

  test('a function gets the idempotency key that it had', async () => {
    const tools = [named('pay', (_args, { idempotencyKey }) => idempotencyKey)];
    expect(await differenceOf(await record([calls('pay'), 'Done.'], tools), tools)).toBeNull();
  });

  test('a stubbed tool is decoded and checked, and later tools see its typed result', async () => {
    const execute = vi.fn(({ id }) => {
      attachMetric('rows', 1);
      return order(id);
    });
    const stubbed = named('lookUp', execute).withCheck((args) => ({ correct: args, reason: 'Looked at.' }));
    const total = named('total', () => 'ok').withCheck((_args, { toolCalls: [{ result, customMetrics }] }) =>
      result.receipt.total.eq('0.3') && result.id === ID && customMetrics.rows ? undefined : { refuse: 'Untyped.' },
    );
    const saved = await record([calls('lookUp', 'total'), 'Done.'], [stubbed, total]);
    const { difference, diagnostics } = await replay(saved, target([stubbed, total]), { stub: [stubbed] });
    expect(difference).toBeNull();
    expect(diagnostics.toolCalls[0].resultText).toBe(JSON.parse(saved).toolCalls[0].resultText);
    expect(
      await differenceOf(saved, [stubbed.withCheck(() => ({ refuse: 'No.' })), total], { stub: true }),
    ).toMatchObject({ path: 'outcome' });
    expect(execute).toHaveBeenCalledOnce();
    await expect(differenceOf(saved, [stubbed, total], { stub: ['lookup'] })).rejects.toThrow('Did you mean "lookUp"?');
  });

  test('calls that tools make are compared, and can be stubbed', async () => {
    const execute = vi.fn(() => 'sent');
    const send = named('send', execute);
    const notify = named('notify', (args) => send.invoke(args));
    const closing = (work) => [named('close', async (args) => void (await work(args)))];
    const saved = await record([calls('close'), 'Done.'], closing(notify.invoke));
    for (const stub of [[send], [notify], true])
      expect(await differenceOf(saved, closing(notify.invoke), { stub })).toBeNull();
    expect(
      await differenceOf(
        saved,
        closing(() => {}),
      ),
    ).toMatchObject({ toolName: 'notify', path: 'call', replayed: undefined });
    expect(await differenceOf(saved, closing(send.invoke))).toMatchObject({
      toolName: 'send',
      path: 'call',
      recorded: undefined,
    });
    expect(execute).toHaveBeenCalledOnce();
  });

  test('sub-agents are answered from the record, however they are started', async () => {
    const team = (model, inner, ask = (id) => `Find ${id}.`) => {
      const finder = new Agent({ name: 'finder', model, tools: [inner] });
      const both = ({ id }) => Promise.all([id, 2].map(async (each) => (await finder.run(ask(each))).text));
      return [finder.asTool({ description: 'Finds.' }), named('both', both)];
    };
    const model = scriptedModel(({ step, prompt }) => (step === 0 ? calls('lookUp') : prompt[0].content[0].text));
    const script = [{ calls: [{ name: 'finder', args: { input: 'Find.' } }] }, calls('both'), 'Done.'];
    const saved = await record(script, team(model, lookUp));
    const same = await replay(saved, target(team(live, lookUp)));
    expect(same.difference).toBeNull();
    expect(same.diagnostics.subRuns.map((run) => run.outputResponse)).toEqual(['Find.', `Find ${ID}.`, 'Find 2.']);

    const broken = named('lookUp', () => fail('Gone.'));
    expect(await differenceOf(saved, team(live, broken))).toMatchObject({
      agentName: 'finder',
      toolName: 'lookUp',
      replayed: 'failed',
    });
    expect(
      await differenceOf(
        saved,
        team(live, lookUp, () => 'Guess.'),
      ),
    ).toMatchObject({ agentName: 'finder', path: 'input[0]' });
    const stubbed = await replay(saved, target(team(live, broken)), { stub: true });
    expect(stubbed.difference).toBeNull();
    expect(stubbed.diagnostics.totalTokenUsage).toEqual(JSON.parse(saved).totalTokenUsage);
  });

  test('an agent that is not on record gets no live call, even after the replay has ended', async () => {
    const extra = new Agent({ name: 'extra', model: live });
    const saved = await record([calls('a'), 'Done.'], [named('a', () => {})]);
    expect(await differenceOf(saved, [named('a', () => extra.run('Hi.'))])).toMatchObject({
      path: 'run',
      replayed: 'extra',
    });
    let release;
    let late;
    const leaves = named('a', () => {
      late = new Promise((resolve) => {
        release = resolve;
      }).then(() => extra.run('Hi.'));
    });
    expect(await differenceOf(saved, [leaves])).toBeNull();
    release();
    await expect(late).rejects.toMatchObject({ reason: 'aborted' });
  });

  test('another loop inside a tool is stopped before its request', async () => {
    const request = vi.fn();
    const own = named('own', () =>
      recordRun({ agentName: 'other' }, (run) => {
        const completion = run.startCompletion({ model: 'm' });
        completion.succeed(request());
      }),
    );
    const saved = await record([calls('own'), 'Done.'], [own]);
    await expect(differenceOf(saved, [own])).rejects.toThrow('"other" would ask a live model');
    expect(await differenceOf(saved, [own], { stub: [own] })).toBeNull();
    expect(request).toHaveBeenCalledOnce();
  });

  test('approvals come from the record, and a guard that came or went is a difference', async () => {
    const free = named('refund', () => 'refunded');
    const guarded = free.withOptions({ needsApproval: true });
    const decisions = [{ approved: false, reason: 'Not yet.' }, true];
    const saved = await record([calls('refund'), calls('refund'), 'Done.'], [guarded], {
      approve: () => decisions.shift(),
    });
    expect(await differenceOf(saved, [guarded])).toBeNull();
    const approved = await record([calls('refund'), 'Done.'], [guarded], { approve: () => true });
    expect(await differenceOf(approved, [free])).toMatchObject({
      path: 'approval',
      recorded: 'approved',
      replayed: 'not needed',
    });
    expect(await differenceOf(await record([calls('refund'), 'Done.'], [free]), [guarded])).toMatchObject({
      replayed: 'needed',
    });
  });

  test('history and context are given again', async () => {
    const earlier = await record([calls('lookUp'), 'Done.'], [lookUp]);
    const tools = [named('who', (_args, { context }) => context).withCheck(requireSuccess(lookUp))];
    const given = { history: [earlier], context: 'ada' };
    const saved = await record([calls('who'), 'Done.'], tools, {}, given);
    expect(await differenceOf(saved, tools, given)).toBeNull();
    expect(await differenceOf(saved, tools, { context: 'ada' })).toMatchObject({ replayed: 'refused (check)' });
  });

  test('a record that something outside cut short replays as far as it goes', async () => {
    const unreached = vi.fn();
    const controller = new AbortController();
    const tools = [lookUp, named('stop', () => controller.abort()), named('later', unreached)];
    const aborted = await record([calls('lookUp', 'stop', 'later')], tools, {}, { signal: controller.signal });
    const failed = await record([calls('lookUp'), { error: { status: 400 } }], tools);
    let midway;
    await record(
      [calls('lookUp', 'peek', 'later'), 'Done.'],
      [
        lookUp,
        named('peek', () => {}).withCheck((_args, now) => {
          midway = JSON.stringify(now);
        }),
      ],
    );
    for (const saved of [aborted, failed, midway]) {
      expect(await differenceOf(saved, [...tools, named('peek', unreached)])).toBeNull();
      expect(await differenceOf(saved, [named('lookUp', () => 0)])).toMatchObject({ path: 'result' });
    }
    expect(unreached).not.toHaveBeenCalled();
  });

  test('a number that its provider may have rounded is refused again', async () => {
    const model = {
      ...scriptedModel([{ calls: [{ name: 'lookUp', args: { id: ID - 1n } }] }, 'Done.']),
      provider: 'google',
    };
    const saved = await record([], [lookUp], { model });
    expect(JSON.parse(saved).toolCalls[0].refusal).toBe('arguments');
    expect(await differenceOf(saved, [lookUp])).toBeNull();
  });
});

describe("an agent's own parts", () => {
  test('a paused run pauses again, and its resumption replays, with no approver asked', async () => {
    const approve = vi.fn();
    const refund = named('refund', () => 'refunded', { needsApproval: true });
    const tools = [refund, lookUp];
    const agent = new Agent({ name: 'clerk', tools, model: scriptedModel([calls('refund', 'lookUp'), 'Done.']) });
    const paused = await agent.run('Go.');
    const resumed = await agent.run(paused.messages, { approvals: { [paused.pendingApprovals[0].approvalId]: true } });
    for (const { diagnostics } of [paused, resumed]) {
      const replayed = await replay(JSON.stringify(diagnostics), today(tools, { approve }));
      expect(replayed).toMatchObject({ difference: null, diagnostics: { status: diagnostics.status } });
      expect(replayed.diagnostics.toolCalls).toHaveLength(diagnostics.toolCalls.length);
    }
    expect(approve).not.toHaveBeenCalled();
    const unguarded = today([refund.withOptions({ needsApproval: false }), lookUp]);
    expect((await replay(paused.diagnostics, unguarded)).difference).toMatchObject({
      path: 'approval',
      recorded: 'needed',
    });
  });

  test('an answer check that came or went is a difference', async () => {
    const checkAnswer = (answer) => (answer === 'Maybe.' ? { refuse: 'Be sure.' } : undefined);
    const checked = await record(['Maybe.', 'Yes.'], [], { checkAnswer });
    expect((await replay(checked, today([], { checkAnswer }))).difference).toBeNull();
    expect((await replay(checked, today([]))).difference).toMatchObject({ path: 'answer', replayed: 'accepted' });
    expect((await replay(await record(['Maybe.'], []), today([], { checkAnswer }))).difference.message).toBe(
      'clerk #0: answer was "accepted" and is now "refused". Be sure.',
    );
  });

  test('a limit that ends the run sooner or later is a difference', async () => {
    const script = [calls('lookUp'), calls('lookUp'), 'Done.'];
    const [whole, short] = [await record(script, [lookUp]), await record(script, [lookUp], { maxSteps: 1 })];
    expect((await replay(whole, today([lookUp]), { maxSteps: 1 })).difference).toMatchObject({
      path: 'status',
      replayed: 'failed (max_steps)',
    });
    expect((await replay(short, today([lookUp], { maxSteps: 1 }))).difference).toBeNull();
    expect((await replay(short, today([lookUp]))).difference.message).toContain('the record has no more replies');
  });

  test('a model that prepareStep picks is not asked either', async () => {
    const prepareStep = () => ({ model: live, tools: [lookUp] });
    expect(
      (await replay(await record([calls('lookUp'), 'Done.'], [lookUp]), today([], { prepareStep }))).difference,
    ).toBeNull();
  });
});

test("a record of one's own loop replays against tools, with overlapping calls overlapping again", async () => {
  const meeting = () => {
    let arrive;
    const arrived = new Promise((resolve) => {
      arrive = resolve;
    });
    return [named('wait', () => arrived), named('arrive', () => arrive('met'))];
  };
  const saved = await recordRun({ agentName: 'own' }, async (run) => {
    await Promise.all(meeting().map((each) => each.invoke({ id: 1 })));
    run.startToolCall({ toolName: 'native' }).succeed('found');
    return run.diagnostics;
  });
  const { difference, diagnostics } = await replay(saved, meeting(), { stub: ['native'] });
  expect(difference).toBeNull();
  expect(diagnostics.toolCalls.map(({ result }) => result)).toEqual(['met', undefined, 'found']);
  await expect(replay(saved, today(meeting()))).rejects.toThrow('Pass the tools');
});

/** Records a run into a real store, and reads it back. */
async function stored(script, tools, redact) {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-replay-'));
  const store = storeRuns({ path: join(folder, 'runs.db'), redact });
  try {
    return store.get(JSON.parse(await record(script, tools)).runId);
  } finally {
    store.close();
    rmSync(folder, { recursive: true });
  }
}

test('a run comes out of the store ready to replay, while live runs go on beside it', async () => {
  const tools = [named('outer', (args) => lookUp.invoke(args))];
  const saved = await stored([calls('outer'), 'Done.'], tools);
  const beside = new Agent({ name: 'live', model: scriptedModel(['Live.']) });
  const [replayed, { text }] = await Promise.all([replay(saved, today(tools)), beside.run('Hi.')]);
  expect(replayed).toMatchObject({
    difference: null,
    diagnostics: { toolCalls: [{ succeeded: true }, { succeeded: true }] },
  });
  expect(text).toBe('Live.');
});

test('a function is not given arguments that were redacted', async () => {
  const execute = vi.fn();
  const logIn = tool({ name: 'logIn', parameters: shape.object({ password: shape.string() }), execute });
  const saved = await stored([{ calls: [{ name: 'logIn', args: { password: 'swordfish' } }] }, 'Done.'], [logIn], {
    field: 'password',
  });
  expect((await replay(saved, [logIn])).difference.message).toContain('Its arguments were redacted');
  expect((await replay(saved, [logIn], { stub: [logIn] })).difference).toBeNull();
  expect(execute).toHaveBeenCalledOnce();
});

test('an agent that judges in a check or a hook is replayed once, and missed when it is gone', async () => {
  const parts = (model) => {
    const ask = async () => void (await new Agent({ name: 'judge', model }).run('Fine?'));
    return [[lookUp.withCheck(ask)], { checkAnswer: ask }];
  };
  const saved = await record([calls('lookUp'), 'Done.'], ...parts(scriptedModel(() => 'Fine.')));
  const { difference, diagnostics } = await replay(saved, today(...parts(live)), { stub: true });
  expect([difference, diagnostics.subRuns.length]).toEqual([null, 2]);
  expect((await replay(saved, today(parts(live)[0]))).difference).toMatchObject({ path: 'run', recorded: 'judge' });
});

test('what is no record is an error', async () => {
  await expect(replay('{}', [])).rejects.toThrow("Can't read this run record");
});

test('a single tool as the target is an error that asks for a list', async () => {
  const saved = await record([calls('lookUp'), 'Done.'], [lookUp]);
  await expect(replay(saved, lookUp)).rejects.toThrow('an agent or a list of tools');
});
