import { runHeadToJson } from '../diagnostics/json/save-record.js';
import { predatesCosts } from '../diagnostics/record/cost.js';
import { completionToJson, toolCallToJson } from '../diagnostics/record/entries.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf, runsIn } from '../diagnostics/record/walk-runs.js';
import type { Redactor } from '../redaction/redaction.js';
import { ownCostWith } from './costs.js';
import type { Database } from './database.js';
import { putHistory } from './history.js';
import { aboutOf, filterLabelsOf, putLabels } from './labels.js';
import { redactCall, redactCompletion, redactHead } from './redact-entries.js';
import {
  callRow,
  columnText,
  completionRow,
  headRow,
  inputPreview,
  lastAskedIn,
  preview,
  type StepRow,
  type StepStart,
  startRow,
} from './rows.js';
import { ASKED, INPUT, putList, treeOf } from './shared-lists.js';
import { upgrade } from './upgrade.js';
import { pauseLabelsOf, settlePauses } from './waiting.js';

/** Where a run's rows are. */
export interface RunKey {
  readonly id: number;
  readonly root: number;
}

type Ended = ToolCallDiagnostics | ChatCompletionDiagnostics;

interface StoredHead extends RunKey {
  readonly status: string;
  readonly headAt: number;
}

const isFinal = ({ status }: { readonly status: string }): boolean => status === 'succeeded' || status === 'failed';

// Times are compared only between snapshots of an unfinished run. A final snapshot always wins, because it may come
// from a machine whose clock is behind.
function isStale(run: RunDiagnostics, stored: StoredHead): boolean {
  return !isFinal(run) && (isFinal(stored) || (run.status === 'running' && run.completedAt < stored.headAt));
}

/**
 * Turns records into rows. This is the only way for content to reach the file, so it is redacted here. Repeating a
 * write has no effect, and no write moves a run back to an earlier state. The caller opens the transaction.
 */
export class Writer {
  readonly #db: Database;
  readonly #redactor: Redactor;

  constructor(db: Database, redactor: Redactor) {
    this.#db = db;
    this.#redactor = redactor;
  }

