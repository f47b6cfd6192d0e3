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

/** The input of a run: the user's text, or the messages of a conversation. */
export type RunInput = string | readonly InputMessage[];

/**
 * Checks the model's final answer against the run's record. Return nothing to accept the answer, `{ note }` to accept
 * it and record a remark, or `{ refuse }` to make the model try again.
 *
 * Throwing also refuses the answer. So does `{ ask }`, because an answer can't wait for approval.
 */
export type AnswerCheck<Output = string, Context = unknown> = (
  answer: Output,
  diagnostics: RunDiagnostics,
  run: { readonly context: Context },
) => MaybeLater<Objection>;

/**
 * Receives the run's record, and returns true to end the run. If it throws or returns anything but a boolean, the run
 * fails with the reason `internal`.
 */
export type StopCondition = (diagnostics: RunDiagnostics) => boolean | PromiseLike<boolean>;

/** The argument of `prepareStep`. */
export interface StepInfo<Context = unknown> {
  /** The number of the coming step in this run, from 0. */
  readonly step: number;
  /** The conversation so far, without the instructions. It is frozen: return new `messages` to change it. */
  readonly messages: readonly Message[];
  /** The run's record so far. */
  readonly diagnostics: RunDiagnostics;
  /** The run's `context` option. */
  readonly context: Context;
}

/** What `prepareStep` can return. Each change applies to that step only. */
export interface StepChanges<Context = unknown> {
  /** The model to ask instead of the agent's. */
  readonly model?: LanguageModel | undefined;
  /** The instructions to send instead of the agent's. */
  readonly instructions?: string | undefined;
  /** The tools to offer instead of the agent's. A call of any other tool is refused. */
  readonly tools?: AgentTools<Context> | undefined;
  /** Whether to offer the agent's handoffs. Defaults to false if you return `tools`, and to true otherwise. */
  readonly handoffs?: boolean | undefined;
  /** The messages to send instead of the conversation. The `messages` of the run's result stay whole. */
  readonly messages?: readonly InputMessage[] | undefined;
  /** Model settings to merge into those of the agent and the run. */
  readonly settings?: ModelSettings | undefined;
}

/** Limits the size of each request. The record and the `messages` of the run's result are never shortened. */
export interface ContextWindow {
  /**
   * The most input tokens in a request, including instructions and tools. Set it below the model's limit, to leave room
   * for the reply.
   */
  readonly tokens: number;
  /** A model that summarises the steps that are left out. By default there is no summary, only a notice. */
  readonly summaryModel?: LanguageModel | undefined;
}

/** An `Agent` in another agent's `handoffs`. It can't require more `context` than that other agent has. */
export interface Receiver<Context = unknown> {
  /** The agent's name. Its handoff tool is `transfer_to_<name>`. */
  readonly name: string;
  /** See `Agent.asTool`. It is listed here so that TypeScript compares the two agents' context types. */
  asTool(options: never): Tool<{ input: string }, unknown, Context>;
}

