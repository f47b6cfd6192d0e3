// Stores which earlier runs each run was given as its `history`, because a saved record leaves that out. The ids are a
// shared list (see shared-lists.ts), since each run of a chat has the previous run's history plus one more id.
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import type { Database } from './database.js';
import { HISTORY, listUsedBy, putList, readList, runsUsing, treeOf } from './shared-lists.js';
import { sql } from './sql.js';
import { isUpgraded } from './upgrade.js';

interface Item {
  readonly runId: string;
}

/** Reusing one item for each run means that it is hashed only once. */
const items = new WeakMap<RunDiagnostics, Item>();

function itemFor(run: RunDiagnostics): Item {
  const item = items.get(run) ?? { runId: run.runId };
  items.set(run, item);
  return item;
}

/** Notes a run's history, unless it is on file. The caller opens the transaction. */
export function putHistory(db: Database, id: number, { history }: RunDiagnostics): void {
  if (history.length > 0 && !listUsedBy(db, id, HISTORY)) putList(db, id, HISTORY, treeOf(history.map(itemFor)));
}

/** The ids of a run's history, oldest first. Some of those runs may not be on file. */
export function historyIdsOf(db: Database, runId: string): string[] {
  const [run] = isUpgraded(db) ? db.all<{ id: number }>('SELECT id FROM runs WHERE run_id = ?', runId) : [];
  const list = run && listUsedBy(db, run.id, HISTORY);
  return list ? readList<Item>(db, list.digest).map((item) => item.runId) : [];
}

/** The ids of the runs that have this one in their history, in no order. */
export function laterIdsOf(db: Database, runId: string): string[] {
  if (!isUpgraded(db)) return [];
  const using = runsUsing(sql`digest = ${treeOf([{ runId }])?.digest as string}`);
  return db
    .all<{ id: string }>(
      ...sql`SELECT run_id AS id FROM (${using}) JOIN runs ON runs.id = run WHERE sequence = ${HISTORY}`,
    )
    .map(({ id }) => id);
}
