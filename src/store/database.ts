import { statSync } from 'node:fs';
import type Sqlite from 'libsql';
import {
  CHECKPOINT,
  closeWritable,
  openReadOnly,
  openWritable,
  retryPause,
  writerSettings,
} from '../sqlite/connection.js';
import { APPLICATION_ID, LATER_INDEXES, SCHEMA, STORE_VERSION } from './schema.js';
import { StoreError, toStoreError } from './store-error.js';

/** What can be bound to a statement. */
export type SqlValue = string | number | null;

const BUSY_TIMEOUT_MS = 5000;

// SQLite has no queue: a writer that waits tries again every 100 ms at most, so a pause must be longer than that.
const TURN_MS = 250;
const PAUSE_MS = 110;
const PAGES_A_WRITE = 100;

// Checking reads every page, which would hold up the start of a program that has a large store.
const MAX_CHECKED_BYTES = 16 * 2 ** 20;

function sleep(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function firstRow(db: Sqlite.Database, sql: string): unknown[] {
  return db.prepare(sql).raw().all()[0] as unknown[];
}

/** Whether the file has a store's tables, as opposed to none at all. It throws if it is anything else. */
function isLaidOut(db: Sqlite.Database, path: string): boolean {
  const [application, version, tables] = firstRow(
    db,
    'SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version',
  );
  if (application === 0 && version === 0 && tables === 0) return false;
  if (application !== APPLICATION_ID) throw new StoreError('damaged', path, "it is another program's database");
  if (Number(version) >= 1 && Number(version) <= STORE_VERSION) return true;
  const versions = `its format is version ${version}, and this release reads ${STORE_VERSION}`;
  throw new StoreError(Number(version) > STORE_VERSION ? 'newer' : 'damaged', path, versions);
}

// Through a read-only connection, since even closing a writable one can change the file.
function inspect(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new StoreError('damaged', path, 'it is a folder');
  const size = stats?.size ?? 0;
  if (size === 0) return false;
  const db = openReadOnly(path, BUSY_TIMEOUT_MS);
  try {
    const laidOut = isLaidOut(db, path);
    const [verdict] = size <= MAX_CHECKED_BYTES ? firstRow(db, 'PRAGMA quick_check(1)') : ['ok'];
    if (verdict !== 'ok') throw new StoreError('damaged', path, String(verdict).split('\n').at(-1));
    return laidOut;
  } finally {
    db.close();
  }
}

function layOut(db: Sqlite.Database, path: string): void {
  for (const deadline = performance.now() + BUSY_TIMEOUT_MS; ; ) {
    try {
      db.exec('PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL');
      break;
    } catch (error) {
      sleep(retryPause(error, deadline));
    }
  }
  inTransaction(db, 'IMMEDIATE', () => isLaidOut(db, path) || db.exec(SCHEMA));
}

function inTransaction<T>(db: Sqlite.Database, mode: string, work: () => T): T {
  db.exec(`BEGIN ${mode}`);
  try {
    const result = work();
    db.exec('COMMIT');
    return result;
  } finally {
    // After some errors, a full disk among them, SQLite has rolled back already.
    if (db.inTransaction) db.exec('ROLLBACK');
  }
}

function addIndexes(db: Sqlite.Database): void {
  try {
    db.exec(LATER_INDEXES);
  } catch {
    // A file that is busy, full or not writable can still be read, and the next process to open it tries again.
  }
}

function openStoreFile(path: string): Sqlite.Database {
  const laidOut = inspect(path);
  const db = openWritable(path, BUSY_TIMEOUT_MS);
  try {
    db.exec(writerSettings('NORMAL'));
    if (!laidOut) layOut(db, path);
    addIndexes(db);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** A store's file. It connects on first use, and again after a failure to. Its failures are `StoreError`s. */
export class Database {
  readonly path: string;
  readonly #readOnly: boolean;
  readonly #statements = new Map<string, Sqlite.Statement>();
  #db: Sqlite.Database | undefined;
  #damage: StoreError | undefined;
  #closed = false;

  constructor(path: string, readOnly: boolean) {
    this.path = path;
    this.#readOnly = readOnly;
  }

  /** Connects, unless it is connected. */
  connect(): Sqlite.Database {
    if (this.#closed) throw new Error(`The run store at ${this.path} is closed. Open it again with openStore().`);
    this.#db ??= this.#guard(() => {
      if (!this.#readOnly) return openStoreFile(this.path);
      if (!inspect(this.path)) throw new StoreError('missing', this.path);
      return openReadOnly(this.path, BUSY_TIMEOUT_MS);
    });
    return this.#db;
  }

  /** The rows of a query. */
  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#statement(sql, (statement) => statement.all(values) as Row[]);
  }

  /** Runs a statement, and gives the number of rows that it changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.#statement(sql, (statement) => statement.run(values).changes);
  }

  /** Runs queries on one state of the file. */
  read<T>(work: () => T): T {
    const db = this.connect();
    return this.#guard(() => inTransaction(db, 'DEFERRED', work));
  }

  /** Makes all of `work`'s changes, or none. Once the file has shown damage, it is not written again. */
  write<T>(work: () => T): T {
    if (this.#readOnly) throw new Error(`The run store at ${this.path} was opened with readOnly. Leave that out.`);
    if (this.#damage) throw this.#damage;
    const db = this.connect();
    return this.#guard(() => inTransaction(db, 'IMMEDIATE', work));
  }

  /** Repeats a small write for as long as it returns true, with pauses in which other processes get to write. */
  writeInTurns(work: () => boolean): void {
    for (let since = performance.now(); this.write(work); ) {
      if (performance.now() - since < TURN_MS) continue;
      sleep(PAUSE_MS);
      since = performance.now();
    }
  }

  /** Gives free pages back to the file system, and empties the write-ahead log if no other process is using it. */
  compact(): void {
    this.writeInTurns(() => this.all(`PRAGMA incremental_vacuum(${PAGES_A_WRITE})`).length === PAGES_A_WRITE);
    const db = this.connect();
    try {
      this.#guard(() => db.exec(CHECKPOINT));
    } finally {
      db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }

  /**
   * Leaves nothing of deleted rows in the files. SQLite overwrites such a row, but not the copies that it left behind when
   * it moved the row between pages. It goes through the whole file, and other processes can't write meanwhile.
   */
  erase(): void {
    // By default the driver builds the new file in memory.
    this.#guard(() => this.connect().exec('PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = DEFAULT'));
    if (this.all<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')[0]?.busy)
      throw new StoreError('busy', this.path, 'it is reading');
  }

  /** Leaves all that was written in the main file, so that it can be copied alone. Never throws. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#statements.clear();
    if (this.#db && !this.#readOnly && !this.#damage) closeWritable(this.#db);
    else this.#db?.close();
  }

  #statement<T>(sql: string, use: (statement: Sqlite.Statement) => T): T {
    const db = this.connect();
    return this.#guard(() => {
      const statement = this.#statements.get(sql) ?? db.prepare(sql);
      // One that fails is not kept, since the driver gives no way to reset it.
      this.#statements.delete(sql);
      const result = use(statement);
      this.#statements.set(sql, statement);
      return result;
    });
  }

  #guard<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const error = toStoreError(cause, this.path);
      if (error.code === 'damaged') this.#damage = error;
      throw error;
    }
  }
}
