// Lists calls. tool-stats.ts counts them with the same conditions, so a count always matches its list.
import type { ToolOutcome } from '../diagnostics/record/types.js';
import type { Database } from './database.js';
import { agentLabel, LABELLED, labelConditions } from './labels.js';
import type { RunQuery } from './query.js';
import { OUTCOMES, oneOf, textOf, timeConditions } from './query-values.js';
import { goneWriters } from './read-run.js';
import { modelsBeforePauses } from './resumptions.js';
import { type Note, preview } from './rows.js';
import { allOf, listOf, type Sql, sql } from './sql.js';
import { isUpgraded } from './upgrade.js';

/**
 * Which calls `store.toolStats` counts. `agent` selects only the calls that this agent made itself. `metadata` and
 * `conversation` select runs, as in `store.list`. `since` and `until` apply to the time when each call started.
 */
export type ToolStatsQuery = Pick<RunQuery, 'agent' | 'metadata' | 'conversation' | 'since' | 'until'>;

/** Which calls to list. */
export interface CallFilters extends ToolStatsQuery, Pick<RunQuery, 'tool' | 'outcome'> {
  /** Null for the calls that no model asked for. */
  readonly model?: string | null | undefined;
  /** Only calls with a `Note` that starts with these items. */
  readonly note?: readonly string[] | undefined;
}

/** A call in brief. */
export interface ListedCall {
  readonly runId: string;
  readonly sequence: number;
  readonly agentName: string;
  readonly toolName: string;
  readonly model: string | null;
  readonly outcome: ToolOutcome;
  readonly startedAt: number;
  readonly notes: readonly Note[];
  /** The start of its arguments, and of what the model was told. */
  readonly sent: string;
  readonly told: string;
}

const field = (name: string): Sql => [`iif(json_valid(steps.json), steps.json ->> '${name}', NULL)`];
const ofRun = (column: string): Sql => [`(SELECT ${column} FROM runs WHERE id = steps.run)`];
const AGENT = sql`coalesce(${field('agentName')}, ${ofRun('agent')})`;

const isCutOff = (gone: Sql): Sql => sql`(state = 'open' AND run IN (SELECT id FROM runs WHERE writer IN ${gone}))`;

/** The outcome of a row of `steps` that has ended, or was cut off. */
export const OUTCOME: Sql = ["iif(state = 'open', 'unknown', state)"];

/** The model that asked for a call. One that comes before any reply in its run was asked for before a pause. */
export function modelOf(db: Database): Sql {
  const reply = "FROM steps reply WHERE reply.run = steps.run AND reply.kind = 'completion'";
  const byRun = JSON.stringify([...modelsBeforePauses(db)]);
  const beforePause = sql`(WITH asked (run, model) AS MATERIALIZED (SELECT value ->> 0, value ->> 1 FROM json_each(${byRun}))
    SELECT asked.model FROM asked WHERE asked.run = steps.run)`;
  // If the paused run is not stored, assume that the model which continued the run also asked for the call.
  const afterPause = sql`(SELECT reply.model ${[reply]} AND ${field('approval')} ->> 'via' IS NOT 'caller'
    AND ${field('approval')} NOT NULL ORDER BY reply.sequence LIMIT 1)`;
  return sql`coalesce(steps.model, iif(${field('callerSequence')} IS NULL, coalesce(${beforePause}, ${afterPause}), NULL))`;
}

/** SQL condition: a row of `steps` is a call of this tool, with this outcome. */
export function callsOfTree({ tool, outcome }: Pick<RunQuery, 'tool' | 'outcome'>, gone: Sql): Sql {
  const conditions: Sql[] = [tool === undefined ? ['tool IS NOT NULL'] : sql`tool = ${textOf('tool', tool)}`];
  if (outcome === 'unknown') conditions.push(sql`state = 'unknown' OR ${isCutOff(gone)}`);
  else if (outcome !== undefined) conditions.push(sql`state = ${oneOf('outcome', outcome, OUTCOMES)}`);
  return allOf(conditions);
}

/** A call's JSON is read for its agent only in runs with handoffs. Elsewhere the run's agent made the call. */
function byAgent(db: Database, agent: string): Sql {
  const own = sql`SELECT id, root FROM runs WHERE agent = ${agent}`;
  const shared = isUpgraded(db)
    ? sql`SELECT id, root FROM ${[LABELLED.all]} WHERE label = ${agentLabel(agent)}`
    : sql`${own} AND false`;
  return sql`+root IN (SELECT root FROM (${own} UNION ALL ${shared}))
    AND iif(+run IN (SELECT id FROM (${shared})), ${AGENT} = ${agent}, +run IN (SELECT id FROM (${own})))`;
}

/** SQL condition: a row of `steps` is a call that matches the filters, and has ended or was interrupted. */
export function callCondition(db: Database, filters: Omit<CallFilters, 'model'>, gone: Sql): Sql {
  const { agent, note } = filters;
  const conditions = [
    callsOfTree(filters, gone),
    sql`state NOT IN ('open', 'waiting') OR ${isCutOff(gone)}`,
    ...timeConditions(filters),
    ...labelConditions(filters).map(
      (label): Sql => (isUpgraded(db) ? sql`+root IN (SELECT root FROM ${[LABELLED.all]} WHERE ${label})` : ['false']),
    ),
  ];
  if (note) conditions.push(sql`instr(notes, ${JSON.stringify(note).slice(0, -1)})`);
  if (agent !== undefined) conditions.push(byAgent(db, textOf('agent', agent)));
  return allOf(conditions);
}

/** How many calls match, and some of them, newest first. */
export function listCalls(
  db: Database,
  filters: CallFilters,
  { skip, limit }: { readonly skip: number; readonly limit: number },
): { readonly count: number; readonly calls: readonly ListedCall[] } {
  const gone = listOf(goneWriters(db));
  return db.read(() => {
    const model = modelOf(db);
    const conditions = [callCondition(db, filters, gone)];
    if (filters.model !== undefined) conditions.push(sql`${model} IS ${filters.model}`);
    const matches = sql`FROM steps INDEXED BY calls_by_tool WHERE ${allOf(conditions)}`;
    const rows = db.all<Omit<ListedCall, 'notes'> & { notes: string | null }>(
      ...sql`SELECT ${ofRun('run_id')} AS runId, sequence, ${AGENT} AS agentName, tool AS toolName, ${model} AS model,
        ${OUTCOME} AS outcome, started_at AS startedAt, notes,
        substr(${field('rawArguments')}, 1, 2001) AS sent, substr(${field('resultText')}, 1, 2001) AS told
      FROM steps WHERE rowid IN (SELECT rowid ${matches} ORDER BY started_at DESC, rowid DESC LIMIT ${limit} OFFSET ${skip})
      ORDER BY started_at DESC, rowid DESC`,
    );
    const calls = rows.map(({ notes, sent, told, ...call }) => ({
      ...call,
      notes: JSON.parse(notes ?? '[]'),
      sent: preview(sent ?? ''),
      told: preview(told ?? ''),
    }));
    return { count: db.all<{ count: number }>(...sql`SELECT count(*) AS count ${matches}`)[0]?.count ?? 0, calls };
  });
}
