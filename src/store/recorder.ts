import { clearInterval, setInterval } from 'node:timers';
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

/** A top-level run with all below it. It is written again, or dropped, as a whole. */
interface Tree {
  /** Parents before their sub-runs. */
  readonly runs: Tracked[];
  /** How many of them have not ended. */
  live: number;
  /** Whether the file has any of it. */
  isOnFile: boolean;
}

/** A run in a tree that is not yet fully written. */
interface Tracked {
  readonly tree: Tree;
  /** The run at its last event. */
  run: RunDiagnostics;
  /** The ids of its rows. They can't be trusted while its tree is in `#behind`. */
  key?: RunKey;
  /** The model of its last completion. */
  model: string | null;
  /** The steps that have started and not ended, by sequence. */
  readonly open: Map<number, StepStart>;
  /** The sequences of the calls among them that wait for approval. */
  readonly waiting: number[];
  /** When a call's progress was last written, and the calls whose latest report has not been. */
  progress?: { at: number; readonly unwritten: Set<number> };
}

const TICK_MS = 1000;
const PROGRESS_EVERY_MS = 250;
const TICK_TIMEOUT_MS = 50;

/** How many top-level runs that have ended are kept in memory while the file can't be written. */
const MAX_BACKLOG = 1000;

function timeOf(event: RunEvent): number | undefined {
  if ('diagnostics' in event) return event.diagnostics.completedAt;
  if ('completion' in event) return event.completion.completedAt;
  if ('call' in event) return event.call.completedAt;
  return 'startedAt' in event ? event.startedAt : undefined;
}

/**
 * Writes each event of the process's runs before the run continues. When a write fails, the recorder reports the error
 * and stops waiting for the file. It later catches up from the records in memory, so a stored run never has a gap.
 */
export class Recorder {
  readonly #db: Database;
  readonly #writer: Writer;
  readonly #onError: (error: StoreError) => void;
  readonly #presence: Presence;
  readonly #running = new Map<string, Tracked>();
  /** The trees that are not fully written, in the order in which to retry them. */
  readonly #behind = new Set<Tree>();
  readonly #stopObserving: () => void;
  readonly #ticking = setInterval(() => this.#tick(), TICK_MS).unref();
  /** The time before which catching up is not worth another try. */
  #restUntil = 0;
  #failure: StoreError | undefined;
  #dropped = 0;

  constructor(db: Database, writer: Writer, onError: (error: StoreError) => void) {
    this.#db = db;
    this.#writer = writer;
    this.#onError = onError;
    this.#presence = new Presence(db.path);
    db.onLost = (error) => this.#startOver(error);
    this.#stopObserving = observeRuns((event) => this.#hear(event));
    clearanceListeners.add(this.#onCleared);
  }

  /** Tries once more to write whatever is missing, and stops recording. */
  stop(): void {
    this.#stopObserving();
    clearanceListeners.delete(this.#onCleared);
    clearInterval(this.#ticking);
    this.#db.check();
    this.#catchUp();
    this.#presence.release();
    for (const tree of this.#behind) this.#drop(tree);
    this.#reportDropped();
  }

  #hear(event: RunEvent): void {
    if (event.type === 'text-delta' || event.type === 'reasoning-delta') return;
    if (event.type === 'run-start') this.#track(event.diagnostics);
    const tracked = this.#running.get(event.runId);
    if (!tracked) return;
    try {
      if (event.type === 'tool-progress') this.#noteProgress(tracked, event);
      else this.#record(tracked, event);
    } finally {
      // Stop tracking the run only after the write. If that write finds the file deleted, the run goes to the new file.
      if (event.type === 'run-end') this.#end(tracked);
    }
  }

  #track(run: RunDiagnostics): void {
    const parent = run.parentRunId === null ? undefined : this.#running.get(run.parentRunId);
    const tree = parent?.tree ?? { runs: [], live: 0, isOnFile: false };
    const tracked: Tracked = { tree, run, model: null, open: new Map(), waiting: [] };
    tree.runs.push(tracked);
    tree.live++;
    this.#running.set(run.runId, tracked);
  }

  #end({ run, tree }: Tracked): void {
    this.#running.delete(run.runId);
    tree.live--;
    if (this.#behind.size <= MAX_BACKLOG) return;
    // A tree that is partly on file is kept, or it would read as running for as long as this process lives.
    const spare = (): Tree[] => [...this.#behind].filter(({ live, isOnFile }) => live === 0 && !isOnFile);
    if (spare().length <= MAX_BACKLOG) return;
    this.#catchUp(0);
    for (const oldest of spare().slice(0, -MAX_BACKLOG)) this.#drop(oldest);
  }

  #record(tracked: Tracked, event: RunEvent): void {
    const { notedAnswers } = tracked.run;
    tracked.run = latestSnapshot(tracked.run, timeOf(event) ?? tracked.run.completedAt);
    // A note on text beside a call has no event of its own. Write it now, in case the call crashes the process.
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

  // A tool may report thousands of times a second. What is held back here is written by the next tick.
  #noteProgress(tracked: Tracked, { sequence, done, total, message }: RunEvent & { type: 'tool-progress' }): void {
    const start = tracked.open.get(sequence);
    if (start?.kind !== 'call') return;
    tracked.open.set(sequence, { ...start, progress: { done, total, message } });
    tracked.progress ??= { at: Number.NEGATIVE_INFINITY, unwritten: new Set() };
    tracked.progress.unwritten.add(sequence);
    if (performance.now() - tracked.progress.at >= PROGRESS_EVERY_MS) this.#putProgress(tracked);
  }

  #putProgress(tracked: Tracked): void {
    const { progress, open } = tracked;
    if (!progress?.unwritten.size) return;
    progress.at = performance.now();
    for (const start of open.values()) if (progress.unwritten.has(start.sequence)) this.#open(tracked, start);
    progress.unwritten.clear();
  }

  #putHead(tracked: Tracked): void {
    this.#put(tracked, () => this.#settle(tracked, this.#writer.putHead(tracked.run, this.#presence.id)));
  }

