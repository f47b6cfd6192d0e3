import type { ToolProgress } from '../diagnostics/live/events.js';
import { isToolCall, partsOf, textOf } from '../diagnostics/record/messages.js';
import {
  objectionsToCall,
  objectionsToText,
  objectionsToWaiting,
  type RecordedObjection,
} from '../diagnostics/record/objections.js';
import { addTokens, NO_TOKENS, type TokenUsage } from '../diagnostics/record/tokens.js';
import type {
  ChatCompletionDiagnostics,
  PendingApproval,
  RunDiagnostics,
  RunStatus,
  ToolCallDiagnostics,
} from '../diagnostics/record/types.js';
import { completionsOf, runsIn } from '../diagnostics/record/walk-runs.js';
import type { OpenStep, StoredTree } from '../store/read-run.js';
import { inputPreview, preview } from '../store/rows.js';
import { groupBy } from '../values/group-by.js';

/** Where a run or a step stands. A call is `waiting` when its run paused for its approval. */
export type RowState = RunStatus | ToolCallDiagnostics['outcome'] | 'waiting';

/** One line of a waterfall. */
export interface OutlineRow {
  readonly kind: 'run' | 'completion' | 'call';
  readonly runId: string;
  /** Null for a run. */
  readonly sequence: number | null;
  /** Null for a run, and for a step that has not ended. */
  readonly endSequence: number | null;
  readonly depth: number;
  /** The agent, the model or the tool. */
  readonly name: string;
  /** The start of what it was asked, or what it said. */
  readonly note: string;
  readonly state: RowState;
  readonly marks: readonly (
    | 'unwrapped'
    | 'corrected'
    | 'approved'
    | 'answer refused'
    | 'text withdrawn'
    | 'asked'
    | 'noted'
  )[];
  readonly startedAt: number;
  /** Null until it has ended. */
  readonly durationMs: number | null;
  readonly tokens: TokenUsage | null;
}

/** What one agent spent by itself, over all its runs in a tree. */
export interface AgentTokens {
  readonly agentName: string;
  readonly runs: number;
  readonly completions: number;
  readonly tokens: TokenUsage;
}

/** A top-level run and all below it, in brief. */
export interface Outline {
  /** Each run or step, followed by what is below it. The first is the top-level run. */
  readonly rows: readonly [OutlineRow, ...OutlineRow[]];
  readonly agents: readonly AgentTokens[];
}

type Step = ChatCompletionDiagnostics | ToolCallDiagnostics | OpenStep;

function replyPreview({ response, errorMessage }: ChatCompletionDiagnostics): string {
  if (errorMessage !== null || !response) return preview(errorMessage ?? '');
  const asked = partsOf(response).filter(isToolCall);
  return preview(textOf(response) || (asked.length > 0 ? `→ ${asked.map((part) => part.toolName).join(', ')}` : ''));
}

/** What checks held against a call of `run`, whether it has ended, is under way or waits. */
export function objectionsToStep(
  call: ToolCallDiagnostics | (OpenStep & { kind: 'call' }),
  run: RunDiagnostics,
): RecordedObjection[] {
  if (!('state' in call) || call.state === 'open') return objectionsToCall(call);
  const isOwn = ({ toolCallId, toolName }: PendingApproval): boolean =>
    toolCallId === call.id && toolName === call.toolName;
  return run.pendingApprovals.filter(isOwn).flatMap(objectionsToWaiting);
}

/** A refused call needs no mark, since its state says so. */
function callMarks(objections: readonly RecordedObjection[]): OutlineRow['marks'] {
  return objections.flatMap(({ kind }) => (kind === 'refuse' ? [] : kind === 'ask' ? 'asked' : 'noted'));
}

function progressText({ done, total, message }: ToolProgress = {}): string {
  const count = done !== undefined && (total === undefined ? String(done) : `${done} of ${total}`);
  return [count, message].filter(Boolean).join(': ');
}

