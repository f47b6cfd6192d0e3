import * as ai from 'ai';
import { Agent, requireEvidence, requireKnownValue, shape, tool } from 'onrecord';
import { toAiSdkTools, toUIMessageStream, withRecord } from 'onrecord/ai-sdk';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { IS_AI_6 } from './ai-major.js';
import { ChatClient } from './chat-client.js';
import { eventually, serve } from './serve.js';

const ID = 9007199254740993n;
const asked = { name: 'refund', args: `{"id":${ID}}` };
const lookUp = tool({ name: 'lookUp', execute: () => ({ id: ID }) });
const refundWith = (execute) =>
  tool({ name: 'refund', parameters: shape.object({ id: shape.int64() }), needsApproval: true, execute });
const check = requireKnownValue('id');

function hostStream({ model, messages, ...record }, tools, options = {}) {
  const given = {
    model,
    messages,
    tools: { ...toAiSdkTools({ lookUp }), ...tools },
    stopWhen: ai.stepCountIs(5),
    ...options,
  };
  const result = ai.streamText(withRecord(given, { checks: { refund: check }, ...record }));
  return IS_AI_6 ? result.toUIMessageStream() : ai.toUIMessageStream({ stream: result.stream });
}

const streams = {
  'withRecord and a Zod tool': (execute, request) =>
    hostStream(
      request,
      { refund: ai.tool({ inputSchema: z.object({ id: z.bigint() }), needsApproval: IS_AI_6, execute }) },
      { ...(!IS_AI_6 && { toolApproval: { refund: 'user-approval' } }), experimental_toolApprovalSecret: 'test' },
    ),
  'withRecord and our tool': (execute, request) => hostStream(request, toAiSdkTools({ refund: refundWith(execute) })),
  toUIMessageStream(execute, { model, messages, history, onRecord }) {
    const agent = new Agent({ name: 'clerk', model, tools: [lookUp, refundWith(execute).withCheck(check)] });
    return toUIMessageStream(agent.stream(messages, { history }), { onRecord });
  },
};

/** A client of a route that keeps each run's record as JSON. */
async function chatWith(script, streamOf, format = 'chat') {
  const server = await serve(script);
  const history = [];
  const client = new ChatClient(async (request) => {
    const messages = await ai.convertToModelMessages((await request.json()).messages);
    const onRecord = (record) => history.push(JSON.stringify(record));
    return ai.createUIMessageStreamResponse({
      stream: streamOf({ model: server.model(format), messages, history, onRecord }),
    });
  });
  return { server, client, statuses: () => history.map((saved) => JSON.parse(saved).status) };
}

describe.each(Object.entries(streams))('%s', (_, streamOf) => {
  async function paused(calls = [asked]) {
    const execute = vi.fn(({ id }) => ({ refunded: id }));
    const script = ({ index }) => [{ calls: [{ name: 'lookUp' }] }, { calls }][index] ?? { text: 'Done.' };
    const chat = await chatWith(script, (request) => streamOf(execute, request));
    await chat.client.say('Refund it.');
    return { ...chat, execute };
  }

  test('an unquoted 9007199254740993 is shown, approved and run with those digits', async () => {
    const { client, execute, statuses, server } = await paused();
    expect(client.parts[1]).toMatchObject({ state: 'approval-requested', input: { id: `${ID}` } });
    expect(execute).not.toHaveBeenCalled();
    client.decide(true);
    await client.send();
    expect(execute.mock.calls.map(([args]) => args)).toEqual([{ id: ID }]);
    expect(client.parts.slice(1)).toMatchObject([
      { state: 'output-available', output: { refunded: `${ID}` } },
      { text: 'Done.' },
    ]);
    expect(server.requests[2].toolCalls[1].args).toEqual({ id: `${ID}` });
    expect(statuses()).toEqual(['paused', 'succeeded']);
    expect(client.errors).toEqual([]);
  });

  test('a denied call never runs, and the client sees it denied', async () => {
    const { client, execute } = await paused();
    client.decide(false);
    await client.send();
    expect(execute).not.toHaveBeenCalled();
    expect(client.parts.slice(1)).toMatchObject([{ state: 'output-denied' }, { text: 'Done.' }]);
  });

  test('a call that was denied cannot be approved afterwards', async () => {
    const { client, execute } = await paused();
    const waiting = structuredClone(client.messages);
    client.decide(false);
    await client.send();
    client.messages = waiting;
    client.decide(true);
    await client.send();
    expect(execute).not.toHaveBeenCalled();
    expect(client.parts[1]).toMatchObject({ state: 'output-error' });
  });

  test('an approval that is sent twice runs its call once', async () => {
    const { client, execute } = await paused();
    client.decide(true);
    const approved = structuredClone(client.messages);
    await client.send();
    client.messages = approved;
    await client.send();
    expect(execute).toHaveBeenCalledOnce();
    expect(client.parts[1].state).toBe('output-error');
  });

  test('an id that the client has changed since is never run', async () => {
    const { client, execute } = await paused();
    client.decide(true);
    client.parts[1].input.id = '7';
    await client.send();
    expect(execute.mock.calls.map(([{ id }]) => id)).not.toContain(7n);
  });

  test('a call after the one that waits runs once', async () => {
    const { client, execute } = await paused([asked, { name: 'lookUp' }]);
    client.decide(true);
    await client.send();
    expect(execute).toHaveBeenCalledOnce();
    expect(client.parts.map((part) => part.state)).toEqual([...Array(3).fill('output-available'), 'done']);
  });
});

