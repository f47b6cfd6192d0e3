import type { RunEvent } from '../diagnostics/live/events.js';
import { type ClearedCall, clearanceListeners, observeRuns } from '../diagnostics/live/observers.js';
import { saveField } from '../diagnostics/record/entries.js';
import { CALL_FACTS, mapFields } from '../diagnostics/record/fields.js';
import { latestSnapshot } from '../diagnostics/record/snapshot.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import type { Database } from './database.js';
import { Presence } from './presence.js';
import type { StepRow, StepStart } from './rows.js';
import { StoreError, toStoreError } from './store-error.js';
import type { RunKey, Writer } from './writer.js';

/** A run that has yet to be on file in full. */
interface Tracked {
  /** The run at its last event. */
  run: RunDiagnostics;
  /** Set whenever the file is not behind. */
  key?: RunKey;
  /** The model of its last completion. */
  model: string | null;
  /** The steps that have started and not ended, by sequence. */
  readonly open: Map<number, StepStart>;
  /** The sequences of the calls among them that wait for approval. */
  readonly waiting: number[];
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
    clearanceListeners.add(this.#onCleared);
  }

  /** Makes a last attempt at what is not on file, and stops. */
  stop(): void {
    this.#stopObserving();
    clearanceListeners.delete(this.#onCleared);
    this.#catchUp();
    clearTimeout(this.#retry);
    this.#presence?.release();
    this.#dropped += this.#behind.size;
    this.#reportDropped();
  }

  #hear(event: RunEvent): void {
    if (event.type === 'text-delta' || event.type === 'reasoning-delta') return;
    if (event.type === 'run-start') {
      this.#running.set(event.runId, { run: event.diagnostics, model: null, open: new Map(), waiting: [] });
    }
    const tracked = this.#running.get(event.runId);
    if (!tracked) return;
    if (event.type === 'run-end') this.#running.delete(event.runId);
    const { notedAnswers } = tracked.run;
    tracked.run = latestSnapshot(tracked.run, timeOf(event) ?? tracked.run.completedAt);
    // A note on text beside a call has no event of its own, and must be on file before that call can end the process.
    if (event.type === 'tool-call-start' && tracked.run.notedAnswers !== notedAnswers) this.#putHead(tracked);
    if (event.type === 'completion-start') {
      const { sequence, startedAt, model, provider } = event;
      tracked.model = model;
      this.#open(tracked, { kind: 'completion', sequence, startedAt, model, provider });
    } else if (event.type === 'tool-call-start') {
      const { sequence, startedAt, id, toolName, rawArguments } = event;
      this.#open(tracked, { kind: 'call', sequence, startedAt, id, toolName, rawArguments });
    } else if (event.type === 'completion-end' || event.type === 'tool-call-end') {
      const step = 'call' in event ? event.call : event.completion;
      tracked.open.delete(step.sequence);
      this.#putStep(tracked, this.#writer.ended(step, tracked.model));
    } else {
      if (event.type === 'approval-request') tracked.waiting.push(event.sequence);
      this.#putHead(tracked);
    }
  }

  #putHead(tracked: Tracked): void {
    this.#put(tracked, () => this.#settle(tracked, this.#writer.putHead(tracked.run, this.#writerId())));
  }

  // With its arguments and its key on file, a call that a crash cuts off can be recognised if a later run repeats it.
  readonly #onCleared = (call: ClearedCall): void => {
    const tracked = this.#running.get(call.runId);
    const start = tracked?.open.get(call.sequence);
    if (!tracked || start?.kind !== 'call') return;
    this.#open(tracked, { ...start, ...mapFields<object>(call, CALL_FACTS, saveField) });
  };

  #open(tracked: Tracked, start: StepStart): void {
    tracked.open.set(start.sequence, start);
    this.#putStep(tracked, this.#writer.started(start, tracked.model));
  }

  // The row is made beforehand, so that other processes don't wait while a large result is encoded.
  #putStep(tracked: Tracked, row: StepRow): void {
    this.#put(tracked, () => this.#writer.putStep(tracked.key as RunKey, row, tracked.run));
  }

  #put(tracked: Tracked, work: () => void): void {
    if (this.#behind.size > 0 || !this.#attempt(work)) this.#fallBehind(tracked);
  }

  #settle(tracked: Tracked, key: RunKey): void {
    tracked.key = key;
    for (const sequence of tracked.waiting) this.#writer.putWaiting(key, sequence);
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
        for (const start of tracked.open.values())
          this.#writer.putStep(key, this.#writer.started(start, tracked.model), tracked.run);
        this.#settle(tracked, key);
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