/** The row of a completion or a call of `run`. */
export function stepRow(step: Step, run: RunDiagnostics, depth: number): OutlineRow {
  const { sequence, startedAt } = step;
  const place = { runId: run.runId, sequence, depth, startedAt, tokens: null };
  if ('state' in step) {
    const [name, note] =
      step.kind === 'call'
        ? [step.toolName, preview(progressText(step.progress) || step.rawArguments)]
        : [step.model, ''];
    const state = step.state === 'open' ? 'running' : 'waiting';
    const marks = step.kind === 'call' ? callMarks(objectionsToStep(step, run)) : [];
    return { ...place, kind: step.kind, name, note, state, marks, endSequence: null, durationMs: null };
  }
  const ended = { ...place, endSequence: step.endSequence, durationMs: step.durationMs };
  if ('model' in step) {
    const marks = objectionsToText(run, sequence).map(({ kind, besideCalls }) =>
      kind === 'note' ? 'noted' : besideCalls ? 'text withdrawn' : 'answer refused',
    );
    const state = step.succeeded ? 'succeeded' : 'failed';
    return {
      ...ended,
      kind: 'completion',
      name: step.model,
      note: replyPreview(step),
      state,
      marks,
      tokens: step.tokens,
    };
  }
  const marks = [
    step.coercions.length > 0 && ('unwrapped' as const),
    step.check?.verdict === 'corrected' && ('corrected' as const),
    ...callMarks(objectionsToCall(step)),
    step.approval?.approved === true && ('approved' as const),
  ].filter((mark) => mark !== false);
  return { ...ended, kind: 'call', name: step.toolName, note: preview(step.rawArguments), state: step.outcome, marks };
}

/** The row of a run. */
export function runRow(run: RunDiagnostics, depth: number): OutlineRow {
  return {
    kind: 'run',
    runId: run.runId,
    sequence: null,
    endSequence: null,
    depth,
    name: run.agentName,
    note: inputPreview(run.inputMessages),
    state: run.status,
    marks: [],
    startedAt: run.startedAt,
    durationMs: run.status === 'running' ? null : run.totalDurationMs,
    tokens: run.totalTokenUsage,
  };
}

/** The steps of one run by sequence, ended or not. */
export function stepsOf(run: RunDiagnostics, open: readonly OpenStep[]): Step[] {
  const steps = [...completionsOf(run), ...run.toolCalls, ...open.filter(({ runId }) => runId === run.runId)];
  return steps.sort((a, b) => a.sequence - b.sequence);
}

function rowsOf(run: RunDiagnostics, open: readonly OpenStep[], depth: number): [OutlineRow, ...OutlineRow[]] {
  const steps = stepsOf(run, open);
  const sequences = new Set<number | null>(steps.map(({ sequence }) => sequence));
  const below = groupBy(run.subRuns, ({ parentSequence }) => (sequences.has(parentSequence) ? parentSequence : null));
  const blocks = steps.map((step) => [
    stepRow(step, run, depth + 1),
    ...(below.get(step.sequence) ?? []).flatMap((subRun) => rowsOf(subRun, open, depth + 2)),
  ]);
  // A sub-run that no call started goes among the steps, by its time.
  for (const subRun of below.get(null) ?? []) {
    const index = blocks.findIndex(([first]) => (first as OutlineRow).startedAt > subRun.startedAt);
    blocks.splice(index < 0 ? blocks.length : index, 0, rowsOf(subRun, open, depth + 1));
  }
  return [runRow(run, depth), ...blocks.flat()];
}

/** What each agent in a run spent by itself. The figures add up to the run's total. */
export function tokensByAgent(run: RunDiagnostics): AgentTokens[] {
  return [...groupBy(runsIn(run), ({ agentName }) => agentName)].map(([agentName, runs]) => {
    const completions = runs.flatMap(completionsOf);
    const tokens = completions.reduce((sum, completion) => addTokens(sum, completion.tokens), NO_TOKENS);
    return { agentName, runs: runs.length, completions: completions.length, tokens };
  });
}

/** The outline of a run and all below it. */
export function outlineOf({ record, open }: StoredTree): Outline {
  return { rows: rowsOf(record, open, 0), agents: tokensByAgent(record) };
}
