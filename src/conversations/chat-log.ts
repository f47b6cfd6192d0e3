import type { Journal } from '../journal/journal.js';
import { patientJournal, RETRY_MS, SILENCE_MS } from '../journal/patient-journal.js';
import { SharedLog } from '../journal/shared-log.js';
import { Cancellation } from '../tools/call/cancellation.js';
import { messageOf } from '../values/errors.js';
import { type ChatChange, type End, readChatEntry, writeChatEntry } from './chat-entries.js';
import { deletionsId, logId, markerId } from './chat-ids.js';
import { ChatState } from './chat-state.js';
import { ConversationError } from './conversation-error.js';
import { hasExited, newHolder } from './holder.js';
import { endWithoutHolder } from './recover.js';

/** How long things may take. */
export interface Timing {
  readonly leaseMs: number;
  readonly waitMs: number;
}

/** Where to read a paused run's conversation from. */
export interface Marker {
  readonly log: string;
  /** The position of the run's claim. */
  readonly position: number;
}

/** This process's lock on a conversation. Once the lock is lost, each write rejects with `taken_over`. */
export interface Lease {
  readonly state: ChatState;
  write(change: ChatChange): Promise<void>;
  /** Frees the conversation. */
  release(end: End): Promise<void>;
  /** Leaves it to the next request to free the conversation, as if this process had died. */
  abandon(): void;
}

/** A conversation's entries since it was last deleted, and the state that they build. */
class Generation {
  readonly number: number;
  readonly state = new ChatState();
  readonly log: SharedLog;
  characters = 0;

  constructor(journal: Journal, key: string, number: number) {
    this.number = number;
    this.log = new SharedLog(journal, logId(key, number), (text) => {
      this.state.apply(readChatEntry(text));
      this.characters += text.length;
    });
  }
}

/** Wraps a storage error as a `ConversationError`. */
export function asConversationError(error: unknown): ConversationError {
  if (error instanceof ConversationError) return error;
  return new ConversationError('unavailable', messageOf(error), { cause: error });
}

/**
 * One conversation's entries in the journal, and the lock on it. Taking the lock means appending a claim, so the
 * journal's atomic `append` decides who gets it. If another process ends the run, its entry takes the next position.
 * The holder's next append then fails, which tells the holder that it has lost the lock.
 */
export class ChatLog {
  readonly #key: string;
  readonly #journal: Journal;
  readonly #timing: Timing;
  #generation: Generation;
  /** The latest claim made through this object, and whether its run is still in progress. */
  #own: { readonly token: string; working: boolean } | undefined;

