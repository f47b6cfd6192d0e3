import { COMPACT_FORMAT } from '../diagnostics/json/compact-record.js';
import { reviveDiagnostics, reviveHistory } from '../diagnostics/json/revive-record.js';
import { RECORD_VERSION, type RunHeadJson, type RunJson } from '../diagnostics/json/save-record.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { messageOf } from '../values/errors.js';
import { groupBy } from '../values/group-by.js';
import { cutOffCall, cutOffCompletion, interruptedHead, type LastSign } from './cut-off.js';
import type { Database } from './database.js';
import { isPresent } from './presence.js';
import type { CompletionOnFile, HeadOnFile, StepStart, StepState } from './rows.js';
import { type KnownPieces, readList } from './shared-lists.js';
import { listOf, sql } from './sql.js';
import { StoreError } from './store-error.js';

/** A step that is not in the record: it is under way, or it is a call that waits for approval. */
export type OpenStep = StepStart & { readonly runId: string; readonly state: 'open' | 'waiting' };

/** A top-level run, with all below it. */
export interface StoredTree {
  readonly record: RunDiagnostics;
  readonly open: readonly OpenStep[];
  /** The sequences of the steps that the end of their process cut off. Nobody knows how long they took. */
  readonly cutOff: ReadonlySet<number>;
}

/** State that is shared while reading several runs. */
interface Reading {
  readonly db: Database;
  readonly gone: readonly string[];
  readonly known: KnownPieces;
  before?: { readonly record: RunDiagnostics; readonly input: readonly Message[] };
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
 * The processes that ended with runs unfinished. Call this before reading those runs, outside their transaction.
 * Otherwise a process could finish its run and exit in between, and the run would look interrupted.
 */
export function goneWriters(db: Database): string[] {
  const rows = db.all<{ writer: string }>('SELECT DISTINCT writer FROM runs WHERE writer IS NOT NULL');
  return rows.map(({ writer }) => writer).filter((writer) => !isPresent(db.path, writer));
}

/** A text that changes whenever `readTrees` would give something else. */
export function treesRevision(db: Database, runIds: readonly string[]): string {
  const gone = listOf(goneWriters(db));
  const rows = db.all(
    ...sql`SELECT top.run_id, sum(1 + part.revision + (coalesce(part.writer, '') IN ${gone}))
      FROM runs top JOIN runs part ON part.root = top.id
      WHERE top.id IN (SELECT root FROM runs WHERE run_id IN ${listOf(runIds)}) GROUP BY top.id`,
  );
  return rows.map((row) => Object.values(row as object)).join();
}

function headFrom({ db, known }: Reading, onFile: HeadOnFile): RunHeadJson {
  if (!('sharedInput' in onFile)) return onFile;
  const { sharedInput, ...head } = onFile;
  return { ...head, inputMessages: readList(db, sharedInput, known) };
}

function completionFrom({ db, known }: Reading, onFile: CompletionOnFile): CompletionJson {
  if (!('sharedRequest' in onFile)) return onFile;
  const { sharedRequest, ...completion } = onFile;
  return {
    ...completion,
    requestMessages: { base: sharedRequest.base, parts: readList(db, sharedRequest.parts, known) },
  };
}

function assemble(
  reading: Reading,
  runs: readonly RunRow[],
  steps: readonly StoredStep[],
): Omit<StoredTree, 'record'> & { readonly json: RunJson } {
  const stepsOf = groupBy(steps, ({ run }) => run);
  const childrenOf = groupBy(runs.slice(1), ({ parentRunId }) => parentRunId);
  const last: LastSign = {
    time: runs.reduce((latest, { updatedAt }) => Math.max(latest, updatedAt), 0),
    sequence: steps.reduce((next, { sequence }) => Math.max(next, sequence + 1), 0),
  };
  const open: OpenStep[] = [];
  const cutOff = new Set<number>();

  function build(row: RunRow): RunJson {
    const { runId } = row;
    const head = headFrom(reading, JSON.parse(row.json));
    const interrupted = row.writer !== null && reading.gone.includes(row.writer);
    const completions: CompletionJson[] = [];
    const toolCalls: ToolCallJson[] = [];
    for (const { kind, state, json } of stepsOf.get(row.id) ?? []) {
      if (state !== 'open' && state !== 'waiting') {
        if (kind === 'call') toolCalls.push(JSON.parse(json));
        else completions.push(completionFrom(reading, JSON.parse(json)));
        continue;
      }
      const start: StepStart = JSON.parse(json);
      if (state === 'open' && interrupted) cutOff.add(start.sequence);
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
  return { json: build(runs[0] as RunRow), open, cutOff };
}

/** In a chat, a run's input starts with the previous run's input. Reviving it as a link keeps memory use linear. */
function revived(json: RunJson, { before }: Reading): RunDiagnostics {
  if (!before || before.record.runId === json.runId) return reviveDiagnostics(json);
  const input = json.inputMessages;
  const differs = (message: Message, index: number): boolean =>
    message !== input[index] && JSON.stringify(message) !== JSON.stringify(input[index]);
  if (before.input.some(differs)) return reviveDiagnostics(json);
  const inputMessages = {
    base: before.record.runId,
    parts: [[0, before.input.length], ...input.slice(before.input.length)],
  };
  const both = reviveHistory([before.record, { ...json, format: COMPACT_FORMAT, inputMessages }]);
  return both.find(({ runId }) => runId === json.runId) as RunDiagnostics;
}

function treeOn(reading: Reading, runId: string): StoredTree | undefined {
  const { db } = reading;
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
    const { json, ...unfinished } = assemble(reading, runs, steps);
    version = json.version;
    const record = revived(json, reading);
    reading.before = { record, input: json.inputMessages };
    return { record, ...unfinished };
  } catch (cause) {
    if (cause instanceof StoreError) throw cause;
    const code = version > RECORD_VERSION ? 'newer' : 'damaged';
    throw new StoreError(code, db.path, `run ${runId}: ${messageOf(cause)}`, { cause });
  }
}

/** Reads the tree that contains each run, or undefined for a missing run. Pass a chat's runs in order, for speed. */
export function readTrees(db: Database, runIds: readonly string[]): (StoredTree | undefined)[] {
  const reading: Reading = { db, gone: goneWriters(db), known: new Map() };
  // Throw outside the transaction. Inside it, damage to one run would count as damage to the file, and stop all
  // writing.
  const outcome = db.read(() => {
    try {
      return { trees: runIds.map((runId) => treeOn(reading, runId)) };
    } catch (error) {
      return { error };
    }
  });
  if ('error' in outcome) throw outcome.error;
  return outcome.trees;
}

/** Reads the tree that holds a run. Undefined if there is no such run. */
export function readTree(db: Database, runId: string): StoredTree | undefined {
  return readTrees(db, [runId])[0];
}
