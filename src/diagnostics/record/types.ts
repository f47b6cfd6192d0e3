import type { Coercion } from '../../arguments/decoder.js';
import type { Message, ToolOutputPart } from './messages.js';
import type { TokenUsage } from './tokens.js';

/** What redaction leaves in a record in place of a value, or of a part of one. */
export const REDACTION_MARK = /\[redact(?:ed|ion failed)\]/;

/** Decoded arguments, by parameter name. */
export type Arguments = Readonly<Record<string, unknown>>;

/**
 * How a tool call ended. `refused`: it never ran. `failed`: it threw, or returned `fail(…)`.
 * `unknown`: it timed out or was cut off, and may have taken effect.
 */
export type ToolOutcome = 'succeeded' | 'refused' | 'failed' | 'unknown';

/**
 * Why a call never ran. `repeat`: the same call has an unknown outcome, or its approval was used before.
 * `stopped`: the run ended first.
 */
export type RefusalKind = 'arguments' | 'check' | 'approval' | 'unknown_tool' | 'repeat' | 'stopped';

/** Where a value came from. */
export interface ValueSource {
  /**
   * `user`: the user's words. `instructions`: a system message, or what code wrote for a sub-agent. `context`: the run's
   * `context`. `result`: a call on record. `messages`: a tool result in the run's input whose call is not on record,
   * which is only as trustworthy as whoever sent the messages.
   */
  readonly kind: 'user' | 'instructions' | 'context' | 'result' | 'messages';
  /** True if the value was all of a field or of a message, and false if it was part of free text. */
  readonly whole: boolean;
  /** Its place in a result or in the context, such as `orders[0].id`. It is empty for the thing itself, and for a message. */
  readonly path: string;
  readonly runId: string;
  /** For `result` and `messages`. */
  readonly toolName?: string;
  readonly toolCallId?: string;
  /** For `result`: the call's sequence. */
  readonly sequence?: number;
}

/** Where one of a call's identifiers came from. */
export interface ArgumentSource extends ValueSource {
  /** Its place in the arguments, such as `flights[0].number`. */
  readonly argument: string;
}

/** What a tool's checks made of a call. The lists are present when they have anything in them. */
export interface CheckRecord {
  readonly verdict: 'accepted' | 'corrected' | 'refused';
  readonly reason: string | null;
  /** Why checks sent the call to approval. The decision is the call's `approval`. */
  readonly asks?: readonly string[];
  /** What checks noted without stopping the call. */
  readonly notes?: readonly string[];
  /** What `requireSource` found. */
  readonly sources?: readonly ArgumentSource[];
}

/** The decision on a call that needed approval. */
export interface ApprovalRecord {
  readonly approvalId: string;
  readonly approved: boolean;
  readonly reason: string | null;
  /**
   * What gave the decision: the `approve` hook, `approvals` (or a durable run's `decide`), a `tool-approval-response`
   * part of the messages, the host, or the caller of `invoke`. It is absent where a sub-agent was denied because it
   * could not pause, and in the records of earlier releases.
   */
  readonly via?: 'hook' | 'approvals' | 'message' | 'host' | 'caller';
  /** Who decided, if the decision said so. */
  readonly by?: string;
}

/** The fields of anything that has started and ended. Times are milliseconds since the Unix epoch, with a fraction. */
export interface Span {
  /** Its place among the completions and calls of a run and its sub-agents, reserved when it started. */
  readonly sequence: number;
  /** The next unreserved sequence when it ended. It ended before another began if this is at most the other's `sequence`. */
  readonly endSequence: number;
  readonly startedAt: number;
  readonly completedAt: number;
  readonly durationMs: number;
}

