import { resolve } from 'node:path';
import { type Journal, requireJournal } from '../journal/journal.js';
import { type PostgresPool, postgresJournal } from '../journal/postgres-journal.js';
import { checkKeys, requireCount, requirePositive } from '../values/check-options.js';
import { type Chat, ChatHandle } from './chat.js';
import { ChatLogs, type OpenJournal } from './chat-logs.js';
import { deleteChatsOf, listChats, listWaiting } from './list-chats.js';
import type { ChatSummary, WaitingApproval } from './summary.js';

/** Where conversations are kept, and how long things may take. Give at most one of `path`, `pool` and `journal`. */
export interface ConversationsOptions {
  /** A SQLite file on a local disk, for the processes of one machine. Default `.onrecord/conversations.db`. */
  readonly path?: string | undefined;
  /** A `pg` pool, for any number of machines. It stays yours to end. */
  readonly pool?: PostgresPool | undefined;
  /** Storage of your own. It stays yours to close. */
  readonly journal?: Journal | undefined;
  /** How long a call waits for approval before it counts as denied. By default it waits for ever. */
  readonly approvalExpiryMs?: number | undefined;
  /** How long a request waits for another run of its conversation to end. Default 60,000. */
  readonly waitMs?: number | undefined;
  /** How long a run's process may be silent before another request ends the run. Default 30,000. */
  readonly leaseMs?: number | undefined;
}

/** The conversations in one database. */
export interface Conversations {
  /** One owner's conversation. It exists from its first run. The same `chatId` under another owner is another chat. */
  get(ownerId: string, chatId: string): Chat;
  /** An owner's conversations, the latest first. */
  list(ownerId: string): Promise<ChatSummary[]>;
  /** The calls that wait for a decision, of every owner, the oldest first. */
  pendingApprovals(): Promise<WaitingApproval[]>;
  /** Removes all of an owner's conversations for good. */
  deleteOwner(ownerId: string): Promise<void>;
  /** Takes no more requests, waits for those under way, and lets go of the file. */
  close(): Promise<void>;
}

const PLACES = ['path', 'pool', 'journal'] as const;

function openerFor(options: ConversationsOptions): () => Promise<OpenJournal> {
  const places = PLACES.filter((place) => options[place] !== undefined);
  if (places.length > 1) throw new TypeError(`openConversations takes one place, and got ${places.join(' and ')}.`);
  // A pool or a path that was never set up must not leave each machine with a file of its own.
  const unset = places.length === 0 && PLACES.find((place) => place in options);
  if (unset) throw new TypeError(`\`${unset}\` is undefined. Leave it out to use the default file.`);
  const { path = '.onrecord/conversations.db', pool } = options;
  const journal = pool === undefined ? options.journal : postgresJournal(pool, { table: 'onrecord_conversations' });
  if (journal !== undefined) {
    requireJournal(journal);
    return async () => ({ journal });
  }
  if (typeof path !== 'string' || path === '') throw new TypeError("`path` must be a file's path, as a string.");
  const file = resolve(path);
  return async () => {
    const opened = (await import('../journal/sqlite-journal.js')).sqliteJournal(file);
    return { journal: opened, close: () => opened.close() };
  };
}

/**
 * Conversations that the server holds: their messages, their records, and a lock on each. It opens nothing until first used.
 * @throws TypeError or RangeError for a mistake in the options.
 */
export function openConversations(options: ConversationsOptions = {}): Conversations {
  if (typeof options !== 'object' || options === null || 'query' in options)
    throw new TypeError("openConversations takes options: openConversations({ path: 'chats.db' }), or ({ pool }).");
  const keys = { path: 1, pool: 1, journal: 1, approvalExpiryMs: 1, waitMs: 1, leaseMs: 1 } as const;
  checkKeys('openConversations', options, keys, 'strict');
  const { approvalExpiryMs, waitMs = 60_000, leaseMs = 30_000 } = options;
  requirePositive('approvalExpiryMs', approvalExpiryMs);
  requireCount('waitMs', waitMs, 0);
  if (!(Number.isFinite(leaseMs) && leaseMs > 0 && leaseMs < 2 ** 31))
    throw new RangeError(`leaseMs must be a number above 0 and under 24 days, and is "${leaseMs}".`);
  const logs = new ChatLogs(openerFor(options), { approvalExpiryMs, waitMs, leaseMs });
  return {
    get: (ownerId, chatId) => new ChatHandle(logs, ownerId, chatId),
    list: (ownerId) => listChats(logs, ownerId),
    async pendingApprovals(...owner: unknown[]) {
      // Someone who passes an owner must not be given everybody's.
      if (owner.length > 0)
        throw new TypeError("This lists every owner's approvals. For one owner's, use list(ownerId).");
      return listWaiting(logs);
    },
    deleteOwner: (ownerId) => deleteChatsOf(logs, ownerId),
    close: () => logs.close(),
  };
}
