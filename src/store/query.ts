import type { RunDiagnostics, RunMetadata, RunStatus, ToolOutcome } from '../diagnostics/record/types.js';
import { checkKeys, type Keys } from '../values/check-options.js';
import { totalCostFrom, treeCosts } from './costs.js';
import { INTERRUPTED } from './cut-off.js';
import type { Database, SqlValue } from './database.js';
import { aboutFrom, type ConversationFilter, LABELLED, labelConditions } from './labels.js';
import { KINDS, type ObjectionCounts, objectionCounts, objectionMatches } from './objections.js';
import { FilterError, OBJECTIONS, OUTCOMES, STATUSES } from './query-values.js';
import { goneWriters } from './read-run.js';
import { columnText } from './rows.js';
import { rootsUsing } from './shared-lists.js';
import { isUpgraded } from './upgrade.js';
import { waitingRoots } from './waiting.js';

/** Which top-level runs to list. A run must match every field that is given. */
export interface RunQuery {
  /** It is a run of this agent, or has one below it. */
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
  /** Its summary's id, agent, input, output or error holds this text. ASCII letters match in either case. */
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

/** A piece of a WHERE clause, and the values for its `?`s. */
export type Condition = readonly [sql: string, ...values: SqlValue[]];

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
const FEW_MATCHES = 2000;
const GONE = '(SELECT value FROM json_each(?))';

/** A time that a caller gave, as milliseconds since the Unix epoch. */
function timeOf(name: string, time: Date | number): number {
  const ms = time instanceof Date ? time.getTime() : time;
  if (!Number.isFinite(ms)) throw new FilterError(name, 'a valid Date, or milliseconds since 1970');
  return ms;
}

function oneOf(name: string, value: string, allowed: readonly string[]): string {
  if (!allowed.includes(value)) throw new FilterError(name, `one of: ${allowed.join(', ')}`);
  return value;
}

function text(name: string, value: string): string {
  if (typeof value !== 'string') throw new FilterError(name, 'a string');
  return columnText(value);
}

/** The conditions on `agent`, `since` and `until`, for a table with `root` and `started_at`. */
export function scopeConditions({ agent, since, until }: RunQuery): Condition[] {
  const conditions: Condition[] = [];
  if (agent !== undefined) conditions.push(['+root IN (SELECT root FROM runs WHERE agent = ?)', text('agent', agent)]);
  if (since !== undefined) conditions.push(['started_at >= ?', timeOf('since', since)]);
  if (until !== undefined) conditions.push(['started_at < ?', timeOf('until', until)]);
  return conditions;
}

function joined(conditions: readonly Condition[], by: 'AND' | 'OR'): Condition {
  return [conditions.map(([sql]) => `(${sql})`).join(` ${by} `), ...conditions.flatMap(([, ...values]) => values)];
}

/** Joins conditions into one. */
export function allOf(conditions: readonly Condition[]): Condition {
  return joined(conditions, 'AND');
}

function statusCondition(status: string, gone: string): Condition {
  if (status === 'running') return [`status = 'running' AND coalesce(writer, '') NOT IN ${GONE}`, gone];
  return status === 'interrupted' ? [`status = ? OR writer IN ${GONE}`, status, gone] : ['status = ?', status];
}

/**
 * That a run's tree has a row which meets a condition. Few matches are quickest gathered, from the table `all`.
 * Where there are many, trying runs from the newest in the table `byRoot` soon fills a page.
 */
function treeHas(db: Database, [sql, ...values]: Condition, all: string, byRoot: string): Condition {
  const matches = `SELECT root FROM ${all} WHERE ${sql}`;
  if (db.all(`${matches} LIMIT 1 OFFSET ${FEW_MATCHES}`, ...values).length === 0)
    return [`+id IN (${matches})`, ...values];
  return [`EXISTS (SELECT 1 FROM ${byRoot} WHERE root = runs.id AND ${sql})`, ...values];
}

function objectionCondition(db: Database, objection: string, tool: string | undefined): Condition {
  const kinds = KINDS.filter((kind) => objection === 'any' || objection === kind);
  const places = objectionMatches(kinds, tool === undefined ? undefined : text('tool', tool));
  return joined(
    places.map(({ from, where, values }) => treeHas(db, [where, ...values], from, from)),
    'OR',
  );
}

function callCondition(db: Database, { tool, outcome }: RunQuery, gone: string): Condition {
  const conditions: Condition[] = [tool === undefined ? ['tool IS NOT NULL'] : ['tool = ?', text('tool', tool)]];
  if (outcome !== undefined) {
    oneOf('outcome', outcome, OUTCOMES);
    const cutOff = `state = 'open' AND run IN (SELECT id FROM runs WHERE writer IN ${GONE})`;
    conditions.push(outcome === 'unknown' ? [`state = 'unknown' OR ${cutOff}`, gone] : ['state = ?', outcome]);
  }
  return treeHas(db, allOf(conditions), 'steps INDEXED BY calls_by_tool', 'steps INDEXED BY calls_by_root');
}

function waitingCondition(db: Database, waiting: boolean): Condition {
  if (typeof waiting !== 'boolean') throw new FilterError('waiting', 'true or false');
  const [sql, ...values] = waitingRoots(db, isUpgraded(db));
  return [`+id ${waiting ? 'IN' : 'NOT IN'} (${sql})`, ...values];
}

function searchCondition(db: Database, search: string, deep: boolean | undefined): Condition {
  const holding = (part: string): string => `%${part.replace(/[\\%_]/g, '\\$&')}%`;
  const like = (column: string): string => `${column} LIKE ? ESCAPE '\\'`;
  const columns = ['run_id', 'agent', 'input', 'output', 'error'];
  const inSummary = columns.map(like).join(' OR ');
  const patterns = columns.map(() => holding(text('search', search)));
  if (!deep) return [inSummary, ...patterns];
  const within = (table: string): string =>
    `EXISTS (SELECT 1 FROM runs part JOIN ${table} ON run = part.id WHERE part.root = runs.id AND ${like('json')})`;
  const escaped = holding(JSON.stringify(search).slice(1, -1));
  const places = [
    within('heads'),
    within('steps'),
    ...(isUpgraded(db) ? [`+id IN (${rootsUsing(like('json'))})`] : []),
  ];
  return [[inSummary, ...places].join(' OR '), ...patterns, ...places.map(() => escaped)];
}

function conditionOf(db: Database, query: RunQuery, gone: string): Condition {
  const { status, waiting, tool, outcome, objection, search, deep, after } = query;
  const conditions: Condition[] = [['id = root'], ...scopeConditions(query)];
  for (const label of labelConditions(query))
    conditions.push(isUpgraded(db) ? treeHas(db, label, LABELLED.all, LABELLED.byRoot) : ['false']);
  if (waiting !== undefined) conditions.push(waitingCondition(db, waiting));
  if (status !== undefined) conditions.push(statusCondition(oneOf('status', status, STATUSES), gone));
  if (objection !== undefined) conditions.push(objectionCondition(db, oneOf('objection', objection, OBJECTIONS), tool));
  if (outcome !== undefined || (tool !== undefined && objection === undefined))
    conditions.push(callCondition(db, query, gone));
  if (search) conditions.push(searchCondition(db, search, deep));
  if (after !== undefined) {
    conditions.push(['(started_at, id) < (SELECT started_at, id FROM runs WHERE run_id = ?)', text('after', after)]);
  }
  return allOf(conditions);
}

/** The top-level runs that match, newest first. */
export function listRuns(db: Database, query: RunQuery): RunSummary[] {
  checkKeys('store.list', query, QUERY_KEYS, 'strict');
  const { limit = 50 } = query;
  if (!Number.isSafeInteger(limit) || limit < 1) throw new FilterError('limit', 'a whole number above 0');
  const gone = JSON.stringify(goneWriters(db));
  const condition = conditionOf(db, query, gone);
  return db.read(() => {
    const page = pageOf(db, condition, limit, gone);
    const countsOf = objectionCounts(
      db,
      page.map(({ id }) => id),
    );
    return page.map(({ id, about, costs, ...summary }) => ({
      ...summary,
      ...totalCostFrom(costs),
      ...aboutFrom(about),
      ...countsOf(id),
    }));
  });
}

function pageOf(db: Database, [where, ...values]: Condition, limit: number, gone: string): PageRow[] {
  const upgraded = isUpgraded(db);
  return db.all<PageRow>(
    `WITH page AS MATERIALIZED (
       SELECT * FROM runs INDEXED BY runs_by_time WHERE ${where} ORDER BY started_at DESC, id DESC LIMIT ?
     ),
     cut AS MATERIALIZED (
       SELECT run, count(*) AS steps, count(tool) AS calls FROM steps
       WHERE state = 'open' AND run IN (SELECT id FROM runs WHERE writer IN ${GONE} AND root IN (SELECT id FROM page))
       GROUP BY run
     )
     SELECT page.id, page.run_id AS runId, page.agent AS agentName,
       iif(page.writer IN ${GONE}, 'interrupted', page.status) AS status, page.started_at AS startedAt,
       iif(page.status = 'running', max(part.updated_at), page.head_at) - page.started_at AS durationMs,
       sum(part.completions + coalesce(cut.steps - cut.calls, 0)) AS completionCount,
       sum(part.calls + coalesce(cut.calls, 0)) AS toolCallCount,
       sum(part.bad_calls + coalesce(cut.calls, 0)) AS unsuccessfulCallCount,
       count(*) - 1 AS subRunCount, sum(part.tokens) AS totalTokens, page.input, page.output,
       coalesce(page.error, iif(page.writer IN ${GONE}, ?, NULL)) AS error,
       ${upgraded ? 'page.about' : 'NULL'} AS about, ${upgraded ? treeCosts(GONE) : 'NULL'} AS costs
     FROM page CROSS JOIN runs part ON part.root = page.id LEFT JOIN cut ON cut.run = part.id
     GROUP BY page.id ORDER BY page.started_at DESC, page.id DESC`,
    ...values,
    limit,
    gone,
    gone,
    gone,
    INTERRUPTED,
    ...(upgraded ? [gone] : []),
  );
}

/** Up to `limit` ids that begin with `prefix`, sub-runs' too. */
export function idsStartingWith(db: Database, prefix: string, limit: number): string[] {
  const sql = 'SELECT run_id AS id FROM runs WHERE run_id >= ?1 AND run_id < ?1 || char(1114111) ORDER BY 1 LIMIT ?2';
  return db.all<{ id: string }>(sql, columnText(prefix), limit).map(({ id }) => id);
}

/** The names of the agents or the tools on file, in order, up to 500. Each costs one look-up, however many rows it has. */
export function namesOf(db: Database, column: 'agent' | 'tool'): string[] {
  const next = (above: string): string =>
    `(SELECT min(${column}) FROM ${column === 'agent' ? 'runs' : 'steps'} WHERE ${column} > ${above})`;
  const rows = db.all<{ name: string }>(
    `WITH RECURSIVE names (name) AS (SELECT ${next("''")} UNION ALL SELECT ${next('name')} FROM names WHERE name NOT NULL)
     SELECT name FROM names WHERE name NOT NULL LIMIT 500`,
  );
  return rows.map(({ name }) => name);
}
