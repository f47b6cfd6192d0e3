// Which runs make up a chat.
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import type { Database } from './database.js';
import { historyIdsOf, laterIdsOf } from './history.js';
import { aboutFrom } from './labels.js';
import { goneWriters } from './read-run.js';
import { pauseBefore, resumersOf } from './resumptions.js';
import { type RunFilters, runCondition } from './run-conditions.js';
import { listOf, sql } from './sql.js';
import { type Totals, totalsOfRows } from './totals.js';
import { isUpgraded } from './upgrade.js';
import { waitingAmong } from './waiting.js';

/** A conversation in brief. */
export interface ChatSummary extends Pick<RunDiagnostics, 'conversation'> {
  /** Its latest run that matches, with that run's agent, time and previews. */
  readonly runId: string;
  readonly agentName: string;
  readonly startedAt: number;
  readonly input: string;
  readonly output: string | null;
  /** The totals include all of the chat's runs, even those that don't match. */
  readonly totals: Totals;
  readonly waits: boolean;
}

/** A run of a chat. */
export interface ChatRun {
  readonly id: number;
  readonly root: number;
  readonly runId: string;
}

const COLUMNS = 'runs.id, root, run_id AS runId';

function runsLabelled(db: Database, label: string): ChatRun[] {
  const query = `SELECT ${COLUMNS} FROM labels CROSS JOIN runs ON id = run WHERE label = ? AND role = 'turn' ORDER BY started_at, id`;
  return db.all(query, label);
}

/** The runs that `next` leads to from a run, one after another. */
function chainFrom(runId: string, next: (runId: string) => string | undefined): string[] {
  const ids: string[] = [];
  for (let id = next(runId); id !== undefined; id = next(id)) ids.push(id);
  return ids;
}

/**
 * The runs of the chat that contains this run, oldest first. For a run in a conversation, these are the conversation's
 * runs. Otherwise they are the run itself, its history, the runs whose history contains it, and runs linked by a pause.
 */
export function runsOfChat(db: Database, runId: string): ChatRun[] {
  const labelled = "SELECT label FROM runs JOIN labels ON run = id WHERE run_id = ? AND role = 'turn'";
  const [turn] = isUpgraded(db) ? db.all<{ label: string }>(labelled, runId) : [];
  if (turn) return runsLabelled(db, turn.label);
  const before = [...historyIdsOf(db, runId), ...chainFrom(runId, (id) => pauseBefore(db, id, false))];
  const after = [...laterIdsOf(db, runId), ...chainFrom(runId, (id) => resumersOf(db, id, false)[0])];
  const ids = listOf([...before, runId, ...after]);
  return db.all(...sql`SELECT ${[COLUMNS]} FROM runs WHERE run_id IN ${ids} ORDER BY started_at, id`);
}

/** The conversations that have a run which matches, the one with the latest such run first. */
export function listChats(
  db: Database,
  filters: RunFilters,
  { skip, limit }: { readonly skip: number; readonly limit: number },
): ChatSummary[] {
  const gone = goneWriters(db);
  const condition = runCondition(db, filters, listOf(gone));
  if (!isUpgraded(db)) return [];
  return db.read(() => {
    const rows = db.all<Omit<ChatSummary, 'totals' | 'waits'> & { label: string; about: string | null }>(
      ...sql`SELECT label, run_id AS runId, agent AS agentName, started_at AS startedAt, input, output, about FROM (
        SELECT label, run, max(part.started_at) AS latest FROM labels CROSS JOIN runs part ON part.id = run
        WHERE role = 'turn' AND +part.root IN (SELECT id FROM runs WHERE ${condition})
        GROUP BY label ORDER BY latest DESC LIMIT ${limit} OFFSET ${skip}
      ) JOIN runs ON id = run ORDER BY latest DESC`,
    );
    const chats = rows.map((row) => ({ ...row, runs: runsLabelled(db, row.label) }));
    const waiting = waitingAmong(
      db,
      true,
      chats.flatMap(({ runs }) => runs.map(({ root }) => root)),
    );
    return chats.map(({ label: _, about, runs, ...latest }) => ({
      ...latest,
      conversation: aboutFrom(about).conversation,
      totals: totalsOfRows(
        db,
        runs.map(({ id }) => id),
        gone,
      ),
      waits: runs.some(({ root }) => waiting.has(root)),
    }));
  });
}
