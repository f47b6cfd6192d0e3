// Finds what happened to calls that waited for approval. The decision is in the resuming run's record, not the paused
// run's.
import type { ApprovalRecord, PendingApproval, RunDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf, findRun, runsIn } from '../diagnostics/record/walk-runs.js';
import type { Database } from '../store/database.js';
import { type OpenStep, readTree, type StoredTree } from '../store/read-run.js';
import { pauseBefore, resumersOf, wasResumed } from '../store/resumptions.js';
import { StoreError } from '../store/store-error.js';
import { type Cancellation, cancellationIn } from './cancelled-call.js';
import { isOpening } from './steps.js';

/** A run, or with a sequence one of its steps. */
export interface Place {
  readonly runId: string;
  readonly sequence: number | null;
}

/**
 * How a later run settled a waiting call. `approval` is null if that run has no decision on the call. `place` is null
 * if that run has been deleted, and has a sequence if that run has an entry for the call.
 */
export interface Sequel {
  readonly approval: ApprovalRecord | null;
  readonly place: Place | null;
  readonly cancelled?: Cancellation | undefined;
}

/** What became of a waiting call, in a word. */
export type Fate = 'approved' | 'denied' | 'cancelled';

/** Undefined if the record does not show one. */
export function fateOf({ approval, cancelled }: Partial<Pick<Sequel, 'approval' | 'cancelled'>>): Fate | undefined {
  if (approval) return approval.approved ? 'approved' : 'denied';
  return cancelled && 'cancelled';
}

/** How the runs of a tree are linked to others by pauses. */
export interface Pauses {
  /** By `approvalId`. A call that still waits has none. */
  readonly sequels: ReadonlyMap<string, readonly Sequel[]>;
  /** By the id of a paused run: the runs that resumed it. */
  readonly resumers: ReadonlyMap<string, readonly string[]>;
  /** By the id of a run: the paused run that it resumed. */
  readonly resumed: ReadonlyMap<string, string>;
  /** Reads the paused run that a run resumed, with the unfinished steps of its tree. The run may be of any tree. */
  before(run: RunDiagnostics): { readonly run: RunDiagnostics; readonly open: readonly OpenStep[] } | undefined;
}

/** A stored tree, with all that is needed to show it. */
export interface ShownTree extends StoredTree {
  readonly pauses: Pauses;
}

type TreeOf = (runId: string) => StoredTree | undefined;

const inConversation = (run: RunDiagnostics): boolean => run.conversation !== undefined;

function decisionIn(run: RunDiagnostics, { open }: StoredTree, pending: PendingApproval): Sequel | undefined {
  const calls = [...runsIn(run).flatMap(({ toolCalls }) => toolCalls), ...open.filter((step) => step.kind === 'call')];
  const decided = calls.filter(({ approval }) => approval);
  const firstReply = completionsOf(run)[0]?.sequence ?? Number.POSITIVE_INFINITY;
  const call =
    decided.find(({ approval }) => approval?.approvalId === pending.approvalId) ??
    // A host has approval ids of its own.
    decided.find(
      ({ id, toolName, sequence }) =>
        id === pending.toolCallId && toolName === pending.toolName && sequence < firstReply,
    );
  return call && { approval: call.approval ?? null, place: { runId: call.runId, sequence: call.sequence } };
}

/** What a later run shows of a call that it has no decision on. A check may have refused the call first, for example. */
function undecidedIn(run: RunDiagnostics, pending: PendingApproval): Sequel {
  const call = run.toolCalls.find((each) => each.id === pending.toolCallId && isOpening(each, run));
  const place = { runId: run.runId, sequence: call?.sequence ?? null };
  return { approval: null, place, cancelled: call ? undefined : cancellationIn(run, pending) };
}

function sequelsOf(db: Database, paused: RunDiagnostics, pending: PendingApproval, treeOf: TreeOf): Sequel[] {
  const resumers = resumersOf(db, paused.runId, inConversation(paused));
  if (resumers.length === 0) return wasResumed(db, paused.runId) ? [{ approval: null, place: null }] : [];
  return resumers.flatMap((runId) => {
    const tree = treeOf(runId);
    const run = tree && findRun(tree.record, runId);
    const decision = run && decisionIn(run, tree, pending);
    const again = run?.pendingApprovals.find(
      ({ approvalId, toolCallId }) =>
        approvalId === pending.approvalId || (toolCallId === pending.toolCallId && completionsOf(run).length === 0),
    );
    if (run && again && !decision) return sequelsOf(db, run, again, treeOf);
    return decision ?? (run ? undecidedIn(run, pending) : { approval: null, place: { runId, sequence: null } });
  });
}

/** A damaged record counts as missing, so that the runs after it can still be shown. */
function readable(runId: string, treeOf: TreeOf): StoredTree | undefined {
  try {
    return treeOf(runId);
  } catch (error) {
    if (error instanceof StoreError) return undefined;
    throw error;
  }
}

function pausedIdOf(db: Database, run: RunDiagnostics): string | undefined {
  // A sub-agent's first run has one message, and so needs no look-up.
  const mayResume = run.parentSequence === null || run.inputMessages.length > 1;
  return run.resumedRunId ?? (mayResume ? pauseBefore(db, run.runId, inConversation(run)) : undefined);
}

/** @param treeOf Gives the tree of another run, for a caller that has some at hand. */
export function withPauses(db: Database, tree: StoredTree, treeOf: TreeOf = (runId) => readTree(db, runId)): ShownTree {
  const [sequels, resumers, resumed] = [
    new Map<string, Sequel[]>(),
    new Map<string, string[]>(),
    new Map<string, string>(),
  ];
  for (const run of runsIn(tree.record)) {
    const { runId, status, pendingApprovals } = run;
    const pausedId = pausedIdOf(db, run);
    if (pausedId) resumed.set(runId, pausedId);
    if (status !== 'paused') continue;
    resumers.set(runId, resumersOf(db, runId, inConversation(run)));
    // A sub-agent that pauses its caller too is resumed through that caller, which comes first here.
    for (const pending of pendingApprovals)
      if (!sequels.has(pending.approvalId)) sequels.set(pending.approvalId, sequelsOf(db, run, pending, treeOf));
  }
  const before: Pauses['before'] = (later) => {
    const pausedId = pausedIdOf(db, later);
    const paused = pausedId ? readable(pausedId, treeOf) : undefined;
    const run = pausedId && paused && findRun(paused.record, pausedId);
    return run ? { run, open: paused.open } : undefined;
  };
  return { ...tree, pauses: { sequels, resumers, resumed, before } };
}

/** What became of some calls that waited. Undefined while any of them still does. */
export function sequelsTo(pending: readonly PendingApproval[], { sequels }: Pauses): Sequel[] | undefined {
  const each = pending.map(({ approvalId }) => sequels.get(approvalId) ?? []);
  return each.length > 0 && each.every(({ length }) => length > 0) ? each.flat() : undefined;
}
