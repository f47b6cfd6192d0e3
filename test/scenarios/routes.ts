/**
 * Every way to run our tools, behind one interface. A route runs a scenario to its end, through any pauses, as separate
 * requests would: only JSON passes from one run to the next. It gives the records.
 */

import { Command, MemorySaver } from '@langchain/langgraph';
import * as agents from '@openai/agents';
import * as ai from 'ai';
import { createAgent } from 'langchain';
import { Agent, RunError } from 'onrecord';
import { toAiSdkTools, withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { toLangChainTools, withRecord as withLangChain } from 'onrecord/langchain';
import { toAgentsTools, withRecord as withAgents } from 'onrecord/openai-agents';
import { sqlitePlace } from '../conversations/support.js';
import { agentsProvider } from '../hosts/agents-provider.js';
import { addedBy, requestsOf } from '../hosts/ai-major.js';
import { langChainModel } from '../hosts/langchain-model.js';
import { viaJson } from '../support/agents.js';

const agentFor = ({ server, tools, options }) =>
  new Agent({ name: 'clerk', model: server.model(), tools, maxRetries: 0, ...options });

const decisionsOn = (pending, decide) =>
  Object.fromEntries(pending.map((each) => [each.approvalId, decide(viaJson(each).arguments)]));

async function local(setup) {
  const records = [];
  let [input, approvals] = ['Go.', {}];
  for (;;) {
    const options = { history: viaJson(records), approvals, signal: setup.signal };
    const result = await agentFor(setup)
      .run(input, options)
      .catch((error) => (error instanceof RunError ? error : Promise.reject(error)));
    records.push(result.diagnostics);
    if (!result.paused) return records;
    [input, approvals] = [viaJson(result.messages), decisionsOn(result.pendingApprovals, setup.decide)];
  }
}

/** Each request is served by another handle, from the file alone. */
async function conversation(setup) {
  const place = sqlitePlace();
  const chat = () => place.open().get('ann', 'chat');
  const { signal } = setup;
  for (let request = ['Go.', { signal }]; ; ) {
    const result = await chat()
      .run(agentFor(setup), ...request)
      .catch((error) => (error instanceof RunError ? error : Promise.reject(error)));
    if (!result.paused) return chat().history();
    request = [{ signal, approvals: decisionsOn(result.pendingApprovals, setup.decide) }];
  }
}

/** The route through a fleet's Temporal server. */
export const temporal = (fleet) => async (setup) => {
  const { runs, stop } = await fleet.serve(agentFor(setup));
  const run = await runs.start('clerk', 'Go.');
  if (setup.signal.aborted) await run.cancel();
  setup.signal.addEventListener('abort', () => run.cancel());
  for (let pending = await run.waitForApprovals(); pending.length > 0; pending = await run.waitForApprovals())
    await run.decide(decisionsOn(pending, setup.decide));
  await stop();
  return [await run.diagnostics()];
};

/** A host's route. `play` is given the options for each `withRecord`, and rejects as the host does. */
const host = (play) => async (setup) => {
  const records = [];
  const onRecord = (run) => records.push(run);
  const record = () => ({ ...setup.options, agentName: 'clerk', history: viaJson(records), onRecord });
  await play(setup, record).catch((error) => {
    if (records.at(-1)?.status !== 'failed') throw error;
  });
  return records;
};

const aiSdk = host(async ({ server, tools, decide, signal }, record) => {
  const byName = toAiSdkTools(Object.fromEntries(tools.map((each) => [each.name, each])));
  const given = {
    model: server.model(),
    tools: byName,
    stopWhen: ai.stepCountIs(9),
    maxRetries: 0,
    abortSignal: signal,
  };
  for (let messages = [{ role: 'user', content: 'Go.' }]; ; ) {
    const result = await ai.generateText(withAiSdk({ ...given, messages }, record()));
    const content = (await requestsOf(result)).map(({ approvalId, toolCall }) => ({
      type: 'tool-approval-response',
      approvalId,
      approved: decide(toolCall.input),
    }));
    if (content.length === 0) return;
    messages = viaJson([...messages, ...(await addedBy(result)), { role: 'tool', content }]);
  }
});

const openAiAgents = host(async ({ server, tools, decide, signal }, record) => {
  const agent = new agents.Agent({ name: 'clerk', model: 'scripted-model', tools: toAgentsTools(tools) });
  const runner = new agents.Runner({ modelProvider: agentsProvider(server, false), tracingDisabled: true });
  for (let input = 'Go.'; ; ) {
    const result = await withAgents(() => runner.run(agent, input, { signal }), record());
    if (result.interruptions.length === 0) return;
    input = await agents.RunState.fromString(agent, result.state.toString());
    for (const item of input.getInterruptions()) input[decide(JSON.parse(item.arguments)) ? 'approve' : 'reject'](item);
  }
});

const langChain = host(async ({ server, tools, decide, signal }, record) => {
  const checkpointer = new MemorySaver();
  const agent = createAgent({ model: langChainModel(server), tools: toLangChainTools(tools), checkpointer });
  for (let input = { messages: 'Go.' }; ; ) {
    const config = { signal, configurable: { thread_id: '1' } };
    const { __interrupt__: waiting = [] } = await withLangChain(agent, record()).invoke(input, config);
    if (waiting.length === 0) return;
    input = new Command({ resume: Object.fromEntries(waiting.map(({ id, value }) => [id, decide(value.arguments)])) });
  }
});

/** The routes that need no server of their own. */
export const routes = { local, conversation, 'AI SDK': aiSdk, 'OpenAI Agents': openAiAgents, LangChain: langChain };
