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
  /** This agent ran in it, as the first, as a sub-agent or after a handoff. */
  readonly agent?: string | undefined;
  readonly status?: RunStatus | undefined;
  /** Whether a call in it still waits for approval. A paused run that a later run has resumed does not wait. */
  readonly waiting?: boolean | undefined;
  /** It or a sub-agent has each of these values. They are compared as text, so `12` matches `'12'`. */
  readonly metadata?: RunMetadata | undefined;
  /** It or a sub-agent is a run of this chat, or without `chatId`, of any chat of this owner. */
  readonly conversation?: ConversationFilter | undefined;
  /** It or a sub-agent called this tool. */
  readonly tool?: string | undefined;
  /** It or a sub-agent has a call with this outcome: with `tool`, a call of that tool. */
  readonly outcome?: ToolOutcome | undefined;
  /** A check refused, asked about or noted a call or an answer, in it or in a sub-agent: with `tool`, a call of that tool. */
  readonly objection?: 'refuse' | 'ask' | 'note' | 'any' | undefined;
  /** It started at or after this time: a date, or milliseconds since the Unix epoch. */
  readonly since?: Date | number | undefined;
  /** It started before this time. */
  readonly until?: Date | number | undefined;
  /** Its id, its agent, its last user message, its answer or its error holds this text, in either case. */
  readonly search?: string | undefined;
  /** Makes `search` look through the whole record, arguments and results too. That can read the whole file. */
  readonly deep?: boolean | undefined;
  /** How many to give, newest first. The default is 50. */
  readonly limit?: number | undefined;
  /** The id of the last run of the page before, to go on from there. */
  readonly after?: string | undefined;
}

/** A top-level run in brief. The counts take in its sub-agents. */
export interface RunSummary
  extends ObjectionCounts,
    Pick<RunDiagnostics, 'metadata' | 'conversation' | 'resumedRunId'> {
  readonly runId: string;
  readonly agentName: string;
  readonly status: RunStatus;
  /** Milliseconds since the Unix epoch. */
  readonly startedAt: number;
  /** For a run that has not ended, until the last thing on file. */
  readonly durationMs: number;
  readonly completionCount: number;
  readonly toolCallCount: number;
  /** The calls that were refused, failed, or have an unknown outcome. */
  readonly unsuccessfulCallCount: number;
  readonly subRunCount: number;
  readonly totalTokens: number;
  /** Present if it is known: the record's `totalCost`, an exact decimal such as `'0.6'`. */
  readonly totalCost?: string;
  /** The first 200 characters of the last user message. `output` and `error` are as short. */
  readonly input: string;
  readonly output: string | null;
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

/** Up to 500 values of an indexed column that begin with `prefix`, without it. Each costs one look-up, however many rows it has. */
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
