import { reviveDiagnostics, reviveLog } from '../diagnostics/json/revive-record.js';
import { type Entry, readEntry, type Start, writeEntry } from './entry-format.js';
import type { Journal } from './journal.js';
import { JournaledRun } from './journaled-run.js';
import { patientJournal } from './patient-journal.js';
import { SharedLog } from './shared-log.js';

/** One durable run's journal, as far as this process has read it. Each entry is read and revived once. */
export class RunJournal {
  readonly id: string;
  readonly #log: SharedLog;
  #head: { readonly start: Start; readonly root: JournaledRun } | undefined;

  constructor(journal: Journal, id: string) {
    this.#log = new SharedLog(patientJournal(journal), id, (text) => this.#apply(readEntry(text)));
    this.id = id;
  }

  /** Whether the journal had any entry, when it was last read. */
  get exists(): boolean {
    return this.#head !== undefined;
  }

  /** What the client asked for, and the top run. */
  get head(): { readonly start: Start; readonly root: JournaledRun } {
    if (this.#head) return this.#head;
    throw new Error(
      `The journal has no run with the id "${this.id}". Check the id, and that the client and the workers use the same journal.`,
    );
  }

  /** Reads what others have written. */
  refresh(): Promise<void> {
    return this.#log.refresh();
  }

  /** Appends the entry that `decide` returns, if any. It calls `decide` again if another process has written first. */
  write(decide: () => Entry | undefined): Promise<void> {
    return this.#log.write(() => {
      const entry = decide();
      return entry && writeEntry(entry);
    });
  }

  #apply({ runId, changes }: Entry): void {
    for (const change of changes) {
      if (change.type === 'start') this.#start(change);
      else (this.head.root.tree.get(runId) as JournaledRun).apply(change);
    }
  }

  #start(start: Start): void {
    const history = start.history.map((saved) => reviveDiagnostics(saved));
    this.#head = { start, root: new JournaledRun(reviveLog(start.run, undefined, history), start) };
  }
}
