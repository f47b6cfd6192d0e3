import { resolve } from 'node:path';
import { reviveDiagnostics, type SavedRun } from '../diagnostics/json/revive-record.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { findRun } from '../diagnostics/record/walk-runs.js';
import { type Redact, Redactor } from '../redaction/redaction.js';
import { checkKeys } from '../values/check-options.js';
import { messageOf } from '../values/errors.js';
import type { ToolStatsQuery } from './calls.js';
import { Database } from './database.js';
import { redactorFor } from './file-rules.js';
import type { ConversationFilter } from './labels.js';
import { deleteRuns, pruneBefore } from './prune.js';
import { listRuns, type RunQuery, type RunSummary } from './query.js';
import { readTree } from './read-run.js';
import { Recorder } from './recorder.js';
import { StoreError } from './store-error.js';
import { type ToolStats, toolStats } from './tool-stats.js';
import { Writer } from './writer.js';

/** The runs in one SQLite file. Every method is synchronous, and throws a `StoreError` if the file can't be used. */
export interface RunStore {
  /** The file's absolute path. */
  readonly path: string;
  /**
   * Returns a run's record with its sub-runs, or undefined if no run has this id. A sub-run's id works too. Values such
   * as bigints and dates come back with their types.
   */
  get(runId: string): RunDiagnostics | undefined;
  /**
   * Returns summaries of the top-level runs that match, newest first. It returns 50 unless the query sets `limit`.
   * @throws TypeError if the query has an unknown field or an invalid value.
   */
  list(query?: RunQuery): RunSummary[];
  /**
   * Counts calls for each tool and model: their outcomes, what checks did, and why arguments were unwrapped or refused.
   * The pair with the most calls comes first.
   */
  toolStats(query?: ToolStatsQuery): ToolStats[];
  /**
   * Writes a record, or its JSON form, with its sub-runs. If the run is already stored, only the new entries are added,
   * and an earlier snapshot never replaces a later one. A record saved as `running` keeps that status until you save it
   * as ended, even if this process dies.
   */
  save(diagnostics: SavedRun): void;
  /**
   * Deletes the top-level runs that have had no activity for `olderThanDays` days, and returns how many. Runs that are
   * being recorded are kept. So are runs that wait for approval, unless `includeWaiting` is true.
   */
  prune(age: { readonly olderThanDays: number; readonly includeWaiting?: boolean | undefined }): number;
  /**
   * Deletes top-level runs by id, by chat or by owner, and returns how many. It then scans the whole file to erase
   * their text, and other processes can't write during the scan. So pass many runs in one call.
   * @throws Error if one of the runs is still being recorded. That run is kept, and the others are deleted.
   * @throws TypeError for a sub-run's id, unless its top-level run is given too.
   */
  delete(runs: string | ConversationFilter | readonly (string | ConversationFilter)[]): number;
  /**
   * Stops recording and closes the file. Runs that were still being recorded get the status `interrupted`. You don't
   * need to call this before the process exits.
   */
  close(): void;
}

/** The options of `openStore`. */
export interface OpenStoreOptions {
  /** Secrets to keep out of the file. The rules apply to all of this process's later writes to it, from any store. */
  readonly redact?: Redact;
  /** If true, the file is never created or changed, and a missing file throws. Defaults to false. */
  readonly readOnly?: boolean | undefined;
}

/** The options of `storeRuns`. */
export interface StoreRunsOptions {
  /** The SQLite file. Defaults to the environment variable `ONRECORD_STORE`, then `.onrecord/runs.db`. */
  readonly path?: string | undefined;
  /** Secrets to keep out of the file. The rules apply to all of this process's later writes to it, from any store. */
  readonly redact?: Redact;
  /**
   * Called when writes start to fail, and when runs could not be stored. Defaults to a process warning. A failed write
   * never fails a run.
   */
  readonly onError?: ((error: StoreError) => void) | undefined;
}

/** The absolute path of the store that `path` names, or of the default one. */
export function storePath(path: string | undefined): string {
  if (path === undefined) return resolve(process.env.ONRECORD_STORE || '.onrecord/runs.db');
  if (typeof path !== 'string' || path === '')
    throw new TypeError(
      "The store's path must be a non-empty string, as in openStore('runs.db') or storeRuns({ path: 'runs.db' }).",
    );
  return resolve(path);
}