  constructor(journal: Journal, key: string, timing: Timing) {
    const retryMs = (): number => (this.#own?.working ? timing.leaseMs : RETRY_MS);
    // A lease is renewed with two thirds of it left, which is time enough to give up two silent connections.
    const silenceMs = Math.min(Math.max(timing.leaseMs / 6, 500), SILENCE_MS);
    this.#key = key;
    this.#journal = patientJournal(journal, { retryMs, silenceMs, timeoutMs: Math.max(timing.leaseMs, 10_000) });
    this.#timing = timing;
    this.#generation = new Generation(this.#journal, key, 0);
  }

  /** How much of the journal it holds in memory. */
  get characters(): number {
    return this.#generation.characters;
  }

  /** Returns the conversation's current state. It first ends any run whose process is gone. */
  async read(): Promise<ChatState> {
    for (;;) {
      const generation = await this.#reach(() => this.#latest());
      const { state, log } = generation;
      await this.#reach(() => log.refresh(), generation);
      if (await this.#write(generation, () => (this.#isAbandoned(state) ? endWithoutHolder(state) : undefined)))
        return state;
    }
  }

  /**
   * Waits until the conversation is free, and locks it.
   * @param admit Throws if the request can't be served. It is called while waiting, and again on the exact state that
   * is locked.
   */
  async claim<T>(admit: (state: ChatState) => T, cancellation: Cancellation): Promise<{ lease: Lease; admitted: T }> {
    const { leaseMs, waitMs } = this.#timing;
    const deadline = performance.now() + waitMs;
    for (let delay = 10; ; delay = Math.min(delay * 1.5, 250)) {
      const state = await this.read();
      if (cancellation.aborted) throw cancellation.reason;
      const generation = this.#generation;
      const holder = newHolder();
      let admitted: T | undefined;
      let refusal: { readonly error: unknown } | undefined;
      const stands = await this.#write(generation, () => {
        try {
          if (state !== generation.state) return undefined;
          admitted = admit(state);
          return state.claim ? undefined : { type: 'claim', holder, leaseMs };
        } catch (error) {
          refusal = { error };
          return undefined;
        }
      });
      if (refusal) throw refusal.error;
      if (!stands) continue;
      if (state.claim?.holder.token === holder.token)
        return { lease: this.#leaseFor(generation, holder.token), admitted: admitted as T };
      if (performance.now() >= deadline)
        throw new ConversationError(
          'busy',
          `Another run of this chat is still in progress after ${waitMs} ms. Try again later, or raise waitMs in openConversations.`,
        );
      await cancellation.sleep(Math.min(delay * (0.5 + Math.random()), deadline - performance.now()));
    }
  }

  /** Deletes the conversation, after waiting for any run to end. */
  async delete(): Promise<void> {
    let lease: Lease | undefined;
    try {
      await this.read();
      if (this.#generation.log.length > 0) ({ lease } = await this.claim(() => undefined, Cancellation.following([])));
    } catch (error) {
      if (!this.#generation.log.damaged) throw error;
    }
    const { number, log, state } = this.#generation;
    try {
      await this.#reach(async () => {
        if (lease || log.damaged) await this.#journal.append(deletionsId(this.#key), number, '');
        if (state.summary) await this.#journal.delete(markerId(this.#key, state.summary.runId));
        // An earlier deletion may have been cut short.
        const { number: latest } = await this.#latest();
        for (let gone = 0; gone < latest; gone++) await this.#journal.delete(logId(this.#key, gone));
      });
    } finally {
      lease?.abandon();
    }
  }

  #leaseFor(generation: Generation, token: string): Lease {
    const { state, log } = generation;
    const own = { token, working: true };
    const marker: Marker = { log: log.id, position: log.length - 1 };
    const write = async (change: ChatChange): Promise<void> => {
      let held = false;
      const stands = await this.#write(generation, () => {
        held = state.claim?.holder.token === token;
        return held ? change : undefined;
      });
      if (held && stands) return;
      const why = `it wrote nothing for longer than leaseMs (${this.#timing.leaseMs} ms)`;
      const fix = "Look for code that blocks the event loop, check your machines' clocks, or raise leaseMs.";
      throw new ConversationError('taken_over', `Another request ended this run, because ${why}. ${fix}`);
    };
    const abandon = (): void => {
      own.working = false;
    };
    const release = async (end: End): Promise<void> => {
      const [before, after] = [state.summary, end.summary];
      const isNew = after !== undefined && after.runId !== before?.runId;
      if (isNew && after.waiting.length > 0)
        await this.#reach(() => this.#journal.append(markerId(this.#key, after.runId), 0, JSON.stringify(marker)));
      await write(end);
      abandon();
      // A marker that is left behind does no harm, and the next list removes it.
      if (isNew && before?.waiting.length)
        await this.#journal.delete(markerId(this.#key, before.runId)).catch(() => {});
    };
    this.#own = own;
    return { state, write, release, abandon };
  }

  #isAbandoned({ claim, lastHeard }: ChatState): boolean {
    if (!claim) return false;
    if (claim.holder.token === this.#own?.token) return !this.#own.working;
    return Date.now() > lastHeard + claim.leaseMs || hasExited(claim.holder);
  }

  async #latest(): Promise<Generation> {
    const { number } = this.#generation;
    const latest = number + (await this.#journal.read(deletionsId(this.#key), number)).length;
    if (latest > this.#generation.number) this.#generation = new Generation(this.#journal, this.#key, latest);
    return this.#generation;
  }

  /**
   * Appends the change that `decide` returns, if any. Resolves to false if the conversation was deleted meanwhile, in
   * which case the entry is deleted too.
   */
  #write(generation: Generation, decide: () => ChatChange | undefined): Promise<boolean> {
    return this.#reach(async () => {
      let wrote = false;
      await generation.log.write(() => {
        const change = decide();
        wrote = change !== undefined;
        return change && writeChatEntry(change);
      });
      if (!wrote || (await this.#latest()) === generation) return true;
      await this.#journal.delete(generation.log.id);
      return false;
    }, generation);
  }

  async #reach<T>(work: () => Promise<T>, generation?: Generation): Promise<T> {
    try {
      return await work();
    } catch (cause) {
      throw generation?.log.damaged
        ? new ConversationError('damaged', messageOf(cause), { cause })
        : asConversationError(cause);
    }
  }
}
