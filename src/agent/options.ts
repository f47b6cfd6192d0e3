import type { Schema } from '../arguments/decoder.js';
import type { SavedRun } from '../diagnostics/json/revive-record.js';
import type { RunEvent, RunObserver } from '../diagnostics/live/events.js';
import type { Prices } from '../diagnostics/live/prices.js';
import type { InputMessage, Message } from '../diagnostics/record/messages.js';
import type { GivenMetadata } from '../diagnostics/record/metadata.js';
import type { PendingApproval, RunDiagnostics } from '../diagnostics/record/types.js';
import type { AgentTools } from '../tools/ai-sdk/from-ai-sdk.js';
import type { ApprovalDecision, Approver } from '../tools/call/approval.js';
import type { ChecksByName } from '../tools/named-checks.js';
import type { Objection, Tool } from '../tools/tool.js';
import type { LanguageModel, ModelSettings } from './model/language-model.js';
import type { Budget } from './run/budget.js';

// biome-ignore lint/suspicious/noConfusingVoidType: a hook with nothing to say returns nothing, with or without `return`.
type MaybeLater<T> = T | void | undefined | PromiseLike<T | void | undefined>;

/** What a run starts from: a user's text, or a conversation. */
export type RunInput = string | readonly InputMessage[];

/**
 * Holds a final answer against the record. It returns nothing to accept it. If it throws, it refuses. So does an ask,
 * since nobody approves an answer.
 */
export type AnswerCheck<Output = string, Context = unknown> = (
  answer: Output,
  diagnostics: RunDiagnostics,
  run: { readonly context: Context },
) => MaybeLater<Objection>;

/** Says whether a run is over, from its record. If it throws, the run fails. */
export type StopCondition = (diagnostics: RunDiagnostics) => boolean | PromiseLike<boolean>;

/** What `prepareStep` is told. */
export interface StepInfo<Context = unknown> {
  /** 0 for the first reply of the run. */
  readonly step: number;
  /** The conversation so far, frozen, without the instructions. */
  readonly messages: readonly Message[];
  readonly diagnostics: RunDiagnostics;
  readonly context: Context;
}

/** What is different for one step. The run's own `messages` stay whole. */
export interface StepChanges<Context = unknown> {
  readonly model?: LanguageModel | undefined;
  readonly instructions?: string | undefined;
  /** The only tools that are offered, and so the only ones that can run. */
  readonly tools?: AgentTools<Context> | undefined;
  /** Whether the agent's handoffs are offered. By default they are, unless the step has `tools` of its own. */
  readonly handoffs?: boolean | undefined;
  readonly messages?: readonly InputMessage[] | undefined;
  readonly settings?: ModelSettings | undefined;
}

/** How much of a conversation goes into one request. */
export interface ContextWindow {
  /** The most input tokens in a request. Leave room for the reply. */
  readonly tokens: number;
  /** Summarises the steps that are left out. Without it, the model is only told that there were some. */
  readonly summaryModel?: LanguageModel | undefined;
}

/** An agent, as far as another that hands a conversation to it needs to know. It can ask for no more context. */
export interface Receiver<Context = unknown> {
  readonly name: string;
  asTool(options: never): Tool<{ input: string }, unknown, Context>;
}

/** What an agent can set for all its runs, and a run for itself. */
export interface RunSettings<Context = unknown> {
  /** Passed on to the model. A run's are laid over the agent's. */
  readonly settings?: ModelSettings | undefined;
  /** The most replies in a run. Default 25. */
  readonly maxSteps?: number | undefined;
  /**
   * Is given the record after each step's calls have ended. If it, or any in a list, gives true, the run succeeds with no
   * further request. It is not for an agent with an `output` schema, which needs an answer.
   */
  readonly stopWhen?: StopCondition | readonly StopCondition[] | undefined;
  readonly budget?: Budget | undefined;
  /** What a million tokens cost, by model id. A run's are laid over the agent's, and a sub-agent's over those. */
  readonly prices?: Prices | undefined;
  /** How many levels of sub-agents may run below. Default 5. */
  readonly maxDepth?: number | undefined;
  /** How many calls of one turn run at once. Default 1: in order, each seeing the outcome of those before. */
  readonly toolConcurrency?: number | undefined;
  /** For each tool that has no `timeoutMs` of its own. */
  readonly toolTimeoutMs?: number | undefined;
  /** For each attempt at a reply, to its last token. */
  readonly modelTimeoutMs?: number | undefined;
  /** How often a model call is retried after an error that may pass. Default 2. */
  readonly maxRetries?: number | undefined;
  /** The wait before the first retry, which then doubles, unless the provider sends Retry-After. Default 1000. */
  readonly retryDelayMs?: number | undefined;
  /** How often the model is sent back for a refused or unreadable answer. Default 2. */
  readonly maxAnswerRetries?: number | undefined;
  /** Tried in order when a model's retries are spent. The run then stays with the one that answered. */
  readonly fallbackModels?: readonly LanguageModel[] | undefined;
  /** For each tool that has none of its own: the model gets the start and the end of a longer result. */
  readonly maxResultChars?: number | undefined;
  /** Keeps each request under a size, by shortening old results and then leaving out old steps. */
  readonly contextWindow?: ContextWindow | undefined;
  /** The run ends when the model has sent the same invalid call this many times in a row. Default 5. */
  readonly maxRepeatedRefusals?: number | undefined;
  /** The most handoffs in a run. Default 5. */
  readonly maxHandoffs?: number | undefined;
  /** Decides on calls that need approval, sub-agents' too. Without it, such a call pauses the run. */
  readonly approve?: Approver<Context> | undefined;
  /** Hears the events of a run and its sub-agents. An agent's and a run's are both called. */
  readonly onEvent?: RunObserver | undefined;
}