/** Options that you can set on an agent, or for one run. The run's value wins, unless the option says otherwise. */
export interface RunSettings<Context = unknown> {
  /** Model settings, such as `temperature`. A run's settings are merged into the agent's, key by key. */
  readonly settings?: ModelSettings | undefined;
  /** The most model replies in a run. With no answer by then, the run fails with `max_steps`. Defaults to 25. */
  readonly maxSteps?: number | undefined;
  /**
   * Ends the run without waiting for an answer. Each condition receives the record after a step's tool calls have
   * ended. If any returns true, the run succeeds and makes no further request.
   *
   * Combining it with an `output` schema throws a TypeError. On a run, `[]` turns the agent's conditions off.
   */
  readonly stopWhen?: StopCondition | readonly StopCondition[] | undefined;
  /**
   * The most that a run and its sub-agents may spend. A run's budget is merged into the agent's, key by key. By default
   * there is no limit.
   */
  readonly budget?: Budget | undefined;
  /**
   * The price of a million tokens, by model id. Needed for `totalCost` and `budget.cost`. For each model, a run's price
   * overrides the agent's. A sub-agent's or a handoff receiver's overrides both, for its own requests.
   */
  readonly prices?: Prices | undefined;
  /** The most levels of sub-agents below this run. A deeper sub-agent fails with `budget`. Defaults to 5. */
  readonly maxDepth?: number | undefined;
  /**
   * How many of a reply's tool calls run at once. Defaults to 1, so each call sees the outcome of earlier calls. A call
   * always runs alone if it may need approval, or has a check other than `requireSource`.
   */
  readonly toolConcurrency?: number | undefined;
  /** The timeout for tools that have no `timeoutMs` of their own. By default there is none. */
  readonly toolTimeoutMs?: number | undefined;
  /**
   * The timeout for each request to the model, up to its last token. A timeout is retried. By default there is none.
   */
  readonly modelTimeoutMs?: number | undefined;
  /** How many times to retry a request after a temporary error, such as HTTP 429. Defaults to 2. */
  readonly maxRetries?: number | undefined;
  /**
   * The wait before the first retry. It doubles with each retry, up to a minute. A provider's Retry-After header
   * overrides it. Defaults to 1000.
   */
  readonly retryDelayMs?: number | undefined;
  /**
   * How many times the model may try again after a refused or unreadable answer. After that, the run fails with
   * `answer_refused`. Defaults to 2.
   */
  readonly maxAnswerRetries?: number | undefined;
  /**
   * Models to try, in order, when a request fails and has no retries left. The run stays with the model that answers.
   * On a run, `[]` turns the agent's list off.
   */
  readonly fallbackModels?: readonly LanguageModel[] | undefined;
  /**
   * The most characters of a tool's result to send to the model, unless the tool sets its own limit. The model gets the
   * start and the end of a longer result, and a tool to read the rest. By default there is no limit.
   */
  readonly maxResultChars?: number | undefined;
  /**
   * Keeps each request under a number of tokens, by shortening old results and then leaving out old steps. By default
   * there is no limit.
   */
  readonly contextWindow?: ContextWindow | undefined;
  /**
   * Fails the run with `max_steps` once the model has sent the same invalid call in this many steps in a row. Defaults
   * to 5. The minimum is 2, and `Infinity` turns it off.
   */
  readonly maxRepeatedRefusals?: number | undefined;
  /** The most handoffs in a run. One more fails the run with `max_steps`. Defaults to 5. */
  readonly maxHandoffs?: number | undefined;
  /**
   * Decides on calls that need approval, including those of sub-agents that have no hook. Return a decision, or
   * `'pause'`. Without this hook, such a call pauses the run.
   */
  readonly approve?: Approver<Context> | undefined;
  /** Receives each event of the run and its sub-agents. If the agent and the run each set one, both are called. */
  readonly onEvent?: RunObserver | undefined;
}

/** The options of `new Agent`. */
export interface AgentOptions<Output = string, Context = unknown, OutputSchema extends Schema | undefined = undefined>
  extends RunSettings<Context> {
  /** Identifies the agent in records and events. It also names the agent's tool in `asTool` and in handoffs. */
  readonly name: string;
  /** What the agent is for. Another agent's model reads this to decide whether to hand off to it. */
  readonly description?: string | undefined;
  /** A model from an AI SDK provider package, such as `openai('gpt-5')`. */
  readonly model: LanguageModel;
  /** The system prompt. It is sent with every request, and is not part of the result's `messages`. */
  readonly instructions?: string | undefined;
  /**
   * The tools that the model can call, as an array or an object. In an object, an AI SDK tool is named by its key, and
   * an onrecord tool keeps its own `name`.
   */
  readonly tools?: AgentTools<Context> | undefined;
  /** The agents that the model can pass the conversation to. Use a function for agents that are defined later. */
  readonly handoffs?: readonly Receiver<Context>[] | (() => readonly Receiver<Context>[]) | undefined;
  /**
   * Checks to run before tool calls, by tool name. `'*'` applies to every tool, including those from `prepareStep`.
   * They run after a tool's own checks. They don't apply to a sub-agent's tools.
   */
  readonly checks?: ChecksByName<NoInfer<Context>> | undefined;
  /**
   * Asks the provider to force calls to match their schemas. Tools whose schema does not fit the provider's strict mode
   * are sent without it. Defaults to false.
   */
  readonly strictTools?: boolean | undefined;
  /**
   * What to do when the model sends an array or object for a string: `'accept'` reads it as JSON text, and `'refuse'`
   * makes the model try again. Applies to the answer, and to tools that don't set it. Defaults to `'accept'`.
   */
  readonly jsonForString?: 'accept' | 'refuse' | undefined;
  /**
   * The schema of the final answer: a Standard Schema, a JSON Schema, a `shape` or a generated type. The result's
   * `output` is the decoded value. By default the answer is text.
   */
  readonly output?: OutputSchema;
  /**
   * Checks to run on the final answer, in order. After a refusal the model tries again, up to `maxAnswerRetries` times.
   */
  readonly checkAnswer?: AnswerCheck<Output, Context> | readonly AnswerCheck<Output, Context>[] | undefined;
  /** Called before each step. Return changes for that step, or nothing. If it throws, the run fails with `internal`. */
  readonly prepareStep?: ((step: StepInfo<Context>) => MaybeLater<StepChanges<NoInfer<Context>>>) | undefined;
}

