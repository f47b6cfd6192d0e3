import { createAgent } from 'langchain';
import * as core from 'onrecord';
import * as aiSdk from 'onrecord/ai-sdk';
import { audit } from 'onrecord/audit';
import { openConversations } from 'onrecord/conversations';
import * as langChain from 'onrecord/langchain';
import * as mcp from 'onrecord/mcp';
import * as openAiAgents from 'onrecord/openai-agents';
import { traceRuns } from 'onrecord/otel';
import { defineTool } from 'onrecord/runtime';
import { openStore, storeRuns } from 'onrecord/store';
import { createWorker, DurableClient, postgresJournal, sqliteJournal } from 'onrecord/temporal';
import { afterCalls, madeUpRecord, replay, scriptedModel, testTool } from 'onrecord/testing';
import { langChainModel } from '../hosts/langchain-model.js';

const { Agent, shape } = core;
const definition = { name: 'find', parameters: shape.object({}), execute: () => 'found' };
const find = core.tool(definition);
const agentWith = (options, script = () => 'Done.') =>
  new Agent({ name: 'clerk', model: scriptedModel(script), tools: [find], ...options });
const inRun = (work) => core.recordRun({ agentName: 'clerk' }, work);
const inCompletion = (work) => inRun((run) => work(run.startCompletion({ model: 'scripted' })));
const served = { name: 'shop', tools: [find] };

async function closing(opened, work) {
  const resource = await opened;
  try {
    return await work?.(resource);
  } finally {
    await resource.close();
  }
}

/** What each builder of a shape takes before its options. */
const SHAPE_ARGUMENTS = {
  decimalAs: [(text) => new core.Decimal(text)],
  enum: [['a']],
  array: [shape.int()],
  tuple: [[shape.int()]],
  record: [shape.int()],
  object: [{}],
  union: [[shape.int(), shape.string()]],
  nullable: [shape.int()],
  optional: [shape.int()],
  lazy: ['Count', () => shape.int()],
};

/** The places that take a tool's options, and so `limits` too. */
const TOOL_PLACES = {
  'tool(definition)': (options) => core.tool({ ...definition, ...options }),
  'Tool.withOptions(options)': (options) => find.withOptions(options),
  'Agent.asTool(options)': (options) => agentWith().asTool({ description: 'Asks the clerk.', ...options }),
  'runtime/defineTool(definition)': (options) => defineTool({ ...definition, ...options }),
};

/** Plays one reply of a script, past any error that the reply asks for. */
const play = (script) =>
  scriptedModel(script)
    .doGenerate({ prompt: [] })
    .catch((error) => (error.message === 'Scripted.' ? undefined : Promise.reject(error)));

/**
 * For each place that `optionPlaces` finds, a call that hands it the given keys beside those that it needs.
 * @param file Gives a new file's path.
 */