function storeOn(db: Database, writer: Writer, close: () => void): RunStore {
  return {
    path: db.path,
    get(runId) {
      if (typeof runId !== 'string') throw new TypeError("store.get needs a run's id, as a string.");
      const tree = readTree(db, runId);
      return tree && findRun(tree.record, runId);
    },
    list: (query = {}) => listRuns(db, query),
    toolStats: (query = {}) => toolStats(db, query),
    save(diagnostics) {
      const record = reviveDiagnostics(diagnostics);
      db.write(() => writer.putTree(record));
    },
    prune(age) {
      checkKeys('store.prune', age, { olderThanDays: 1, includeWaiting: 1 });
      if (!(Number.isFinite(age?.olderThanDays) && age.olderThanDays >= 0))
        throw new TypeError('store.prune needs a number of days, 0 or more, as in store.prune({ olderThanDays: 30 }).');
      const { olderThanDays, includeWaiting = false } = age;
      if (typeof includeWaiting !== 'boolean')
        throw new TypeError('The `includeWaiting` option of store.prune must be true or false.');
      return pruneBefore(db, Date.now() - olderThanDays * 86_400_000, includeWaiting);
    },
    delete: (runs) => deleteRuns(db, [runs].flat()),
    close,
  };
}

/**
 * Opens a store without recording new runs. It creates the file if there is none, unless `readOnly` is set.
 * @param path Defaults to the environment variable `ONRECORD_STORE`, then `.onrecord/runs.db`.
 * @throws StoreError if the file is damaged, can't be opened, or was written by a newer release. The file is not
 * changed.
 */
export function openStore(path?: string, options: OpenStoreOptions = {}): RunStore {
  checkKeys('openStore', options, { redact: 1, readOnly: 1 });
  const { redact, readOnly = false } = options;
  const db = new Database(storePath(path), readOnly);
  const rules = new Redactor(redact);
  db.connect();
  return storeOn(db, new Writer(db, redactorFor(db.path, rules)), () => db.close());
}

/**
 * Writes every run that starts in this process from now on to a SQLite file, as it happens. It covers `Agent`,
 * `recordRun` and every adapter. A failed write, as on a full disk, goes to `onError` and never fails a run.
 * @returns The store, which you can query or close.
 * @throws StoreError if the file is damaged, is not writable, or was written by a newer release. The file is not
 * changed.
 */
export function storeRuns(options: StoreRunsOptions = {}): RunStore {
  if (typeof options !== 'object')
    throw new TypeError("storeRuns takes an options object, as in storeRuns({ path: 'runs.db' }).");
  checkKeys('storeRuns', options, { path: 1, redact: 1, onError: 1 });
  const db = new Database(storePath(options.path), false);
  const rules = new Redactor(options.redact);
  try {
    db.connect();
  } catch (error) {
    // A full disk or a lock may be temporary, and must not stop a program from starting. The first run retries, and
    // reports the error if it persists.
    if (!(error instanceof StoreError && (error.code === 'full' || error.code === 'busy'))) throw error;
  }
  const writer = new Writer(db, redactorFor(db.path, rules));
  let exiting = false;
  const warn = (error: unknown): void => {
    // A process warning is printed on a later tick, and at exit there is none.
    if (exiting) console.warn(`OnrecordStoreWarning: ${messageOf(error)}`);
    else process.emitWarning(messageOf(error), 'OnrecordStoreWarning');
  };
  let recorder: Recorder | undefined = new Recorder(db, writer, (error) => {
    try {
      (options.onError ?? warn)(error);
    } catch (thrown) {
      warn(thrown);
    }
  });
  const onExit = (): void => {
    exiting = true;
    close();
  };
  const close = (): void => {
    const stopping = recorder;
    recorder = undefined;
    process.off('exit', onExit);
    stopping?.stop();
    db.close();
  };
  process.on('exit', onExit);
  return storeOn(db, writer, close);
}
