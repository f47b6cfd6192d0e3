// Finds and counts checks' objections. It reads only what every release writes: a call's `notes`, and a head's JSON. So
// a file needs no migration, and the counts stay right while an earlier release writes to it.
import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import { type ObjectionKind, objectionsToText, objectionsToWaiting } from '../diagnostics/record/objections.js';
import { groupBy } from '../values/group-by.js';
import type { Database } from './database.js';
import { hasObjection, OBJECTION_NOTES } from './rows.js';
import { CHECKED_CALL, HEAD_MAY_HOLD } from './schema.js';

/** How often checks objected in a run and its sub-runs. A call or an answer adds at most 1 to each count. */
export interface ObjectionCounts {
  /** The number of calls that a check refused, plus answers and other text that were sent back to the model. */
  readonly refusalCount: number;
  /** The number of calls that a check sent for approval, including those that still wait. */
  readonly askCount: number;
  /** The number of calls, answers and other text that a check only noted. */
  readonly noteCount: number;
}

/** Rows that name the `root` of a matching run. */
export interface Matches {
  readonly from: string;
  readonly where: string;
  readonly values: readonly string[];
}

type Head = Pick<RunHeadJson, 'refusedAnswers' | 'notedAnswers' | 'pendingApprovals'>;

/** Every kind of objection. */
export const KINDS = Object.keys(OBJECTION_NOTES) as ObjectionKind[];

const HEAD_FIELD = { refuse: 'refusedAnswers', ask: 'pendingApprovals', note: 'notedAnswers' } as const;
const CALL = `${CHECKED_CALL} AND state <> 'waiting'`;

/** One of a head's lists, as JSON. A damaged head has none, so that it can't stop a listing. */
const listIn = (kind: ObjectionKind): string =>
  `iif(json_valid(heads.json), heads.json -> '$.${HEAD_FIELD[kind]}', NULL)`;

/** Where to look for objections of these kinds. With `tool`, only objections to that tool's calls match. */
export function objectionMatches(kinds: readonly ObjectionKind[], tool: string | undefined): Matches[] {
  const values = tool === undefined ? [] : [tool];
  const ofTool = (column: string): string => (tool === undefined ? '' : ` AND ${column} = ?`);
  const noted = kinds.map((kind) => `instr(notes, '${JSON.stringify(OBJECTION_NOTES[kind])}')`).join(' OR ');
  const heads = kinds
    .filter((kind) => kind === 'ask' || tool === undefined)
    .map((kind) => {
      const only = kind === 'ask' ? `value ->> 'reason' NOT NULL${ofTool("value ->> 'toolName'")}` : 'true';
      const holds = `EXISTS (SELECT 1 FROM json_each(${listIn(kind)}) WHERE ${only})`;
      return { from: 'heads JOIN runs part ON part.id = run', where: `${HEAD_MAY_HOLD[kind]} AND ${holds}`, values };
    });
  return [{ from: 'steps', where: `${CALL} AND (${noted})${ofTool('+tool')}`, values }, ...heads];
}

/** The counts of each of these top-level runs, by the id of its row. */
export function objectionCounts(db: Database, roots: readonly number[]): (root: number) => ObjectionCounts {
  const ids = JSON.stringify(roots);
  const listed = 'root IN (SELECT value FROM json_each(?))';
  const calls = db.all<{ root: number; notes: string; count: number }>(
    `SELECT root, notes, count(*) AS count FROM steps WHERE ${listed} AND ${CALL} GROUP BY root, notes`,
    ids,
  );
  const lists = KINDS.map((kind) => `'${HEAD_FIELD[kind]}', json(coalesce(${listIn(kind)}, '[]'))`);
  const mayHold = KINDS.map((kind) => `EXISTS (SELECT 1 FROM heads WHERE run = part.id AND ${HEAD_MAY_HOLD[kind]})`);
  const heads = db.all<{ root: number; lists: string }>(
    `SELECT root, (SELECT json_object(${lists.join()}) FROM heads WHERE run = part.id) AS lists
     FROM runs part WHERE ${listed} AND (${mayHold.join(' OR ')})`,
    ids,
  );
  const [callsOf, headsOf] = [groupBy(calls, ({ root }) => root), groupBy(heads, ({ root }) => root)];
  return (root) => {
    const runs = (headsOf.get(root) ?? []).map((row): Head => JSON.parse(row.lists));
    const waiting = new Map(runs.flatMap((run) => run.pendingApprovals).map((each) => [each.approvalId, each]));
    const found = [
      ...runs.flatMap((run) => objectionsToText(run)),
      ...[...waiting.values()].flatMap(objectionsToWaiting),
    ];
    const count = (kind: ObjectionKind): number =>
      (callsOf.get(root) ?? []).reduce(
        (sum, row) => sum + (hasObjection(row.notes, kind) ? row.count : 0),
        found.filter((each) => each.kind === kind).length,
      );
    return { refusalCount: count('refuse'), askCount: count('ask'), noteCount: count('note') };
  };
}