export function optionCalls(file) {
  // Options are read before Temporal is asked anything, so no server is needed.
  const client = { workflow: { start: async () => {} } };
  const durably = (work) => closing(sqliteJournal(file()), (journal) => work(new DurableClient({ client, journal })));
  const waiting = (method) => (options) =>
    durably(async (runs) => {
      const waited = (await runs.start('clerk', 'Go.'))[method]({ signal: AbortSignal.abort('stop'), ...options });
      return waited.catch((error) => (error === 'stop' ? undefined : Promise.reject(error)));
    });
  const routeWith = (options) =>
    aiSdk.chatRoute({ chats: openConversations(), agent: agentWith(), owner: () => 'ann', ...options });
  const inChat = (work) => closing(openConversations({ path: file() }), (chats) => work(chats.get('ann', 'c')));
  const reporting = (report) => core.tool({ name: 'slow', execute: (_, { progress }) => progress(report) }).invoke({});
  const inStore = (work) => closing(openStore(file()), work);
  const calls = {
    ...TOOL_PLACES,
    'Agent(options)': agentWith,
    'Agent(options).prepareStep()': (changes) => agentWith({ prepareStep: () => changes }).run('Go.'),
    'Agent.run(options)': (options) => agentWith().run('Go.', options),
    'Agent.stream(options)': (options) => agentWith().stream('Go.', options).result,
    'conversations/openConversations(options)': openConversations,
    'Chat.run(options)': (options) => inChat((chat) => chat.run(agentWith(), 'Go.', options)),
    'Chat.stream(options)': (options) => inChat((chat) => chat.stream(agentWith(), 'Go.', options).result),
    'ai-sdk/chatRoute(options)': routeWith,
    'ai-sdk/chatRoute(options).owner()': async (owner) => {
      let thrown;
      const onError = (error) => {
        thrown = error;
      };
      await routeWith({ owner: () => ({ ownerId: 'ann', ...owner }), onError })(new Request('http://127.0.0.1/'));
      if (thrown) throw thrown;
    },
    'ToolContext.progress(progress)': reporting,
    'Tool.invoke(options)': (options) => find.invoke({}, options),
    'parseJson(limits)': (limits) => core.parseJson('1', limits),
    'requireKnownValue(options)': (options) => core.requireKnownValue((args) => args.id, options),
    'requireSource(options)': (options) => core.requireSource(options),
    'requireSource(options).from': (from) => core.requireSource({ from: { tool: find, ...from } }),
    'requireEvidence(options)': (options) => core.requireEvidence(options),
    'limitRepeats(options)': (options) => core.limitRepeats(1, options),
    'audit/audit(options)': (options) => audit([], options),
    'audit/audit(options).sources': (sources) => audit([], { sources }),
    'audit/audit(options).sources.from': (from) => audit([], { sources: { from: { tool: find, ...from } } }),
    'audit/audit(options).evidence': (evidence) => audit([], { evidence }),
    'requireSuccess(options)': (options) => core.requireSuccess(find, options),
    'callsTo(options)': (options) => core.callsTo(madeUpRecord([]), find, options),
    'fail(options)': (options) => core.fail('No.', options),
    'recordRun(options)': (options) => core.recordRun({ agentName: 'clerk', ...options }, () => {}),
    'RunBuilder.startCompletion(start)': (start) => inRun((run) => run.startCompletion({ model: 'm', ...start })),
    'RunBuilder.startToolCall(start)': (start) => inRun((run) => run.startToolCall({ toolName: 'find', ...start })),
    'CompletionBuilder.succeed(end)': (end) => inCompletion((completion) => completion.succeed(end)),
    'CompletionBuilder.fail(partial)': (end) => inCompletion((completion) => completion.fail(new Error('No.'), end)),
    'ai-sdk/toUIMessageStream(options)': (options) =>
      aiSdk.toUIMessageStream(agentWith().stream('Go.'), options).pipeTo(new WritableStream()),
    'ai-sdk/withRecord(record)': (options) => aiSdk.withRecord({ model: scriptedModel([]) }, options),
    'openai-agents/withRecord(options)': (options) =>
      openAiAgents.withRecord(() => Promise.reject('ran'), options).catch((e) => e === 'ran' || Promise.reject(e)),
    'langchain/withRecord(options)': (options) =>
      langChain.withRecord(createAgent({ model: langChainModel({ url: 'http://127.0.0.1' }) }), options),
    'mcp/serveHttp(options)': (options) => closing(mcp.serveHttp({ ...served, port: 0, ...options })),
    'mcp/createHttpHandler(options)': (options) => closing(mcp.createHttpHandler({ ...served, ...options })),
    // These three would take over this process's input or reach a server. They stop at the first thing that they lack.
    'mcp/serveStdio(options)': (options) => upTo(/needs a name and tools/, mcp.serveStdio(options)),
    'mcp/connectMcp(options)': (options) => upTo(/needs either/, mcp.connectMcp(options)),
    'temporal/createWorker(options)': (options) => upTo(/needs its agents/, createWorker(options)),
    'store/openStore(options)': (options) => closing(openStore(file(), options)),
    'store/storeRuns(options)': (options) => closing(storeRuns({ path: file(), ...options })),
    'RunStore.list(query)': (query) => inStore((store) => store.list(query)),
    'RunStore.toolStats(query)': (query) => inStore((store) => store.toolStats(query)),
    'RunStore.list(query).conversation': (conversation) => inStore((store) => store.list({ conversation })),
    'RunStore.toolStats(query).conversation': (conversation) => inStore((store) => store.toolStats({ conversation })),
    'RunStore.delete(runs)': (runs) => inStore((store) => store.delete(runs)),
    'RunStore.prune(age)': (age) => inStore((store) => store.prune({ olderThanDays: 1, ...age })),
    'otel/traceRuns(options)': (options) => traceRuns(options)(),
    'testing/afterCalls(calls)': (call) => afterCalls([{ tool: find, ...call }], () => {}),
    'testing/madeUpRecord(calls)': (call) => madeUpRecord([{ tool: find, ...call }]),
    'testing/testTool(options)': (options) => testTool(find, {}, options),
    'testing/testTool(options).after': (call) => testTool(find, {}, { after: [{ tool: find, ...call }] }),
    'testing/replay(options)': (options) => replay(madeUpRecord([]), [find], options),
    'testing/replay(options).budget': async (budget) =>
      replay((await agentWith().run('Go.')).diagnostics, agentWith(), { budget }),
    'testing/scriptedModel(options)': (options) => scriptedModel([], options),
    'testing/scriptedModel(script)': (reply) => play([reply]),
    'testing/scriptedModel(script)()': (reply) => play(() => reply),
    'temporal/postgresJournal(options)': (options) => postgresJournal({ query: async () => ({ rows: [] }) }, options),
    'temporal/DurableClient(options)': (options) =>
      closing(sqliteJournal(file()), (journal) => new DurableClient({ client, journal, ...options })),
    'DurableClient.start(options)': (options) => durably((runs) => runs.start('clerk', 'Go.', options)),
    'DurableRun.result(options)': waiting('result'),
    'DurableRun.waitForApprovals(options)': waiting('waitForApprovals'),
  };
  for (const name of Object.keys(shape).filter((name) => name !== 'literal'))
    calls[`shape.${name}(options)`] = (options) => shape[name](...(SHAPE_ARGUMENTS[name] ?? []), options);

  function nest(key, places, wrap = (inner) => inner) {
    for (const place of places) calls[`${place}.${key}`] = (inner) => calls[place]({ [key]: wrap(inner) });
  }
  const runs = [
    'Agent(options)',
    'Agent.run(options)',
    'Agent.stream(options)',
    'Chat.run(options)',
    'Chat.stream(options)',
    'DurableClient.start(options)',
  ];
  const redacting = ['store/openStore(options)', 'store/storeRuns(options)', 'otel/traceRuns(options)'];
  const scripts = ['testing/scriptedModel(script)', 'testing/scriptedModel(script)()'];
  nest('limits', Object.keys(TOOL_PLACES));
  nest('budget', runs);
  nest('contextWindow', runs, (inner) => ({ tokens: 100_000, ...inner }));
  const hosts = ['ai-sdk/withRecord(record)', 'openai-agents/withRecord(options)', 'langchain/withRecord(options)'];
  nest('prices', [...runs, ...hosts, 'recordRun(options)'], (price) => ({ m: { input: '1', output: '2', ...price } }));
  const ends = ['CompletionBuilder.succeed(end)', 'CompletionBuilder.fail(partial)'];
  nest('tokens', ends);
  nest('warnings', ends, (warning) => [{ type: 'other', message: 'Left out.', ...warning }]);
  nest('redact', redacting, (rule) => [{ field: 'password', ...rule }]);
  nest('calls', scripts, (call) => [{ name: 'find', ...call }]);
  nest('usage', scripts);
  nest('error', scripts, (error) => ({ status: 500, message: 'Scripted.', ...error }));
  return calls;
}

const upTo = (message, promise) =>
  promise.catch((error) => (message.test(error.message) ? undefined : Promise.reject(error)));
