import { Command, END, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import { createAgent } from 'langchain';
import { Agent, callsTo, inFlightDiagnostics, shape, tool } from 'onrecord';
import { toAiSdkTools, toUIMessageStream, withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { toLangChainTools, withRecord as withLangChain } from 'onrecord/langchain';
import { toAgentsTools, withRecord as withAgents } from 'onrecord/openai-agents';
import { describe, expect, test } from 'vitest';
import { routes } from '../scenarios/routes.js';
import { agentWith, callingWith, viaJson } from '../support/agents.js';
import { agentsProvider } from './agents-provider.js';
import { addedBy, testOfToolApproval } from './ai-major.js';
import { ChatClient } from './chat-client.js';
import { langChainModel } from './langchain-model.js';
import { serve } from './serve.js';

const refunding = (...amounts) => ({ calls: amounts.map((amount) => ({ name: 'refund', args: { amount } })) });
const done = { text: 'Done.' };

function refunds(needsApproval = true) {
  const ran = [];
  const execute = ({ amount }) => void ran.push(amount);
  const refund = tool({ name: 'refund', parameters: shape.object({ amount: shape.number() }), needsApproval, execute });
  return { ran, refund };
}

describe.each(Object.entries(routes))('%s: a rule that reads the record', (_, route) => {
  test.each([
    ['the next turn', [refunding(1), refunding(2), done]],
    ['the same turn', [refunding(1, 2), done]],
  ])('never lets a second refund of %s pass as approved', async (_, script) => {
    const { ran, refund } = refunds(() => callsTo(inFlightDiagnostics.current, 'refund').length > 0);
    // A check makes a host's call wait for the calls before it.
    const tools = [refund.withCheck(() => {})];
    const records = await route({ server: await serve(script), tools, decide: () => false });
    expect(ran).toEqual([1]);
    expect(records.flatMap(({ toolCalls }) => toolCalls).filter((call) => call.approval?.approved)).toEqual([]);
  });
});

describe.each([
  ['with history', { keepsHistory: true }],
  ['without history', {}],
  ['as a node of a graph', { isNode: true }],
])('LangChain, %s, with refunds of 5 and 5,000 waiting', (_, { keepsHistory, isNode }) => {
  async function paused() {
    const { ran, refund } = refunds();
    const model = langChainModel(await serve([refunding(5, 5000), done]));
    const checkpointer = new MemorySaver();
    const agent = createAgent({ model, tools: toLangChainTools([refund]), ...(!isNode && { checkpointer }) });
    const records = [];
    const invoke = async (input) => {
      const history = keepsHistory ? viaJson(records) : [];
      const recorded = withLangChain(agent, { history, onRecord: (record) => records.push(record) });
      const graph = isNode
        ? new StateGraph(MessagesAnnotation)
            .addNode('clerk', recorded.graph)
            .addEdge(START, 'clerk')
            .addEdge('clerk', END)
            .compile({ checkpointer })
        : recorded;
      return (await graph.invoke(input, { configurable: { thread_id: '1' } })).__interrupt__ ?? [];
    };
    const waiting = await invoke({ messages: 'Go.' });
    const small = waiting.find(({ value }) => value.arguments.amount === 5);
    return { ran, records, small, resume: (resume) => invoke(new Command({ resume })) };
  }

  test.each([
    ['its approvalId', ({ value }) => ({ approved: true, approvalId: value.approvalId })],
    ['its toolCallId', ({ value }) => ({ approved: true, toolCallId: value.toolCallId })],
    ['its interrupt id', ({ id }) => ({ [id]: { approved: true } })],
  ])('a decision that names a call by %s decides that call alone', async (_, decisionFor) => {
    const { ran, records, small, resume } = await paused();
    const waiting = await resume(decisionFor(small));
    expect(ran).toEqual([5]);
    expect(waiting.map(({ value }) => value.arguments)).toEqual([{ amount: 5000 }]);
    expect(records[1].toolCalls).toMatchObject([{ approval: { approvalId: small.value.approvalId, via: 'host' } }]);
    expect(await resume({ [waiting[0].id]: { approved: false } })).toEqual([]);
    expect(ran).toEqual([5]);
  });

  test('a decision that names neither decides neither', async () => {
    const { ran, resume } = await paused();
    expect(await resume({ approved: true, approvalId: 'another' })).toHaveLength(2);
    expect(ran).toEqual([]);
  });

  test('a decision that names no call decides both', async () => {
    const { ran, resume } = await paused();
    expect(await resume({ approved: true })).toEqual([]);
    expect(ran.toSorted()).toEqual([5, 5000]);
  });
});

describe('the AI SDK', () => {
  async function clerk(options) {
    const { ran, refund } = refunds();
    const server = await serve([refunding(5), done]);
    const records = [];
    const given = { model: server.model(), tools: toAiSdkTools({ refund }), stopWhen: ai.stepCountIs(5), ...options };
    const generate = (messages) =>
      ai.generateText(withAiSdk({ ...given, messages }, { onRecord: (record) => records.push(record) }));
    return { ran, records, generate };
  }
  const start = [{ role: 'user', content: 'Go.' }];

  test.each([
    [[true, true], [5]],
    [[true, false], []],
    [[false, true], []],
  ])('the decisions %j on one call run %j', async (decisions, expected) => {
    const { ran, generate } = await clerk();
    const paused = await generate(start);
    const { approvalId } = paused.content.find(({ type }) => type === 'tool-approval-request');
    const content = decisions.map((approved) => ({ type: 'tool-approval-response', approvalId, approved }));
    await generate(viaJson([...start, ...(await addedBy(paused)), { role: 'tool', content }]));
    expect(ran).toEqual(expected);
  });

  testOfToolApproval("a rule of the host's that approves is on record as the host", async () => {
    const { ran, records, generate } = await clerk({ toolApproval: { refund: 'approved' } });
    await generate(start);
    expect(ran).toEqual([5]);
    expect(records[0].toolCalls).toMatchObject([{ approval: { approved: true, via: 'host' } }]);
  });
});

test("OpenAI Agents' alwaysApprove covers later calls, on record as the host", async () => {
  const { ran, refund } = refunds();
  const server = await serve([refunding(1), refunding(2), done]);
  const agent = new agents.Agent({ name: 'clerk', model: 'scripted-model', tools: toAgentsTools([refund]) });
  const runner = new agents.Runner({ modelProvider: agentsProvider(server, false), tracingDisabled: true });
  const history = [];
  const run = (input) =>
    withAgents(() => runner.run(agent, input), { history, onRecord: (each) => history.push(each) });
  const { state, interruptions } = await run('Go.');
  state.approve(interruptions[0], { alwaysApprove: true });
  await run(state);
  expect(ran).toEqual([1, 2]);
  expect(history[1].toolCalls.map(({ approval }) => approval?.via)).toEqual(['host', 'host']);
});

describe('useChat with a sub-agent that can pause', () => {
  async function chat(script) {
    const { ran, refund } = refunds();
    const history = [];
    const client = new ChatClient(async (request) => {
      const clerk = agentWith(({ step }) => script[step] ?? 'Refunded.', [refund], { name: 'clerk' });
      const { model } = agentWith(({ step }) =>
        history.length + step > 0 ? 'Done.' : callingWith('clerk', { input: 'Do it.' }),
      );
      const agent = new Agent({ name: 'desk', model, tools: [clerk.asTool({ description: 'd', canPause: true })] });
      const run = agent.stream(await ai.convertToModelMessages((await request.json()).messages), { history });
      const stream = toUIMessageStream(run, { onRecord: (record) => history.push(JSON.stringify(record)) });
      return ai.createUIMessageStreamResponse({ stream });
    });
    await client.say('Refund it.');
    const decide = (approved) => {
      client.decide(approved);
      return client.send();
    };
    return { ran, client, decide };
  }

  test.each([
    [true, [5]],
    [false, []],
  ])('the decision %s runs %j', async (approved, expected) => {
    const { ran, client, decide } = await chat([refunding(5)]);
    expect(client.parts).toMatchObject([{ type: 'tool-clerk', state: 'approval-requested' }]);
    await decide(approved);
    expect([ran, client.errors]).toEqual([expected, []]);
    expect(client.parts.at(-1)).toMatchObject({ type: 'text', text: 'Done.' });
    await client.say('Thanks.');
    expect([ran, client.errors]).toEqual([expected, []]);
  });

  test('a second pause asks again', async () => {
    const { ran, client, decide } = await chat([refunding(5), refunding(6)]);
    await decide(true);
    expect([ran, client.parts[0].state]).toEqual([[5], 'approval-requested']);
    await decide(true);
    expect([ran, client.errors]).toEqual([[5, 6], []]);
  });
});
