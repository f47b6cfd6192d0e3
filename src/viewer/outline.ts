import type { ToolProgress } from '../diagnostics/live/events.js';
import { isToolCall, partsOf, textOf } from '../diagnostics/record/messages.js';
import { objectionsToText } from '../diagnostics/record/objections.js';
import { addTokens, NO_TOKENS, type TokenUsage } from '../diagnostics/record/tokens.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, RunStatus, ToolOutcome } from '../diagnostics/record/types.js';
import { completionsOf, runsIn } from '../diagnostics/record/walk-runs.js';
import { inputPreview, preview } from '../store/rows.js';
import { groupBy } from '../values/group-by.js';
import { type Fate, fateOf, type ShownTree, sequelsTo } from './pauses.js';
import { type CallStep, objectionsToStep, type Step, stepsOf, waitedForBy } from './steps.js';

/** The state of a row. A call that needs approval is `waiting`, and becomes `paused` once its run has been resumed. */
export type RowState = RunStatus | ToolOutcome | 'waiting';

/** Something about a row that its state does not say. */
export type RowMark =
  | 'unwrapped'
  | 'corrected'
  | 'asked'
  | 'noted'
  | 'answer refused'
  | 'text withdrawn'
  | Fate
  | 'waiting'
  | 'resumed'
  | 'handoff'
  | 'by the provider'
  | 'fallback'
  | 'shortened'
  | 'summary';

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
  readonly marks: readonly RowMark[];
  readonly startedAt: number;
  /** Null until it has ended, and for a step that the end of its process cut off. */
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
  /** Absent if it is unknown, or nothing was spent. */
  readonly cost?: string | undefined;
}

function replyPreview({ response, errorMessage }: ChatCompletionDiagnostics): string {
  if (errorMessage !== null || !response) return preview(errorMessage ?? '');
  const asked = partsOf(response).filter(isToolCall);
  return preview(textOf(response) || (asked.length > 0 ? `→ ${asked.map((part) => part.toolName).join(', ')}` : ''));
}

function progressText({ done, total, message }: ToolProgress = {}): string {
  const count = done !== undefined && (total === undefined ? String(done) : `${done} of ${total}`);
  return [count, message].filter(Boolean).join(': ');
}

const marksOf = (marks: readonly (RowMark | false | undefined)[]): RowMark[] =>
  [...new Set(marks)].filter((mark) => typeof mark === 'string');

type Content = Pick<OutlineRow, 'kind' | 'name' | 'note' | 'state' | 'marks' | 'tokens'>;

function callContent(call: CallStep, run: RunDiagnostics, { pauses }: ShownTree): Content {
  const sequels = sequelsTo(waitedForBy(call, run), pauses);
  const marks = marksOf([
    Boolean(call.coercions?.length) && 'unwrapped',
    call.check?.verdict === 'corrected' && 'corrected',
    // A refused call needs no mark, since its state says so.
    ...objectionsToStep(call, run).map(({ kind }) => kind !== 'refuse' && (kind === 'ask' ? 'asked' : 'noted')),
    ...(sequels ?? [call]).map(fateOf),
    run.handoffs?.some(({ sequence }) => sequence === call.sequence) && 'handoff',
    'providerExecuted' in call && call.providerExecuted && 'by the provider',
  ]);
  const content = { kind: 'call', name: call.toolName, marks, tokens: null } as const;
  if (!('state' in call)) return { ...content, note: preview(call.rawArguments), state: call.outcome };
  const state = call.state === 'open' ? 'running' : sequels ? 'paused' : 'waiting';
  return { ...content, note: preview(progressText(call.progress) || call.rawArguments), state };
}

function completionContent(step: Exclude<Step, CallStep>, run: RunDiagnostics): Content {
  const content = { kind: 'completion', name: step.model } as const;
  if ('state' in step) return { ...content, note: '', state: 'running', marks: [], tokens: null };
  const marks = marksOf([
    ...objectionsToText(run, step.sequence).map(({ kind, besideCalls }) =>
      kind === 'note' ? 'noted' : besideCalls ? 'text withdrawn' : 'answer refused',
    ),
    step.fallback !== undefined && 'fallback',
    step.leftOut && 'shortened',
  ]);
  return {
    ...content,
    note: replyPreview(step),
    state: step.succeeded ? 'succeeded' : 'failed',
    marks,
    tokens: step.tokens,
  };
}