test.each([
  ['the same', 'It is a lot.', 1],
  ['something else', 'It is abroad.', 0],
])('under withRecord, an approved call whose check then asks %s', async (_, later, runs) => {
  const execute = vi.fn();
  let ask = 'It is a lot.';
  const tools = { refund: ai.tool({ inputSchema: z.object({ id: z.bigint() }), execute }) };
  const { client } = await chatWith([{ calls: [asked] }, { text: 'Done.' }], (request) =>
    hostStream({ ...request, checks: { refund: () => ({ ask }) } }, tools),
  );
  await client.say('Refund it.');
  client.decide(true);
  ask = later;
  await client.send();
  expect([execute.mock.calls.length, client.errors]).toEqual([runs, []]);
});

describe('toUIMessageStream', () => {
  const streamOf =
    (options, uiOptions = {}) =>
    (request) =>
      toUIMessageStream(
        new Agent({ name: 'clerk', model: request.model, retryDelayMs: 1, ...options }).stream(request.messages),
        { ...uiOptions, onRecord: request.onRecord },
      );

  test.each(['anthropic', 'responses', 'gemini'])(
    'reasoning goes back to %s with its signature after an approval',
    async (format) => {
      const turn = {
        reasoning: 'Think it over.',
        signature: 'c2lnbmVk',
        text: 'One moment.',
        calls: [{ name: 'refund', args: { id: 7 } }],
      };
      const { client, server } = await chatWith(
        [turn, { text: 'Done.' }],
        streamOf({ tools: [refundWith(() => 'ok')], settings: { providerOptions: { openai: { store: false } } } }),
        format,
      );
      await client.say('Refund it.');
      expect(client.parts).toMatchObject([
        { type: 'reasoning', text: 'Think it over.', state: 'done' },
        { text: 'One moment.' },
        { input: { id: '7' } },
      ]);
      client.decide(true);
      await client.send();
      expect(server.requests[1].rawBody).toContain('c2lnbmVk');
      expect(server.requests[1].toolResults[0].text).toContain('ok');
    },
  );

  test('an answer that is withdrawn, or whose stream broke, leaves the message', async () => {
    const checkAnswer = (answer) => (answer.includes('fixed') ? { refuse: 'Nothing was edited.' } : undefined);
    const script = [{ text: 'All fixed.' }, { text: 'Half of it', fault: 'end', after: 3 }, { text: 'I could not.' }];
    const { client } = await chatWith(script, streamOf({ checkAnswer }));
    await client.say('Fix it.');
    expect(client.parts).toMatchObject([{ type: 'text', text: 'I could not.', state: 'done' }]);
  });

  test('text that is withdrawn beside a call leaves the message, and the call stays', async () => {
    const script = [{ text: "I've refunded it.", calls: [{ name: 'lookUp', args: {} }] }, { text: 'Not yet.' }];
    const { client } = await chatWith(script, streamOf({ tools: [lookUp], checkAnswer: requireEvidence() }));
    await client.say('Refund it.');
    expect(client.parts).toMatchObject([
      { type: 'tool-lookUp', state: 'output-available' },
      { type: 'text', text: 'Not yet.' },
    ]);
  });

  test("a sub-agent's text stays inside its call, and a refused call shows what the model was told", async () => {
    const inner = new Agent({ name: 'ask', model: (await serve([{ text: 'Found.' }])).model() });
    const calls = [
      { name: 'ask', args: { input: 'Find.' } },
      { name: 'ask', args: '{"inp' },
    ];
    const script = [{ reasoning: 'Private.', calls }, { text: 'Done.' }];
    const { client } = await chatWith(
      script,
      streamOf({ tools: [inner.asTool({ description: 'Asks.' })] }, { sendReasoning: false }),
    );
    await client.say('Go.');
    expect(client.parts).toMatchObject([
      { output: 'Found.' },
      { errorText: expect.stringContaining('Fix the arguments') },
      { text: 'Done.' },
    ]);
  });

  test("a failed run is an error to the client, without the provider's words", async () => {
    const { client, statuses } = await chatWith([{ status: 401, text: 'Bad key sk-1.' }], streamOf({}));
    await client.say('Go.');
    expect(client.errors.map(String)).toEqual(['Error: An error occurred.']);
    expect(statuses()).toEqual(['failed']);
  });

  test('a client that leaves aborts the run, whose record is delivered all the same', async () => {
    const server = await serve([{ fault: 'stall' }]);
    const onRecord = vi.fn();
    await streamOf({})({ model: server.model(), messages: 'Go.', onRecord }).cancel();
    await eventually(() => expect(onRecord.mock.calls).toMatchObject([[{ errorType: 'aborted' }]]));
  });
});
