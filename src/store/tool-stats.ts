import type { ToolOutcome } from '../diagnostics/record/types.js';
import { checkKeys } from '../values/check-options.js';
import { groupBy } from '../values/group-by.js';
import { callCondition, modelOf, OUTCOME, type ToolStatsQuery } from './calls.js';
import type { Database } from './database.js';
import { goneWriters } from './read-run.js';
import { hasObjection, type Note } from './rows.js';
import { listOf, sql } from './sql.js';

/** One reason why calls were unwrapped or refused. */
export interface ToolStatsReason {
  readonly effect: 'unwrapped' | 'refused';
  /** A coercion's `kind`; an argument issue's `code`; or else the call's `refusal`, such as `check`. */
  readonly reason: string;
  /** Where in the arguments, with `[]` for any index. Empty for the call as a whole. */
  readonly path: string;
  /** The number of calls. */
  readonly count: number;
  /** The last of those calls to be stored. */
  readonly example: { readonly runId: string; readonly sequence: number };
}

/** How one model's calls of one tool went. There is a count for each outcome. */
export interface ToolStats extends Readonly<Record<ToolOutcome, number>> {
  readonly toolName: string;
  /** Null for calls that no model asked for. */
  readonly model: string | null;
  readonly calls: number;
  /** The calls whose arguments needed unwrapping. */
  readonly unwrapped: number;
  /** The calls among `refused` that a check refused. */
  readonly refusedByCheck: number;
  /** The calls that a check sent to approval. One that paused counts once it has been approved and has ended. */
  readonly asked: number;
  /** The calls that a check noted something about. */
  readonly noted: number;
  /** The commonest first, up to 20. */
  readonly reasons: readonly ToolStatsReason[];
}

interface Group {
  readonly tool: string;
  readonly model: string | null;
  readonly state: ToolOutcome;
  readonly notes: string | null;
  readonly count: number;
  readonly last: number;
}

type Reason = readonly [effect: ToolStatsReason['effect'], reason: string, path: string];

const MAX_REASONS = 20;

const isReason = (note: Note): note is Reason => note[0] === 'unwrapped' || note[0] === 'refused';

function reasonsOf(db: Database, groups: readonly Group[]): ToolStatsReason[] {
  const tallies = new Map<string, { note: Reason; count: number; last: number }>();
  for (const { notes, count, last } of groups) {
    for (const note of (JSON.parse(notes ?? '[]') as Note[]).filter(isReason)) {
      const tally = tallies.get(note.join()) ?? { count: 0, last: 0 };
      tallies.set(note.join(), { note, count: tally.count + count, last: Math.max(tally.last, last) });
    }
  }
  const commonest = [...tallies.values()].sort((a, b) => b.count - a.count).slice(0, MAX_REASONS);
  return commonest.map(({ note: [effect, reason, path], count, last }) => {
    const query = 'SELECT run_id AS runId, sequence FROM steps JOIN runs ON id = run WHERE steps.rowid = ?';
    return { effect, reason, path, count, example: db.all(query, last)[0] as ToolStatsReason['example'] };
  });
}

function statsOf(db: Database, groups: readonly [Group, ...Group[]]): ToolStats {
  const count = (counts: (group: Group) => unknown): number =>
    groups.reduce((sum, group) => sum + (counts(group) ? group.count : 0), 0);
  return {
    toolName: groups[0].tool,
    model: groups[0].model,
    calls: count(() => true),
    succeeded: count(({ state }) => state === 'succeeded'),
    refused: count(({ state }) => state === 'refused'),
    failed: count(({ state }) => state === 'failed'),
    unknown: count(({ state }) => state === 'unknown'),
    unwrapped: count(({ notes }) => notes?.includes('["unwrapped",')),
    refusedByCheck: count(({ notes }) => hasObjection(notes, 'refuse')),
    asked: count(({ notes }) => hasObjection(notes, 'ask')),
    noted: count(({ notes }) => hasObjection(notes, 'note')),
    reasons: reasonsOf(db, groups),
  };
}

/** Counts the calls that have ended or were cut off, by tool and model. The most called comes first. */
export function toolStats(db: Database, query: ToolStatsQuery): ToolStats[] {
  checkKeys('store.toolStats', query, { agent: 1, metadata: 1, conversation: 1, since: 1, until: 1 }, 'strict');
  const condition = callCondition(db, query, listOf(goneWriters(db)));
  return db.read(() => {
    const counted = sql`${OUTCOME} AS state, notes, count(*) AS count, max(rowid) AS last
      FROM steps INDEXED BY calls_by_tool WHERE ${condition}`;
    // Most calls have their model in the index, which gives them in order.
    const groups = db.all<Group>(
      ...sql`SELECT tool, model, ${counted} AND +model NOT NULL GROUP BY tool, model, steps.state, notes UNION ALL
        SELECT tool, ${modelOf(db)}, ${counted} AND +model IS NULL GROUP BY 1, 2, 3, 4`,
    );
    const pairs = groupBy(groups, ({ tool, model }) => JSON.stringify([tool, model]));
    return [...pairs.values()].map((pair) => statsOf(db, pair)).sort((a, b) => b.calls - a.calls);
  });
}
