import type { Coercion } from '../../arguments/decoder.js';
import type { Message, ToolOutputPart } from './messages.js';
import type { TokenUsage } from './tokens.js';

/** Matches the text that redaction writes in place of a secret. */
export const REDACTION_MARK = /\[redact(?:ed|ion failed)\]/;

/** Decoded arguments, by parameter name. */
export type Arguments = Readonly<Record<string, unknown>>;

/**
 * How a tool call ended.
 * - `succeeded`: the function returned.
 * - `refused`: the function never ran. The call's `refusal` says why.
 * - `failed`: the function threw or returned `fail(…)`, or `failsWhen` was true for its result.
 * - `unknown`: the call timed out, was aborted or lost its answer. It may have taken effect.
 */
export type ToolOutcome = 'succeeded' | 'refused' | 'failed' | 'unknown';

/**
 * Why a call never ran.
 * - `arguments`: the arguments could not be decoded.
 * - `check`: a check refused it.
 * - `approval`: it needed approval, and did not get it.
 * - `unknown_tool`: no tool has that name.
 * - `repeat`: an earlier call with the same arguments has an unknown outcome, or this approval was already used.
 * - `stopped`: the run ended first.
 */
export type RefusalKind = 'arguments' | 'check' | 'approval' | 'unknown_tool' | 'repeat' | 'stopped';

/** Where a value came from. */
export interface ValueSource {
  /**
   * - `user`: the user's words.
   * - `instructions`: a system message, or input that code wrote for a sub-agent.
   * - `context`: the run's `context`.
   * - `result`: the result of a recorded call.
   * - `messages`: a tool result in the run's input, with no recorded call. Trust it only as far as you trust the sender.
   */
  readonly kind: 'user' | 'instructions' | 'context' | 'result' | 'messages';
  /** True if the value was a whole field or message. False if it was found inside longer text. */
  readonly whole: boolean;
  /** The path in the result or context, such as `orders[0].id`. Empty for a whole result or context, or a message. */
  readonly path: string;
  /** The run in which the value was found. */
  readonly runId: string;
  /** The tool that returned the value, if `kind` is `result` or `messages`. */
  readonly toolName?: string;
  /** The id of that tool's call. */
  readonly toolCallId?: string;
  /** The `sequence` of that call, if `kind` is `result`. */
  readonly sequence?: number;
}

/** Where one of a call's identifiers came from. */
export interface ArgumentSource extends ValueSource {
  /** The identifier's path in the arguments, such as `flights[0].number`. */
  readonly argument: string;
}

/** What a tool's checks decided about a call. An empty list is omitted. */
export interface CheckRecord {
  /** Whether the checks passed the call, changed its arguments, or stopped it. */
  readonly verdict: 'accepted' | 'corrected' | 'refused';
  /** Why the call was corrected or refused. */
  readonly reason: string | null;
  /** Why checks sent the call to approval. The decision is the call's `approval`. */
  readonly asks?: readonly string[];
  /** What checks noted without stopping the call. */
  readonly notes?: readonly string[];
  /** Where `requireSource` found each identifier in the arguments. */
  readonly sources?: readonly ArgumentSource[];
}

/** The decision on a call that needed approval. */
export interface ApprovalRecord {
  /** The id of the request for approval. */
  readonly approvalId: string;
  /** False if the call was denied. */
  readonly approved: boolean;
  /** The reason given with the decision, or null. */
  readonly reason: string | null;
  /**
   * How the decision arrived.
   * - `hook`: from the `approve` hook.
   * - `approvals`: from the `approvals` option, or a durable run's `decide`.
   * - `message`: from a `tool-approval-response` part in the messages.
   * - `host`: from the framework that runs the tool.
   * - `caller`: from the caller of `invoke`.
   *
   * Absent if a sub-agent's call was denied because it could not pause, and in records from earlier releases.
   */
  readonly via?: 'hook' | 'approvals' | 'message' | 'host' | 'caller';
  /** Who decided, if the decision said so. */
  readonly by?: string;
}

