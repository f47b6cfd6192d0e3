// Mistakes in a program's own code, by the message that each gives.
import { createOpenAI } from '@ai-sdk/openai';
import { Agent as OpenAIAgent, Runner } from '@openai/agents';
import { aisdk } from '@openai/agents-extensions/ai-sdk';
import { generateText, stepCountIs } from 'ai';
import { fail, recordRun, requireEvidence, requireSource, requireSuccess, shape, tool } from 'onrecord';
import { chatRoute, withRecord } from 'onrecord/ai-sdk';
import { openConversations } from 'onrecord/conversations';
import { toAgentsTools, withRecord as withAgentsRecord } from 'onrecord/openai-agents';
import { scriptedModel } from 'onrecord/testing';
import { expect, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { startModelServer } from '../support/model-server.js';
import { userProject } from '../support/user-project.js';
import { type Attempt, CLAIM, carefulDesk, desk, LIST, listOrders, REFUND, refund } from './desk.js';

const execute = () => 'Done.';
const ORDER = { orderId: 'A-1057' };

/** What the model was told about a run's first call, which must have ended as `outcome`. */
async function told(run, outcome: string) {
  const [call] = (await run).diagnostics.toolCalls;
  expect(call.outcome).toBe(outcome);
  return call.resultText;
}

/** A second turn whose check needs the first turn's lookup. */
const secondTurn =
  (check): Attempt =>
  async (fixed) => {
    const agent = desk([LIST, 'You ordered a lamp.', REFUND, 'Sorry.'], { checks: { refund: check } });
    const { messages, diagnostics } = await agent.run('What did I order?');
    const run = agent.run(
      [...messages, { role: 'user', content: 'Refund it.' }],
      fixed ? { history: [diagnostics] } : {},
    );
    return told(run, fixed ? 'succeeded' : 'refused');
  };

function openChats() {
  const project = userProject({});
  const chats = openConversations({ path: project.path('chats.db') });
  onTestFinished(async () => {
    await chats.close();
    project.remove();
  });
  return chats;
}

function runInOpenAIAgents(script) {
  const model = aisdk({ ...scriptedModel(script), specificationVersion: 'v3' });
  const agent = new OpenAIAgent({ name: 'desk', model, tools: toAgentsTools([refund]) });
  return new Runner({ tracingDisabled: true }).run(agent, 'Refund A-1057.');
}

export const inCode: Record<string, Attempt> = {
  'tools[…] is not a tool': (fixed) => desk([], { tools: { refund: fixed ? refund : execute } }),

  "The parameters of the tool … can't be used": (fixed) =>
    tool({ name: 'refund', parameters: fixed ? z.object({ id: z.string() }) : { id: z.string() }, execute }),

  'Expected a shape for …': (fixed) => shape.object({ id: fixed ? shape.string() : z.string() }),

  '… has no option …': (fixed) => {
    const make = ([timeout, schema, prompt]: string[]) =>
      desk([], {
        [prompt]: 'Be brief.',
        tools: [tool({ name: 'wait', [timeout]: 5, [schema]: z.object({}), execute })],
      });
    if (fixed) return make(['timeoutMs', 'parameters', 'instructions']);
    expect(() => make(['timeoutMs', 'inputSchema', 'instructions'])).toThrow('"inputSchema"');
    expect(() => make(['timeoutMs', 'parameters', 'system'])).toThrow('"system"');
    return make(['timeout', 'parameters', 'instructions']);
  },

  '`model` must be a model from an AI SDK provider package': (fixed) =>
    desk([], { model: fixed ? createOpenAI()('gpt-5') : 'gpt-5' }),

  "follows the AI SDK's specification v2": (fixed) =>
    desk([], { model: { ...scriptedModel([]), specificationVersion: fixed ? 'v3' : 'v2' } }),

  '… was refused: It needs approval': (fixed) =>
    refund.withOptions({ needsApproval: true }).invoke(ORDER, fixed ? { approved: true } : {}),

  'Its check has no run to look at': (fixed) => {
    const invoke = () => refund.withCheck(requireSource()).invoke(ORDER);
    const inputMessages = [{ role: 'user', content: 'Refund A-1057.' }];
    return fixed ? recordRun({ agentName: 'desk', inputMessages }, invoke) : invoke();
  },

  'The model call failed: OpenAI API key is missing': async (fixed) => {
    const server = await startModelServer([{ text: 'Hello.' }]);
    onTestFinished(server.close);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('OPENAI_API_KEY', fixed ? 'test' : undefined);
    return desk([], { model: createOpenAI({ baseURL: server.url })('gpt-5') }).run('Hello.');
  },

  'The model call failed: The script ran out': (fixed) => desk(fixed ? [LIST, 'A lamp.'] : [LIST]).run('List them.'),

  'The model gave no answer in 25 steps': (fixed) =>
    desk([...Array(25).fill(LIST), 'A lamp.'], fixed ? { maxSteps: 30 } : {}).run('List them.'),

  "The cost budget can't be kept": (fixed) => {
    const prices = fixed ? { scripted: { input: '1', output: '2' } } : {};
    return desk(['Hello.'], { budget: { cost: '0.50' }, prices }).run('Hello.');
  },

  'The instructions, the tools, … and contextWindow allows …': (fixed) =>
    desk(['Hello.'], { contextWindow: { tokens: fixed ? 20_000 : 1000 } }).run('Hello. '.repeat(2000)),

  'No call in these messages waits for the approval': async (fixed) => {
    const agent = carefulDesk();
    const { messages, pendingApprovals } = await agent.run('Refund A-1057.');
    return agent.run(messages, { approvals: { [pendingApprovals[0][fixed ? 'approvalId' : 'toolCallId']]: true } });
  },

  'No call in this chat waits': async (fixed) => {
    const [agent, chat] = [carefulDesk(), openChats().get('ada', 'first')];
    const { pendingApprovals } = await chat.run(agent, 'Refund A-1057.');
    return chat.run(agent, { approvals: { [pendingApprovals[0][fixed ? 'approvalId' : 'toolCallId']]: true } });
  },

  'The tool failed with an unexpected …': async (fixed) => {
    const reason = 'The database is down.';
    const broken = tool({
      name: 'listOrders',
      execute: () => (fixed ? fail(reason) : Promise.reject(new Error(reason))),
    });
    const [call] = (await desk([LIST, 'Sorry.'], { tools: [broken] }).run('List them.')).diagnostics.toolCalls;
    expect(call.errorMessage).toBe(reason);
    expect(call.resultText.includes(reason)).toBe(fixed);
    return call.resultText;
  },

  "… came from neither the user, the instructions nor a tool's result": (fixed) => {
    const checks = { '*': requireSource(fixed ? { except: ['orderId'] } : {}) };
    return told(desk([REFUND, 'Sorry.'], { checks }).run('Refund my lamp.'), fixed ? 'succeeded' : 'refused');
  },

  '… did not come from a field in a result of …': secondTurn(requireSource({ from: [listOrders] })),

  'No call of … is on record': secondTurn(requireSuccess(listOrders)),

  'The record does not bear out …': async (fixed) => {
    const tools = [tool({ name: 'updateOrder', readOnly: !fixed, execute })];
    const script = [{ calls: [{ name: 'updateOrder' }] }, CLAIM, 'Sorry.'];
    const agent = desk(script, { tools, checkAnswer: requireEvidence() });
    const { text, messages } = await agent.run('Refund A-1057.');
    expect(text).toBe(fixed ? CLAIM : 'Sorry.');
    return JSON.stringify(messages);
  },

  'withRecord has no run for this call': (fixed) => {
    const options = { model: scriptedModel(['Hello.']), prompt: 'Hello.', stopWhen: stepCountIs(2) };
    const prepareStep = () => ({});
    return generateText(fixed ? withRecord({ ...options, prepareStep }) : { ...withRecord(options), prepareStep });
  },

  'withRecord saw no run': async (fixed) => {
    const early = fixed ? undefined : await runInOpenAIAgents(['Hello.']);
    return withAgentsRecord(async () => early ?? runInOpenAIAgents(['Hello.']));
  },

  'The tool … only runs under withRecord': (fixed) => {
    const run = () => runInOpenAIAgents([REFUND, CLAIM]);
    return fixed ? withAgentsRecord(run) : run();
  },

  'ownerId must be a string that is not empty': (fixed) => openChats().get(fixed ? String(17) : 17, 'first'),

  'chatRoute needs `owner`': (fixed) =>
    chatRoute({ chats: openChats(), agent: desk([]), ...(fixed && { owner: () => 'ada' }) }),
};
