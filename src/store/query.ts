import type { RunDiagnostics, RunMetadata, RunStatus, ToolOutcome } from '../diagnostics/record/types.js';
import { checkKeys, type Keys } from '../values/check-options.js';
import { totalCostFrom } from './costs.js';
import { INTERRUPTED } from './cut-off.js';
import type { Database } from './database.js';
import { callCountOf, costsOf, durationOf, roughCostOf, statusOf, TOKENS } from './figures.js';
import { AGENT_LABEL, aboutFrom, type ConversationFilter } from './labels.js';
import { type ObjectionCounts, objectionCounts } from './objections.js';
import { FilterError, type SortKey, textOf } from './query-values.js';
import { goneWriters } from './read-run.js';
import { columnText } from './rows.js';
import { type RunFilters, runCondition } from './run-conditions.js';
import { allOf, listOf, type Sql, sql } from './sql.js';
import { isUpgraded } from './upgrade.js';

/** Which top-level runs to list. A run must match every field that is given. */
export interface RunQuery {
  /** Runs in which this agent ran: as the first agent, as a sub-agent, or after a handoff. */
  readonly agent?: string | undefined;
  /** Runs with this status. A paused run keeps `paused` after it is resumed, so see `waiting` too. */
  readonly status?: RunStatus | undefined;
  /** If true, runs with a call that still waits for approval. If false, all other runs, including resumed ones. */
  readonly waiting?: boolean | undefined;
  /**
   * Runs that have all of these values, themselves or in a sub-run. Values are compared as text: `12` matches `'12'`.
   */
  readonly metadata?: RunMetadata | undefined;
  /** Runs that belong to this chat or owner, themselves or through a sub-run. */
  readonly conversation?: ConversationFilter | undefined;
  /** Runs that called this tool, themselves or in a sub-run. */
  readonly tool?: string | undefined;
  /** Runs that have a call with this outcome, themselves or in a sub-run. With `tool`, only that tool's calls count. */
  readonly outcome?: ToolOutcome | undefined;
  /**
   * Runs in which a check refused, asked about or noted a call or an answer, including in a sub-run. With `tool`, only
   * that tool's calls count.
   */
  readonly objection?: 'refuse' | 'ask' | 'note' | 'any' | undefined;
  /** Runs that started at or after this time: a `Date`, or milliseconds since the Unix epoch. */
  readonly since?: Date | number | undefined;
  /** Runs that started before this time: a `Date`, or milliseconds since the Unix epoch. */
  readonly until?: Date | number | undefined;
  /** Runs whose id, agent, last user message, answer or error contains this text, ignoring case. */
  readonly search?: string | undefined;
  /**
   * If true, `search` covers the whole record, including arguments and results. That can read the whole file. Defaults
   * to false.
   */
  readonly deep?: boolean | undefined;
  /** The most runs to return. Defaults to 50. */
  readonly limit?: number | undefined;
  /** For the next page, the id of the previous page's last run. If that run is not in the store, the page is empty. */
  readonly after?: string | undefined;
}

/** A summary of a top-level run, as `store.list` returns it. The counts include its sub-runs. */
export interface RunSummary
  extends ObjectionCounts,
    Pick<RunDiagnostics, 'metadata' | 'conversation' | 'resumedRunId'> {
  /** Pass it to `store.get` for the whole record. */
  readonly runId: string;
  /** The agent that the run started with. */
  readonly agentName: string;
  /** It is `interrupted` if the process that was recording the run ended first. */
  readonly status: RunStatus;
  /** When the run started, in milliseconds since the Unix epoch. */
  readonly startedAt: number;
  /** How long the run took. If it has not ended, this is the time up to its last stored activity. */
  readonly durationMs: number;
  /** The number of requests to a model. */
  readonly completionCount: number;
  /** The number of tool calls that ended, or were interrupted by a crash. */
  readonly toolCallCount: number;
  /** The number of calls that were refused, failed, or have an unknown outcome. */
  readonly unsuccessfulCallCount: number;
  /** The number of sub-runs, at any depth. */
  readonly subRunCount: number;
  /** The tokens of all completions. */
  readonly totalTokens: number;
  /** The record's `totalCost`, an exact decimal such as `'0.6'`. Absent if the cost is unknown. */
  readonly totalCost?: string;
  /** The first 200 characters of the last user message. */
  readonly input: string;
  /** The first 200 characters of the answer, or null if there is none. */
  readonly output: string | null;
  /** The first 200 characters of the error message, or null if there is none. */
  readonly error: string | null;
}

/** Which part of a list to give, and in what order. The default is the newest first. */
export interface Paging extends Pick<RunQuery, 'limit' | 'after'> {
  readonly sort?: SortKey | undefined;
  readonly ascending?: boolean | undefined;
}

/** A summary, with the id of its run's row. */
export type FoundRun = RunSummary & { readonly id: number };

type PageRow = Omit<RunSummary, keyof ObjectionCounts> & {
  readonly id: number;
  readonly about: string | null;
  readonly costs: string | null;
};

const QUERY_KEYS: Keys<RunQuery> = {
  agent: 1,
  status: 1,
  waiting: 1,
  metadata: 1,
  conversation: 1,
  tool: 1,
  outcome: 1,
  objection: 1,
  since: 1,
  until: 1,
  search: 1,
  deep: 1,
  limit: 1,
  after: 1,
};

