// A row of `runs` holds what that run's own completions cost, as exact text, or NULL if that is unknown.
import { addAmounts, sumAmounts } from '../values/amounts.js';
import type { Database } from './database.js';
import { type Sql, sql } from './sql.js';

/** A run's own cost once one more completion is on file. */
export function ownCostWith(db: Database, id: number, added: string | null): string | null {
  if (added === null) return null;
  const before = db.all<{ cost: string | null }>('SELECT cost FROM runs WHERE id = ?', id)[0]?.cost;
  return before ? addAmounts(before, added) : null;
}

/**
 * SQL condition: the cost of the run in the row `part` is known.
 * @param gone The writers that have ended. Their unfinished runs are interrupted.
 */
export function isCostKnown(gone: Sql): Sql {
  return sql`part.cost NOT NULL AND part.status <> 'interrupted' AND coalesce(part.writer, '') NOT IN ${gone}`;
}

/** A summary's `totalCost`. It is added up here, since SQLite would round it. */
export function totalCostFrom(costs: string | null): { readonly totalCost?: string } {
  return costs === null ? {} : { totalCost: sumAmounts(costs.split(',')) };
}