/** The options of `agent.run`. */
export interface RunOptions<Context = unknown> extends RunSettings<Context> {
  /** Aborts the run, which then rejects with a `RunError` whose reason is `aborted`. */
  readonly signal?: AbortSignal | undefined;
  /**
   * Values that the model must not choose, such as the user's id. Tools, checks, hooks and sub-agents receive them.
   * They are not sent to the model or recorded.
   */
  readonly context?: Context;
  /** Labels for finding the run later, such as its user or ticket. They are recorded, and sub-agents inherit them. */
  readonly metadata?: GivenMetadata | undefined;
  /**
   * The records of the conversation's earlier runs, in any order. Checks and `callsTo` read them, and they stop an
   * approved call from running twice. They are not sent to the model.
   */
  readonly history?: readonly SavedRun[] | undefined;
  /**
   * Resumes a paused run with these decisions, by `approvalId`. Pass that run's `messages` as the input, and its record
   * in `history`. An id that matches no waiting call causes a TypeError.
   */
  readonly approvals?: Readonly<Record<string, ApprovalDecision>> | undefined;
}

/** The options of `agent.stream`. */
export interface StreamOptions<Context = unknown> extends RunOptions<Context> {
  /** Whether to abort the run or let it finish, if you stop reading the stream early. Defaults to `'abort'`. */
  readonly onLeave?: 'abort' | 'finish' | undefined;
}

/**
 * The result of a run that answered, met its `stopWhen`, or paused for approval. Test `paused` before you use `output`.
 */
export type RunResult<Output = string> = {
  /** The text of the model's last reply. Empty if a check refused that text before a pause or a `stopWhen`. */
  readonly text: string;
  /** The agent that gave the last reply. After a handoff, this is the receiver. */
  readonly agentName: string;
  /** Why the last reply ended. `length` means that the token limit cut the text off. */
  readonly finishReason: string | null;
  /** The whole conversation, as plain JSON, to pass to the next run. */
  readonly messages: Message[];
  /** The run's record: its requests, tool calls, tokens and sub-runs. */
  readonly diagnostics: RunDiagnostics;
  /** The calls that wait for a decision. Empty unless the run is paused. */
  readonly pendingApprovals: readonly PendingApproval[];
} & (
  | {
      /** Whether the run is waiting for decisions on its `pendingApprovals`. */
      readonly paused: false;
      /** The answer, decoded by the agent's `output` schema. Without a schema, it is the text. */
      readonly output: Output;
    }
  | { readonly paused: true; readonly output: undefined }
);

/**
 * A run's events, to read once with `for await`. The run continues even if you never read them. If the run fails, the
 * loop throws a `RunError` after the last event, so that you can't mistake a failure for an answer.
 */
export interface AgentStream<Output = string> extends AsyncIterable<RunEvent> {
  /** Resolves or rejects as `agent.run` would. Ignoring it causes no unhandled rejection. */
  readonly result: Promise<RunResult<Output>>;
}