/** The row of a completion or a call of `run`. */
export function stepRow(step: Step, run: RunDiagnostics, tree: ShownTree, depth: number): OutlineRow {
  const { sequence, startedAt } = step;
  const ended = 'state' in step || tree.cutOff.has(sequence) ? undefined : step;
  return {
    ...{ runId: run.runId, sequence, depth, startedAt },
    ...('toolName' in step ? callContent(step, run, tree) : completionContent(step, run)),
    endSequence: ended?.endSequence ?? null,
    durationMs: ended?.durationMs ?? null,
  };
}

/** The row of a run. */
export function runRow(run: RunDiagnostics, { pauses }: ShownTree, depth: number): OutlineRow {
  const { pendingApprovals, purpose } = run;
  const sequels = sequelsTo(pendingApprovals, pauses);
  const since = sequels?.every(({ cancelled }) => cancelled) ? 'cancelled' : 'resumed';
  return {
    kind: 'run',
    runId: run.runId,
    sequence: null,
    endSequence: null,
    depth,
    name: run.agentName,
    note: inputPreview(run.inputMessages),
    state: run.status,
    marks: marksOf([purpose, pendingApprovals.length > 0 && (sequels ? since : 'waiting')]),
    startedAt: run.startedAt,
    durationMs: run.status === 'running' ? null : run.totalDurationMs,
    tokens: run.totalTokenUsage,
  };
}

/** The rows of a run and all below it. A call is followed by the calls that its tool made, and by its sub-agents. */
export function rowsOf(run: RunDiagnostics, tree: ShownTree, depth = 0): [OutlineRow, ...OutlineRow[]] {
  const steps = stepsOf(run, tree.open);
  const sequences = new Set(steps.map(({ sequence }) => sequence));
  const known = (sequence: number | null | undefined): number | null =>
    typeof sequence === 'number' && sequences.has(sequence) ? sequence : null;
  const stepsIn = groupBy(steps, (step) => known('callerSequence' in step ? step.callerSequence : null));
  const subRunsIn = groupBy(run.subRuns, ({ parentSequence }) => known(parentSequence));

  function inside(sequence: number | null, level: number): OutlineRow[] {
    const blocks = (stepsIn.get(sequence) ?? []).map((step) => [
      stepRow(step, run, tree, level),
      ...inside(step.sequence, level + 1),
    ]);
    // A sub-run has no sequence, and goes among the steps by its time.
    for (const subRun of subRunsIn.get(sequence) ?? []) {
      const index = blocks.findIndex(([first]) => (first as OutlineRow).startedAt > subRun.startedAt);
      blocks.splice(index < 0 ? blocks.length : index, 0, rowsOf(subRun, tree, level));
    }
    return blocks.flat();
  }
  return [runRow(run, tree, depth), ...inside(null, depth + 1)];
}

/** Each agent's own tokens, including agents that received a handoff. The figures add up to the run's total. */
export function tokensByAgent(top: RunDiagnostics): AgentTokens[] {
  const shares = runsIn(top).flatMap((run) => {
    const byAgent = groupBy(completionsOf(run), ({ agentName }) => agentName ?? run.agentName);
    const names = byAgent.size > 0 ? [...byAgent.keys()] : [run.agentName];
    return names.map((name) => ({ name, own: byAgent.get(name) ?? [] }));
  });
  return [...groupBy(shares, ({ name }) => name)].map(([agentName, runs]) => {
    const completions = runs.flatMap(({ own }) => own);
    const tokens = completions.reduce((sum, completion) => addTokens(sum, completion.tokens), NO_TOKENS);
    return { agentName, runs: runs.length, completions: completions.length, tokens };
  });
}

/** The outline of a run and all below it. */
export function outlineOf(tree: ShownTree): Outline {
  const { record } = tree;
  const cost = record.totalTokenUsage.totalTokens > 0 ? record.totalCost : undefined;
  return { rows: rowsOf(record, tree), agents: tokensByAgent(record), cost };
}
