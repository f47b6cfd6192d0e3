import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import { Redactor } from '../../redaction/redaction.js';
import { Database } from '../../store/database.js';
import { redactorFor } from '../../store/file-rules.js';
import { deleteTrees } from '../../store/prune.js';
import { Writer } from '../../store/writer.js';

/** Puts audited episodes in a store. Each method throws a `StoreError` if the file can't be used. */
export class EpisodeSaver {
  saved = 0;
  /** Runs of ours that the store had already. */
  kept = 0;
  readonly #db: Database;
  readonly #writer: Writer;

  constructor(path: string) {
    this.#db = new Database(path, false);
    this.#db.connect();
    this.#writer = new Writer(this.#db, redactorFor(path, new Redactor(undefined)));
  }

  /** A transcript takes the place of its earlier copy, whose findings may differ. A run's own record is never replaced. */
  save(record: RunDiagnostics, isTranscript: boolean): void {
    const db = this.#db;
    db.write(() => {
      const stored = db.all<{ id: number }>('SELECT id FROM runs WHERE run_id = ?', record.runId);
      if (stored.length > 0 && !isTranscript) return this.kept++;
      if (stored.length > 0) deleteTrees(db, stored);
      this.#writer.putTree(record);
      return this.saved++;
    });
  }

  close(): void {
    this.#db.close();
  }
}