/** What an agent is made from. */
export interface AgentOptions<Output = string, Context = unknown, OutputSchema extends Schema | undefined = undefined>
  extends RunSettings<Context> {
  readonly name: string;
  /** What it is for, as an agent that can hand off to it is told. */
  readonly description?: string | undefined;
  readonly model: LanguageModel;
  readonly instructions?: string | undefined;
  /** A list or a record. In a record, an AI SDK tool goes by its key, and one of ours by its own `name`. */
  readonly tools?: AgentTools<Context> | undefined;
  /** The agents that the model can pass the conversation to. A function can name agents that are defined later. */
  readonly handoffs?: readonly Receiver<Context>[] | (() => readonly Receiver<Context>[]) | undefined;
  /**
   * Checks for its tools by name, and under `'*'` for every tool, those that `prepareStep` adds too. They run after any
   * that a tool has already. The tools inside a sub-agent are that agent's to check.
   */
  readonly checks?: ChecksByName<NoInfer<Context>> | undefined;
  /** Asks for the provider's strict mode, for each tool where that loses nothing. */
  readonly strictTools?: boolean | undefined;
  /** `refuse` refuses an array or object for a string: in the answer, and for each tool with no setting of its own. */
  readonly jsonForString?: 'accept' | 'refuse' | undefined;
  /** The schema of the final answer: a JSON Schema, a Standard Schema, or a generated type. */
  readonly output?: OutputSchema;
  readonly checkAnswer?: AnswerCheck<Output, Context> | readonly AnswerCheck<Output, Context>[] | undefined;
  /** Is called before each step, and may change that step. If it throws, the run fails. */
  readonly prepareStep?: ((step: StepInfo<Context>) => MaybeLater<StepChanges<NoInfer<Context>>>) | undefined;
}

/** What one run can be given. */
export interface RunOptions<Context = unknown> extends RunSettings<Context> {
  readonly signal?: AbortSignal | undefined;
  /** Trusted values for tools and hooks, which the model can't supply. Sub-agents inherit it; it is not on record. */
  readonly context?: Context;
  /** Labels by which to find the run later, such as its user or ticket. They are on record, and sub-agents inherit them. */
  readonly metadata?: GivenMetadata | undefined;
  /** The records of the conversation's earlier runs, in any order, for `callsTo` and checks to read. */
  readonly history?: readonly SavedRun[] | undefined;
  /** The decisions on a paused run's calls, by `approvalId`. The input must be that run's `messages`. */
  readonly approvals?: Readonly<Record<string, ApprovalDecision>> | undefined;
}

/** What one streamed run can be given. */
export interface StreamOptions<Context = unknown> extends RunOptions<Context> {
  /** What becomes of the run when its reader leaves early. Default `abort`. */
  readonly onLeave?: 'abort' | 'finish' | undefined;
}

/** What a run resolves to: an answer, or a pause for approval. */
export type RunResult<Output = string> = {
  /** The text of the model's last reply. It is empty if a check withdrew it before a pause or a `stopWhen`. */
  readonly text: string;
  /** The agent that gave that reply, which after a handoff is not the one that was run. */
  readonly agentName: string;
  /** Why that reply ended. `length` means that the text was cut off by the token limit. */
  readonly finishReason: string | null;
  /** The whole conversation, as plain JSON, to pass to the next run. */
  readonly messages: Message[];
  readonly diagnostics: RunDiagnostics;
  /** The calls that wait for a decision. Empty unless paused. */
  readonly pendingApprovals: readonly PendingApproval[];
} & ({ readonly paused: false; readonly output: Output } | { readonly paused: true; readonly output: undefined });

/**
 * A run's events, for one reader. The run goes on whether or not they are read.
 * If it fails, the loop throws its `RunError` after the last event, so that a failure can't pass for an answer.
 */
export interface AgentStream<Output = string> extends AsyncIterable<RunEvent> {
  /** What `run` would give. It need not be awaited. */
  readonly result: Promise<RunResult<Output>>;
}
