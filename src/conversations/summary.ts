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
  /** The chat's owner. To decide on the call, get the chat with `chats.get(ownerId, chatId)`. */
  readonly ownerId: string;
  /** The chat that the call is in. */
  readonly chatId: string;
  /** The id of the paused run. */
  readonly runId: string;
  /** When approval was first requested. */
  readonly requestedAt: number;
  /** When the approval expires, or null if `approvalExpiryMs` was not set. */
  readonly expiresAt: number | null;
}

/** One chat, as `chats.list` returns it. Times are milliseconds since the Unix epoch. */
export interface ChatSummary {
  /** The id to pass to `chats.get`. */
  readonly chatId: string;
  /** The user's first message, shortened to about 100 characters. */
  readonly title: string;
  /** When the first run started. */
  readonly createdAt: number;
  /** When the latest run ended, or was last saved if it is still in progress. */
  readonly updatedAt: number;
  /** Whether a run is in progress. */
  readonly running: boolean;
  /** The calls that wait for approval, except those that have expired. */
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

/** Converts a stored summary to its public form. */
export function shown(summary: Summary, running: boolean): ChatSummary {
  const { chatId, title, createdAt, updatedAt } = summary;
  return { chatId, title, createdAt, updatedAt, running, pendingApprovals: waitingIn(summary) };
}
