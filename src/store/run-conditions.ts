// A query's filters, as a condition on the table `runs`.
import { callsOfTree } from './calls.js';
import type { Database } from './database.js';
import { agentLabel, LABELLED, labelConditions } from './labels.js';
import { KINDS, objectionMatches } from './objections.js';
import type { RunQuery } from './query.js';
import { FilterError, OBJECTIONS, oneOf, STATUSES, textOf, timeConditions } from './query-values.js';
import { searchCondition } from './search.js';
import { allOf, anyOf, type Sql, sql } from './sql.js';
import { isUpgraded } from './upgrade.js';
import { waitingRoots } from './waiting.js';

/** Which top-level runs to take. The viewer has one filter more than `store.list`. */
export interface RunFilters extends Omit<RunQuery, 'limit' | 'after'> {
  /** A run in it paused, and nothing in it waits any more. */
  readonly decided?: boolean | undefined;
}

const FEW_MATCHES = 2000;

function statusCondition(status: string, gone: Sql): Sql {
  if (status === 'running') return sql`status = 'running' AND coalesce(writer, '') NOT IN ${gone}`;
  return status === 'interrupted' ? sql`status = ${status} OR writer IN ${gone}` : sql`status = ${status}`;
}

/**
 * SQL condition: a run's tree has a row that meets `condition`. With few matches, it is quickest to collect them all
 * from the table `all`. With many, it is quicker to test runs from the newest, in the table `byRoot`, until a page is
 * full.
 */
function treeHas(db: Database, condition: Sql, all: string, byRoot: string): Sql {
  const matches = sql`SELECT root FROM ${[all]} WHERE ${condition}`;
  if (db.all(...sql`${matches} LIMIT 1 OFFSET ${FEW_MATCHES}`).length === 0) return sql`+id IN (${matches})`;
  return sql`EXISTS (SELECT 1 FROM ${[byRoot]} WHERE root = runs.id AND ${condition})`;
}

function objectionCondition(db: Database, objection: string, tool: string | undefined): Sql {
  const kinds = KINDS.filter((kind) => objection === 'any' || objection === kind);
  const places = objectionMatches(kinds, tool === undefined ? undefined : textOf('tool', tool));
  return anyOf(places.map(({ from, where, values }) => treeHas(db, [where, ...values], from, from)));
}

function waitingCondition(db: Database, waiting: boolean): Sql {
  if (typeof waiting !== 'boolean') throw new FilterError('waiting', 'true or false');
  return sql`+id ${[waiting ? 'IN' : 'NOT IN']} (${waitingRoots(db, isUpgraded(db))})`;
}

function agentCondition(db: Database, agent: string): Sql {
  const ran = sql`SELECT root FROM runs WHERE agent = ${agent}`;
  const tookOver = sql`UNION ALL SELECT root FROM ${[LABELLED.all]} WHERE label = ${agentLabel(agent)}`;
  return sql`+id IN (${ran} ${isUpgraded(db) ? tookOver : ['']})`;
}

/**
 * SQL condition: a row of `runs` is a top-level run that matches the filters.
 * @param gone The list of the writers that have ended.
 * @throws FilterError if a filter's value is invalid.
 */
export function runCondition(db: Database, filters: RunFilters, gone: Sql): Sql {
  const { agent, status, waiting, decided, tool, outcome, objection, search, deep } = filters;
  const conditions: Sql[] = [['id = root'], ...timeConditions(filters)];
  if (agent !== undefined) conditions.push(agentCondition(db, textOf('agent', agent)));
  for (const label of labelConditions(filters))
    conditions.push(isUpgraded(db) ? treeHas(db, label, LABELLED.all, LABELLED.byRoot) : ['false']);
  if (waiting !== undefined) conditions.push(waitingCondition(db, waiting));
  if (decided) conditions.push(["+id IN (SELECT root FROM runs WHERE status = 'paused')"], waitingCondition(db, false));
  if (status !== undefined) conditions.push(statusCondition(oneOf('status', status, STATUSES), gone));
  if (objection !== undefined) conditions.push(objectionCondition(db, oneOf('objection', objection, OBJECTIONS), tool));
  if (outcome !== undefined || (tool !== undefined && objection === undefined)) {
    const calls = callsOfTree({ tool, outcome }, gone);
    conditions.push(treeHas(db, calls, 'steps INDEXED BY calls_by_tool', 'steps INDEXED BY calls_by_root'));
  }
  if (search) conditions.push(searchCondition(db, textOf('search', search), deep));
  return allOf(conditions);
}
