import { mergeConfigs, type RunnableConfig } from '@langchain/core/runnables';
import { isCommand, isGraphBubbleUp, type StateSnapshot } from '@langchain/langgraph';
import type { AgentMiddleware, StructuredTool, SystemMessage } from 'langchain';
import { textOf } from '../../diagnostics/record/messages.js';
import { HostRun } from '../host/host-run.js';
import {
  type ChecksByName,
  type GivenOptions,
  type HostOptions,
  readOptions,
  requireNamedTools,
} from '../host/options.js';
import { requireHost } from '../host/version.js';
import { approvalsIn } from './interrupts.js';
import { inputMessagesOf } from './messages.js';
import { OUTERMOST, orderMiddleware, recordMiddleware } from './middleware.js';
import { isClientTool, offerTools } from './recorded-tool.js';
import { ReplyListener } from './reply-listener.js';

/** The options of `withRecord`: checks, tool settings, and what to do with the record. */
export type RecordOptions<Context = unknown, Answer = string> = GivenOptions<
  ChecksByName<NoInfer<Context>>,
  Context,
  Answer
>;

/** An agent's `structuredResponse`, or else its text. */
type AnswerOf<Agent> = Agent extends { invoke(...given: never[]): Promise<{ structuredResponse: infer Answer }> }
  ? Answer
  : string;

type Config = RunnableConfig & { readonly context?: unknown };

/** As much of LangGraph's graph as we use. Every way to run one goes through `_streamIterator`. */
interface Graph {
  readonly config?: Config;
  _streamIterator(input: unknown, config?: Config): AsyncGenerator<unknown>;
  getState(config: Config): Promise<StateSnapshot>;
}

interface AgentOptions {
  readonly name?: string;
  readonly systemPrompt?: string | SystemMessage;
  readonly tools?: readonly unknown[];
  readonly middleware?: readonly AgentMiddleware[];
}

/** As much of what `createAgent` returns as we use. */
interface ReactAgent {
  readonly constructor: new (options: AgentOptions, config?: Config) => ReactAgent;
  readonly options: AgentOptions;
  readonly graph: Graph;
  checkpointer: unknown;
  store: unknown;
  withConfig(config: Config): ReactAgent;
}

/** Records the calls that an interrupt stopped before they started, as `humanInTheLoopMiddleware` does. */
async function noteWaiting(
  hostRun: HostRun,
  graph: Graph,
  config: Config,
  interrupts?: readonly { value?: unknown }[],
): Promise<void> {
  const left = hostRun.turn.unrecorded;
  if (left.length === 0) return;
  // Without a checkpointer there is no state to read, and no pause either.
  const state = interrupts ? undefined : await graph.getState(config).catch(() => undefined);
  const pending = interrupts ?? state?.tasks.flatMap((task) => task.interrupts) ?? [];
  if (pending.length === 0) return;
  const asked = pending.flatMap(({ value }): { name: string }[] => Reflect.get(Object(value), 'actionRequests') ?? []);
  for (const call of left) {
    // The others are made after the pause, and go on that run's record.
    if (asked.length === 0 || asked.some(({ name }) => name === call.toolName)) hostRun.pause(call);
    else hostRun.turn.take(call);
  }
}

function answerOf({ run, turn }: HostRun): string | undefined {
  const response = run.log.completions.at(-1)?.value.response;
  return response && turn.calls.length === 0 ? textOf(response) : undefined;
}

/** The tools that an agent has from the start. */
function toolsOf({ tools = [], middleware = [] }: AgentOptions): StructuredTool[] {
  return [...tools, ...middleware.flatMap((each) => each.tools ?? [])].filter(isClientTool);
}

/** Opens a run. One that resumes has its conversation, and what it asked, from the checkpoint. */
async function openRun(
  graph: Graph,
  agent: AgentOptions,
  options: HostOptions,
  input: unknown,
  config: Config,
): Promise<HostRun> {
  const { name: agentName = 'langchain', systemPrompt } = agent;
  // A graph inside another is resumed with the input that it started with.
  const resumes = input === null || input === undefined || isCommand(input) || config.configurable?.__pregel_resuming;
  const state = resumes ? await graph.getState(config).catch(() => undefined) : undefined;
  const inputMessages = inputMessagesOf(state?.values?.messages?.length ? state.values : input);
  const instructions = typeof systemPrompt === 'string' ? systemPrompt : systemPrompt?.text;
  const hostRun = new HostRun(options, {
    agentName,
    inputMessages,
    context: config.context,
    instructions,
    resumes: Boolean(resumes),
  });
  hostRun.approvals.kept = approvalsIn(state);
  offerTools(hostRun, toolsOf(agent));
  return hostRun;
}

