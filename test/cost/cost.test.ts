import { readFileSync } from 'node:fs';
import { Decimal, inFlightDiagnostics, recordRun, reviveDiagnostics, tool } from 'onrecord';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { agentOn, big, calling, done, failureOf, modelOf, ping, small, USAGE, withHelper } from './support.js';

const recordOf = async (agent, options = {}) => (await agent.run('Go.', options)).diagnostics;

/** The record of one completion with these tokens. */
async function recordWith(tokens, price = big) {
  const run = await recordRun({ agentName: 'loop', prices: { m: price } }, (builder) => {
    builder.startCompletion({ model: 'm' }).succeed({ tokens });
    return builder;
  });
  return run.diagnostics;
}

describe('a cost', () => {
  test('is exact, and a snapshot has what was spent by then', async () => {
    const seen = [];
    const tools = [tool({ name: 'ping', execute: () => void seen.push(inFlightDiagnostics.current) })];
    const record = await recordOf(agentOn(modelOf('big', calling('ping'), done), { tools, prices: { big } }));
    expect([seen[0].totalCost, record.totalCost]).toEqual(['0.3', '0.6']);
    expect(record.chatCompletions.map(({ cost }) => cost)).toEqual(['0.3', '0.3']);
  });

  test("of a snapshot's sub-run is that of the same moment", async () => {
    let early;
    const onEvent = ({ type, diagnostics, depth }) => {
      if (type === 'run-start' && depth === 1) early = diagnostics;
    };
    await recordOf(withHelper({ prices: { big, small }, onEvent }));
    expect([early.parent.totalCost, early.parent.subRuns[0].totalCost]).toEqual(['0.3', '0']);
  });

  test('keeps every digit and has no exponent, whatever is set on Decimal', async () => {
    const { precision, toExpNeg } = Decimal;
    onTestFinished(() => void Decimal.set({ precision, toExpNeg }));
    Decimal.set({ precision: 2, toExpNeg: -1 });
    const price = { input: '0.000000000123456789012345678901', output: '0' };
    const record = await recordWith({ inputTokens: 3, outputTokens: 1 }, price);
    expect(String(record.totalCost)).toBe('0.000000000000000370370367037037036703');
  });

  test('is the same once saved or replayed, with no prices or with others', async () => {
    const saved = JSON.stringify(await recordOf(withHelper(), { prices: { big, small } }));
    expect(reviveDiagnostics(saved).totalCost).toBe('0.603');
    for (const agent of [withHelper({ budget: { cost: '1' } }), withHelper({ prices: { big: small } })]) {
      const { difference, diagnostics } = await replay(saved, agent, { stub: true });
      expect([difference, diagnostics.totalCost]).toEqual([null, '0.603']);
    }
    expect((await replay(saved, [], { stub: ['helper'] })).diagnostics.totalCost).toBe('0.603');
  });

  test('includes failed attempts and fallbacks, and a rejected request is free with no price', async () => {
    const down = scriptedModel(() => ({ error: { status: 529 } }), { modelId: 'unpriced' });
    const flaky = scriptedModel(
      [
        { text: 'Half', error: 'Broke.', usage: USAGE },
        { ...done, usage: USAGE },
      ],
      { modelId: 'big' },
    );
    const agent = agentOn(down, { fallbackModels: [flaky], prices: { big }, maxRetries: 1, retryDelayMs: 0 });
    const { diagnostics } = await agent.stream('Go.').result;
    expect(diagnostics.chatCompletions.map(({ cost }) => cost)).toEqual(['0', '0', '0.3', '0.3']);
    expect(diagnostics.totalCost).toBe('0.6');
  });

  test('includes summaries', async () => {
    const usage = { input: 1000, output: 0 };
    const model = scriptedModel(() =>
      model.requests.length < 12
        ? { ...calling('ping', {}), text: 'x'.repeat(2000), usage: { input: 1, output: 0 } }
        : done,
    );
    const summaryModel = modelOf('big', { text: 'So far.', usage });
    const prices = { big, scripted: { input: '0', output: '0' } };
    const record = await recordOf(agentOn(model, { prices, contextWindow: { tokens: 3000, summaryModel } }));
    expect(summaryModel.requests.length).toBeGreaterThan(0);
    expect(record.totalCost).toBe(new Decimal('0.0001').times(summaryModel.requests.length).toFixed());
  });
});