/** The order and timing of a call or completion. */
export interface Span {
  /** Its position in starting order. A run and its sub-agents number all their calls and completions from one counter. */
  readonly sequence: number;
  /** The counter's value when it ended. `a` ended before `b` began if `a.endSequence <= b.sequence`. */
  readonly endSequence: number;
  /** When it started, in fractional milliseconds since the Unix epoch. */
  readonly startedAt: number;
  /** When it ended, in fractional milliseconds since the Unix epoch. */
  readonly completedAt: number;
  /** How long it took, in milliseconds. */
  readonly durationMs: number;
}

/** The record of a tool call that has ended. */
export interface ToolCallDiagnostics extends Span {
  /** The run that made the call. */
  readonly runId: string;
  /** The call's id in the messages. Providers reuse ids, so identify a call by `sequence`. */
  readonly id: string;
  /** The name that the tool was called by. */
  readonly toolName: string;
  /** The tool's name before any renaming. Null if only `toolName` is known. */
  readonly declaredName?: string | null;
  /** The arguments' text as it arrived. For a call resumed after a pause, this is the saved JSON, and the paused run has the model's text. */
  readonly rawArguments: string;
  /** A frozen copy of the decoded arguments, even if the call was then refused. Undefined if decoding failed. */
  readonly arguments: Arguments | undefined;
  /** The arguments before a check corrected them. Undefined if no check did. */
  readonly originalArguments: Arguments | undefined;
  /** Each value that was unwrapped during decoding, such as a number that arrived in quotes. */
  readonly coercions: readonly Coercion[];
  /** If an array or object was read as a string, the note about it that the model gets before the result. */
  readonly notice?: string;
  /** True if the tool's `readOnly` marks this call as a read. Absent for a write. */
  readonly readOnly?: true;
  /** True if the provider ran the call, as it does for a web search. Checks and approvals don't apply to such a call. */
  readonly providerExecuted?: true;
  /** What the checks decided. Null if no check ran. */
  readonly check: CheckRecord | null;
  /** The approval decision. Null if there was none. */
  readonly approval: ApprovalRecord | null;
  /** The value that the tool returned. It is not copied or frozen, so later changes to that object show here. */
  readonly result: unknown;
  /** The text for the model. It is complete here, even if a request shortened it. */
  readonly resultText: string;
  /** Everything that an AI SDK tool's `toModelOutput` showed the model. Present only if that included images or files. */
  readonly resultParts?: readonly ToolOutputPart[];
  /** How the call ended. */
  readonly outcome: ToolOutcome;
  /** True only if `outcome` is `succeeded`. */
  readonly succeeded: boolean;
  /** Why the call never ran. Null unless `outcome` is `refused`. */
  readonly refusal: RefusalKind | null;
  /** What was thrown, or the `cause` given to `fail`. Undefined if there is neither. */
  readonly error: unknown;
  /** Why the call did not succeed. Null if it succeeded. */
  readonly errorMessage: string | null;
  /** What the tool added with `attachMetric`. */
  readonly customMetrics: Readonly<Record<string, unknown>>;
  /** The `idempotencyKey` in the tool's `ToolContext`. */
  readonly idempotencyKey: string;
  /**
   * A hash that identifies a retry of this call, even after redaction. Set for an idempotent call with an unknown
   * outcome.
   */
  readonly argumentsDigest?: string;
  /** If another tool made this call with `invoke`, the `sequence` of that tool's call. */
  readonly callerSequence?: number;
  /** The agent that was active when the call started. Present only in a run with handoffs. */
  readonly agentName?: string;
  /** How many earlier steps sent this same invalid call. Absent if none did. */
  readonly repeats?: number;
}

/** What a request left out of the conversation, to fit a limit. Its `requestMessages` show exactly what was sent. */
export interface LeftOut {
  /** How many messages were not sent. */
  readonly messages: number;
  /** How many of the results that were sent were shortened. */
  readonly results: number;
  /** If a summary replaced the messages, the id of the sub-run that wrote it. That may be in an earlier run. */
  readonly summaryRunId?: string;
  /** Internal state for shortening the next request. Its contents may change between releases. */
  readonly cuts: object;
}

/** One agent passed the conversation to another. */
export interface Handoff {
  /** The `sequence` of the call that made the handoff. */
  readonly sequence: number;
  /** The name of the agent that handed off. */
  readonly from: string;
  /** The name of the agent that took over. */
  readonly to: string;
}

