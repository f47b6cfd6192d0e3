import type { Coercion } from '../../arguments/decoder.js';
import type { SavedRun } from '../json/revive-record.js';
import type { InputMessage } from '../record/messages.js';
import type { GivenMetadata } from '../record/metadata.js';
import type { ReportedTokens } from '../record/tokens.js';
import type { Arguments, CompletionWarning, RunDiagnostics } from '../record/types.js';
import type { RunObserver } from './events.js';
import type { Prices } from './prices.js';

/** The options of `recordRun`. */
export interface RecordRunOptions {
  /** Identifies your loop in records and events. */
  readonly agentName: string;
  /** The conversation that the run starts with. Checks read the user's words from it. Defaults to no messages. */
  readonly inputMessages?: readonly InputMessage[] | undefined;
  /** The records of the conversation's earlier runs, in any order. Checks and `callsTo` read them. */
  readonly history?: readonly SavedRun[] | undefined;
  /** Trusted values for tools and checks, such as the user's id. Sub-agents inherit them. They are not recorded. */
  readonly context?: unknown;
  /** Labels for finding the run later, such as its user or ticket. They are recorded, and sub-agents inherit them. */
  readonly metadata?: GivenMetadata | undefined;
  /** The price of a million tokens, by model id. Needed for `totalCost`. Sub-agents inherit the prices. */
  readonly prices?: Prices | undefined;
  /** Receives each event of the run and its sub-agents. */
  readonly onEvent?: RunObserver | undefined;
}

/** The argument of `startCompletion`: a request that you are about to send to a model. */
export interface CompletionStart {
  /** The model's id. Its price is looked up under this key. */
  readonly model: string;
  /** The provider's id, such as `openai`. */
  readonly provider?: string | undefined;
  /** The messages that you send, including any system message. Defaults to no messages. */
  readonly requestMessages?: readonly InputMessage[] | undefined;
}

/** What a model returned. Pass it to a completion's `succeed` or `fail`. */
export interface CompletionEnd {
  /** The reply. If it has `tool-call` parts, the completion is pending until that many calls have ended. */
  readonly response?: InputMessage | undefined;
  /** The reported usage. Without the input and output counts, the usage is marked as incomplete. */
  readonly tokens?: ReportedTokens | undefined;
  /** Why the reply ended, such as `stop`, `tool-calls` or `length`. */
  readonly finishReason?: string | undefined;
  /** The finish reason in the provider's own words. */
  readonly rawFinishReason?: string | undefined;
  /** Warnings about the request, such as an unsupported setting. */
  readonly warnings?: readonly CompletionWarning[] | undefined;
  /** The id of the model that replied, as the provider reports it. */
  readonly responseModel?: string | undefined;
  /** The provider's id for the response. */
  readonly responseId?: string | undefined;
}

/** Records how one request to a model ends. Call `succeed` or `fail`. Only the first such call has any effect. */
export interface CompletionBuilder {
  /** The completion's position among the run's completions and calls, in the order that they started. */
  readonly sequence: number;
  /** Records the model's reply, and ends the completion. */
  succeed(end?: CompletionEnd): void;
  /**
   * Ends the completion as failed.
   * @param partial Whatever arrived before the error. Without it, no tokens are counted, and the cost is 0 if `error`
   * has an HTTP error status.
   */
  fail(error: unknown, partial?: CompletionEnd): void;
}

/** The argument of `startToolCall`: a call that you are about to make. */
export interface ToolCallStart {
  /** The name of the tool. */
  readonly toolName: string;
  /** The model's id for the call. Defaults to `call_<sequence>`. */
  readonly id?: string | undefined;
  /** The arguments as the model sent them. Defaults to `arguments` as JSON text. */
  readonly rawArguments?: string | undefined;
  /** The decoded arguments. The record keeps a copy. */
  readonly arguments?: Arguments | undefined;
  /** The conversions that were made while decoding `arguments`. Defaults to none. */
  readonly coercions?: readonly Coercion[] | undefined;
}

/** Records how one tool call ends. Call `succeed`, `fail` or `refuse`. Only the first such call has any effect. */
export interface ToolCallBuilder {
  /** The call's position among the run's completions and calls, in the order that they started. */
  readonly sequence: number;
  /** Runs `work` as part of this call, so that `attachMetric` and sub-agents attach to it. It does not end the call. */
  within<T>(work: () => T): T;
  /**
   * Ends the call with its result. If the result is a `fail(…)`, the call is recorded as that failure.
   * @param resultText The text that the model was sent. Defaults to the result as text.
   */
  succeed(result?: unknown, resultText?: string): void;
  /**
   * Ends the call as failed.
   * @param resultText The text that the model was sent. Defaults to the error's message.
   */
  fail(error: unknown, resultText?: string): void;
  /** Ends the call as refused, which means that its function never ran. */
  refuse(reason: string): void;
}

/**
 * Writes the record of one run. `recordRun` passes it to your callback. When the run ends, an unfinished completion is
 * recorded as failed, and an unfinished call gets the outcome `unknown`.
 */
export interface RunBuilder {
  /** The run's unique id. */
  readonly runId: string;
  /** A snapshot of the record so far. After the run has ended, it is the final record. */
  readonly diagnostics: RunDiagnostics;
  /**
   * Starts recording a request to a model. Call it just before you send the request.
   * @throws Error if the run has ended.
   */
  startCompletion(start: CompletionStart): CompletionBuilder;
  /**
   * Starts recording a call. You don't need it for `tool.invoke`, which records its own call.
   * @throws Error if the run has ended.
   */
  startToolCall(start: ToolCallStart): ToolCallBuilder;
  /** Marks the run as failed, without ending it. Only the first failure is recorded. */
  recordFailure(error: unknown): void;
  /** Records the final answer's text, as `outputResponse`. */
  recordOutput(text: string): void;
}
