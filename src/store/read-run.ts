import { reviveDiagnostics } from '../diagnostics/json/revive-record.js';
import { RECORD_VERSION, type RunHeadJson, type RunJson } from '../diagnostics/json/save-record.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { messageOf } from '../values/errors.js';
import { groupBy } from '../values/group-by.js';
import { cutOffCall, cutOffCompletion, interruptedHead, type LastSign } from './cut-off.js';
import type { Database } from './database.js';
import { isPresent } from './presence.js';
import type { CompletionOnFile, HeadOnFile, StepStart, StepState } from './rows.js';
import { readList } from './shared-lists.js';
import { StoreError } from './store-error.js';

/** A step that is not in the record: it is under way, or it is a call that waits for approval. */
export type OpenStep = StepStart & { readonly runId: string; readonly state: 'open' | 'waiting' };

/** A top-level run, with all below it. */
export interface StoredTree {
  readonly record: RunDiagnostics;
  readonly open: readonly OpenStep[];
}

interface RunRow {
  readonly id: number;
  readonly runId: string;
  readonly parentRunId: string | null;
  readonly writer: string | null;
  readonly updatedAt: number;
  readonly pending: number | null;
  readonly json: string;
}

interface StoredStep {
  readonly run: number;
  readonly sequence: number;
  readonly kind: StepStart['kind'];
  readonly state: StepState;
  readonly json: string;
}

const ROOT_OF = '(SELECT root FROM runs WHERE run_id = ?)';

/**
 * The processes that have ended with runs unfinished. Call it before reading those runs, and not in the same
 * transaction: a process could finish its run and exit in between, and the run would look interrupted.
 */
export function goneWriters(db: Database): string[] {
  const rows = db.all<{ writer: string }>('SELECT DISTINCT writer FROM runs WHERE writer IS NOT NULL');
  return rows.map(({ writer }) => writer).filter((writer) => !isPresent(db.path, writer));
}

/** A text that changes whenever `readTree` would give something else. Undefined if there is no such run. */
export function treeRevision(db: Database, runId: string): string | undefined {
  const gone = goneWriters(db);
  const rows = db.all<{ top: string; revision: number; writer: string }>(
    `SELECT top.run_id AS top, part.revision, part.writer FROM runs top JOIN runs part ON part.root = top.id
     WHERE top.id = ${ROOT_OF}`,
    runId,
  );
  const changes = rows.reduce((sum, { revision, writer }) => sum + 1 + revision + Number(gone.includes(writer)), 0);
  return rows[0] && `${rows[0].top} ${changes}`;
}

function headFrom(db: Database, onFile: HeadOnFile): RunHeadJson {
  if (!('sharedInput' in onFile)) return onFile;
  const { sharedInput, ...head } = onFile;
  return { ...head, inputMessages: readList(db, sharedInput) };
}

function completionFrom(db: Database, onFile: CompletionOnFile): CompletionJson {
  if (!('sharedRequest' in onFile)) return onFile;
  const { sharedRequest, ...completion } = onFile;
  return { ...completion, requestMessages: { base: sharedRequest.base, parts: readList(db, sharedRequest.parts) } };
}

function assemble(
  db: Database,
  runs: readonly RunRow[],
  steps: readonly StoredStep[],
  gone: readonly string[],
): [RunJson, OpenStep[]] {
  const stepsOf = groupBy(steps, ({ run }) => run);
  const childrenOf = groupBy(runs.slice(1), ({ parentRunId }) => parentRunId);
  const last: LastSign = {
    time: runs.reduce((latest, { updatedAt }) => Math.max(latest, updatedAt), 0),
    sequence: steps.reduce((next, { sequence }) => Math.max(next, sequence + 1), 0),
  };
  const open: OpenStep[] = [];

  function build(row: RunRow): RunJson {
    const { runId } = row;
    const head = headFrom(db, JSON.parse(row.json));
    const interrupted = row.writer !== null && gone.includes(row.writer);
    const completions: CompletionJson[] = [];
    const toolCalls: ToolCallJson[] = [];
    for (const { kind, state, json } of stepsOf.get(row.id) ?? []) {
      if (state !== 'open' && state !== 'waiting') {
        if (kind === 'call') toolCalls.push(JSON.parse(json));
        else completions.push(completionFrom(db, JSON.parse(json)));
        continue;
      }
      const start: StepStart = JSON.parse(json);
      if (state === 'waiting' || !interrupted) open.push({ ...start, runId, state });
      else if (start.kind === 'call') toolCalls.push(cutOffCall(start, runId, last));
      else completions.push(cutOffCompletion(start, last));
    }
    const unfinished = head.status === 'running';
    const pendingCompletion =
      (unfinished && !interrupted && completions.find(({ sequence }) => sequence === row.pending)) || null;
    return {
      ...(interrupted ? interruptedHead(head) : head),
      completedAt: unfinished ? last.time : head.completedAt,
      chatCompletions: completions.filter((completion) => completion !== pendingCompletion),
      pendingCompletion,
      toolCalls,
      subRuns: (childrenOf.get(runId) ?? []).map(build),
    };
  }
  return [build(runs[0] as RunRow), open];
}

function treeOn(db: Database, runId: string, gone: readonly string[]): StoredTree | undefined {
  const runs = db.all<RunRow>(
    `SELECT id, run_id AS runId, parent_run_id AS parentRunId, writer, updated_at AS updatedAt, pending, json
     FROM runs JOIN heads ON run = id WHERE root = ${ROOT_OF} ORDER BY id <> root, started_at, id`,
    runId,
  );
  const steps = db.all<StoredStep>(
    `SELECT run, sequence, kind, state, json FROM steps
     WHERE run IN (SELECT id FROM runs WHERE root = ${ROOT_OF}) ORDER BY run, sequence`,
    runId,
  );
  if (runs.length === 0) return undefined;
  let version = RECORD_VERSION;
  try {
    const [json, open] = assemble(db, runs, steps, gone);
    version = json.version;
    return { record: reviveDiagnostics(json), open };
  } catch (cause) {
    if (cause instanceof StoreError) throw cause;
    const code = version > RECORD_VERSION ? 'newer' : 'damaged';
    throw new StoreError(code, db.path, `run ${runId}: ${messageOf(cause)}`, { cause });
  }
}

/** Reads the tree that holds a run. Undefined if there is no such run. */
export function readTree(db: Database, runId: string): StoredTree | undefined {
  const gone = goneWriters(db);
  // Thrown inside the transaction, one run's damage would count as the file's, and stop all writing.
  const outcome = db.read(() => {
    try {
      return { tree: treeOn(db, runId, gone) };
    } catch (error) {
      return { error };
    }
  });
  if ('error' in outcome) throw outcome.error;
  return outcome.tree;
}
