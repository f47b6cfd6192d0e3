// Finds which run resumed which paused run, from the labels that waiting.ts writes.
import type { Database } from './database.js';
import { type Sql, sql } from './sql.js';
import { isUpgraded } from './upgrade.js';
import { IS_CERTAIN, withPauseLabels } from './waiting.js';

const LINKED = `taken.role = 'takes' AND asked.role IN ('asks', 'may-ask') AND later.started_at > paused.started_at
  AND ${IS_CERTAIN}`;

/** The row of the latest paused run that shares a pause label with the run `later`. */
const PAUSE_BEFORE = `(SELECT paused.id FROM labels taken CROSS JOIN labels asked ON asked.label = taken.label
  CROSS JOIN runs paused ON paused.id = asked.run
  WHERE taken.run = later.id AND ${LINKED} ORDER BY paused.started_at DESC LIMIT 1)`;

function rowsOf<Row>(db: Database, query: Sql): Row[] {
  return db.read(() => db.all<Row>(...withPauseLabels(db, isUpgraded(db), query)));
}

/**
 * The runs that resumed a paused run, oldest first. There can be several if the application keeps the messages itself.
 * In a conversation there is one: the next run, whatever its input.
 */
export function resumersOf(db: Database, runId: string, inConversation: boolean): string[] {
  const query = sql`SELECT later.run_id AS id FROM runs paused CROSS JOIN labels asked ON asked.run = paused.id
    CROSS JOIN labels taken ON taken.label = asked.label CROSS JOIN runs later ON later.id = taken.run
    WHERE paused.run_id = ${runId} AND ${[LINKED]}
    GROUP BY later.id ORDER BY later.started_at LIMIT ${inConversation ? 1 : 20}`;
  return rowsOf<{ id: string }>(db, query).map(({ id }) => id);
}

/** The paused run that this run resumed, if it is stored. */
export function pauseBefore(db: Database, runId: string, inConversation: boolean): string | undefined {
  const query = sql`SELECT (SELECT run_id FROM runs WHERE id = ${[PAUSE_BEFORE]}) AS id FROM runs later WHERE run_id = ${runId}`;
  const id = rowsOf<{ id: string | null }>(db, query)[0]?.id;
  return id && resumersOf(db, id, inConversation).includes(runId) ? id : undefined;
}

/** Whether a paused run has been resumed. This stays true after the resuming run is deleted. */
export function wasResumed(db: Database, runId: string): boolean {
  return isUpgraded(db) && db.all('SELECT 1 FROM runs WHERE run_id = ? AND resumed', runId).length > 0;
}

/** Maps the row of each resuming run to the model that asked for its calls before the pause. */
export function modelsBeforePauses(db: Database): Map<number, string> {
  if (!isUpgraded(db) && db.all("SELECT 1 FROM runs WHERE status = 'paused' LIMIT 1").length === 0) return new Map();
  const links = rowsOf<{ later: number; paused: number; model: string | null }>(db, [
    `SELECT later, paused, (SELECT model FROM steps WHERE run = paused AND kind = 'completion' ORDER BY sequence DESC LIMIT 1) AS model
     FROM (SELECT id AS later, started_at, ${PAUSE_BEFORE} AS paused FROM runs later
       WHERE id IN (SELECT run FROM steps INDEXED BY calls_by_tool WHERE tool IS NOT NULL AND model IS NULL) LIMIT -1)
     WHERE paused NOT NULL ORDER BY started_at`,
  ]);
  const models = new Map<number, string>();
  for (const { later, paused, model } of links) {
    // A run that only decides one call, and pauses for the next, asks no model.
    const asker = model ?? models.get(paused);
    if (asker !== undefined) models.set(later, asker);
  }
  return models;
}