  /** The row of a step that has started. */
  started(start: StepStart, askedBy: string | null): StepRow {
    return startRow(start.kind === 'call' ? redactCall(start, this.#redactor) : start, askedBy);
  }

  /** The row of a step that has ended. */
  ended(step: Ended, askedBy: string | null): StepRow {
    return 'toolName' in step
      ? callRow(redactCall(toolCallToJson(step), this.#redactor), askedBy)
      : completionRow(redactCompletion(completionToJson(step), this.#redactor));
  }

  /**
   * Writes a run's head. `writer` identifies the recording process: if that process dies, the run counts as
   * interrupted.
   */
  putHead(run: RunDiagnostics, writer: string | null): RunKey {
    const db = this.#db;
    upgrade(db);
    const stored = this.#find(run.runId);
    if (stored && isStale(run, stored)) return stored;
    const head = redactHead(runHeadToJson(run), this.#redactor);
    const parent = run.parentRunId === null ? undefined : this.#find(run.parentRunId);
    const id = stored?.id ?? this.#nextId();
    const root = parent?.root ?? id;
    db.run(
      `INSERT INTO runs (id, root, run_id, parent_run_id, agent, status, writer, started_at, head_at, updated_at,
         pending, input, output, error, about, cost)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, iif(?6 = 'running', ?7, NULL), ?8, ?9, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
       ON CONFLICT (id) DO UPDATE SET root = ?2, status = ?6, writer = iif(?6 = 'running', coalesce(?7, writer), NULL),
         head_at = ?9, updated_at = max(updated_at, ?9), revision = revision + 1, pending = ?10, output = ?12, error = ?13,
         input = ?11, about = ?14`,
      id,
      root,
      run.runId,
      run.parentRunId,
      columnText(run.agentName),
      run.status,
      writer,
      run.startedAt,
      run.completedAt,
      run.pendingCompletion?.sequence ?? null,
      inputPreview(head.inputMessages),
      head.outputResponse && preview(head.outputResponse),
      head.errorMessage && preview(head.errorMessage),
      aboutOf(head),
      stored || predatesCosts(run) ? null : '0',
    );
    const { json, shared } = headRow(head);
    db.run('INSERT OR REPLACE INTO heads (run, json) VALUES (?, ?)', id, json);
    const asked = shared && lastAskedIn(head.inputMessages);
    if (shared || stored) putList(db, id, INPUT, shared);
    if (shared || stored) putList(db, id, ASKED, asked && treeOf([asked]));
    putHistory(db, id, run);
    const pauseLabels = pauseLabelsOf(run, head);
    putLabels(db, id, [...filterLabelsOf(head, run), ...pauseLabels]);
    if (pauseLabels.length > 0) settlePauses(db, pauseLabels);
    // This run was saved before its parent, so its steps still point to the old root.
    if (stored && stored.root !== root) db.run('UPDATE steps SET root = ? WHERE run = ?', root, id);
    return { id, root };
  }

  /** Writes a step, unless it is on file as ended. `run` is its run as it stood afterwards. */
  putStep({ id, root }: RunKey, row: StepRow, run: RunDiagnostics): void {
    const { sequence, kind, state, tool, model, notes, startedAt, json, tokens, cost } = row;
    const written = this.#db.run(
      `INSERT INTO steps (run, root, sequence, kind, state, tool, model, notes, started_at, json)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
       ON CONFLICT DO UPDATE SET state = ?5, model = ?7, notes = ?8, started_at = ?9, json = ?10
       WHERE state IN ('open', 'waiting')`,
      id,
      root,
      sequence,
      kind,
      state,
      tool && columnText(tool),
      model && columnText(model),
      notes,
      startedAt,
      json,
    );
    if (written === 0) return;
    if (row.shared) putList(this.#db, id, sequence, row.shared);
    const ended = state !== 'open';
    this.#db.run(
      `UPDATE runs SET revision = revision + 1, updated_at = max(updated_at, ?1),
         pending = iif(?1 >= updated_at, ?2, pending),
         completions = completions + ?3, calls = calls + ?4, bad_calls = bad_calls + ?5, tokens = tokens + ?6,
         cost = iif(?8, ?9, cost)
       WHERE id = ?7`,
      run.completedAt,
      run.pendingCompletion?.sequence ?? null,
      Number(ended && kind === 'completion'),
      Number(ended && kind === 'call'),
      Number(ended && kind === 'call' && state !== 'succeeded'),
      tokens,
      id,
      Number(cost !== undefined),
      ownCostWith(this.#db, id, cost ?? null),
    );
  }

  /** Marks a started call as waiting for approval. Its function has not run. */
  putWaiting({ id }: RunKey, sequence: number): void {
    this.#db.run("UPDATE steps SET state = 'waiting' WHERE run = ? AND sequence = ? AND state = 'open'", id, sequence);
  }

  /** Writes a run's head, and those of its own steps that are not on file. Its sub-runs are left to the caller. */
  putRun(run: RunDiagnostics, writer: string | null): RunKey {
    const key = this.putHead(run, writer);
    for (const [step, model] of this.#missing(run)) this.putStep(key, this.ended(step, model), run);
    return key;
  }

  /** Writes a run and all below it. */
  putTree(top: RunDiagnostics): void {
    const runs = runsIn(top);
    // Redact every step once first. The redactor then knows each secret field's value before it meets an echo, such as
    // in the answer.
    if (this.#redactor.remembers)
      for (const [step] of runs.flatMap((run) => this.#missing(run))) this.ended(step, null);
    for (const run of runs) this.putRun(run, null);
  }

  /** A run's steps that are not on file as ended, each with the model of the last completion. */
  #missing(run: RunDiagnostics): [step: Ended, model: string | null][] {
    const rows = this.#db.all<{ sequence: number }>(
      "SELECT sequence FROM steps JOIN runs ON id = run WHERE run_id = ? AND state NOT IN ('open', 'waiting')",
      run.runId,
    );
    const onFile = new Set(rows.map(({ sequence }) => sequence));
    const missing: [Ended, string | null][] = [];
    let model: string | null = null;
    for (const step of [...completionsOf(run), ...run.toolCalls].sort((a, b) => a.sequence - b.sequence)) {
      if ('model' in step) model = step.model;
      if (!onFile.has(step.sequence)) missing.push([step, model]);
    }
    return missing;
  }

  #find(runId: string): StoredHead | undefined {
    return this.#db.all<StoredHead>('SELECT id, root, status, head_at AS headAt FROM runs WHERE run_id = ?', runId)[0];
  }

  #nextId(): number {
    return (this.#db.all<{ last: number | null }>('SELECT max(id) AS last FROM runs')[0]?.last ?? 0) + 1;
  }
}