/** Something that was left out of a request or changed in it, because the model or its provider package can't take it. */
export interface CompletionWarning {
  /** The AI SDK's kind of warning: `unsupported`, `compatibility`, `deprecated` or `other`. */
  readonly type: string;
  /** The setting or feature that it is about, if it names one. */
  readonly feature?: string;
  /** The warning, for a person to read. */
  readonly message: string;
}

/** Why a cost is unknown. */
export interface UnknownCost {
  /** What is missing: the model's price, a cache price, or token usage. Later releases may add values. */
  readonly reason: 'price' | 'cache_read_price' | 'cache_write_price' | 'usage' | 'interrupted';
  /** The model of the first completion whose cost is unknown. Absent if `reason` is `interrupted`. */
  readonly model?: string;
  /** The `sequence` of that completion. */
  readonly sequence?: number;
}

/** The record of a completion: one request to a model, and its reply. Each retry is a separate completion. */
export interface ChatCompletionDiagnostics extends Span {
  /** The id of the model that was asked. */
  readonly model: string;
  /** The provider's name, or null if it is unknown. */
  readonly provider: string | null;
  /** The id of the model that answered, or null if the provider did not say. */
  readonly responseModel: string | null;
  /** The provider's id for the reply, or null if it gave none. */
  readonly responseId: string | null;
  /** The tokens that the provider reported. */
  readonly tokens: TokenUsage;
  /** The cost as an exact decimal, such as `'0.0006'`. Absent if it is unknown. */
  readonly cost?: string;
  /** Why `cost` is absent, in a run that has prices. */
  readonly unknownCost?: UnknownCost['reason'];
  /** Every message that was sent, including instructions. The array is rebuilt on each read. */
  readonly requestMessages: readonly Message[];
  /** The model's reply. After a failure, this is the part that arrived, or null. */
  readonly response: Message | null;
  /** Why the reply ended, such as `stop`, `tool-calls` or `length`. Null if it is unknown. */
  readonly finishReason: string | null;
  /** The provider's own finish reason. Present only after an unusual ending. */
  readonly rawFinishReason?: string;
  /** What was dropped or changed in the request because the model can't take it. Absent if nothing was. */
  readonly warnings?: readonly CompletionWarning[];
  /** The agent that made the request. Present only in a run with handoffs. */
  readonly agentName?: string;
  /** Which of `fallbackModels` was asked, counted from 1. Absent for the main model. */
  readonly fallback?: number;
  /** What the request omitted to fit a limit. Absent if the whole conversation was sent. */
  readonly leftOut?: LeftOut;
  /** True if the provider refused the request for its size. */
  readonly tooLarge?: true;
  /** False if the request failed. */
  readonly succeeded: boolean;
  /** What the request failed with. Undefined if it succeeded. */
  readonly error: unknown;
  /** The message of `error`. Null if the request succeeded. */
  readonly errorMessage: string | null;
}

/** A call that waits for a decision. It has passed decoding and its checks, and has not run. */
export interface PendingApproval {
  /** The id to pass back with the decision. It is valid only for this call with these arguments. */
  readonly approvalId: string;
  /** The call's id in this run's messages. If a sub-agent is waiting, this is the call that started the sub-agent. */
  readonly toolCallId: string;
  /** The tool that will run if the call is approved. */
  readonly toolName: string;
  /** The decoded arguments that it will run with. */
  readonly arguments: Arguments;
  /** If checks asked for the approval, their reasons, one on each line. */
  readonly reason?: string;
}

/** Text from the model that an answer check objected to. */
export interface RefusedAnswer {
  /** The sequence of the completion that gave it. */
  readonly sequence: number;
  /** What the model wrote. */
  readonly text: string;
  /** Why the check objected. */
  readonly reason: string;
  /** True if the text came with tool calls, and was not a final answer. The calls still ran. */
  readonly besideCalls?: true;
}

/** The state of a run. `paused` means that it waits for approval. `interrupted` is for a stored run whose process died. */
export type RunStatus = 'running' | 'succeeded' | 'failed' | 'paused' | 'interrupted';

