// A chat as one thread: what the user said, and what each run did about it.
import { requestOf } from '../diagnostics/record/entries.js';
import { isFeedback } from '../diagnostics/record/feedback.js';
import { type Message, textOf } from '../diagnostics/record/messages.js';
import { objectionsToText } from '../diagnostics/record/objections.js';
import type { ChatCompletionDiagnostics, RunDiagnostics } from '../diagnostics/record/types.js';
import { findRun, runsIn } from '../diagnostics/record/walk-runs.js';
import { runsOfChat } from '../store/chats.js';
import type { Database } from '../store/database.js';
import { goneWriters, readTree, readTrees, type StoredTree } from '../store/read-run.js';
import { preview } from '../store/rows.js';
import { type Totals, totalsOfRows } from '../store/totals.js';
import { type ObjectionView, objectionView } from './findings.js';
import { type MessageView, messageView } from './message-view.js';
import { callNotices, completionNotices, type NoticeView, sequelNotices } from './notices.js';
import { type OutlineRow, rowsOf } from './outline.js';
import { type ShownTree, sequelsTo, withPauses } from './pauses.js';
import { type CallStep, objectionsToStep, ownApprovalsOf, stepsOf } from './steps.js';

/** A reply or a call, as a line of the thread. */
export interface ThreadEntry {
  readonly row: OutlineRow;
  readonly agentName: string;
  /** What the user said just before it, in a transcript or a run that goes on over several turns. */
  readonly said: readonly MessageView[];
  /** A reply's text, or the start of what the model was told of a call. */
  readonly text: string;
  readonly objections: readonly ObjectionView[];
  readonly notices: readonly NoticeView[];
}

/** One run of a chat. */
export interface ThreadRun extends Pick<RunDiagnostics, 'errorMessage'> {
  readonly row: OutlineRow;
  readonly said: readonly MessageView[];
  readonly entries: readonly ThreadEntry[];
  /** How many more entries it has, before these. */
  readonly omitted: number;
  /** The calls that wait, and have no entry. */
  readonly notices: readonly NoticeView[];
}

/** A part of a chat. Its `conversation` and `metadata` are those of the run that was asked for. */
export interface Thread extends Pick<RunDiagnostics, 'runId' | 'conversation' | 'metadata'> {
  readonly totals: Totals;
  readonly runs: readonly ThreadRun[];
  /** How many runs come before these, and after. */
  readonly earlier: number;
  readonly later: number;
}

type Content = Pick<ThreadEntry, 'said' | 'text' | 'objections' | 'notices'>;

const MAX_ENTRIES = 200;
const MAX_SAID = 20;

const isUsers = (message: Message): boolean => message.role === 'user' && !isFeedback(textOf(message));

/**
 * The user's messages since the model's last reply. If the previous run did not succeed, its input was sent again and
 * is skipped.
 */
function saidTo({ inputMessages: input }: RunDiagnostics, before: RunDiagnostics | undefined): MessageView[] {
  const earlier = before && before.status !== 'succeeded' ? before.inputMessages : [];
  const repeated = JSON.stringify(earlier.at(-1)) === JSON.stringify(input[earlier.length - 1]) ? earlier.length : 0;
  const start = Math.max(repeated, input.findLastIndex(({ role }) => role === 'assistant') + 1);
  return input.slice(start).filter(isUsers).slice(-MAX_SAID).map(messageView);
}

function replyContent(
  completion: ChatCompletionDiagnostics,
  run: RunDiagnostics,
  before?: ChatCompletionDiagnostics,
): Content {
  const { response, succeeded, errorMessage, sequence, model, leftOut } = completion;
  // A request that cuts or rewrites the conversation has old messages among its new ones.
  const [, ...added] = before && !leftOut ? requestOf(completion).parts : [];
  const appended = added.filter((part) => 'role' in part);
  const said =
    appended.length < added.length
      ? []
      : appended.slice(appended.findLastIndex(({ role }) => role === 'assistant') + 1);
  const failure = { tone: 'failed', title: `A request to ${model} failed`, text: errorMessage };
  // A notice that applies to several requests in a row is shown only on the first.
  const known = new Set(before && completionNotices(before).map((notice) => JSON.stringify(notice)));
  return {
    said: said.filter(isUsers).map(messageView),
    text: succeeded && response ? textOf(response) : '',
    objections: objectionsToText(run, sequence).map(objectionView),
    notices: [
      ...completionNotices(completion).filter((notice) => !known.has(JSON.stringify(notice))),
      ...(succeeded ? [] : [failure]),
    ],
  };
}

