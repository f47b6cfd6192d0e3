import type { RunEvent } from '../diagnostics/events.js';
import { observeRuns } from '../diagnostics/observers.js';
import type { RunDiagnostics } from '../diagnostics/record.js';
import { latestSnapshot } from '../diagnostics/snapshot.js';
import type { Database } from './database.js';
import { Presence } from './presence.js';
import type { StepRow } from './rows.js';
import { StoreError, toStoreError } from './store-error.js';
import type { RunKey, Writer } from './writer.js';

/** A run that has yet to be on file in full. */
interface Tracked {
  /** The run at its last event. */
  run: RunDiagnostics;
  key: RunKey | undefined;
  /** The model of its last completion. */
  model: string | null;
  /** The steps that have started and not ended, by sequence; `null` for a call that waits for approval. */
  readonly open: Map<number, StepRow | null>;
}

const RETRY_AFTER_MS = 1000;

/** How many runs that have ended are kept in memory while the file can't be written. */
const MAX_BACKLOG = 1000;

function timeOf(event: RunEvent): number | undefined {
  if ('diagnostics' in event) return event.diagnostics.completedAt;
  if ('completion' in event) return event.completion.completedAt;
  if ('call' in event) return event.call.completedAt;
  return 'startedAt' in event ? event.startedAt : undefined;
}

/**
 * Writes the events of the process's runs, each before the run goes on. When a write fails, it reports that, leaves the
 * file alone for a while, and then catches up from the records in memory. So a run on file never has a hole in it.
 */
export class Recorder {
  readonly #db: Database;
  readonly #writer: Writer;
  readonly #onError: (error: StoreError) => void;
  readonly #running = new Map<string, Tracked>();
  /** The runs of which the file lacks something, parents before their sub-runs. */
  readonly #behind = new Set<Tracked>();
  readonly #stopObserving: () => void;
  #presence: Presence | undefined;
  #retry: NodeJS.Timeout | undefined;
  #failure: StoreError | undefined;
  #dropped = 0;

  constructor(db: Database, writer: Writer, onError: (error: StoreError) => void) {
    this.#db = db;
    this.#writer = writer;
    this.#onError = onError;
    this.#stopObserving = observeRuns((event) => this.#hear(event));
  }

  /** Makes a last attempt at what is not on file, and stops. */
  stop(): void {
    this.#stopObserving();
    this.#catchUp();
    clearTimeout(this.#retry);
    this.#presence?.release();
    this.#dropped += this.#behind.size;
    this.#reportDropped();
  }

  #hear(event: RunEvent): void {
    if (event.type === 'text-delta' || event.type === 'reasoning-delta') return;
    if (event.type === 'run-start') {
      this.#running.set(event.runId, { run: event.diagnostics, key: undefined, model: null, open: new Map() });
    }
    const tracked = this.#running.get(event.runId);
    if (!tracked) return;
    if (event.type === 'run-end') this.#running.delete(event.runId);
    tracked.run = latestSnapshot(tracked.run, timeOf(event) ?? tracked.run.completedAt);
    const row = this.#track(event, tracked);
    const written = this.#behind.size === 0 && this.#attempt(() => this.#put(event, tracked, row));
    if (!written) this.#fallBehind(tracked);
  }

  // Rows are made outside the transaction, so that other processes don't wait while a large result is encoded.
  #track(event: RunEvent, tracked: Tracked): StepRow | undefined {
    const { open, model } = tracked;
    if (event.type === 'completion-end' || event.type === 'tool-call-end') {
      const step = 'call' in event ? event.call : event.completion;
      open.delete(step.sequence);
      return this.#writer.ended(step, model);
    }
    if (event.type === 'approval-request') open.set(event.sequence, null);
    if (event.type !== 'completion-start' && event.type !== 'tool-call-start') return undefined;
    const { sequence, startedAt } = event;
    const start =
      event.type === 'completion-start'
        ? { kind: 'completion' as const, model: event.model, provider: event.provider }
        : { kind: 'call' as const, id: event.id, toolName: event.toolName, rawArguments: event.rawArguments };
    const row = this.#writer.started({ ...start, sequence, startedAt }, model);
    open.set(sequence, row);
    tracked.model = row.model;
    return row;
  }

  #put(event: RunEvent, tracked: Tracked, row: StepRow | undefined): void {
    if (row && tracked.key) this.#writer.putStep(tracked.key, row, tracked.run);
    else tracked.key = this.#writer.putHead(tracked.run, this.#writerId());
    if (event.type === 'approval-request') this.#writer.putWaiting(tracked.key, event.sequence);
  }

  #writerId(): string {
    this.#presence ??= new Presence(this.#db.path);
    return this.#presence.id;
  }

  #fallBehind(tracked: Tracked): void {
    this.#behind.add(tracked);
    if (this.#behind.size <= MAX_BACKLOG + this.#running.size) return;
    for (const oldest of this.#behind) {
      if (oldest.run.status === 'running') continue;
      this.#behind.delete(oldest);
      this.#dropped++;
      return;
    }
  }

  #catchUp(): void {
    for (const tracked of this.#behind) {
      const written = this.#attempt(() => {
        const key = this.#writer.putRun(tracked.run, this.#writerId());
        for (const [sequence, row] of tracked.open) {
          if (row) this.#writer.putStep(key, row, tracked.run);
          else this.#writer.putWaiting(key, sequence);
        }
        tracked.key = key;
      });
      if (!written) return;
      this.#behind.delete(tracked);
    }
    this.#reportDropped();
    this.#failure = undefined;
  }

  #attempt(work: () => void): boolean {
    const startedAt = performance.now();
    try {
      this.#db.write(work);
      return true;
    } catch (cause) {
      const error = toStoreError(cause, this.#db.path);
      // Waiting for a lock blocks the process, so it may take up a tenth of the time at most.
      const delay = Math.max(RETRY_AFTER_MS, 10 * (performance.now() - startedAt));
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#catchUp(), delay).unref();
      if (error.code !== this.#failure?.code) this.#onError(error);
      this.#failure = error;
      return false;
    }
  }

  #reportDropped(): void {
    if (this.#dropped === 0 || !this.#failure) return;
    const { code, path } = this.#failure;
    const detail = `${this.#dropped === 1 ? '1 run was' : `${this.#dropped} runs were`} not stored in full`;
    this.#dropped = 0;
    this.#onError(new StoreError(code, path, detail, { cause: this.#failure }));
  }
}
