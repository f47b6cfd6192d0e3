import type { Database } from './database.js';
import { conversationLabel, isConversationFilter, LABELLED } from './labels.js';
import { goneWriters } from './read-run.js';
import { columnText } from './rows.js';
import { releasePieces, strayPieces } from './shared-lists.js';
import type { Sql } from './sql.js';
import { StoreError } from './store-error.js';
import { upgrade } from './upgrade.js';
import { waitingRoots } from './waiting.js';

const BATCH = 200;
const LISTED = '(SELECT value FROM json_each(?))';

/** 16 MiB. `prune` does not erase leftovers in a larger file, because that would block other processes for too long. */
const MAX_ERASED_PAGES = 4096;

/** Deletes top-level runs, with all below them. The caller opens the transaction. */
export function deleteTrees(db: Database, roots: readonly { readonly id: number }[]): void {
  upgrade(db);
  const ids = JSON.stringify(roots.map(({ id }) => id));
  const parts = `SELECT id FROM runs WHERE root IN ${LISTED}`;
  const pieces = db.all<{ id: number }>(`SELECT piece AS id FROM piece_uses WHERE run IN (${parts})`, ids);
  db.run(`DELETE FROM steps WHERE run IN (${parts})`, ids);
  db.run(`DELETE FROM heads WHERE run IN (${parts})`, ids);
  db.run(`DELETE FROM runs WHERE id IN (${parts})`, ids);
  releasePieces(db, pieces);
}

/** Deletes the top-level runs that meet a condition, unless a live process is recording in them. */
function deleteWhere(db: Database, [where, ...values]: Sql): number {
  const gone = JSON.stringify(goneWriters(db));
  let deleted = 0;
  db.writeInTurns(() => {
    upgrade(db);
    const roots = db.all<{ id: number }>(
      `SELECT id FROM runs WHERE id = root AND ${where} AND NOT EXISTS (
         SELECT 1 FROM runs part WHERE part.root = runs.id AND part.writer NOT NULL AND part.writer NOT IN ${LISTED})
       LIMIT ${BATCH}`,
      ...values,
      gone,
    );
    deleteTrees(db, roots);
    deleted += roots.length;
    return roots.length === BATCH;
  });
  const strays = strayPieces(db);
  if (strays.length > 0) db.write(() => releasePieces(db, strays));
  return deleted;
}

/** Deletes each tree of runs in which nothing has happened since `time`, unless a live process is recording it. */
export function pruneBefore(db: Database, time: number, includeWaiting: boolean): number {
  const idle = 'started_at < ? AND NOT EXISTS (SELECT 1 FROM runs part WHERE part.root = runs.id AND updated_at >= ?)';
  const [waiting, ...values] = waitingRoots(db, true);
  const deleted = deleteWhere(
    db,
    includeWaiting ? [idle, time, time] : [`${idle} AND +id NOT IN (${waiting})`, time, time, ...values],
  );
  if (deleted === 0) return 0;
  db.compact();
  const [pages] = db.all<{ page_count: number }>('PRAGMA page_count');
  try {
    if (pages && pages.page_count <= MAX_ERASED_PAGES) db.erase();
  } catch (error) {
    // Pruning is the cure for a full disk, so it must succeed even if a full disk or a reader prevents the erasing.
    if (!(error instanceof StoreError) || error.code === 'damaged') throw error;
  }
  return deleted;
}

function chosenBy(db: Database, targets: readonly unknown[]): Sql {
  if (!targets.every((target) => typeof target === 'string' || isConversationFilter(target)))
    throw new TypeError(
      "store.delete takes a run's id, { ownerId }, { ownerId, chatId }, or an array of these. Every id must be a string.",
    );
  const ids = JSON.stringify(targets.filter((target) => typeof target === 'string').map(columnText));
  const labels = JSON.stringify(targets.filter(isConversationFilter).map(conversationLabel));
  const [inner] = db.all<{ id: string; top: string }>(
    `SELECT part.run_id AS id, top.run_id AS top FROM runs part JOIN runs top ON top.id = part.root
     WHERE part.run_id IN ${LISTED} AND top.run_id NOT IN ${LISTED}`,
    ids,
    ids,
  );
  if (inner)
    throw new TypeError(
      `Run ${inner.id} is a part of run ${inner.top}, and can't be deleted by itself. Delete the top-level run, ${inner.top}.`,
    );
  const labelled = `SELECT root FROM ${LABELLED.all} WHERE label IN ${LISTED} AND role = 'has'`;
  return [`id IN (SELECT id FROM runs WHERE run_id IN ${LISTED} UNION ${labelled})`, ids, labels];
}

/**
 * Deletes top-level runs by id or by conversation, and erases their text from the files. It erases even if no run
 * matches, so that calling it again finishes an attempt that failed half-way.
 */
export function deleteRuns(db: Database, targets: readonly unknown[]): number {
  const chosen = chosenBy(db, targets);
  const deleted = deleteWhere(db, chosen);
  const [where, ...values] = chosen;
  const [live] = db.all<{ id: string }>(`SELECT run_id AS id FROM runs WHERE ${where} LIMIT 1`, ...values);
  try {
    db.compact();
    db.erase();
  } catch (cause) {
    if (!(cause instanceof StoreError)) throw cause;
    throw new StoreError(cause.code, db.path, 'the runs are deleted, but their text is still in the files', { cause });
  }
  if (live)
    throw new Error(
      `Run ${live.id} is still being recorded, so it was not deleted. Try again when it has ended. The matching runs that had ended were deleted.`,
    );
  return deleted;
}