function callContent(call: CallStep, run: RunDiagnostics, { pauses }: ShownTree): Content {
  const waited = ownApprovalsOf(call, run);
  return {
    said: [],
    text: 'state' in call ? '' : preview(call.resultText),
    objections: objectionsToStep(call, run).map(objectionView),
    notices: [
      ...(waited.length > 0 ? sequelNotices(sequelsTo(waited, pauses), call.toolName) : []),
      ...callNotices(call, run, pauses),
    ],
  };
}

/** A sub-agent's words went to its caller and not to the user, so only its calls and what went wrong are in the thread. */
function entriesOf(top: RunDiagnostics, tree: ShownTree): ThreadEntry[] {
  const contents = new Map<number | null, Content & Pick<ThreadEntry, 'agentName'>>();
  for (const run of runsIn(top)) {
    let before: ChatCompletionDiagnostics | undefined;
    for (const step of stepsOf(run, tree.open)) {
      const agentName = ('agentName' in step && step.agentName) || run.agentName;
      if ('toolName' in step) contents.set(step.sequence, { ...callContent(step, run, tree), agentName });
      if ('toolName' in step || 'state' in step) continue;
      const content = replyContent(step, run, before);
      const isForCaller = run.parentSequence !== null || run.purpose !== undefined;
      contents.set(step.sequence, { ...content, agentName, ...(isForCaller && run !== top && { text: '', said: [] }) });
      before = step;
    }
  }
  return rowsOf(top, tree).flatMap((row) => {
    const content = contents.get(row.sequence);
    const shown =
      content && content.text.length + content.said.length + content.objections.length + content.notices.length;
    return content && (row.kind === 'call' || shown) ? { row, ...content } : [];
  });
}

function threadRun(run: RunDiagnostics, tree: ShownTree, before: RunDiagnostics | undefined): ThreadRun {
  const entries = entriesOf(run, tree);
  const unlisted = tree.open.some(({ state }) => state === 'waiting') ? [] : run.pendingApprovals;
  return {
    row: rowsOf(run, tree)[0],
    errorMessage: run.errorMessage,
    said: saidTo(run, before),
    entries: entries.slice(-MAX_ENTRIES),
    omitted: Math.max(0, entries.length - MAX_ENTRIES),
    notices: unlisted.flatMap((pending) =>
      sequelNotices(sequelsTo([pending], tree.pauses), pending.toolName).map((each) => ({
        ...each,
        title: `${pending.toolName}: ${each.title}`,
      })),
    ),
  };
}

/** The chat that a run is in, with up to so many runs before that one and after it. */
export function threadOf(
  db: Database,
  anchor: RunDiagnostics,
  around: { readonly before: number; readonly after: number },
): Thread {
  const { runId, conversation, metadata } = anchor;
  const all = runsOfChat(db, runId);
  const index = all.findIndex((run) => run.runId === runId);
  const [start, end] = [Math.max(0, index - around.before), Math.min(all.length, index + 1 + around.after)];
  // Also read the run before the first, to tell which of the first run's messages are new.
  const ids = all.slice(Math.max(0, start - 1), end).map((run) => run.runId);
  const trees = new Map(readTrees(db, ids).map((tree, place) => [ids[place], tree]));
  const treeOf = (id: string): StoredTree | undefined => trees.get(id) ?? readTree(db, id);
  const records = ids.map((id) => trees.get(id) && findRun((trees.get(id) as StoredTree).record, id));
  const runs = records.flatMap((run, place) =>
    run && (place > 0 || start === 0)
      ? threadRun(run, withPauses(db, treeOf(run.runId) as StoredTree, treeOf), records[place - 1])
      : [],
  );
  const totals = totalsOfRows(
    db,
    all.map(({ id }) => id),
    goneWriters(db),
  );
  return { runId, conversation, metadata, totals, runs, earlier: start, later: all.length - end };
}