/** A tool call that has ended. */
export interface ToolCallDiagnostics extends Span {
  /** The run that made the call. */
  readonly runId: string;
  /** The call's id in the messages. Providers repeat ids: to tell calls apart, use `sequence`. */
  readonly id: string;
  readonly toolName: string;
  /** The name that the tool was made with, before any renaming. Null where only `toolName` is known. */
  readonly declaredName?: string | null;
  /** The arguments' text as it arrived. */
  readonly rawArguments: string;
  /** A frozen copy of the typed values that the tool was given, or would have been. Undefined if they did not decode. */
  readonly arguments: Arguments | undefined;
  /** The arguments as the model sent them, where a check corrected them. */
  readonly originalArguments: Arguments | undefined;
  /** Each wrapping that was undone on the way. */
  readonly coercions: readonly Coercion[];
  /** Present when an array or object was read as a string: what the model is told of that, before the result. */
  readonly notice?: string;
  /** Present if the call changes nothing, by its tool's `readOnly`. Any other call is a write. */
  readonly readOnly?: true;
  /** Present if the provider ran the call itself, as it does a web search. No check or approval saw it. */
  readonly providerExecuted?: true;
  /** Null if no check ran. */
  readonly check: CheckRecord | null;
  /** Null if no approval was needed. */
  readonly approval: ApprovalRecord | null;
  /** The very value that the tool returned: not a copy, and not frozen. */
  readonly result: unknown;
  /** What the model was told. */
  readonly resultText: string;
  /** Present if an AI SDK tool's `toModelOutput` showed the model images or files: all that it showed. */
  readonly resultParts?: readonly ToolOutputPart[];
  readonly outcome: ToolOutcome;
  /** True for the outcome `succeeded` alone. */
  readonly succeeded: boolean;
  /** Null unless the outcome is `refused`. */
  readonly refusal: RefusalKind | null;
  /** What was thrown, whole. */
  readonly error: unknown;
  readonly errorMessage: string | null;
  /** What the tool added with `attachMetric`. */
  readonly customMetrics: Readonly<Record<string, unknown>>;
  /** The key that the tool found in its `ToolContext`. */
  readonly idempotencyKey: string;
  /** On an idempotent call with an unknown outcome: a hash by which its retry is recognised, even after redaction. */
  readonly argumentsDigest?: string;
  /** Present when another tool of the run made this call, with `invoke`: the sequence of that tool's call. */
  readonly callerSequence?: number;
  /** Present in a run with handoffs: the agent that had the conversation when the call started. */
  readonly agentName?: string;
  /** Present on an invalid call that the model had sent unchanged before: in how many earlier steps. */
  readonly repeats?: number;
}

/** What a request left out of the conversation, to fit a limit. Its `requestMessages` show exactly what was sent. */
export interface LeftOut {
  /** How many messages were not sent. */
  readonly messages: number;
  /** How many of the results that were sent were shortened. */
  readonly results: number;
  /** Present if a summary stood in for the messages: the sub-run that wrote it, here or in the history. */
  readonly summaryRunId?: string;
  /** Where the next request goes on from. What it holds may change between releases. */
  readonly cuts: object;
}

/** One agent passed the conversation to another. */
export interface Handoff {
  /** The call by which it did. */
  readonly sequence: number;
  readonly from: string;
  readonly to: string;
}

/** Something that was left out of a request or changed in it, because the model or its provider package can't take it. */
export interface CompletionWarning {
  /** The AI SDK's kind of warning: `unsupported`, `compatibility`, `deprecated` or `other`. */
  readonly type: string;
  /** The setting or feature that it is about, if it names one. */
  readonly feature?: string;
  readonly message: string;
}

/** Why a cost is unknown. */
export interface UnknownCost {
  /** What is missing: a `price` for the model, one for its cache, or some of the `usage`. Later releases may add more. */
  readonly reason: 'price' | 'cache_read_price' | 'cache_write_price' | 'usage' | 'interrupted';
  /** Unless a run was `interrupted`: the model and the sequence of the first completion that lacks something. */
  readonly model?: string;
  readonly sequence?: number;
}

/** One request to a model. Each retry is a completion of its own. */
export interface ChatCompletionDiagnostics extends Span {
  /** The id of the model that was asked. */
  readonly model: string;
  readonly provider: string | null;
  /** The id of the model that answered, where the provider says. */
  readonly responseModel: string | null;
  readonly responseId: string | null;
  readonly tokens: TokenUsage;
  /** Present if it is known: what it cost, as an exact decimal such as `'0.0006'`. */
  readonly cost?: string;
  /** Present if the run has prices and the cost is unknown all the same: what is missing. */
  readonly unknownCost?: UnknownCost['reason'];
  /** Everything that was sent, instructions included. Built on each read, since requests share one history. */
  readonly requestMessages: readonly Message[];
  /** The model's reply; after a failure, as much of it as had arrived. */
  readonly response: Message | null;
  readonly finishReason: string | null;
  /** Present when the reply did not end in the ordinary way: the provider's own word for why it ended. */
  readonly rawFinishReason?: string;
  /** Present when there are any. */
  readonly warnings?: readonly CompletionWarning[];
  /** Present in a run with handoffs: the agent that asked. */
  readonly agentName?: string;
  /** Present if one of `fallbackModels` was asked: which, counted from 1. */
  readonly fallback?: number;
  /** Present if the request was not the whole conversation. */
  readonly leftOut?: LeftOut;
  /** Present if the provider refused the request for its size. */
  readonly tooLarge?: true;
  readonly succeeded: boolean;
  readonly error: unknown;
  readonly errorMessage: string | null;
}

