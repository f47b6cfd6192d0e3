/** A run must not die of something that we sent, or that we could have answered. */
import { fail, toolContent } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { paying, play, routesOf, TITLE } from './routes.js';

const HALF = '😀'.slice(0, 1);
const hosts = ['agents chat', 'agents responses', 'langchain chat', 'langchain responses', 'langchain anthropic'];

/** Every value under one of some keys, at any depth. */
function under(value: unknown, keys: RegExp): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, part]) => [...(keys.test(key) ? [part] : []), ...under(part, keys)]);
}

describe.each(routesOf('openai chat', 'anthropic', 'google', ...hosts))(`half an emoji: ${TITLE}`, (route) => {
  test.each([
    ['a result', `😀 ${HALF}`],
    ['a failure', fail(`😀 ${HALF}`)],
    ['an object', { note: `😀 ${HALF}` }],
  ])('is not sent, from the input or %s', async (_, result) => {
    const { requests } = await play(route, [paying('{}')], { result, input: `Pay ${HALF}` });
    expect(requests[1].userTexts).toEqual(['Pay \ufffd']);
    expect(requests[1].toolResults[0].text).toContain('😀 ');
    // `JSON.stringify` writes a lone half as an escape, and a whole pair as it is.
    expect(requests[1].rawBody).not.toMatch(/[^\\]\\ud83d/);
  });

  test("is not sent from the instructions, a tool's description or the model's own text", async () => {
    const given = { instructions: `Help ${HALF}`, description: `Pay ${HALF}` };
    const { requests } = await play(route, [{ text: `Paying ${HALF}`, ...paying('{}') }], given);
    expect(requests[1].rawBody.match(/\w+ (?:\ufffd|\\ud83d)/g).sort()).toEqual(
      ['Help', 'Pay', 'Paying'].map((word) => `${word} \ufffd`),
    );
  });
});

describe.each(routesOf('anthropic', 'bedrock', 'langchain anthropic'))(`blank content: ${TITLE}`, (route) => {
  const blanksIn = ({ body }) =>
    under(body.messages, /^(?:text|content)$/).filter((value) => value.length === 0 || value.trim?.() === '');

  test.each([
    ['an empty failure', fail('')],
    ['an empty part', toolContent([''])],
    ['an empty string', ''],
  ])('is not sent for %s', async (_, result) => {
    const { requests } = await play(route, [paying('{}')], { result });
    expect([requests[1].toolResults.length, blanksIn(requests[1])]).toEqual([1, []]);
  });

  test('is not sent back from before a call', async () => {
    const { requests } = await play(route, [{ text: '\n\n', ...paying('{}') }]);
    expect([requests[1].toolCalls.length, blanksIn(requests[1])]).toEqual([1, []]);
  });
});

describe.each(routesOf('groq', 'agents chat', 'langchain chat'))(TITLE, (route) => {
  test.each(['pay<|channel|>commentary', 'functions.pay:0'])('the name %s has one reading', async (name) => {
    const { paid, requests } = await play(route, [{ calls: [{ name, args: { id: 1 } }] }]);
    expect([paid, requests[1].toolCalls[0].name]).toEqual([[{ id: '1' }], 'pay']);
  });

  test.each(['pay<|channel|>refund', 'pay_all', 'refund.pay'])('the name %s is not taken for pay', async (name) => {
    const { paid, record } = await play(route, [{ calls: [{ name, args: { id: 1 } }] }]);
    expect([paid, record.toolCalls.map(({ outcome }) => outcome)]).toEqual([[], ['refused']]);
  });

  test('a call written as text is sent back, and is neither made nor the answer', async () => {
    const text = '<tool_call>\n{"name": "pay", "arguments": {"id": 1}}\n</tool_call>';
    const { paid, answer, requests } = await play(route, [{ text }, paying('{"id":2}')]);
    expect([paid, answer]).toEqual([[{ id: '2' }], 'Done.']);
    expect(requests[1].body.messages.at(-1).content).toContain('You wrote a call of pay as text');
  });

  test("Groq's tool_use_failed goes back to the model as a bad call", async () => {
    const error = {
      message: 'Failed to call a function. Please adjust your prompt.',
      type: 'invalid_request_error',
      code: 'tool_use_failed',
      failed_generation: '<function=pay>{"id": 1}</function>',
    };
    const { paid, answer, requests, record } = await play(route, [{ status: 400, error }, paying('{"id":2}')]);
    expect([paid, answer]).toEqual([[{ id: '2' }], 'Done.']);
    expect(record.toolCalls[0]).toMatchObject({ toolName: 'pay', refusal: 'arguments' });
    expect(requests[1].toolResults[0].text).toContain('The provider rejected the call: Failed to call a function.');
  });

  test('another 400 still ends the run', async () => {
    const error = { message: 'Too long.', type: 'invalid_request_error', code: 'context_length_exceeded' };
    const { record, requests } = await play(route, [{ status: 400, error }]);
    expect([record.status, requests.length]).toEqual(['failed', 1]);
  });
});

test.each(routesOf('groq', 'agents chat', 'langchain chat').filter(({ streamed }) => streamed))(
  `Groq's tool_use_failed also goes back from the middle of a stream: ${TITLE}`,
  async (route) => {
    const error = {
      message: 'Bad call.',
      type: 'invalid_request_error',
      code: 'tool_use_failed',
      failed_generation: '<function=pay>{',
    };
    const events = [{ id: 'r', choices: [{ index: 0, delta: { role: 'assistant', content: 'Paying.' } }] }, { error }];
    const recorded = events.map((event) => JSON.stringify(event)).join('\n');
    const { paid, answer, requests } = await play(route, [{ recorded }, paying('{"id":2}')]);
    expect([paid, answer]).toEqual([[{ id: '2' }], 'Done.']);
    expect(requests[1].toolResults[0].text).toContain('The provider rejected the call: Bad call.');
  },
);

test.each(routesOf('openai-compatible', 'openai chat', 'openrouter', 'mistral', 'agents chat', 'langchain chat'))(
  `arguments that arrive as an object are read, or the error says so: ${TITLE}`,
  async (route) => {
    const call = { index: 0, id: 'a', type: 'function', function: { name: 'pay', arguments: { id: 1 } } };
    const message = { role: 'assistant', content: null, tool_calls: [call] };
    const choice = { index: 0, [route.streamed ? 'delta' : 'message']: message, finish_reason: 'tool_calls' };
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const recorded = JSON.stringify({ id: 'r', object: 'chat.completion', model: 'm', choices: [choice], usage });
    const { paid, error } = await play(route, [{ recorded }]);
    if (error) expect([paid, error.message]).toEqual([[], expect.stringContaining('`arguments` as an object')]);
    else expect(paid).toEqual([{ id: '1' }]);
  },
);