function recordRuns(graph: Graph, agent: AgentOptions, options: HostOptions): void {
  const iterate = graph._streamIterator;
  graph._streamIterator = async function* (input, config = {}) {
    const hostRun = await openRun(this, agent, options, input, config);
    const chunks = iterate.call(this, input, mergeConfigs(config, { callbacks: [new ReplyListener()] }));
    // A generator's body runs in its reader's context, so each step is put back into the run's.
    const next = (): Promise<IteratorResult<unknown>> => hostRun.run.within(() => chunks.next());
    const abort = (): void => void hostRun.fail(config.signal?.reason, true);
    config.signal?.addEventListener('abort', abort);
    try {
      for (let chunk = await next(); !chunk.done; chunk = await next()) yield chunk.value;
      await noteWaiting(hostRun, this, config);
      await hostRun.end(answerOf(hostRun));
    } catch (error) {
      // Inside another graph, a pause is thrown.
      if (isGraphBubbleUp(error)) await noteWaiting(hostRun, this, config, Reflect.get(error, 'interrupts') ?? []);
      await (isGraphBubbleUp(error) ? hostRun.end() : hostRun.fail(error, config.signal?.aborted));
      // LangChain wraps what middleware throws.
      throw hostRun.answers.failure ?? error;
    } finally {
      config.signal?.removeEventListener('abort', abort);
      await hostRun.fail('The reader left the stream.', true);
      await chunks.return(undefined);
    }
  };
}

function recorded(agent: ReactAgent, options: HostOptions): ReactAgent {
  const { middleware = [] } = agent.options;
  const rethrow = middleware.some(({ wrapToolCall }) => wrapToolCall);
  const all = [orderMiddleware(), ...middleware, recordMiddleware(rethrow)];
  const copy = new agent.constructor({ ...agent.options, middleware: all }, agent.graph.config);
  copy.checkpointer = agent.checkpointer;
  copy.store = agent.store;
  copy.withConfig = (config) => recorded(agent.withConfig(config), options);
  recordRuns(copy.graph, agent.options, options);
  return copy;
}

/**
 * Returns a copy of an agent from `createAgent` that records each `invoke` or stream as a run. Tool arguments are
 * decoded from the model's own text, and the checks in `options` apply.
 * @example const agent = withRecord(createAgent({ model, tools }), { checks, onRecord });
 * @throws TypeError if an option is invalid or names an unknown tool, or if the agent is already wrapped.
 */
export function withRecord<Agent extends { readonly options: object; readonly graph: object }, Context = unknown>(
  agent: Agent,
  options: RecordOptions<Context, NoInfer<AnswerOf<Agent>>> = {},
): Agent {
  const given = agent as unknown as ReactAgent;
  if (!given?.graph || !given.options) {
    throw new TypeError("withRecord takes an agent from LangChain's createAgent: withRecord(createAgent({ … })).");
  }
  const { middleware = [] } = given.options;
  if (middleware.some(({ name }) => name === OUTERMOST)) {
    throw new TypeError(
      'This agent is already wrapped by withRecord. Pass the original agent from createAgent instead.',
    );
  }
  requireHost('langchain');
  if (typeof given.graph._streamIterator !== 'function') {
    throw new TypeError(
      "This agent's graph has no _streamIterator, which withRecord needs to record its runs. Update onrecord, or use @langchain/langgraph 1.7.",
    );
  }
  const read = readOptions(options);
  // Middleware that wraps both can add tools while the agent runs.
  const more = middleware.some(({ wrapModelCall, wrapToolCall }) => wrapModelCall && wrapToolCall);
  requireNamedTools(
    read,
    toolsOf(given.options).map(({ name }) => name),
    more,
  );
  return recorded(given, read) as unknown as Agent;
}
