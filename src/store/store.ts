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

/** The runs in one SQLite file. Each method is synchronous, and throws a `StoreError` if the file can't be used. */
export interface RunStore {
  /** The file's absolute path. */
  readonly path: string;
  /** A run's record, with its typed values and its sub-runs. It takes a sub-run's id too. Undefined if there is none. */
  get(runId: string): RunDiagnostics | undefined;
  /** The top-level runs that match, newest first. */
  list(query?: RunQuery): RunSummary[];
  /** For each tool and model, how often arguments needed unwrapping or were refused, and why. */
  toolStats(query?: ToolStatsQuery): ToolStats[];
  /**
   * Writes a record, or brings the one on file up to it. Saving it again, or saving an earlier snapshot, changes nothing.
   * One that is still running stays so until it is saved as ended, whatever becomes of this process.
   */
  save(diagnostics: SavedRun): void;
  /**
   * Deletes the runs in which nothing has happened for this long, and gives their number. Live ones are kept, and
   * without `includeWaiting`, so are those that still wait for approval.
   */
  prune(age: { readonly olderThanDays: number; readonly includeWaiting?: boolean | undefined }): number;
  /**
   * Deletes top-level runs, by id or by conversation, and gives their number. It then goes through the whole file, so that
   * none of their text is left. That takes as long for one run as for many, and other processes can't write meanwhile.
   * @throws Error if a live process is recording one of them. The others have then been deleted.
   */
  delete(runs: string | ConversationFilter | readonly (string | ConversationFilter)[]): number;
  /** Stops recording, and lets go of the file. A run that was being recorded reads as interrupted from then on. */
  close(): void;
}

/** How `openStore` opens a file. */
export interface OpenStoreOptions {
  /** What to keep out of the file. It adds to the rules for all this process's writes to it. */
  readonly redact?: Redact;
  /** Never creates or changes the file. A missing one is then an error. */
  readonly readOnly?: boolean | undefined;
}

/** How `storeRuns` records. */
export interface StoreRunsOptions {
  /** The default is `ONRECORD_STORE` from the environment, or else `.onrecord/runs.db`. */
  readonly path?: string | undefined;
  /** What to keep out of the file. It adds to the rules for all this process's writes to it. */
  readonly redact?: Redact;
  /** Is told when writes begin to fail, and if runs are lost. The default is a process warning. Runs go on regardless. */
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
 * Opens a store to read, query, save to and prune, and creates it if there is none. It records nothing by itself.
 * @throws StoreError if the file is newer than this release, damaged or unusable. The file is left as it was.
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
 * Stores every run that starts in this process from now on, in any loop or adapter, step by step as it happens.
 * A failure to write, such as a full disk, is reported and never fails a run.
 * @throws StoreError if the file is newer than this release, damaged or not writable. The file is left as it was.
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
    // These can pass, and must not keep a program from starting. The first run tries again, and reports them.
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
