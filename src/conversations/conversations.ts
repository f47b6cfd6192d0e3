import { resolve } from 'node:path';
import { type Journal, requireJournal } from '../journal/journal.js';
import { type PostgresPool, postgresJournal } from '../journal/postgres-journal.js';
import { checkKeys, requireCount, requirePositive } from '../values/check-options.js';
import { type Chat, ChatHandle } from './chat.js';
import { ChatLogs, type OpenJournal } from './chat-logs.js';
import { deleteChatsOf, listChats, listWaiting } from './list-chats.js';
import type { ChatSummary, WaitingApproval } from './summary.js';

/** Options for `openConversations`. Give at most one of `path`, `pool` and `journal`. */
export interface ConversationsOptions {
  /** A SQLite file on a local disk, for the processes of one machine. Default `.onrecord/conversations.db`. */
  readonly path?: string | undefined;
  /**
   * A `pg` pool, for several machines. The table `onrecord_conversations` is created on first use. `close` does not end
   * the pool.
   */
  readonly pool?: PostgresPool | undefined;
  /**
   * Your own storage. `list`, `pendingApprovals` and `deleteOwner` need its `list` method. `close` does not close it.
   */
  readonly journal?: Journal | undefined;
  /** How long a call waits for approval before it counts as denied. By default, approvals never expire. */
  readonly approvalExpiryMs?: number | undefined;
  /** How long a request waits for another run of its chat to end, before it rejects with `busy`. Default 60,000. */
  readonly waitMs?: number | undefined;
  /**
   * How long a run may write nothing before another request takes it for dead and ends it. A live run writes three
   * times in this period, unless the event loop is blocked. Default 30,000.
   */
  readonly leaseMs?: number | undefined;
}

/** The conversations in one database. */
export interface Conversations {
  /**
   * Returns a handle to one chat, without reading the database. The chat is created by its first run.
   * @param ownerId Take this from your own authentication. The same `chatId` under another owner is a different chat.
   * @throws TypeError unless both ids are non-empty strings.
   */
  get(ownerId: string, chatId: string): Chat;
  /** Lists an owner's chats, the most recently updated first. */
  list(ownerId: string): Promise<ChatSummary[]>;
  /** Lists the calls that wait for approval in every owner's chats, oldest first. For one owner's, use `list`. */
  pendingApprovals(): Promise<WaitingApproval[]>;
  /** Permanently deletes all of an owner's chats. It first waits for any of their runs to end. */
  deleteOwner(ownerId: string): Promise<void>;
  /** Waits for the requests in progress, and closes the SQLite file. Later requests reject with `closed`. */
  close(): Promise<void>;
}

const PLACES = ['path', 'pool', 'journal'] as const;

function openerFor(options: ConversationsOptions): () => Promise<OpenJournal> {
  const places = PLACES.filter((place) => options[place] !== undefined);
  if (places.length > 1)
    throw new TypeError(`openConversations takes only one of path, pool and journal, but got ${places.join(' and ')}.`);
  // An unset pool or path is usually missing configuration. Using the default would give each machine its own file.
  const unset = places.length === 0 && PLACES.find((place) => place in options);
  if (unset)
    throw new TypeError(
      `\`${unset}\` is undefined in the options of openConversations. Give it a value, or leave it out to use the default file.`,
    );
  const { path = '.onrecord/conversations.db', pool } = options;
  const journal = pool === undefined ? options.journal : postgresJournal(pool, { table: 'onrecord_conversations' });
  if (journal !== undefined) {
    requireJournal(journal);
    return async () => ({ journal });
  }
  if (typeof path !== 'string' || path === '')
    throw new TypeError("openConversations: `path` must be a non-empty string, such as 'chats.db'.");
  const file = resolve(path);
  return async () => {
    const opened = (await import('../journal/sqlite-journal.js')).sqliteJournal(file);
    return { journal: opened, close: () => opened.close() };
  };
}

/**
 * Opens a database of chats. It stores each chat's messages, records and pending approvals, and lets one run use a chat
 * at a time. Call it once, and share the result between requests. Nothing is opened until first use.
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
        throw new TypeError(
          "chats.pendingApprovals() lists every owner's approvals, and takes no arguments. For one owner's, use chats.list(ownerId).",
        );
      return listWaiting(logs);
    },
    deleteOwner: (ownerId) => deleteChatsOf(logs, ownerId),
    close: () => logs.close(),
  };
}
