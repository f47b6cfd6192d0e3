import type {
  ChatCompletionDiagnostics,
  Handoff,
  PendingApproval,
  RefusedAnswer,
  RunDiagnostics,
  ToolCallDiagnostics,
} from '../record/types.js';

/** A tool call's progress report. Every field is optional. */
export interface ToolProgress {
  /** How much is done, in any unit. */
  readonly done?: number | undefined;
  /** The value of `done` when the work is complete. */
  readonly total?: number | undefined;
  /** A status for a person to read. It is not sent to the model. */
  readonly message?: string | undefined;
}

/** The fields of a `RunEvent` that depend on its `type`. Later releases may add types, so ignore any you don't know. */
export type RunEventBody =
  | { readonly type: 'run-start'; readonly diagnostics: RunDiagnostics }
  | {
      readonly type: 'completion-start';
      readonly sequence: number;
      readonly model: string;
      readonly provider: string | null;
      readonly startedAt: number;
    }
  | { readonly type: 'text-delta'; readonly sequence: number; readonly text: string }
  | { readonly type: 'reasoning-delta'; readonly sequence: number; readonly text: string }
  /** The model has replied, or failed to. The calls that it asked for come after this. */
  | { readonly type: 'completion-end'; readonly completion: ChatCompletionDiagnostics }
  | {
      readonly type: 'tool-call-start';
      readonly sequence: number;
      readonly id: string;
      readonly toolName: string;
      readonly rawArguments: string;
      readonly startedAt: number;
    }
  | ({
      readonly type: 'tool-progress';
      readonly sequence: number;
      readonly id: string;
      readonly toolName: string;
    } & ToolProgress)
  | { readonly type: 'tool-call-end'; readonly call: ToolCallDiagnostics }
  /** Emitted instead of `tool-call-end` for a call that waits for approval. */
  | { readonly type: 'approval-request'; readonly sequence: number; readonly approval: PendingApproval }
  /**
   * Discard the text of the completion with this `sequence`: it was refused, or its stream broke. After a broken
   * stream, discard its reasoning too. `text` can then be empty. With `besideCalls`, the event comes before the
   * completion's first call starts, and the calls still run.
   */
  | ({ readonly type: 'answer-withdrawn' } & RefusedAnswer)
  /** The conversation was handed off. The run's later events have the receiver's `agentName`. */
  | ({ readonly type: 'handoff' } & Handoff)
  | { readonly type: 'run-end'; readonly diagnostics: RunDiagnostics };

/** An event of a run, or of one of its sub-agents. Switch on `type`, and ignore any type that you don't know. */
export type RunEvent = RunEventBody & {
  /** The run that the event belongs to. */
  readonly runId: string;
  /** The enclosing run, or null for a top-level run. */
  readonly parentRunId: string | null;
  /** The run's active agent. After a handoff, this is the receiver. */
  readonly agentName: string;
  /** 0 for a top-level run, 1 for its sub-agents, and so on. */
  readonly depth: number;
};

/**
 * Receives each event as it happens. It is not awaited, and `inFlightDiagnostics.current` is null inside it. If it
 * throws or rejects, the error becomes a process warning and does not affect the run.
 */
export type RunObserver = (event: RunEvent) => unknown;