  // Store a call's arguments and key before it runs. After a crash, they let a later run recognise a repeat of the
  // call.
  readonly #onCleared = (call: ClearedCall): void => {
    const tracked = this.#running.get(call.runId);
    const start = tracked?.open.get(call.sequence);
    if (!tracked || start?.kind !== 'call') return;
    this.#open(tracked, {
      ...start,
      ...mapFields<object>(call, CALL_FACTS, saveField),
      callerSequence: call.caller?.sequence,
    });
  };

  #open(tracked: Tracked, start: StepStart): void {
    tracked.open.set(start.sequence, start);
    this.#putStep(tracked, this.#writer.started(start, tracked.model));
  }

  // The row is made beforehand, so that other processes don't wait while a large result is encoded.
  #putStep(tracked: Tracked, row: StepRow): void {
    this.#put(tracked, () => this.#writer.putStep(tracked.key as RunKey, row, tracked.run));
  }

  #put({ tree }: Tracked, work: () => void): void {
    // The write may discover that the file was replaced. The tree is then in `#behind`, and its keys are invalid.
    if (this.#behind.size === 0 && this.#attempt(() => this.#behind.has(tree) || work())) tree.isOnFile = true;
    else this.#behind.add(tree);
    if (this.#behind.size > 0) this.#retry(0);
  }

  #settle(tracked: Tracked, key: RunKey): void {
    tracked.key = key;
    for (const sequence of tracked.waiting) this.#writer.putWaiting(key, sequence);
  }

  #startOver(error: StoreError): void {
    for (const { tree } of this.#running.values()) this.#behind.add(tree);
    for (const tree of this.#behind) tree.isOnFile = false;
    this.#presence.release();
    this.#restUntil = 0;
    this.#onError(error);
  }

  // Runs on a timer, because there may be no event for a long time while a tool works or the program is idle.
  #tick(): void {
    this.#db.check();
    for (const tracked of this.#running.values()) this.#putProgress(tracked);
    if (this.#behind.size > 0) this.#retry(TICK_TIMEOUT_MS);
    else if (this.#running.size > 0 && !this.#presence.isShown) this.#attempt(() => {}, TICK_TIMEOUT_MS);
  }

  // A retry blocks the process, so failed retries are limited to a tenth of the time.
  #retry(timeout: number): void {
    const startedAt = performance.now();
    if (startedAt < this.#restUntil) return;
    this.#catchUp(timeout);
    const endedAt = performance.now();
    this.#restUntil = this.#behind.size > 0 ? endedAt + 10 * Math.max(0, endedAt - startedAt - timeout) : 0;
  }

  #catchUp(timeout?: number): void {
    for (const tree of this.#behind) {
      const written = this.#attempt(() => this.#putTree(tree), timeout);
      if (written || this.#failure?.code !== 'busy') this.#behind.delete(tree);
      if (!written) {
        // Unless the file was busy, the fault may be this tree's size. It goes last, and does not hold up the others.
        this.#behind.add(tree);
        return;
      }
      tree.isOnFile = true;
    }
    this.#reportDropped();
    this.#failure = undefined;
  }

  #putTree(tree: Tree): void {
    for (const tracked of tree.runs) {
      const key = this.#writer.putRun(tracked.run, this.#presence.id);
      for (const start of tracked.open.values())
        this.#writer.putStep(key, this.#writer.started(start, tracked.model), tracked.run);
      this.#settle(tracked, key);
    }
  }

  #attempt(work: () => void, timeout?: number): boolean {
    try {
      this.#db.write(() => {
        this.#presence.show();
        work();
      }, timeout);
      return true;
    } catch (cause) {
      const error = toStoreError(cause, this.#db.path);
      const isNew = error.code !== this.#failure?.code;
      this.#failure = error;
      if (isNew) this.#onError(error);
      return false;
    }
  }

  #drop(tree: Tree): void {
    this.#behind.delete(tree);
    this.#dropped += tree.runs.length;
  }

  #reportDropped(): void {
    if (this.#dropped === 0 || !this.#failure) return;
    const { code, path } = this.#failure;
    const detail = `${this.#dropped === 1 ? '1 run was' : `${this.#dropped} runs were`} not stored in full`;
    this.#dropped = 0;
    this.#onError(new StoreError(code, path, detail, { cause: this.#failure }));
  }
}
