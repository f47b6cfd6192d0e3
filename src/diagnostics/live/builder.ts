import type { Coercion } from '../../arguments/decoder.js';
import type { SavedRun } from '../json/revive-record.js';
import type { InputMessage } from '../record/messages.js';
import type { GivenMetadata } from '../record/metadata.js';
import type { ReportedTokens } from '../record/tokens.js';
import type { Arguments, CompletionWarning, RunDiagnostics } from '../record/types.js';
import type { RunObserver } from './events.js';
import type { Prices } from './prices.js';

/** How a run opens. */
export interface RecordRunOptions {
  readonly agentName: string;
  readonly inputMessages?: readonly InputMessage[] | undefined;
  /** The records of the conversation's earlier runs, in any order, for `callsTo` and checks to read. */
  readonly history?: readonly SavedRun[] | undefined;
  /** Trusted values for the tools, such as the user or the tenant. Sub-agents inherit it; it is not on record. */
  readonly context?: unknown;
  /** Labels by which to find the run later, such as its user or ticket. They are on record, and sub-agents inherit them. */
  readonly metadata?: GivenMetadata | undefined;
  /** What a million tokens cost, by model id, for `totalCost`. Sub-agents use them too. */
  readonly prices?: Prices | undefined;
  /** Hears the events of this run and its sub-agents. */
  readonly onEvent?: RunObserver | undefined;
}

/** A request that is about to go to a model. */
export interface CompletionStart {
  readonly model: string;
  readonly provider?: string | undefined;
  readonly requestMessages?: readonly InputMessage[] | undefined;
}

/** What came back from a model. */
export interface CompletionEnd {
  /** The reply. If it holds `tool-call` parts, the completion is pending until that many calls have ended. */
  readonly response?: InputMessage | undefined;
  readonly tokens?: ReportedTokens | undefined;
  readonly finishReason?: string | undefined;
  readonly rawFinishReason?: string | undefined;
  readonly warnings?: readonly CompletionWarning[] | undefined;
  readonly responseModel?: string | undefined;
  readonly responseId?: string | undefined;
}

/** A completion under way. The first `succeed` or `fail` ends it, and later ones change nothing. */
export interface CompletionBuilder {
  readonly sequence: number;
  succeed(end?: CompletionEnd): void;
  /** @param partial What had arrived. Without it, no tokens are counted, and the cost is 0 if `error` has an HTTP status. */
  fail(error: unknown, partial?: CompletionEnd): void;
}

/** A tool call that is about to run. */
export interface ToolCallStart {
  readonly toolName: string;
  readonly id?: string | undefined;
  readonly rawArguments?: string | undefined;
  readonly arguments?: Arguments | undefined;
  readonly coercions?: readonly Coercion[] | undefined;
}

/** A tool call under way. The first method that ends it counts, and later ones change nothing. */
export interface ToolCallBuilder {
  readonly sequence: number;
  /** Runs the tool's code as this call, so that `attachMetric` and sub-agents find it. It does not end the call. */
  within<T>(work: () => T): T;
  /** A result that is a `fail(…)` is recorded as one. @param resultText What the model was told; by default the result as text. */
  succeed(result?: unknown, resultText?: string): void;
  fail(error: unknown, resultText?: string): void;
  /** Ends a call that never ran. */
  refuse(reason: string): void;
}

/** Writes the record of one run. What is still under way when the run ends is recorded as cut off. */
export interface RunBuilder {
  readonly runId: string;
  /** A fresh snapshot; once the run has ended, its final record. */
  readonly diagnostics: RunDiagnostics;
  startCompletion(start: CompletionStart): CompletionBuilder;
  startToolCall(start: ToolCallStart): ToolCallBuilder;
  /** Marks the run as failed, without ending it. The first failure counts. */
  recordFailure(error: unknown): void;
  /** Sets the final answer's text. */
  recordOutput(text: string): void;
}
