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
  /** Whether the arguments were unwrapped and used, or the call was refused. */
  readonly effect: 'unwrapped' | 'refused';
  /**
   * For unwrapping, the coercion's `kind`. For bad arguments, the issue's `code`. Otherwise the call's `refusal`, such
   * as `check`.
   */
  readonly reason: string;
  /** The place in the arguments, such as `items[].id`, where `[]` stands for any index. Empty for the whole call. */
  readonly path: string;
  /** The number of calls with this reason. */
  readonly count: number;
  /** The most recently stored call with this reason. `onrecord show <runId> <sequence>` prints it. */
  readonly example: { readonly runId: string; readonly sequence: number };
}

/**
 * Statistics for one model's calls of one tool. `succeeded`, `refused`, `failed` and `unknown` count the calls with
 * each outcome. A call that a crash interrupted counts as `unknown`.
 */
export interface ToolStats extends Readonly<Record<ToolOutcome, number>> {
  /** The tool that was called. */
  readonly toolName: string;
  /** The model that asked for the calls. Null if no model did, as with `invoke`. */
  readonly model: string | null;
  /** The total number of calls, apart from those that are still running or waiting. */
  readonly calls: number;
  /** The number of calls whose arguments needed unwrapping. */
  readonly unwrapped: number;
  /** How many of the `refused` calls were refused by a check. */
  readonly refusedByCheck: number;
  /**
   * The number of calls that a check sent for approval. A paused call counts only after it is approved and has ended.
   */
  readonly asked: number;
  /** The number of calls that a check left a note on. */
  readonly noted: number;
  /** Up to 20 reasons for unwrapping or refusal, the commonest first. */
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