/** An unknown cost comes last, in either order. */
function sortKeyOf(db: Database, { sort = 'started', ascending }: Paging, gone: Sql): Sql {
  const keys: Record<SortKey, Sql> = {
    started: ['started_at'],
    status: statusOf(gone),
    agent: ['lower(agent)'],
    calls: callCountOf(gone),
    tokens: TOKENS,
    cost: sql`coalesce(${roughCostOf(gone, isUpgraded(db))}, ${ascending ? Number.MAX_VALUE : -1})`,
    duration: durationOf(gone, Date.now()),
  };
  return keys[sort];
}

function pageOf(db: Database, condition: Sql, paging: Paging, gone: Sql): PageRow[] {
  const { limit = 50, after, ascending } = paging;
  if (!Number.isSafeInteger(limit) || limit < 1) throw new FilterError('limit', 'a whole number above 0');
  const upgraded = isUpgraded(db);
  const key = sortKeyOf(db, paging, gone);
  const [beyond, way]: [Sql, Sql] = ascending ? [['>'], ['ASC']] : [['<'], ['DESC']];
  const rest = (last: string): Sql => sql`(${key}, id) ${beyond} (SELECT ${key}, id FROM runs WHERE run_id = ${last})`;
  const where = after === undefined ? condition : allOf([condition, rest(textOf('after', after))]);
  return db.all<PageRow>(
    ...sql`WITH page AS MATERIALIZED (
       SELECT id, ${key} AS place FROM runs INDEXED BY runs_by_time WHERE ${where} ORDER BY place ${way}, id ${way} LIMIT ${limit}
     ),
     cut AS MATERIALIZED (
       SELECT run, count(*) AS steps, count(tool) AS calls FROM steps
       WHERE state = 'open' AND run IN (SELECT id FROM runs WHERE writer IN ${gone} AND root IN (SELECT id FROM page))
       GROUP BY run
     )
     SELECT runs.id, runs.run_id AS runId, runs.agent AS agentName, ${statusOf(gone)} AS status, runs.started_at AS startedAt,
       iif(runs.status = 'running', max(below.updated_at), runs.head_at) - runs.started_at AS durationMs,
       sum(below.completions + coalesce(cut.steps - cut.calls, 0)) AS completionCount,
       ${callCountOf(gone)} AS toolCallCount, sum(below.bad_calls + coalesce(cut.calls, 0)) AS unsuccessfulCallCount,
       count(*) - 1 AS subRunCount, ${TOKENS} AS totalTokens, runs.input, runs.output,
       coalesce(runs.error, iif(runs.writer IN ${gone}, ${INTERRUPTED}, NULL)) AS error,
       ${[upgraded ? 'runs.about' : 'NULL']} AS about, ${costsOf(gone, upgraded)} AS costs
     FROM page CROSS JOIN runs ON runs.id = page.id CROSS JOIN runs below ON below.root = page.id
       LEFT JOIN cut ON cut.run = below.id
     GROUP BY page.id ORDER BY place ${way}, page.id ${way}`,
  );
}

/** The top-level runs that match. */
export function findRuns(db: Database, filters: RunFilters, paging: Paging): FoundRun[] {
  const gone = listOf(goneWriters(db));
  const condition = runCondition(db, filters, gone);
  return db.read(() => {
    const page = pageOf(db, condition, paging, gone);
    const countsOf = objectionCounts(
      db,
      page.map(({ id }) => id),
    );
    return page.map(({ about, costs, ...summary }) => ({
      ...summary,
      ...totalCostFrom(costs),
      ...aboutFrom(about),
      ...countsOf(summary.id),
    }));
  });
}

/** The top-level runs that match a caller's query, newest first. */
export function listRuns(db: Database, query: RunQuery): RunSummary[] {
  checkKeys('store.list', query, QUERY_KEYS, 'strict');
  return findRuns(db, query, query).map(({ id: _, ...summary }) => summary);
}

/** Up to `limit` ids that begin with `prefix`, sub-runs' too. */
export function idsStartingWith(db: Database, prefix: string, limit: number): string[] {
  const sql = 'SELECT run_id AS id FROM runs WHERE run_id >= ?1 AND run_id < ?1 || char(1114111) ORDER BY 1 LIMIT ?2';
  return db.all<{ id: string }>(sql, columnText(prefix), limit).map(({ id }) => id);
}

/**
 * Returns up to 500 distinct values of an indexed column that start with `prefix`, with the prefix removed. Each value
 * costs one index look-up, however many rows have it.
 */
function namesIn(db: Database, table: string, column: string, prefix = ''): string[] {
  const next = (above: string): string =>
    `(SELECT min(${column}) FROM ${table} WHERE ${column} > ${above} AND ${column} < ?1 || char(1114111))`;
  const rows = db.all<{ name: string }>(
    `WITH RECURSIVE names (name) AS (SELECT ${next('?1')} UNION ALL SELECT ${next('name')} FROM names WHERE name NOT NULL)
     SELECT name FROM names WHERE name NOT NULL LIMIT 500`,
    prefix,
  );
  return rows.map(({ name }) => name.slice(prefix.length));
}

/** The names of the agents and of the tools on file, in order. */
export function namesOf(db: Database): { readonly agents: readonly string[]; readonly tools: readonly string[] } {
  const receivers = isUpgraded(db) ? namesIn(db, 'labels', 'label', AGENT_LABEL) : [];
  const agents = [...new Set([...namesIn(db, 'runs', 'agent'), ...receivers])].sort();
  return { agents, tools: namesIn(db, 'steps', 'tool') };
}
