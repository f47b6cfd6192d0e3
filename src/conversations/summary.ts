import { reviveProgress } from '../diagnostics/json/revive-record.js';
import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import { pendingEntry } from '../diagnostics/record/entries.js';
import { textOf } from '../diagnostics/record/messages.js';
import type { PendingApproval } from '../diagnostics/record/types.js';
import type { StateJson } from '../journal/entry-format.js';
import { shorten } from '../values/shorten.js';
import type { ChatRequest, Summary, WaitingJson } from './chat-entries.js';

/** A call that waits for a decision in a conversation. Times are milliseconds since the Unix epoch. */
export interface WaitingApproval extends PendingApproval {
  readonly ownerId: string;
  readonly chatId: string;
  /** The paused run. */
  readonly runId: string;
  readonly requestedAt: number;
  /** Null if it never expires. */
  readonly expiresAt: number | null;
}

/** A conversation in a list. Times are milliseconds since the Unix epoch. */
export interface ChatSummary {
  readonly chatId: string;
  /** The start of the user's first words. */
  readonly title: string;
  readonly createdAt: number;
  readonly updatedAt: number;
  /** Whether a run is going on. */
  readonly running: boolean;
  readonly pendingApprovals: readonly WaitingApproval[];
}

/** The summary of a conversation after a run. An approval that is asked for again keeps its times. */
export function summaryAfter(
  before: Summary | undefined,
  run: Pick<RunHeadJson, 'runId' | 'startedAt' | 'completedAt' | 'conversation' | 'pendingApprovals'>,
  { said }: ChatRequest,
  approvalExpiryMs = Number.POSITIVE_INFINITY,
): Summary {
  const now = Date.now();
  const words = said.find(({ role }) => role === 'user');
  const waiting = run.pendingApprovals.map((pending): WaitingJson => {
    const { requestedAt = now, expiresAt = Number.isFinite(approvalExpiryMs) ? now + approvalExpiryMs : null } =
      before?.waiting.find(({ approvalId }) => approvalId === pending.approvalId) ?? {};
    return { ...pending, requestedAt, expiresAt };
  });
  return {
    ...(run.conversation as NonNullable<typeof run.conversation>),
    title: before?.title || (words ? shorten(textOf(words).trim(), 100) : ''),
    createdAt: before?.createdAt ?? run.startedAt,
    updatedAt: run.completedAt,
    runId: run.runId,
    waiting,
  };
}

/** Whether it is too late to decide on a call. */
export function hasExpired({ expiresAt }: WaitingJson): boolean {
  return expiresAt !== null && expiresAt <= Date.now();
}

/** The calls that can still be decided, with their typed arguments. */
export function waitingIn(summary: Summary | undefined): WaitingApproval[] {
  if (!summary) return [];
  const { ownerId, chatId, runId } = summary;
  const waiting = summary.waiting.filter((each) => !hasExpired(each));
  const { pendingApprovals } = reviveProgress({ pendingApprovals: waiting } as unknown as StateJson);
  return waiting.map(({ requestedAt, expiresAt }, index) => {
    const where = { ownerId, chatId, runId, requestedAt, expiresAt };
    return pendingEntry({ ...(pendingApprovals[index] as PendingApproval), ...where }) as WaitingApproval;
  });
}

/** A summary as its user gets it. */
export function shown(summary: Summary, running: boolean): ChatSummary {
  const { chatId, title, createdAt, updatedAt } = summary;
  return { chatId, title, createdAt, updatedAt, running, pendingApprovals: waitingIn(summary) };
}
