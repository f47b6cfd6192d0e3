import { AsyncLocalStorage } from 'node:async_hooks';
import {
  Agent,
  type AgentInputItem,
  type AgentOutputType,
  type FunctionTool,
  type NonStreamRunOptions,
  RunContext,
  Runner,
  type RunResult,
  RunState,
  StreamedRunResult,
  type Tool,
  type ToolExecutionConfig,
} from '@openai/agents';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentRun } from '../../diagnostics/live/scope.js';
import { toPlainText } from '../../values/plain-json.js';
import {
  type ChecksByName,
  type GivenOptions,
  type HostOptions,
  readOptions,
  requireNamedTools,
} from '../host/options.js';
import { requireHost } from '../host/version.js';
import { AgentsRun, currentAgentsRun } from './agents-run.js';
import { noteDecisions, waitingIn, watchDecisions } from './approvals.js';
import { messagesOf } from './messages.js';
import { noteReadHints } from './read-hints.js';
import { watchModel, watchProvider } from './recorded-model.js';
import { watchServer, watchTool } from './recorded-tool.js';
import { watchStopping } from './stopping.js';

/** The options of `withRecord`: checks, tool settings, and what to do with the record. */
export type RecordOptions<Context = unknown, Answer = string> = GivenOptions<
  ChecksByName<NoInfer<Context>>,
  Context,
  Answer
>;

/** The `finalOutput` of a run's result. */
type AnswerOf<Value> = Value extends { readonly finalOutput: infer Answer } ? NonNullable<Answer> : string;

type AnyAgent = Agent<unknown, AgentOutputType>;
type State = RunState<unknown, AnyAgent>;
type Input = string | AgentInputItem[] | State;
type Options = NonStreamRunOptions<unknown, AnyAgent>;
type Result = RunResult<unknown, AnyAgent> | StreamedRunResult<unknown, AnyAgent>;
type Run = (this: Runner, agent: AnyAgent, input: Input, options?: Options) => Promise<Result>;

/** One use of `withRecord`. */
interface Recording {
  readonly options: HostOptions;
  /** The run in which `withRecord` was called, if any. An SDK run that starts inside any other run is a sub-agent's. */
  readonly enclosing: OpenRun | undefined;
  runs: number;
}

const recordings = new AsyncLocalStorage<Recording>();
const watchedRunners = new WeakSet<Runner>();
/** The user's own limit behind each of ours, which a sub-agent's runner inherits. */
const limits = new WeakMap<object, number | null | undefined>();
let installed = false;

/** An agent, and all that it can hand off to. */
function reachable(agent: AnyAgent, found = new Set<AnyAgent>()): Set<AnyAgent> {
  found.add(agent);
  for (const handoff of agent.handoffs) {
    const next = (handoff instanceof Agent ? handoff : handoff.agent) as AnyAgent;
    if (!found.has(next)) reachable(next, found);
  }
  return found;
}

function requireTools(agent: AnyAgent, options: HostOptions): void {
  const agents = [...reachable(agent)];
  const tools = agents.flatMap((each) => each.tools).filter((tool) => tool.type === 'function');
  // The tools of MCP servers, and of agents used as tools, are not known yet.
  const more = agents.some((each) => each.mcpServers.length > 0) || tools.some((tool) => 'on' in tool);
  requireNamedTools(
    options,
    tools.map(({ name }) => name),
    more,
  );
}

function watchRunner(runner: Runner): void {
  watchModel(runner.config.model);
  watchProvider(runner.config.modelProvider);
  if (watchedRunners.has(runner)) return;
  watchedRunners.add(runner);
  runner.on('agent_tool_start', (_context, agent, tool: Tool, { toolCall }) => {
    if (tool.type !== 'function' || !('callId' in toolCall) || !toolCall.callId) return;
    watchTool(tool);
    const hostRun = currentAgentsRun();
    if (!hostRun) return;
    hostRun.agent = agent as Agent;
    hostRun.starting.set(toolCall.callId, tool as FunctionTool);
  });
  runner.on('agent_tool_end', (_context, _agent, _tool, told, { toolCall }) => {
    const hostRun = currentAgentsRun();
    const id = ('callId' in toolCall && toolCall.callId) || '';
    // Announced and never invoked: an input guardrail has rejected it, and a check that follows must see that.
    const call = hostRun?.starting.delete(id) ? hostRun.turn.find(id) : undefined;
    if (call) hostRun?.turn.record(call, { outcome: 'refused', errorMessage: told, resultText: told });
  });
}

/** Takes up a paused run. Its calls are made before the SDK lists the agent's tools again. */
async function resume(hostRun: AgentsRun, state: State): Promise<void> {
  const agent = state._currentAgent;
  const called = state._lastProcessedResponse?.functions.map(({ tool }) => tool as Tool) ?? [];
  const tools = [...called, ...agent.tools];
  agent.mcpServers.forEach(watchServer);
  await noteReadHints(agent, tools);
  watchStopping(agent);
  hostRun.replier = agent;
  hostRun.useTools(tools);
  noteDecisions(hostRun, state);
}