describe('prices', () => {
  test("of a run are laid over its agent's, and a sub-agent's over those", async () => {
    const run = { prices: { small: big } };
    expect((await recordOf(withHelper({ prices: { big, small } }), run)).totalCost).toBe('0.9');
    const own = await recordOf(withHelper({ prices: { big } }, { prices: { small, big: small } }), run);
    expect([own.totalCost, own.subRuns[0].totalCost]).toEqual(['0.603', '0.003']);
  });

  test('of an agent that takes a handoff hold only while it has the conversation', async () => {
    const model = modelOf('big', calling('transfer_to_billing'), calling('transfer_to_clerk'), done);
    const billing = agentOn(model, { name: 'billing', prices: { big: small }, handoffs: () => [clerk] });
    const clerk = agentOn(model, { handoffs: [billing] });
    const { chatCompletions } = await recordOf(clerk, { prices: { big } });
    expect(chatCompletions.map(({ cost }) => cost)).toEqual(['0.3', '0.003', '0.3']);
  });

  test.each([
    [{ m: { input: 0.1, output: '2' } }, /prices\["m"\]\.input must be a decimal string.* the number 0\.1/],
    [{ m: { input: '-1', output: '2' } }, /from '0' up.*"-1"/],
    [{ m: { input: '1e-6', output: '2' } }, /"1e-6"/],
    [{ m: { input: '1' } }, /output .* missing/],
    [{ m: { ...big, cacheRead: '' } }, /cacheRead/],
    [{ m: { ...big, cachedRead: '1' } }, /Did you mean "cacheRead"/],
    [big, /must hold one model's prices/],
    [new Map([['m', big]]), /by model id/],
    [Promise.resolve({ big }), /by model id/],
  ])('such as %j are a mistake', (prices, message) => {
    expect(() => agentOn(modelOf('m'), { prices })).toThrow(message);
  });
});

describe('a cost is unknown', () => {
  test('where one model has no price, and says which, saved or not', async () => {
    const record = await recordOf(withHelper({ prices: { big } }));
    const expected = [undefined, { reason: 'price', model: 'small', sequence: 2 }];
    for (const each of [record, reviveDiagnostics(JSON.stringify(record))])
      expect([each.totalCost, each.unknownCost]).toEqual(expected);
  });

  test('for the earliest reason, though a saved record lists a sub-run last', async () => {
    const tools = [agentOn(modelOf('small', done), { name: 'helper' }).asTool({ description: 'Helps.' })];
    const model = modelOf('big', calling('helper', { input: 'Help.' }), { ...done, usage: null });
    const saved = JSON.stringify(await recordOf(agentOn(model, { tools, prices: { big } })));
    expect(reviveDiagnostics(saved).unknownCost.model).toBe('small');
  });

  test.each([
    ['usage', { inputTokens: 5 }],
    ['usage', { inputTokens: 0, outputTokens: 0 }],
    ['usage', { inputTokens: 1.5, outputTokens: 1 }],
    ['usage', { inputTokens: 5, outputTokens: 1, totalTokens: 9 }],
    ['usage', { inputTokens: 5, outputTokens: 1, cachedInputTokens: 3, cacheWriteTokens: 3 }],
    ['cache_read_price', { inputTokens: 5, outputTokens: 1, cachedInputTokens: 3 }],
    ['cache_write_price', { inputTokens: 5, outputTokens: 1, cacheWriteTokens: 3 }],
  ])('for want of %s with %j', async (reason, tokens) => {
    const { totalCost, unknownCost } = await recordWith(tokens);
    expect([totalCost, unknownCost.reason]).toEqual([undefined, reason]);
  });

  test('after a timeout, though the retry succeeds', async () => {
    const model = scriptedModel(() => (model.requests.length === 1 ? new Promise(() => {}) : done), { modelId: 'big' });
    const record = await recordOf(agentOn(model, { prices: { big }, modelTimeoutMs: 20, retryDelayMs: 0 }));
    expect([record.totalCost, record.unknownCost]).toEqual([undefined, { reason: 'usage', model: 'big', sequence: 0 }]);
  });

  test("after a failure in a loop of one's own, unless the error has an HTTP status", async () => {
    const run = await recordRun({ agentName: 'loop', prices: { big } }, (builder) => {
      for (const error of [{ status: 429 }, new Error('Lost.')]) builder.startCompletion({ model: 'big' }).fail(error);
      return builder;
    });
    expect(run.diagnostics.chatCompletions.map(({ cost, unknownCost }) => cost ?? unknownCost)).toEqual(['0', 'usage']);
  });

  test('with no prices, and in a record of release 0eba3e1', async () => {
    const old = readFileSync(new URL('../../src/diagnostics/json/fixtures/record-v1.json', import.meta.url), 'utf8');
    const empty = { ...JSON.parse(old), chatCompletions: [], subRuns: [] };
    for (const record of [await recordOf(withHelper()), reviveDiagnostics(old), reviveDiagnostics(empty)])
      expect(JSON.stringify(record)).not.toMatch(/"(cost|totalCost|unknownCost|cacheWriteTokens)"/);
  });
});

describe('a cost budget', () => {
  const forever = (modelId, reply = {}) =>
    scriptedModel(() => ({ ...calling('ping'), usage: USAGE, ...reply }), { modelId });
  const limited = (cost, options = {}) => ({ prices: { big }, budget: { cost }, ...options });

  test('stops the run once it is reached, and a last answer may pass it', async () => {
    const { reason, detail, message, diagnostics } = await failureOf(
      agentOn(forever('big'), limited('0.9')).run('Go.', { budget: { tokens: 1e9 } }),
    );
    expect([reason, detail, diagnostics.totalCost]).toEqual(['budget', undefined, '0.9']);
    expect(message).toBe('The cost budget of 0.9 is spent: the run has cost 0.9.');
    expect((await recordOf(agentOn(modelOf('big', done), limited('0.1')))).totalCost).toBe('0.3');
  });

  test('holds for a sub-agent', async () => {
    const { diagnostics } = await failureOf(withHelper(limited('0.7'), { model: forever('big') }).run('Go.'));
    expect([diagnostics.totalCost, diagnostics.subRuns[0].errorType]).toEqual(['0.9', 'budget']);
  });

  test('of an agent that takes a handoff holds the whole run', async () => {
    const billing = agentOn(forever('big'), { name: 'billing', budget: { cost: '0.5' } });
    const clerk = agentOn(modelOf('big', calling('transfer_to_billing')), { prices: { big }, handoffs: [billing] });
    expect(await failureOf(clerk.run('Go.'))).toMatchObject({ reason: 'budget', diagnostics: { totalCost: '0.6' } });
  });

  test.each([
    ['its model', (model) => ({ model })],
    ['a fallback', (model) => ({ fallbackModels: [model] })],
    ['a summary model', (summaryModel) => ({ contextWindow: { tokens: 9000, summaryModel } })],
    ["prepareStep's model", (model) => ({ prepareStep: () => ({ model }) })],
  ])('spends nothing if %s has no price, and replays so', async (_, using) => {
    const agent = agentOn(forever('big'), limited('1', using(forever('other'))));
    const error = await failureOf(agent.run('Go.'));
    expect(error).toMatchObject({ reason: 'budget', detail: 'unknown_cost', diagnostics: { chatCompletions: [] } });
    expect(error.message).toContain('there is no price for "other"');
    expect((await replay(error.diagnostics, agent)).difference).toBeNull();
  });

  test('stops when a sub-agent has no price, which is never asked', async () => {
    const { detail, message, diagnostics } = await failureOf(withHelper(limited('1')).run('Go.'));
    expect([detail, diagnostics.totalCost]).toEqual(['unknown_cost', '0.3']);
    expect(message).toContain('no price for "small"');
  });

  test.each([
    [{ usage: null }, /usage of a request to "big" was not reported in full/],
    [{ usage: { ...USAGE, cached: 1 } }, /"big" used its cache, and has no cacheRead price/],
  ])('stops before the next call after a reply with %j', async (reply, why) => {
    const { detail, message, diagnostics } = await failureOf(
      agentOn(forever('big', reply), limited('9', { tools: [ping] })).run('Go.'),
    );
    expect([detail, diagnostics.toolCalls.map(({ refusal }) => refusal)]).toEqual(['unknown_cost', ['stopped']]);
    expect(message).toMatch(why);
  });

  test.each([0.5, '-1', '', 'NaN'])('of %j is a mistake', (cost) => {
    expect(() => agentOn(forever('big'), limited(cost))).toThrow(/budget\.cost must be a decimal string/);
  });
});
