import { reviveDiagnostics, reviveLog } from '../diagnostics/json/revive-record.js';
import { messageOf } from '../values/errors.js';
import { type Entry, readEntry, type Start, writeEntry } from './entry-format.js';
import type { Journal } from './journal.js';
import { JournaledRun } from './journaled-run.js';

/** The journal's storage failed. Trying again may help. */
export class JournalError extends Error {
  override readonly name = 'JournalError';

  constructor(cause: unknown) {
    super(`The journal can't be reached: ${messageOf(cause)}`, { cause });
  }
}

/** One journal as far as this process has read it. Each entry is read and revived once. */
export class RunJournal {
  readonly id: string;
  readonly #journal: Journal;
  #length = 0;
  #head: { readonly start: Start; readonly root: JournaledRun } | undefined;
  #damage: Error | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(journal: Journal, id: string) {
    this.#journal = journal;
    this.id = id;
  }

  /** Whether the journal had any entry, when it was last read. */
  get exists(): boolean {
    return this.#head !== undefined;
  }

  /** What the client asked for, and the top run. */
  get head(): { readonly start: Start; readonly root: JournaledRun } {
    if (this.#head) return this.#head;
    throw new Error(`The journal has no run with the id "${this.id}".`);
  }

  /** Reads what others have written. */
  refresh(): Promise<void> {
    return this.#inTurn(() => this.#read());
  }

  /**
   * Appends what `decide` gives, if anything. When another process has written first, it reads that and asks again.
   * So an entry is only ever written on the very state that it was decided on.
   */
  write(decide: () => Entry | undefined): Promise<void> {
    return this.#inTurn(async () => {
      for (let entry = decide(); entry; entry = decide()) {
        const text = writeEntry(entry);
        const position = this.#length;
        if (await this.#reach(() => this.#journal.append(this.id, position, text))) return this.#apply(text);
        await this.#read();
        if (this.#length === position)
          throw new Error(`The journal refused entry ${position} of "${this.id}", and does not have one.`);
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
    for (const text of await this.#reach(() => this.#journal.read(this.id, this.#length))) this.#apply(text);
  }

  #apply(text: string): void {
    try {
      const { runId, changes } = readEntry(text);
      for (const change of changes) {
        if (change.type === 'start') this.#start(change);
        else (this.head.root.tree.get(runId) as JournaledRun).apply(change);
      }
      this.#length++;
    } catch (cause) {
      const where = `entry ${this.#length} of the journal of "${this.id}"`;
      this.#damage = new TypeError(`Can't read ${where}. ${messageOf(cause)}`, { cause });
      throw this.#damage;
    }
  }

  #start(start: Start): void {
    const history = start.history.map((saved) => reviveDiagnostics(saved));
    this.#head = { start, root: new JournaledRun(reviveLog(start.run, undefined, history), start) };
  }
}
