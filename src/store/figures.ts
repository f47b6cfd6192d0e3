// SQL expressions for the figures of a top-level run, including its sub-runs, on its row of `runs`. The list of runs
// sorts by them and adds them up. `gone` is the list of writers that have ended.
import { isCostKnown } from './costs.js';
import { type Sql, sql } from './sql.js';

const overTree = (aggregate: Sql): Sql => sql`(SELECT ${aggregate} FROM runs part WHERE part.root = runs.id)`;

export const TOKENS: Sql = overTree(['sum(part.tokens)']);

export function statusOf(gone: Sql): Sql {
  return sql`iif(runs.writer IN ${gone}, 'interrupted', runs.status)`;
}

/** A running run's duration is measured up to `now`, and an interrupted run's up to its last write. */
export function durationOf(gone: Sql, now: number): Sql {
  const unfinished = sql`iif(runs.writer IN ${gone}, ${overTree(['max(part.updated_at)'])}, ${now})`;
  return sql`(iif(runs.status = 'running', ${unfinished}, runs.head_at) - runs.started_at)`;
}

/** The costs of its runs as exact text, with commas between. NULL if any is unknown. */
export function costsOf(gone: Sql, upgraded: boolean): Sql {
  return upgraded ? overTree(sql`iif(min(${isCostKnown(gone)}), group_concat(part.cost), NULL)`) : ['NULL'];
}

/** Its cost, rounded, to sort by. NULL if it is unknown. */
export function roughCostOf(gone: Sql, upgraded: boolean): Sql {
  return upgraded ? overTree(sql`iif(min(${isCostKnown(gone)}), total(part.cost), NULL)`) : ['NULL'];
}

/** Its calls that have ended, or were cut off. */
export function callCountOf(gone: Sql): Sql {
  const open = "(SELECT count(tool) FROM steps WHERE run = part.id AND state = 'open')";
  return overTree(sql`sum(part.calls + iif(part.writer IN ${gone}, ${[open]}, 0))`);
}
