import { sumAmounts } from '../values/amounts.js';
import type { Database } from './database.js';
import { costsOf, durationOf, statusOf, TOKENS } from './figures.js';
import { goneWriters } from './read-run.js';
import { type RunFilters, runCondition } from './run-conditions.js';
import { listOf, type Sql, sql } from './sql.js';
import { isUpgraded } from './upgrade.js';

/** The totals of some top-level runs, including their sub-runs. */
export interface Totals {
  readonly runs: number;
  /** Those that failed or were interrupted. */
  readonly failures: number;
  readonly tokens: number;
  /** The exact cost of those whose cost is known. */
  readonly cost: string;
  /** Those whose cost is unknown. */
  readonly unpriced: number;
  readonly durationMs: number;
}

/** Totals, and the same for each period in which a run started. */
export interface TotalsOverTime extends Totals {
  readonly periodMs: number;
  /** Oldest first. */
  readonly periods: readonly (Totals & { readonly start: number })[];
}

type Row = Omit<Totals, 'cost'> & { readonly costs: string | null };

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const PERIODS = [
  ...[1000, 5000, 15_000],
  ...[1, 5, 15, 30].map((count) => count * MINUTE),
  ...[1, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 30, 365].map((count) => count * DAY),
];
const MOST_PERIODS = 60;

const SUMS = `count(*) AS runs, total(status IN ('failed', 'interrupted')) AS failures, total(tokens) AS tokens,
  group_concat(costs) AS costs, total(costs IS NULL) AS unpriced, total(duration) AS durationMs`;

function found(db: Database, condition: Sql, gone: Sql): Sql {
  return sql`WITH found AS MATERIALIZED (
    SELECT started_at, ${statusOf(gone)} AS status, ${TOKENS} AS tokens, ${costsOf(gone, isUpgraded(db))} AS costs,
      ${durationOf(gone, Date.now())} AS duration
    FROM runs WHERE ${condition})`;
}

function totalsFrom<Each extends Row>({ costs, ...row }: Each): Omit<Each, 'costs'> & Pick<Totals, 'cost'> {
  return { ...row, cost: sumAmounts(costs?.split(',') ?? []) };
}

/** The totals of the runs with these rows. A sub-run counts as the top-level run above it. */
export function totalsOfRows(db: Database, ids: readonly number[], gone: readonly string[]): Totals {
  const condition = sql`id IN (SELECT root FROM runs WHERE id IN ${listOf(ids)})`;
  return totalsFrom(db.all<Row>(...sql`${found(db, condition, listOf(gone))} SELECT ${[SUMS]} FROM found`)[0] as Row);
}

/** The totals of the top-level runs that match. Periods start at round local times, by today's UTC offset. */
export function totalsOf(db: Database, filters: RunFilters): TotalsOverTime {
  const gone = listOf(goneWriters(db));
  const offset = new Date().getTimezoneOffset() * MINUTE;
  const rows = db.all<Row & { start: number; periodMs: number }>(
    ...sql`${found(db, runCondition(db, filters, gone), gone)},
    period (ms) AS MATERIALIZED (
      SELECT coalesce(min(value), ${PERIODS.at(-1) as number}) FROM json_each(${JSON.stringify(PERIODS)})
      WHERE value * ${MOST_PERIODS} > (SELECT max(started_at) - min(started_at) FROM found))
    SELECT floor((started_at - ${offset}) / ms) * ms + ${offset} AS start, ms AS periodMs, ${[SUMS]}
    FROM period, found GROUP BY 1 ORDER BY 1`,
  );
  const periods = rows.map(({ periodMs: _, ...row }) => totalsFrom(row));
  const sum = (key: Exclude<keyof Totals, 'cost'>): number => periods.reduce((total, each) => total + each[key], 0);
  return {
    runs: sum('runs'),
    failures: sum('failures'),
    tokens: sum('tokens'),
    cost: sumAmounts(periods.map(({ cost }) => cost)),
    unpriced: sum('unpriced'),
    durationMs: sum('durationMs'),
    periodMs: rows[0]?.periodMs ?? MINUTE,
    periods,
  };
}
