import type { Journal } from '../journal/journal.js';
import { asConversationError, ChatLog, type Timing } from './chat-log.js';
import { ConversationError } from './conversation-error.js';

/** How much of the journal's text, and how many conversations, stay in memory between requests. */
const KEPT_CHARACTERS = 64 * 2 ** 20;
const KEPT_CHATS = 1000;

/** The options of `openConversations` that every conversation shares. */
export interface ChatSettings extends Timing {
  readonly approvalExpiryMs: number | undefined;
}

/** A journal, and how to close it if we opened it. */
export interface OpenJournal {
  readonly journal: Journal;
  close?(): void;
}

/** The journal, with a cache of recently used conversations so that a request reads only new entries. */
export class ChatLogs {
  readonly settings: ChatSettings;
  readonly #open: () => Promise<OpenJournal>;
  /** Least recently used first. */
  readonly #logs = new Map<string, ChatLog>();
  readonly #underWay = new Set<Promise<unknown>>();
  #journal: Promise<OpenJournal> | undefined;
  #closing: Promise<void> | undefined;

  constructor(open: () => Promise<OpenJournal>, settings: ChatSettings) {
    this.#open = open;
    this.settings = settings;
  }

  /** Does some work with the journal, which is opened on first use. `close` waits for it. */
  withJournal<T>(work: (journal: Journal) => Promise<T>): Promise<T> {
    if (this.#closing)
      return Promise.reject(
        new ConversationError(
          'closed',
          'These conversations have been closed by chats.close(). Call openConversations again, or close them only at shutdown.',
        ),
      );
    this.#journal ??= this.#open().catch((error: unknown) => {
      this.#journal = undefined;
      throw asConversationError(error);
    });
    const result = this.#journal.then(({ journal }) => work(journal));
    const ended: Promise<unknown> = Promise.allSettled([result]).then(() => this.#underWay.delete(ended));
    this.#underWay.add(ended);
    return result;
  }

  /** Does some work with one conversation. */
  use<T>(key: string, work: (log: ChatLog) => Promise<T>): Promise<T> {
    return this.withJournal((journal) => work(this.logOf(key, journal)));
  }

  /** One conversation's log, for work that has the journal already. */
  logOf(key: string, journal: Journal): ChatLog {
    const log = this.#logs.get(key) ?? new ChatLog(journal, key, this.settings);
    this.#logs.delete(key);
    let characters = log.characters;
    for (const other of this.#logs.values()) characters += other.characters;
    // Evicting a log that is in use is safe: two logs of one conversation coordinate as two processes do.
    for (const [oldest, other] of this.#logs) {
      if (characters <= KEPT_CHARACTERS && this.#logs.size < KEPT_CHATS) break;
      this.#logs.delete(oldest);
      characters -= other.characters;
    }
    this.#logs.set(key, log);
    return log;
  }

  close(): Promise<void> {
    this.#closing ??= Promise.all(this.#underWay).then(async () => {
      this.#logs.clear();
      (await this.#journal)?.close?.();
    });
    return this.#closing;
  }
}
