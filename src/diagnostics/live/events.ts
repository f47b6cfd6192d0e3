import type {
  ChatCompletionDiagnostics,
  Handoff,
  PendingApproval,
  RefusedAnswer,
  RunDiagnostics,
  ToolCallDiagnostics,
} from '../record/types.js';

/** How far a call has come. Give whichever parts you know. */
export interface ToolProgress {
  /** How much is done, in any unit. */
  readonly done?: number | undefined;
  readonly total?: number | undefined;
  /** For a person to read. The model is not told it. */
  readonly message?: string | undefined;
}

/** What a `RunEvent` says, apart from which run says it. Later releases may add types: ignore one that you don't know. */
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
  /** Comes in place of `tool-call-end` for a call that waits for a decision. */
  | { readonly type: 'approval-request'; readonly sequence: number; readonly approval: PendingApproval }
  /**
   * The text of the completion with this sequence does not stand: it was refused, or its stream broke. A broken
   * stream's reasoning does not stand either, so `text` can be empty. With `besideCalls`, this comes before the first of
   * the completion's calls starts, and the calls do stand.
   */
  | ({ readonly type: 'answer-withdrawn' } & RefusedAnswer)
  /** From here on, the run's events have the receiver's `agentName`. */
  | ({ readonly type: 'handoff' } & Handoff)
  | { readonly type: 'run-end'; readonly diagnostics: RunDiagnostics };

/** Something that happened in a run, or in a sub-agent's run below it. */
export type RunEvent = RunEventBody & {
  readonly runId: string;
  readonly parentRunId: string | null;
  readonly agentName: string;
  /** 0 for a run that nothing encloses, 1 for its sub-agents, and so on. */
  readonly depth: number;
};

/**
 * Is called with each event as it happens, outside the run's scope, and is not awaited.
 * What it throws or rejects with becomes a process warning, and never reaches the run.
 */
export type RunObserver = (event: RunEvent) => unknown;
