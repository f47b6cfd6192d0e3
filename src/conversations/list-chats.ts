// Lists read the last entry of each conversation, which has its summary unless a run has yet to end.
import type { Journal } from '../journal/journal.js';
import { patientJournal } from '../journal/patient-journal.js';
import { readChatEntry, type Summary } from './chat-entries.js';
import { keyIn, logsOf, MARKERS, markerId } from './chat-ids.js';
import { asConversationError, type Marker } from './chat-log.js';
import type { ChatLogs } from './chat-logs.js';
import { ConversationError } from './conversation-error.js';
import { summaryNow } from './recover.js';
import { type ChatSummary, shown, type WaitingApproval, waitingIn } from './summary.js';

/** How many conversations are read at once. */
const BATCH = 8;

async function reach<T>(request: Promise<T>): Promise<T> {
  return request.catch((error: unknown) => Promise.reject(asConversationError(error)));
}

function listIn(journal: Journal, prefix: string): Promise<{ id: string; last: string }[]> {
  const { list } = patientJournal(journal);
  if (list) return reach(list(prefix));
  throw new TypeError(
    'chats.list, chats.pendingApprovals and chats.deleteOwner need a journal with a `list` method. Add one to your journal, or open the conversations with `path` or `pool`.',
  );
}

async function inBatches<Item, Result>(items: Item[], work: (item: Item) => Promise<Result[]>): Promise<Result[]> {
  const results: Result[][] = [];
  for (let from = 0; from < items.length; from += BATCH)
    results.push(...(await Promise.all(items.slice(from, from + BATCH).map(work))));
  return results.flat();
}

/**
 * A conversation's summary, and whether it is running. A damaged one emits a warning, so the others are still listed.
 */
async function standingOf(
  logs: ChatLogs,
  journal: Journal,
  { id, last }: { id: string; last: string },
): Promise<{ summary?: Summary | undefined; running: boolean }> {
  try {
    const entry = readChatEntry(last);
    if (entry.type === 'end') return { summary: entry.summary, running: false };
  } catch {
    // Reading the whole conversation says what is wrong with it.
  }
  try {
    const state = await logs.logOf(keyIn(id), journal).read();
    return { summary: summaryNow(state), running: state.claim !== undefined };
  } catch (error) {
    if (!(error instanceof ConversationError && error.code === 'damaged')) throw error;
    process.emitWarning(`A conversation is left out of a list. ${error.message}`, 'OnrecordConversationWarning');
    return { running: true };
  }
}

/** An owner's conversations, the latest first. */
export function listChats(logs: ChatLogs, ownerId: string): Promise<ChatSummary[]> {
  return logs.withJournal(async (journal) => {
    const chats = await inBatches(await listIn(journal, logsOf(ownerId)), async (found) => {
      const { summary, running } = await standingOf(logs, journal, found);
      return summary ? [shown(summary, running)] : [];
    });
    // A deletion that was cut short leaves an old log beside the new one.
    return [...new Map(chats.map((chat) => [chat.chatId, chat])).values()].sort((a, b) => b.updatedAt - a.updatedAt);
  });
}

/** The calls that wait in any conversation, the oldest first. It removes the markers of pauses that are over. */
export function listWaiting(logs: ChatLogs): Promise<WaitingApproval[]> {
  return logs.withJournal(async (journal) => {
    const waiting = await inBatches(await listIn(journal, MARKERS), async ({ id, last: text }) => {
      const { log, position }: Marker = JSON.parse(text);
      const last = (await reach(patientJournal(journal).read(log, position))).at(-1);
      const { summary, running } = last ? await standingOf(logs, journal, { id: log, last }) : { running: false };
      const own = summary && markerId(keyIn(id), summary.runId) === id ? waitingIn(summary) : [];
      if (own.length === 0 && !running) await reach(patientJournal(journal).delete(id));
      return own;
    });
    return waiting.sort((a, b) => a.requestedAt - b.requestedAt);
  });
}

/** Deletes an owner's conversations. */
export function deleteChatsOf(logs: ChatLogs, ownerId: string): Promise<void> {
  return logs.withJournal(async (journal) => {
    const keys = new Set((await listIn(journal, logsOf(ownerId))).map(({ id }) => keyIn(id)));
    await inBatches([...keys], async (key) => [await logs.logOf(key, journal).delete()]);
  });
}
