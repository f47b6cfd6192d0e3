import type { Database } from './database.js';
import { goneWriters } from './read-run.js';

const BATCH = 200;

/** Deletes top-level runs, with all below them. The caller opens the transaction. */
export function deleteTrees(db: Database, roots: readonly { readonly id: number }[]): void {
  const ids = JSON.stringify(roots.map(({ id }) => id));
  const parts = 'SELECT id FROM runs WHERE root IN (SELECT value FROM json_each(?))';
  db.run(`DELETE FROM steps WHERE run IN (${parts})`, ids);
  db.run(`DELETE FROM heads WHERE run IN (${parts})`, ids);
  db.run(`DELETE FROM runs WHERE id IN (${parts})`, ids);
}

/** Deletes each tree of runs in which nothing has happened since `time`, unless a live process is recording it. */
export function pruneBefore(db: Database, time: number): number {
  const gone = JSON.stringify(goneWriters(db));
  let deleted = 0;
  db.writeInTurns(() => {
    const roots = db.all<{ id: number }>(
      `SELECT id FROM runs WHERE id = root AND started_at < ?1 AND NOT EXISTS (
         SELECT 1 FROM runs part WHERE part.root = runs.id AND (
           part.updated_at >= ?1 OR part.writer NOT NULL AND part.writer NOT IN (SELECT value FROM json_each(?2))))
       LIMIT ${BATCH}`,
      time,
      gone,
    );
    deleteTrees(db, roots);
    deleted += roots.length;
    return roots.length === BATCH;
  });
  if (deleted > 0) db.compact();
  return deleted;
}
