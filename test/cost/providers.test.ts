import { createGateway } from '@ai-sdk/gateway';
import { describe, expect, test } from 'vitest';
import { play, routesOf, TITLE } from '../providers/routes.js';
import { agentOn, failureOf } from './support.js';

// Each kind of token has a place of its own in the cost.
const price = { output: '1000000000', input: '1000000', cacheRead: '1000', cacheWrite: '1' };
const models = 'scripted-model gpt-4o gpt-5 claude-sonnet-4-5 gemini-2.5-flash amazon.nova-pro-v1:0 qwen/qwen3-coder';
const prices = Object.fromEntries(models.split(' ').map((model) => [model, price]));
const usage = { input: 100, cached: 20, written: 30, output: 7, reasoning: 2 };
const reply = { text: 'Hi there.', usage };

const firstOf = async (route, turn) => (await play(route, [turn], { prices })).record.chatCompletions[0];
const costOf = async (route, turn) => {
  const { cost, unknownCost } = await firstOf(route, turn);
  return cost ?? unknownCost;
};

const routes = [
  ...routesOf('openai chat', 'openai responses', 'bedrock', 'google', 'openrouter').filter(
    ({ loop }) => loop === 'onrecord',
  ),
  ...routesOf('anthropic', 'agents chat', 'agents responses', 'langchain chat', 'langchain anthropic'),
];

test.each(routes)(`${TITLE}: usage is priced, a rejection is free, and the rest is unknown`, async (route) => {
  const broken = route.streamed ? ['error', 'reset'].map((fault) => ({ ...reply, fault, after: 1 })) : [];
  const turns = [reply, { status: 529 }, { ...reply, usage: null }, { fault: 'reset' }, ...broken];
  const [whole, rejected, ...others] = await Promise.all(turns.map((turn) => costOf(route, turn)));
  // Gemini reports no cache writes.
  expect([whole, rejected]).toEqual([route.name === 'google' ? '7080.02' : '7050.02003', '0']);
  expect(others).toEqual(others.map(() => 'usage'));
});

test.each([
  ['an HTTP error is free', async () => Response.json({ error: { message: 'Down.' } }, { status: 503 }), '0'],
  [
    'a lost connection is not',
    () => Promise.reject(new TypeError('fetch failed', { cause: new Error('Reset.') })),
    undefined,
  ],
])("behind Vercel's gateway, %s", async (_, fetch, cost) => {
  const model = createGateway({ baseURL: 'http://127.0.0.1/gateway', apiKey: 'test', fetch })('gpt-5');
  const { diagnostics, cause } = await failureOf(agentOn(model, { prices, maxRetries: 0 }).run('Go.'));
  expect([diagnostics.totalCost, cause.statusCode >= 500]).toEqual([cost, true]);
});

describe('in a stream', () => {
  const streamOf = (name) => routesOf(name).find(({ loop, streamed }) => loop === 'onrecord' && streamed);

  test('that breaks, the cache writes that were reported stay on record', async () => {
    const { tokens } = await firstOf(streamOf('anthropic'), { ...reply, fault: 'reset', after: 2 });
    expect(tokens).toMatchObject({ inputTokens: 100, cachedInputTokens: 20, cacheWriteTokens: 30, incomplete: true });
  });

  test("that ends early, Gemini's running count is not taken for the whole", async () => {
    const candidates = [{ content: { role: 'model', parts: [{ text: 'Hi' }] } }];
    const recorded = JSON.stringify({ candidates, usageMetadata: { promptTokenCount: 9, candidatesTokenCount: 1 } });
    expect(await firstOf(streamOf('google'), { recorded })).toMatchObject({
      tokens: { inputTokens: 9 },
      unknownCost: 'usage',
    });
  });

  test('an HTTP error that Gemini labels as a stream is free', async () => {
    expect(await costOf(streamOf('google'), { status: 503, headers: { 'content-type': 'text/event-stream' } })).toBe(
      '0',
    );
  });

  test("Groq's rejection of a call is free if it is an HTTP error", async () => {
    const error = { message: 'Bad call.', type: 'invalid_request_error', code: 'tool_use_failed' };
    expect(await costOf(streamOf('groq'), { status: 400, error })).toBe('0');
    expect(await costOf(streamOf('groq'), { recorded: JSON.stringify({ error }) })).toBe('usage');
  });
});