/** Calls of a turn with a check run one by one, in order. The SDK reads the limit anew for each turn. */
function inOrder(hostRun: AgentsRun, given: ToolExecutionConfig | undefined): ToolExecutionConfig {
  const limit = limits.has(given ?? {}) ? limits.get(given ?? {}) : given?.maxFunctionToolConcurrency;
  const config = {
    ...given,
    get maxFunctionToolConcurrency(): number | null | undefined {
      return hostRun.resuming || hostRun.turn.guarded ? 1 : limit;
    },
  };
  limits.set(config, limit);
  return config;
}

function conclude(hostRun: AgentsRun, result: Result): Promise<void> {
  if (result instanceof StreamedRunResult && result.cancelled) return hostRun.fail('The run was aborted.', true);
  if (result.interruptions.length === 0) return hostRun.end(toPlainText(result.finalOutput ?? ''));
  for (const call of waitingIn(result.state)) hostRun.pause(call);
  return hostRun.end();
}

async function recordedRun(runner: Runner, run: Run, recording: Recording, ...given: Parameters<Run>): Promise<Result> {
  const [agent, input, options = {}] = given;
  const { checks, readOnly, failsWhen, unknownKeys, jsonForString } = recording.options;
  const nested = recording.enclosing !== currentRun();
  if (!nested) requireTools(agent, recording.options);
  const state = input instanceof RunState ? input : undefined;
  const context = state?._context ?? options.context;
  const { instructions } = state?._currentAgent ?? agent;
  const forTools = { checks, readOnly, failsWhen, unknownKeys, jsonForString };
  const hostRun = new AgentsRun(nested ? forTools : recording.options, {
    instructions: typeof instructions === 'string' ? instructions : undefined,
    agentName: agent.name,
    inputMessages: messagesOf(input instanceof RunState ? input.history : input),
    context: context instanceof RunContext ? context.context : context,
    resumes: state !== undefined,
  });
  const fail = (error: unknown): Promise<void> => hostRun.fail(error, options.signal?.aborted);
  recording.runs++;
  try {
    watchRunner(runner);
    if (state) await resume(hostRun, state);
    const toolExecution = inOrder(hostRun, options.toolExecution ?? runner.config.toolExecution);
    const result = await hostRun.run.within(() => run.call(runner, agent, input, { ...options, toolExecution }));
    if (result instanceof StreamedRunResult) result.completed.then(() => conclude(hostRun, result)).catch(fail);
    else await conclude(hostRun, result);
    return result;
  } catch (error) {
    await fail(error);
    throw error;
  }
}

/**
 * The SDK has no middleware, and an agent used as a tool makes a runner of its own, out of any caller's reach.
 * So three of its methods are wrapped, once. Outside `withRecord` they do what they did.
 */
function install(): void {
  installed = true;
  watchDecisions();
  const run = Runner.prototype.run as Run;
  const { getAllTools } = Agent.prototype;
  (Runner.prototype as { run: Run }).run = function (...given) {
    const recording = recordings.getStore();
    return recording ? recordedRun(this, run, recording, ...given) : run.apply(this, given);
  };
  Agent.prototype.getAllTools = async function (...given) {
    const hostRun = currentAgentsRun();
    if (hostRun) this.mcpServers.forEach(watchServer);
    const tools = await getAllTools.apply(this, given);
    if (!hostRun) return tools;
    watchModel(this.model);
    tools.forEach(watchTool);
    await noteReadHints(this, tools);
    watchStopping(this);
    hostRun.replier = this;
    hostRun.useTools(tools);
    return tools;
  };
}

/**
 * Calls `work`, and records each OpenAI Agents SDK run that starts inside it. Tool arguments are decoded from the
 * model's own text, and the checks in `options` apply. Resolves to what `work` returns.
 * @example await withRecord(() => run(agent, 'Refund my order.'), { checks, onRecord });
 * @throws TypeError if an option is invalid or names an unknown tool, or if `work` starts no run.
 */
export async function withRecord<Value, Context = unknown>(
  work: () => Value | PromiseLike<Value>,
  options: RecordOptions<Context, NoInfer<AnswerOf<Value>>> = {},
): Promise<Value> {
  if (typeof work !== 'function')
    throw new TypeError('withRecord takes a function: withRecord(() => run(agent, input)).');
  requireHost('@openai/agents');
  if (!installed) install();
  const recording: Recording = { options: readOptions(options), enclosing: currentRun(), runs: 0 };
  const value = await recordings.run(recording, work);
  if (recording.runs > 0) return value;
  throw new TypeError(
    'withRecord saw no run, so nothing was checked or recorded. Start the run inside the function: withRecord(() => run(agent, input)). If you did, check that only one copy of @openai/agents is installed, and that you load it with import, not require.',
  );
}