/** Labels by which to find a run later, such as its user, ticket or release. */
export type RunMetadata = Readonly<Record<string, string | number | boolean>>;

/** The record of a run at one moment. It is frozen, and later events never appear in it. */
export interface RunDiagnostics {
  /** The run's unique id. */
  readonly runId: string;
  /** The id of the run that started this one, or null for a top-level run. */
  readonly parentRunId: string | null;
  /** The sequence of the parent's tool call that started this run. */
  readonly parentSequence: number | null;
  /** The name of the agent that was run. */
  readonly agentName: string;
  /** The agent that now has the conversation. Present after a handoff, in this run or an earlier one. */
  readonly activeAgent?: string;
  /** This run's handoffs. Absent if there were none. */
  readonly handoffs?: readonly Handoff[];
  /** Marks a sub-run that summarises its parent's older messages for `contextWindow`. Checks ignore such a run. */
  readonly purpose?: 'summary';
  /** The labels given to this run, or inherited from its parent. Absent if there are none. */
  readonly metadata?: RunMetadata;
  /** The chat that this run belongs to. Present in runs of `onrecord/conversations`, and their sub-agents' runs. */
  readonly conversation?: { readonly ownerId: string; readonly chatId: string };
  /** The id of the paused run that this run continues. Present only if that run is in `history`. */
  readonly resumedRunId?: string;
  /** Whether the run is in progress, or how it ended. */
  readonly status: RunStatus;
  /** Present when the run succeeded without an answer, because its `stopWhen` was true. Later releases may add values. */
  readonly endedBy?: 'stopWhen';
  /** When the run started, in fractional milliseconds since the Unix epoch. */
  readonly startedAt: number;
  /** When the run ended. During the run, this is the time of the snapshot. */
  readonly completedAt: number;
  /** How long the run took, in milliseconds. During the run, this is the time so far. */
  readonly totalDurationMs: number;
  /** True until a failure is recorded. */
  readonly succeeded: boolean;
  /** Why the run failed. Null unless it did. */
  readonly errorMessage: string | null;
  /** The kind of failure: a `RunError`'s reason, or else the class of what was thrown. */
  readonly errorType: string | null;
  /** The `detail` of the run's `RunError`, if it has one. */
  readonly errorDetail?: string;
  /** The messages that the run started from. */
  readonly inputMessages: readonly Message[];
  /** The final answer's text. Null until there is one. */
  readonly outputResponse: string | null;
  /** The requests to the model, by `sequence`. A completion is listed once all its tool calls have ended. */
  readonly chatCompletions: readonly ChatCompletionDiagnostics[];
  /** The completion whose tool calls have not all ended, or null. */
  readonly pendingCompletion: ChatCompletionDiagnostics | null;
  /** The tool calls that have ended, by `sequence`. Running calls are not listed. */
  readonly toolCalls: readonly ToolCallDiagnostics[];
  /** The runs of sub-agents, running or finished, in the order they started. */
  readonly subRuns: readonly RunDiagnostics[];
  /** The calls that wait for approval. */
  readonly pendingApprovals: readonly PendingApproval[];
  /** The model's text that an answer check refused, with the reason that the model was given. */
  readonly refusedAnswers: readonly RefusedAnswer[];
  /** The model's text that an answer check noted, but did not refuse. Absent if there is none. */
  readonly notedAnswers?: readonly RefusedAnswer[];
  /** The tokens of `chatCompletions`. */
  readonly aggregateTokenUsage: TokenUsage;
  /** All tokens so far, including those of `pendingCompletion` and of sub-agents. */
  readonly totalTokenUsage: TokenUsage;
  /** The cost of `totalTokenUsage` as an exact decimal, such as `'0.6'`. Absent if it is unknown. */
  readonly totalCost?: string;
  /** Why `totalCost` is absent. If both are absent, no prices were given. */
  readonly unknownCost?: UnknownCost;
  /** The parent run's record at the same moment, or null. It is not enumerable, and not saved. */
  readonly parent: RunDiagnostics | null;
  /** The conversation's earlier runs, oldest first. Not enumerable, and not saved. */
  readonly history: readonly RunDiagnostics[];
}
