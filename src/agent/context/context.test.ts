import { RunError, requireKnownValue, requireSource, shape, sourceOf, tool, toolContent } from 'onrecord';
import { audit } from 'onrecord/audit';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { sqlitePlace } from '../../../test/conversations/support.js';
import { agentWith, calling, callingWith, doing, outcomes, unanswered, viaJson } from '../../../test/support/agents.js';

const TASK = 'Read every page, and then refund the order on the first.';
const TOO_LARGE = { error: { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' } };

const pageText = (page, length) => `Page ${page} has order ORD-${7000 + page}. `.padEnd(length, 'Lorem ipsum dolor. ');
const pages = (length, options = {}) =>
  tool({
    name: 'page',
    parameters: shape.object({ n: shape.int() }),
    readOnly: true,
    execute: ({ n }) => pageText(n, length),
    ...options,
  });
const refund = tool({
  name: 'refund',
  parameters: shape.object({ orderId: shape.string() }),
  execute: () => 'Refunded.',
}).withCheck(requireSource());
const reading = (args) => callingWith('read_tool_result', args);
const sizeOf = ({ prompt, tools }) => JSON.stringify([prompt, tools]).length;
const toolNames = ({ tools }) => tools.map(({ name }) => name);

/** A model that reads `count` pages, and then plays `after`. It bills a token for each `bytes` that it is sent. */
function reader(count, after, bytes = 4) {
  let asked = 0;
  return (request) => {
    const turn =
      asked < count ? { reasoning: `Next is ${asked}.`, ...callingWith('page', { n: asked }) } : after[asked - count];
    asked++;
    return {
      ...(typeof turn === 'string' ? { text: turn } : turn),
      usage: { input: Math.ceil(sizeOf(request) / bytes), output: 5 },
    };
  };
}

describe('maxResultChars', () => {
  test('sends the start and the end, and the model can read and search the rest, which checks see all along', async () => {
    const text = Array.from({ length: 600 }, (_, line) => `Line ${line} 😀 has order ORD-${90_000 + line}.`).join('\n');
    let read = '';
    const script = ({ toolResults }) => {
      const last = toolResults.at(-1);
      if (!last) return calling('dump');
      if (last.name === 'refund') return 'Done.';
      read +=
        last.name === 'dump'
          ? last.text.split('\n[…')[0]
          : last.text.replace(/^\[Characters.*\n|\n\[To read on.*$/g, '');
      const next = /\{"callId".*?\}/.exec(last.text)?.[0];
      return next ? reading(next) : callingWith('refund', { orderId: 'ORD-90300' });
    };
    const agent = agentWith(script, [doing('dump', () => text), refund], {
      maxResultChars: 2000,
      checks: { '*': requireSource() },
    });
    const { diagnostics, messages } = await agent.run('Go.');
    const [first, second] = agent.model.requests;
    expect(second.toolResults[0].text).toMatch(
      /^Line 0 .*\n\[… \d+ of \d+ characters are left out here.*\n.*ORD-90599\.$/s,
    );
    expect(second.toolResults[0].text.length).toBeLessThanOrEqual(2000);
    expect([toolNames(first), toolNames(second)]).toEqual([
      ['dump', 'refund'],
      ['dump', 'refund', 'read_tool_result'],
    ]);
    expect(read).toBe(text);
    expect([diagnostics.toolCalls[0].resultText, messages[2].content[0].output.value]).toEqual([text, text]);
    expect(diagnostics.toolCalls.at(-1).check.sources).toMatchObject([{ toolName: 'dump' }]);
    expect(diagnostics.chatCompletions[1].leftOut).toMatchObject({ messages: 0, results: 1 });

    const searches = [{ search: 'line 412 ' }, { search: '.*' }, { offset: 10 ** 6 }, { callId: 'other' }];
    const calls = searches.map((args) => ({ name: 'read_tool_result', args: { callId: 'a', ...args } }));
    const searcher = agentWith(
      [{ calls: [{ name: 'dump', id: 'a' }] }, { calls }, 'Done.'],
      [doing('dump', () => text, { maxResultChars: 500 })],
    );
    await searcher.run('Go.');
    expect(searcher.model.requests[2].toolResults.slice(1).map((result) => result.text)).toEqual(
      ['Line 412 😀 has order ORD-90412', 'not in the result', `has ${text.length} characters`, 'No result has'].map(
        (part) => expect.stringContaining(part),
      ),
    );
  });

  test('never cuts inside an id or a character', async () => {
    for (const text of [Array(400).fill('9007199254740993').join(' '), '😀'.repeat(3000)]) {
      for (let maxResultChars = 500; maxResultChars < 520; maxResultChars++) {
        const agent = agentWith([calling('dump'), 'Done.'], [doing('dump', () => text)], { maxResultChars });
        const sent = (await agent.run('Go.')).diagnostics.chatCompletions[1].requestMessages[2].content[0].output.value;
        expect(sent.replace(/\[….*…\]/, '').replaceAll(/9007199254740993|😀|\s/gu, '')).toBe('');
      }
    }
  });

  test("is off by default, a tool's own comes first, and errors and text beside an image are shortened too", async () => {
    const long = 'word '.repeat(1000);
    const image = { type: 'image', image: 'iVBORw0KGgo=', mediaType: 'image/png' };
    const tools = [
      doing('whole', () => long, { maxResultChars: Number.POSITIVE_INFINITY }),
      doing('fails', () => long, { failsWhen: () => true }),
      doing('shows', () => toolContent([{ type: 'text', text: long }, image])),
    ];
    const sent = async (options) => {
      const { diagnostics } = await agentWith([calling('whole', 'fails', 'shows'), 'Done.'], tools).run('Go.', options);
      const results = diagnostics.chatCompletions[1].requestMessages[2].content;
      return results.map(
        ({ output }) =>
          `${output.type} ${JSON.stringify(output).length > 5000} ${JSON.stringify(output).includes('iVBOR')}`,
      );
    };
    expect(await sent()).toEqual(['text true false', 'error-text true false', 'content true true']);
    expect(await sent({ maxResultChars: 600 })).toEqual([
      'text true false',
      'error-text false false',
      'content false true',
    ]);
  });

  test('gives no way round what prepareStep withholds', async () => {
    const mask = (messages) => JSON.parse(JSON.stringify(messages).replaceAll('ORD-7000', 'hidden'));
    const prepareStep = ({ step, messages }) => ({ messages: mask(messages), tools: step === 2 ? [] : undefined });
    const script = [{ calls: [{ name: 'page', id: 'a', args: { n: 0 } }] }, reading({ callId: 'a' }), 'Done.'];
    const agent = agentWith(script, [pages(5000)], { maxResultChars: 500, prepareStep });
    const { diagnostics } = await agent.run('Go.');
    expect(diagnostics.toolCalls[1].resultText).toContain('Page 0 has order hidden');
    expect(toolNames(agent.model.requests[2])).toEqual([]);
  });

  test("reading a sub-agent's answer does not make it a source", async () => {
    const helper = agentWith([`${'Lorem ipsum. '.repeat(200)}It is ORD-55555. ${'Lorem ipsum. '.repeat(200)}`], [], {
      name: 'helper',
    });
    const script = [
      { calls: [{ name: 'helper', id: 'a', args: { input: 'Which?' } }] },
      reading({ callId: 'a', search: 'ORD' }),
      callingWith('refund', { orderId: 'ORD-55555' }),
      'No.',
    ];
    const result = await agentWith(script, [helper.asTool({ description: 'Helps.' }), refund], {
      maxResultChars: 500,
    }).run('Go.');
    expect(result.diagnostics.toolCalls[1].resultText).toContain('ORD-55555');
    expect(outcomes(result).at(-1)).toBe('refund refused');
  });
});

describe('contextWindow', () => {
  test('150 results of 40 kB: each request fits and has the task, the record is whole, and a check sees the first', async () => {
    const after = [callingWith('refund', { orderId: 'ORD-7000' }), 'Done.'];
    const tools = [pages(40_000), refund.withCheck(requireKnownValue('orderId'))];
    const agent = agentWith(reader(150, after), tools, {
      instructions: 'Be brief.',
      contextWindow: { tokens: 100_000 },
      maxSteps: 200,
    });
    const { diagnostics } = await agent.run(TASK);
    const { requests } = agent.model;
    expect(Math.max(...diagnostics.chatCompletions.map(({ tokens }) => tokens.inputTokens))).toBeLessThanOrEqual(
      100_000,
    );
    for (const [step, { prompt, toolResults }] of requests.entries()) {
      expect(prompt.slice(0, 2)).toMatchObject([{ content: 'Be brief.' }, { content: [{ text: TASK }] }]);
      expect(unanswered(prompt)).toEqual([]);
      if (step > 1 && step <= 150)
        expect(toolResults.slice(-2).map(({ text }) => text.length)).toEqual([40_000, 40_000]);
    }
    expect(diagnostics.toolCalls.slice(0, 150).every(({ resultText }, n) => resultText === pageText(n, 40_000))).toBe(
      true,
    );
    expect(diagnostics.toolCalls.at(-1)).toMatchObject({
      succeeded: true,
      check: { sources: [{ toolName: 'page', sequence: 1 }] },
    });
    const moves = new Set(diagnostics.chatCompletions.map(({ leftOut }) => JSON.stringify(leftOut?.cuts)));
    expect(moves.size).toBeLessThan(152 / 4);
    expect(JSON.stringify(diagnostics).length).toBeLessThan(150 * 40_000 * 3.3);
  });

  test('shortens old results before it drops steps, and drops each with its reasoning and its result', async () => {
    const agent = agentWith(reader(60, ['Done.']), [pages(6000)], { contextWindow: { tokens: 20_000 }, maxSteps: 99 });
    const { diagnostics } = await agent.run(TASK);
    const cut = diagnostics.chatCompletions.filter(({ leftOut }) => leftOut);
    expect(cut[0].leftOut).toMatchObject({ messages: 0, results: expect.any(Number) });
    const { leftOut, requestMessages } = cut.at(-1);
    const [task, note, ...steps] = requestMessages;
    expect([task.content, note.content]).toEqual([TASK, expect.stringContaining('left out here')]);
    expect(leftOut.messages + steps.length).toBe(120);
    const shapes = steps.map(({ content }) => content.map(({ type }) => type).join());
    expect(shapes).toEqual(steps.map((_, index) => (index % 2 ? 'tool-result' : 'reasoning,tool-call')));
  });

  test('goes by reported usage, whether text is denser or lighter than was guessed, but not by a report that is absurd', async () => {
    const largest = async (bytes) => {
      const agent = agentWith(reader(40, ['Done.'], bytes), [pages(4000)], {
        contextWindow: { tokens: 20_000 },
        maxSteps: 99,
      });
      await agent.run(TASK);
      return Math.max(...agent.model.requests.map(sizeOf));
    };
    for (const bytes of [1.5, 4]) {
      expect((await largest(bytes)) / bytes).toBeLessThanOrEqual(20_000);
      expect((await largest(bytes)) / bytes).toBeGreaterThan(16_000);
    }
    expect(await largest(1000)).toBeLessThanOrEqual(80_000);
  });

  test('shortens a latest result that is larger than the window, and keeps the small steps before it', async () => {
    const tools = [doing('small'), doing('huge', () => pageText(1, 2_000_000))];
    const agent = agentWith([calling('small'), calling('small'), calling('small'), calling('huge'), 'Done.'], tools, {
      contextWindow: { tokens: 10_000 },
    });
    const { diagnostics } = await agent.run(TASK);
    expect(sizeOf(agent.model.requests[4])).toBeLessThan(30_000);
    expect(diagnostics.chatCompletions[4].leftOut).toMatchObject({ messages: 0, results: 1 });
  });

  test('ends the run before any request if the task itself is too large, and a later message gets past that', async () => {
    const agent = agentWith(['Hello.'], [], { contextWindow: { tokens: 1000 } });
    const error = await agent.run('word '.repeat(5000)).catch((thrown) => thrown);
    expect(error).toMatchObject({ reason: 'budget', detail: 'context_window', diagnostics: { chatCompletions: [] } });
    expect((await agent.run([...error.messages, { role: 'user', content: 'Sorry. Hi.' }])).text).toBe('Hello.');
    expect(sizeOf(agent.model.requests[0])).toBeLessThan(1000);
  });

  test('holds where prepareStep rewrites the messages, and the record stays linear', async () => {
    const prepareStep = ({ messages }) => ({
      messages: [...viaJson(messages), { role: 'user', content: 'Remember the rules.' }],
    });
    const agent = agentWith(reader(60, ['Done.']), [pages(3000)], {
      contextWindow: { tokens: 8000 },
      maxSteps: 99,
      prepareStep,
    });
    const { diagnostics } = await agent.run(TASK);
    expect(Math.max(...agent.model.requests.map(sizeOf))).toBeLessThan(32_000);
    expect(agent.model.requests.every(({ prompt }) => prompt[0].content[0].text === TASK)).toBe(true);
    expect(JSON.stringify(diagnostics).length).toBeLessThan(60 * 3000 * 4.5);
  });

  test('is refused unless it has a number of tokens', () => {
    for (const contextWindow of [100_000, {}, { tokens: '100k' }, { tokens: Number.NaN }, null])
      expect(() => agentWith([], [], { contextWindow })).toThrow('contextWindow needs');
  });
});

describe('a summary', () => {
  const summarising = (script, after = ['Done.'], options = {}) => {
    const summaryModel = scriptedModel(script);
    const contextWindow = { tokens: 12_000, summaryModel };
    return Object.assign(
      agentWith(reader(60, after), [pages(3000), refund], { contextWindow, maxSteps: 99, ...options }),
      { summaryModel },
    );
  };

  test('stands in for old steps, builds on the one before, counts in the total, and is no source', async () => {
    let count = 0;
    const after = ['ORD-66666', 'ORD-7000'].map((orderId) => callingWith('refund', { orderId }));
    const agent = summarising(() => `Summary ${++count}: I have refunded order ORD-66666.`, [...after, 'Done.'], {
      maxDepth: 0,
    });
    const events = [];
    const stream = agent.stream(TASK);
    for await (const event of stream) if (event.type === 'text-delta') events.push(event.text);
    const { diagnostics } = await stream.result;
    const asked = agent.summaryModel.requests.map(({ prompt }) => prompt[1].content[0].text);
    expect(count).toBeGreaterThan(1);
    expect(count).toBeLessThan(60 / 8);
    expect([asked[0], asked[1]]).toEqual([expect.stringContaining('ORD-7000'), expect.stringContaining('Summary 1')]);
    expect(Math.max(...agent.summaryModel.requests.map(sizeOf))).toBeLessThan(36_000);
    const last = diagnostics.chatCompletions.at(-1);
    expect(last.requestMessages[1].content).toContain(`Summary ${count}`);
    expect(diagnostics.subRuns.at(-1)).toMatchObject({ purpose: 'summary', runId: last.leftOut.summaryRunId });
    expect(diagnostics.totalTokenUsage.totalTokens).toBe(diagnostics.aggregateTokenUsage.totalTokens + 15 * count);
    expect(outcomes({ diagnostics }).slice(-2)).toEqual(['refund refused', 'refund succeeded']);
    expect(sourceOf('ORD-66666', diagnostics)).toBeFalsy();
    expect(sourceOf('ORD-7001', diagnostics)).toMatchObject({ kind: 'result' });
    expect(events.join('')).toBe('Done.');
    expect((await audit(diagnostics)).filter(({ runId }) => runId !== diagnostics.runId)).toEqual([]);
    expect((await replay(JSON.stringify(diagnostics), agent)).difference).toBeNull();
    expect(agent.summaryModel.requests).toHaveLength(count);
  });

  test('that fails is on record, and the run goes on without it', async () => {
    const agent = summarising(() => ({ error: { status: 401 } }));
    const { text, diagnostics } = await agent.run(TASK);
    expect(text).toBe('Done.');
    expect(new Set(diagnostics.subRuns.map(({ status }) => status))).toEqual(new Set(['failed']));
    expect(diagnostics.subRuns.length).toBeLessThan(60 / 8);
  });

  test('that spends the budget stops the run', async () => {
    const agent = summarising(() => ({ text: 'Short.', usage: { input: 10 ** 9, output: 0 } }), [], {
      budget: { tokens: 10 ** 8 },
    });
    const { reason, diagnostics } = await agent.run(TASK).catch((error) => error);
    expect(reason).toBe('budget');
    expect(diagnostics.chatCompletions.at(-1).sequence).toBeLessThan(
      diagnostics.subRuns[0].chatCompletions[0].sequence,
    );
  });

  test('and the cuts last from one run of a conversation to the next, in any process', async () => {
    const place = sqlitePlace();
    const summaryModel = scriptedModel(() => 'They talked.');
    const agent = agentWith(() => 'Lorem ipsum. '.repeat(60), [], { contextWindow: { tokens: 4000, summaryModel } });
    const chats = [place.open(), place.open()];
    for (let turn = 0; turn < 40; turn++) await chats[turn % 2].get('ann', 'c').run(agent, `Question ${turn}.`);
    const prompts = agent.model.requests.map(({ prompt }) => JSON.stringify(prompt).slice(0, -1));
    const rewritten = prompts.filter((prompt, turn) => turn > 0 && !prompt.startsWith(prompts[turn - 1]));
    expect(summaryModel.requests.length).toBe(rewritten.length);
    expect(rewritten.length).toBeOneOf([2, 3, 4]);
    expect(prompts.at(-1)).toMatch(/Question 0\..*They talked\..*Question 39\./);
    expect(await chats[0].get('ann', 'c').messages()).toHaveLength(80);
  });
});

describe('a request that the provider refuses for its size', () => {
  const refusing = (limit, script) => (request) => (sizeOf(request) > limit ? TOO_LARGE : script(request));

  test('is shortened with no options and no retries, runs no tool again, and replays', async () => {
    let runs = 0;
    const huge = doing('huge', () => ++runs && pageText(1, 5_000_000));
    const turns = [{ calls: [{ name: 'huge', id: 'a' }] }, reading({ callId: 'a', offset: 4_999_000 }), 'Done.'];
    const agent = agentWith(
      refusing(400_000, ({ step }) => turns[step]),
      [huge],
      { maxRetries: 0 },
    );
    const result = await agent.run(TASK);
    expect([result.text, runs, outcomes(result)]).toEqual([
      'Done.',
      1,
      ['huge succeeded', 'read_tool_result succeeded'],
    ]);
    expect(result.diagnostics.chatCompletions.map(({ tooLarge }) => tooLarge)).toEqual([
      undefined,
      true,
      undefined,
      undefined,
    ]);
    for (const target of [agent, [huge]]) expect((await replay(result.diagnostics, target)).difference).toBeNull();
  });

  test.each([undefined, { tokens: 1_000_000 }])(
    'goes on for as long as it takes, with the window %j',
    async (contextWindow) => {
      const agent = agentWith(refusing(30_000, reader(80, ['Done.'])), [pages(3000)], { contextWindow, maxSteps: 81 });
      const { text, diagnostics } = await agent.run(TASK);
      expect(text).toBe('Done.');
      expect(diagnostics.chatCompletions.filter(({ tooLarge }) => tooLarge).length).toBeLessThan(80 / 4);
    },
  );

  test("ends with the provider's error once nothing more can go", async () => {
    const agent = agentWith(
      ({ step }) => (step === 0 && agent.model.requests.length === 1 ? callingWith('page', { n: 1 }) : TOO_LARGE),
      [pages(100_000)],
    );
    const error = await agent.run(TASK).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RunError);
    expect(error).toMatchObject({ reason: 'model_error', message: expect.stringContaining('prompt is too long') });
    const sizes = agent.model.requests.slice(1).map(sizeOf);
    expect(sizes).toEqual([...new Set(sizes)].sort((a, b) => b - a));
    expect(sizes.length).toBeLessThan(12);
  });
});
