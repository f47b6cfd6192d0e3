import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import { createAgent, modelRetryMiddleware, providerStrategy } from 'langchain';
import { requireEvidence } from 'onrecord';
import { withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { toLangChainTools, withRecord as withLangChain } from 'onrecord/langchain';
import { withRecord as withAgents } from 'onrecord/openai-agents';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { doing } from '../support/agents.js';
import { agentsProvider } from './agents-provider.js';
import { langChainModel } from './langchain-model.js';
import { hostCases, watched } from './loops.js';
import { serve } from './serve.js';

// A stream may split a text anywhere, so the tests look for a mark of one character.
const CLAIM = 'I have refunded your order. §';
const refunding = { calls: [{ name: 'refund' }] };
const done = { text: 'Done.' };
const native = { refund: { schema: z.object({}), execute: () => 'ok' } };
const noMark = (text) => (text.includes('§') ? { refuse: 'Leave out the mark.' } : undefined);

describe.each(hostCases)('$name, streamed: $streamed', ({ loop, streamed }) => {
  const play = (script, options) => watched(loop, script, { streamed, native, ...options });

  test('a refused answer goes back to the model, stays in its requests, and never reaches the caller', async () => {
    const { answer, record, requests, handed } = await play([{ text: CLAIM }, refunding, done], {
      checkAnswer: noMark,
    });
    expect(answer).toBe('Done.');
    expect(handed).not.toContain('§');
    for (const { userTexts, rawBody } of requests.slice(1)) {
      expect(userTexts).toEqual(['Go.', 'Your answer was not accepted. Leave out the mark.']);
      expect(rawBody).toContain(CLAIM);
    }
    expect(record.refusedAnswers).toEqual([{ sequence: 0, text: CLAIM, reason: 'Leave out the mark.' }]);
    expect(record).toMatchObject({ outputResponse: 'Done.', totalTokenUsage: { totalTokens: 45 } });
  });

  test('with no try left, the call fails', async () => {
    const { error, record, requests, handed } = await play(() => ({ text: CLAIM }), { checkAnswer: noMark });
    expect(error).toMatchObject({
      reason: 'answer_refused',
      message: 'The answer was refused 3 time(s). Leave out the mark.',
    });
    expect([record.status, record.errorType, requests.length]).toEqual(['failed', 'answer_refused', 3]);
    expect(handed).not.toContain('§');
  });

  test("requireEvidence lets the model's last try stand, with a note", async () => {
    const options = { checkAnswer: requireEvidence(), maxAnswerRetries: 1 };
    const { answer, record, handed } = await play(() => ({ text: CLAIM }), options);
    expect([answer, record.refusedAnswers.length, record.notedAnswers.length]).toEqual([CLAIM, 1, 1]);
    expect(handed).toContain('§');
  });

  test('a claim beside a call is withdrawn before the call starts, and the model hears of it after the result', async () => {
    const script = [{ text: CLAIM, ...refunding }, done];
    const { answer, events, requests, handed } = await play(script, { checkAnswer: requireEvidence() });
    expect(answer).toBe('Done.');
    expect(handed).not.toContain('§');
    expect(events.filter((type) => /withdrawn|tool-call/.test(type))).toEqual([
      'answer-withdrawn',
      'tool-call-start',
      'tool-call-end',
    ]);
    const { toolResults, body } = requests[1];
    expect(toolResults).toMatchObject([{ text: 'ok' }]);
    expect(JSON.stringify((body.messages ?? body.input).at(-1))).toContain('The text beside your last tool call');
  });

  test('any other check leaves the text beside a call alone', async () => {
    const { record, handed } = await play([{ text: CLAIM, ...refunding }, done], { checkAnswer: noMark });
    expect(record.refusedAnswers).toEqual([]);
    expect(handed).toContain('§');
  });
});

describe('a typed answer is checked as the caller will get it', () => {
  const schema = z.object({ total: z.number() });
  const hosts = {
    'AI SDK': async (server, record) => {
      const options = { model: server.model(), prompt: 'Go.', output: ai.Output.object({ schema }) };
      return (await ai.generateText(withAiSdk(options, record))).output;
    },
    'OpenAI Agents': async (server, record) => {
      const agent = new agents.Agent({ name: 'clerk', model: 'scripted-model', outputType: schema });
      const runner = new agents.Runner({ modelProvider: agentsProvider(server, false), tracingDisabled: true });
      return (await withAgents(() => runner.run(agent, 'Go.'), record)).finalOutput;
    },
    LangChain: async (server, record) => {
      const agent = createAgent({ model: langChainModel(server), responseFormat: providerStrategy(schema) });
      return (await withLangChain(agent, record).invoke({ messages: 'Go.' })).structuredResponse;
    },
  };
  const checkAnswer = ({ total }) => (total === 2 ? undefined : { refuse: `It is not ${total}.` });

  test.each(Object.keys(hosts))('%s', async (name) => {
    const server = await serve([{ text: '{"total":1}' }, { text: '{"total":2}' }]);
    expect(await hosts[name](server, { checkAnswer })).toEqual({ total: 2 });
    expect(server.requests[1].userTexts.at(-1)).toContain('It is not 1.');
  });

  test.each(['AI SDK', 'OpenAI Agents'])('%s sends back one that does not parse', async (name) => {
    const server = await serve([{ text: 'Two.' }, { text: '{"total":2}' }]);
    expect(await hosts[name](server, { checkAnswer })).toEqual({ total: 2 });
    expect(server.requests[1].userTexts.at(-1)).toContain('It does not fit the schema.');
  });
});

describe('LangChain', () => {
  const input = { messages: 'Go.' };
  const asNode = ({ graph }) =>
    new StateGraph(MessagesAnnotation).addNode('clerk', graph).addEdge(START, 'clerk').addEdge('clerk', END).compile();

  test.each([
    ['streamEvents v2', (agent) => agent.streamEvents(input, { version: 'v2' })],
    ['streamEvents v3', (agent) => agent.streamEvents(input, { version: 'v3' })],
    ['a graph above', (agent) => asNode(agent).stream(input, { streamMode: 'messages', subgraphs: true })],
  ])('%s gets only the text that stands', async (_, open) => {
    const server = await serve([{ text: CLAIM }, { text: CLAIM, ...refunding }, { text: 'Done. ¶' }]);
    const agent = createAgent({ model: langChainModel(server), tools: toLangChainTools([doing('refund')]) });
    const pieces = [];
    for await (const piece of await open(withLangChain(agent, { checkAnswer: requireEvidence() }))) {
      // These two events repeat the request, which tells the model what was refused.
      if (piece.event === 'on_chat_model_start') continue;
      pieces.push(piece.event === 'on_chat_model_end' ? piece.data.output : piece);
    }
    expect(JSON.stringify(pieces)).toContain('¶');
    expect(JSON.stringify(pieces)).not.toContain('§');
  });

  test('middleware that retries gets the model no more tries, and makes no answer of the failure', async () => {
    const server = await serve(() => ({ text: CLAIM }));
    const middleware = [modelRetryMiddleware({ maxRetries: 2, initialDelayMs: 0 })];
    const agent = createAgent({ model: langChainModel(server), middleware });
    const running = withLangChain(agent, { checkAnswer: noMark, maxAnswerRetries: 0 }).invoke(input);
    await expect(running).rejects.toMatchObject({ reason: 'answer_refused' });
    expect(server.requests).toHaveLength(1);
  });
});
