// What the workflow, its activities and the client say to each other. It is in the histories of runs in flight, so
// names and fields can be added and never changed. The workflow's bundle holds this file: import only types.

import type { CallOutcome, LoopLimits, LoopState, PlannedCall, Reply, Stop } from '../agent/loop.js';

/** The workflow's type. */
export const WORKFLOW = 'onrecordRun';

/** The signal which says that the journal holds new decisions. */
export const DECIDED = 'onrecordDecided';

/** The task queue of a worker or a client that names none. */
export const DEFAULT_TASK_QUEUE = 'onrecord';

/** Names a run, or a sub-agent's run, in a journal. */
export interface RunRef {
  /** The journal's id, which is also that of the top workflow. */
  readonly id: string;
  /** The top run. An id can be used again once it is deleted, and this can't. */
  readonly rootRunId: string;
  readonly runId: string;
}

/** One piece of a run's work. `op` is the same on every attempt at it, and the journal holds one outcome for each. */
export interface Task extends RunRef {
  readonly op: string;
}

/** A task for one of the turn's calls. */
export interface CallTask extends Task {
  readonly index: number;
}

/** What a workflow is told when its run opens. */
export interface WorkflowLimits extends LoopLimits {
  /** An agent of the run has a `stopWhen`. The histories of earlier releases lack it, and so replay without asking. */
  readonly hasStopWhen?: true;
}

/** A workflow's state between two moves of the loop. */
export interface Progress {
  readonly limits: WorkflowLimits;
  readonly state: LoopState;
  readonly move: number;
  /** It waits for decisions. */
  readonly paused: boolean;
}

/** What a workflow starts with. */
export interface WorkflowInput {
  readonly run: RunRef;
  readonly heartbeatTimeoutMs: number;
  /** Set when it continues as new. */
  readonly progress?: Progress;
}

/** Returned instead of an activity's outcome when the run must stop. */
export interface Halt {
  readonly stop: Stop;
}

/** A call has started a sub-agent, whose run is a child workflow. */
export interface Delegation {
  readonly subRunId: string;
  readonly timeoutMs?: number | undefined;
}

/** How far a call has come. */
export type CallProgress = CallOutcome | Delegation;

/** The activities. No prompt, argument or result passes through them: those are in the journal. */
export interface Activities {
  onrecordOpen(task: Task): Promise<{ limits: WorkflowLimits; calls: readonly PlannedCall[] } | Halt>;
  onrecordComplete(task: Task & { readonly step: number; readonly fallbacks?: number }): Promise<Reply | Halt>;
  onrecordCallTool(task: CallTask): Promise<CallProgress | Halt>;
  onrecordEndSubAgent(task: CallTask & { readonly timedOut: boolean }): Promise<CallProgress | Halt>;
  onrecordHoldBack(task: CallTask): Promise<CallProgress | Halt>;
  onrecordStopWhen(task: Task): Promise<{ met: boolean } | Halt>;
  onrecordJudge(task: Task): Promise<{ objection?: string } | Halt>;
  /** Returns the remaining calls once every waiting call has a decision. Until then, `calls` is absent. */
  onrecordResume(task: Task): Promise<{ calls?: readonly PlannedCall[] } | Halt>;
  onrecordClose(task: RunRef & { readonly stop?: Stop | undefined }): Promise<void>;
}

/** The reference to a top-level run. */
export function topRunOf(id: string, runId: string): RunRef {
  return { id, rootRunId: runId, runId };
}

/** The id of a run's workflow. */
export function workflowIdOf({ id, rootRunId, runId }: RunRef): string {
  return runId === rootRunId ? id : `${id}/${runId}`;
}

/** The message of the innermost cause, which Temporal wraps in failures that say little. */
export function rootMessageOf(failure: unknown): string {
  const { cause, message } = failure as Partial<Error>;
  return cause instanceof Error ? rootMessageOf(cause) : (message ?? String(failure));
}