/** A call that waits for a decision. It has passed decoding and its checks, and has not run. */
export interface PendingApproval {
  /** Names this call with exactly these arguments. */
  readonly approvalId: string;
  /** The call in this run's messages. Where a sub-agent waits, that is the call of the sub-agent. */
  readonly toolCallId: string;
  readonly toolName: string;
  readonly arguments: Arguments;
  /** Present when checks asked for the approval: their reasons, one to a line. */
  readonly reason?: string;
}

/** Text from the model that an answer check objected to. */
export interface RefusedAnswer {
  /** The sequence of the completion that gave it. */
  readonly sequence: number;
  readonly text: string;
  readonly reason: string;
  /** Present if the text stood beside tool calls, and was no final answer. The calls were made all the same. */
  readonly besideCalls?: true;
}

/** Where a run stands. Only a stored run can be `interrupted`: its process ended before it did. */
export type RunStatus = 'running' | 'succeeded' | 'failed' | 'paused' | 'interrupted';

/** Labels by which to find a run later, such as its user, ticket or release. */
export type RunMetadata = Readonly<Record<string, string | number | boolean>>;

/** The record of a run at one moment. It is frozen, and what happens later never shows in it. */
export interface RunDiagnostics {
  readonly runId: string;
  readonly parentRunId: string | null;
  /** The sequence of the parent's tool call that started this run. */
  readonly parentSequence: number | null;
  /** The agent that was run. */
  readonly agentName: string;
  /** Present once the conversation has been handed off, in this run or before it: the agent that has it. */
  readonly activeAgent?: string;
  /** Present when this run has any. */
  readonly handoffs?: readonly Handoff[];
  /** Present on a sub-run that summarises its parent's older messages for `contextWindow`. Checks do not read it. */
  readonly purpose?: 'summary';
  /** Present when the run, or one above it, was given any. */
  readonly metadata?: RunMetadata;
  /** Present in the runs of `onrecord/conversations`, and in their sub-agents' runs. */
  readonly conversation?: { readonly ownerId: string; readonly chatId: string };
  /** Present when the run goes on from a pause, and its `history` has the run that paused: that run's id. */
  readonly resumedRunId?: string;
  readonly status: RunStatus;
  /** Present when the run succeeded without an answer, because its `stopWhen` was true. Later releases may add values. */
  readonly endedBy?: 'stopWhen';
  /** Milliseconds since the Unix epoch. */
  readonly startedAt: number;
  /** While the run goes on, the time of the snapshot. */
  readonly completedAt: number;
  /** While the run goes on, the time elapsed so far. */
  readonly totalDurationMs: number;
  /** True until a failure is recorded. */
  readonly succeeded: boolean;
  readonly errorMessage: string | null;
  /** The kind of failure: a `RunError`'s reason, or else the class of what was thrown. */
  readonly errorType: string | null;
  /** Present when its `RunError` has a `detail`. */
  readonly errorDetail?: string;
  readonly inputMessages: readonly Message[];
  /** The final answer's text. Null until there is one. */
  readonly outputResponse: string | null;
  /** Completions that are over, with all the calls that they asked for, by sequence. */
  readonly chatCompletions: readonly ChatCompletionDiagnostics[];
  /** The completion whose tool calls have not all ended. */
  readonly pendingCompletion: ChatCompletionDiagnostics | null;
  /** Calls that have ended, by sequence. One that is still running is absent. */
  readonly toolCalls: readonly ToolCallDiagnostics[];
  /** The runs of sub-agents, running or finished, in the order they started. */
  readonly subRuns: readonly RunDiagnostics[];
  readonly pendingApprovals: readonly PendingApproval[];
  /** The text that was withdrawn, with what the model was told. */
  readonly refusedAnswers: readonly RefusedAnswer[];
  /** Present when there is any: text that stands, although a check noted something about it. */
  readonly notedAnswers?: readonly RefusedAnswer[];
  /** The tokens of `chatCompletions`. */
  readonly aggregateTokenUsage: TokenUsage;
  /** Everything spent so far: with `pendingCompletion`, and with sub-agents. */
  readonly totalTokenUsage: TokenUsage;
  /** Present if it is known: what the completions of `totalTokenUsage` cost, as an exact decimal such as `'0.6'`. */
  readonly totalCost?: string;
  /** Why `totalCost` is absent. If both are absent, no prices were given. */
  readonly unknownCost?: UnknownCost;
  /** The run above this one, at the same moment. A link, not content: it is not enumerable, and not saved. */
  readonly parent: RunDiagnostics | null;
  /** The conversation's earlier runs, oldest first. Not enumerable, and not saved. */
  readonly history: readonly RunDiagnostics[];
}
