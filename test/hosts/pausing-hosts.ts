/** The three hosts with their own `refund` and `look` tools, one run at a time. Only JSON passes from a run to the next. */

import { Command, MemorySaver } from '@langchain/langgraph';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import * as langchain from 'langchain';
import { withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { withRecord as withLangChain } from 'onrecord/langchain';
import { withRecord as withAgents } from 'onrecord/openai-agents';
import { z } from 'zod';
import { deferred, viaJson } from '../support/agents.js';
import { agentsProvider } from './agents-provider.js';
import { addedBy, requestsOf, spelled } from './ai-major.js';
import { langChainModel } from './langchain-model.js';
import { serve } from './serve.js';

const schema = z.object({ order: z.string() });

function aiSdk({ server, executes, input, instructions, streamed, refund, host }) {
  const tools = {
    look: ai.tool({ inputSchema: schema, execute: executes.look }),
    refund: ai.tool({ inputSchema: schema, execute: executes.refund, ...refund }),
  };
  const messages = [{ role: 'user', content: input }];
  let waiting = [];
  return async (record, approved) => {
    const content = waiting.map(({ approvalId }) => ({ type: 'tool-approval-response', approvalId, approved }));
    if (content.length > 0) messages.push({ role: 'tool', content });
    const given = { model: server.model(), tools, instructions, stopWhen: ai.stepCountIs(9), ...host };
    const result = await (streamed ? ai.streamText : ai.generateText)(
      withAiSdk(spelled({ ...given, messages: viaJson(messages) }), record),
    );
    messages.push(...(await addedBy(result)));
    waiting = await requestsOf(result);
    return waiting;
  };
}

function openAiAgents({ server, executes, input, instructions, streamed, refund }) {
  const tools = Object.entries(executes).map(([name, execute]) =>
    agents.tool({ name, description: name, parameters: schema, execute, ...(name === 'refund' && refund) }),
  );
  const agent = new agents.Agent({ name: 'clerk', model: 'scripted-model', instructions, tools });
  const runner = new agents.Runner({ modelProvider: agentsProvider(server, false), tracingDisabled: true });
  let saved: string | undefined;
  return async (record, decision) => {
    const state = saved ? await agents.RunState.fromString(agent, saved) : undefined;
    if (typeof decision === 'function') decision(state);
    else for (const item of state?.getInterruptions() ?? []) state[decision ? 'approve' : 'reject'](item);
    const result = await withAgents(() => runner.run(agent, state ?? input, { stream: streamed }), record);
    await result.completed;
    saved = result.state.toString();
    return result.interruptions;
  };
}

function langChain({ server, executes, input, instructions: systemPrompt, streamed, host }) {
  const tools = Object.entries(executes).map(([name, execute]) => langchain.tool(execute, { name, schema }));
  const model = langChainModel(server);
  const agent = langchain.createAgent({ model, tools, systemPrompt, checkpointer: new MemorySaver(), ...host });
  let waiting = [];
  return async (record, approved) => {
    const resume = Object.fromEntries(waiting.map(({ id }) => [id, { approved }]));
    const given = waiting.length > 0 ? new Command({ resume }) : { messages: input };
    const config = { configurable: { thread_id: '1' }, streamMode: streamed ? ['updates', 'messages'] : ['updates'] };
    waiting = [];
    for await (const [, chunk] of await withLangChain(agent, record).stream(given, config))
      waiting.push(...(chunk.__interrupt__ ?? []));
    return waiting.map(({ value }) => value);
  };
}

/** The hosts, by name. */
export const pausingHosts = { 'AI SDK': aiSdk, 'OpenAI Agents': openAiAgents, LangChain: langChain };

/** A conversation with one of them. `next` runs it up to a pause or its end, and gives the host's requests for approval. */
export async function conversation(name, script, { checks, readOnly, keepsHistory = true, input = 'Go.', ...setup }) {
  const [server, ran, records] = [await serve(script), [], []];
  const executes = { look: () => 'ok', refund: ({ order }) => String(ran.push(order)) };
  const run = pausingHosts[name]({ server, executes, input, ...setup });
  const next = async (decision?) => {
    const { promise, resolve } = deferred();
    const waiting = await run(
      { checks, readOnly, history: keepsHistory ? viaJson(records) : [], onRecord: resolve },
      decision,
    );
    records.push(await promise);
    return waiting;
  };
  return { server, ran, records, next };
}
