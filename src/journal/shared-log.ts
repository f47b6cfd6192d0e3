import { messageOf } from '../values/errors.js';
import type { Journal } from './journal.js';

/** The journal's storage failed. Trying again may help. */
export class JournalError extends Error {
  override readonly name = 'JournalError';

  constructor(cause: unknown) {
    super(`The journal can't be reached: ${messageOf(cause)}`, { cause });
  }
}

/** The entries under one id, which several processes may read and write. Each entry is applied here once, in order. */
export class SharedLog {
  readonly id: string;
  readonly #journal: Journal;
  readonly #apply: (entry: string) => void;
  #length = 0;
  #damage: Error | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** @param apply Applies the next entry. If it throws, the log counts as damaged from then on. */
  constructor(journal: Journal, id: string, apply: (entry: string) => void) {
    this.#journal = journal;
    this.id = id;
    this.#apply = apply;
  }

  /** How many entries have been read. */
  get length(): number {
    return this.#length;
  }

  /** Whether an entry could not be read. */
  get damaged(): boolean {
    return this.#damage !== undefined;
  }

  /** Reads what others have written. */
  refresh(): Promise<void> {
    return this.#inTurn(() => this.#read());
  }

  /**
   * Appends the entry that `decide` returns, if any. If another process has written first, this reads the new entries
   * and calls `decide` again. So an entry is always written on exactly the state that it was decided on.
   */
  write(decide: () => string | undefined): Promise<void> {
    return this.#inTurn(async () => {
      for (let text = decide(); text !== undefined; text = decide()) {
        const [position, entry] = [this.#length, text];
        if (await this.#reach(() => this.#journal.append(this.id, position, entry))) return this.#take(entry);
        await this.#read();
        if (this.#length === position)
          throw new Error(
            `The journal refused entry ${position} of "${this.id}", but has no entry there. A Journal's append must return false only if the position is taken, and read must return every saved entry.`,
          );
      }
    });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const result = this.#queue.then(() => (this.#damage ? Promise.reject(this.#damage) : work()));
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #reach<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await request();
    } catch (cause) {
      throw new JournalError(cause);
    }
  }

  async #read(): Promise<void> {
    for (const text of await this.#reach(() => this.#journal.read(this.id, this.#length))) this.#take(text);
  }

  #take(text: string): void {
    try {
      this.#apply(text);
      this.#length++;
    } catch (cause) {
      const where = `entry ${this.#length} of the journal of "${this.id}"`;
      this.#damage = new TypeError(`Can't read ${where}. ${messageOf(cause)}`, { cause });
      throw this.#damage;
    }
  }
}
