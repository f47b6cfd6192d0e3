import { statSync } from 'node:fs';
import { Connection } from '../sqlite/connection.js';
import { createFile } from '../sqlite/create-file.js';
import { eraseLeftovers } from '../sqlite/erase-leftovers.js';
import { codeOf, FileLost, isBusy } from '../sqlite/errors.js';
import type { Handle } from '../sqlite/handle.js';
import { BRIEFLY_MS, sleep, waiting } from '../sqlite/waiting.js';
import { hasDamagedText } from './check-text.js';
import { FilterError } from './query-values.js';
import { columnText } from './rows.js';
import { APPLICATION_ID, LATER_INDEXES, SCHEMA, STORE_VERSION } from './schema.js';
import { StoreError, toStoreError } from './store-error.js';

/** What can be bound to a statement. */
export type SqlValue = string | number | null;

const BUSY_TIMEOUT_MS = 5000;

// Writers don't queue. A waiting writer retries at least every 100 ms, so a pause must be longer to let it in.
const TURN_MS = 250;
const PAUSE_MS = 110;
const PAGES_A_WRITE = 100;

// Checking reads every page, which would hold up the start of a program that has a large store.
const MAX_CHECKED_BYTES = 16 * 2 ** 20;

const bindable = (values: SqlValue[]): SqlValue[] =>
  values.map((value) => (typeof value === 'string' ? columnText(value) : value));

/** Returns true if the file has a store's tables, and false if it is empty. Throws if it holds anything else. */
function isLaidOut(handle: Handle, path: string): boolean {
  const application = handle.value('PRAGMA application_id');
  const version = handle.value('PRAGMA user_version');
  if (application === 0 && version === 0 && !handle.value('SELECT count(*) FROM file.sqlite_schema')) return false;
  if (application !== APPLICATION_ID) throw new StoreError('damaged', path, "it is another program's database");
  if (Number(version) >= 1 && Number(version) <= STORE_VERSION) return true;
  const versions = `its format is version ${version}, and this release reads ${STORE_VERSION}`;
  throw new StoreError(Number(version) > STORE_VERSION ? 'newer' : 'damaged', path, versions);
}

// Uses a read-only connection, because even closing a writable one can change the file.
function inspect(path: string, owner: object): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new StoreError('damaged', path, 'it is a folder');
  const size = stats?.size ?? 0;
  if (size === 0) return false;
  const connection = new Connection(path, owner);
  try {
    return connection.read((handle) => {
      const laidOut = isLaidOut(handle, path);
      const verdict = size <= MAX_CHECKED_BYTES ? handle.value('PRAGMA quick_check(1)') : 'ok';
      if (verdict !== 'ok') throw new StoreError('damaged', path, String(verdict).split('\n').at(-1));
      return laidOut;
    });
  } finally {
    connection.close();
  }
}

function addIndexes(connection: Connection): void {
  try {
    waiting(BRIEFLY_MS, () => connection.write((handle) => handle.exec(LATER_INDEXES)));
  } catch {
    // A file that is busy, full or not writable can still be read, and the next process to open it tries again.
  }
}

function openStoreFile(path: string, readOnly: boolean, owner: object): Connection {
  const laidOut = inspect(path, owner);
  if (readOnly && !laidOut) throw new StoreError('missing', path);
  if (readOnly) return new Connection(path, owner);
  createFile(path);
  const connection = new Connection(path, owner, { synchronous: 'NORMAL', shrinkable: true });
  try {
    if (!laidOut) connection.write((handle) => isLaidOut(handle, path) || handle.exec(SCHEMA));
    // Open the file now. Otherwise a failure to open it would happen in `addIndexes`, which ignores errors.
    connection.read(() => {});
    addIndexes(connection);
    return connection;
  } catch (error) {
    connection.close(true);
    throw error;
  }
}

/**
 * A store's file. It connects on first use, and reconnects after a failed attempt or when the file is deleted or
 * replaced. Failures are thrown as `StoreError`s.
 */
export class Database {
  readonly path: string;
  /** Called when the file has been deleted or replaced, before any work is done on the new file. */
  onLost = (error: StoreError): void => process.emitWarning(error.message, 'OnrecordStoreWarning');
  readonly #readOnly: boolean;
  #connection: Connection | undefined;
  /** Set during a transaction. */
  #handle: Handle | undefined;
  #damage: StoreError | undefined;
  #closed = false;

  constructor(path: string, readOnly: boolean) {
    this.path = path;
    this.#readOnly = readOnly;
  }

  /** Connects, unless it is connected. */
  connect(): void {
    this.#use(() => {});
  }

  /** The rows of a query. */
  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    const handle = this.#handle;
    if (!handle) return this.read(() => this.all<Row>(sql, ...values));
    const bound = bindable(values);
    const rows = handle.all<Row & object>(sql, bound);
    if (hasDamagedText(handle, sql, bound, rows))
      throw new StoreError('damaged', this.path, 'a text is not valid UTF-8');
    return rows;
  }

  /** Runs a statement, and gives the number of rows that it changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.#handle ? this.#handle.run(sql, bindable(values)) : this.write(() => this.run(sql, ...values));
  }

  /** Runs queries on one consistent snapshot of the file. */
  read<T>(work: () => T): T {
    if (this.#handle) return work();
    return this.#use((connection) => connection.read((handle) => this.#within(handle, work)));
  }

  /**
   * Runs `work` in a transaction, and again if the file was replaced meanwhile. Once SQLite has found the file damaged,
   * every write throws.
   * @param timeout How many ms to wait for other writers.
   */
  write<T>(work: () => T, timeout = BUSY_TIMEOUT_MS): T {
    if (this.#readOnly)
      throw new Error(
        `The run store at ${this.path} was opened with readOnly. To change it, open it without that option.`,
      );
    if (this.#damage) this.check();
    if (this.#damage) throw this.#damage;
    return this.#use((connection) => connection.write((handle) => this.#within(handle, work)), timeout);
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
    try {
      this.#use((connection) => connection.checkpoint(), BRIEFLY_MS);
    } catch (error) {
      if (!isBusy((error as Error).cause)) throw error;
    }
  }

  /** A text that changes whenever another connection has written. */
  version(): string {
    return this.#use((connection) =>
      connection.read((handle) => `${connection.opened}.${handle.value('PRAGMA data_version')}`),
    );
  }

  /** Calls `onLost` if the file has been deleted or replaced. It never creates a file, and never throws. */
  check(): void {
    try {
      this.#connection?.check();
    } catch (error) {
      if (error instanceof FileLost) this.#lose(error);
    }
  }

  /**
   * Erases every trace of deleted rows. SQLite overwrites a deleted row, but not the copies that it left when it moved
   * the row between pages. This scans the whole file, and other processes can't write meanwhile.
   */
  erase(): void {
    this.#use((connection) =>
      connection.checkpoint((handle, fd) => {
        const tables = handle.all<{ name: string }>("SELECT name FROM file.sqlite_schema WHERE type = 'table'");
        for (const { name } of tables) eraseLeftovers(handle, fd, name);
      }),
    );
  }

  /** Moves the log into the main file, so that the file can be copied alone, and disconnects. Never throws. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#connection?.close(this.#damage !== undefined);
    this.#connection = undefined;
  }

  #within<T>(handle: Handle, work: () => T): T {
    this.#handle = handle;
    try {
      return work();
    } finally {
      this.#handle = undefined;
    }
  }

  #use<T>(work: (connection: Connection) => T, timeout = BUSY_TIMEOUT_MS): T {
    if (this.#handle) throw new Error(`The run store at ${this.path} is in a transaction already.`);
    for (;;) {
      if (this.#closed) throw new Error(`The run store at ${this.path} is closed. Open it again with openStore().`);
      try {
        return waiting(timeout, () => {
          this.#connection ??= openStoreFile(this.path, this.#readOnly, this);
          return work(this.#connection);
        });
      } catch (cause) {
        if (cause instanceof FilterError) throw cause;
        if (!(cause instanceof FileLost)) throw this.#failure(cause);
        this.#lose(cause);
      }
    }
  }

  #failure(cause: unknown): StoreError {
    const error = toStoreError(cause, this.path);
    // Damage within one row is no reason to stop writing others.
    if (error.code === 'damaged' && codeOf(cause).startsWith('SQLITE_')) this.#damage = error;
    return error;
  }

  #lose(cause: FileLost): void {
    const wasConnected = this.#connection !== undefined;
    this.#connection = undefined;
    this.#damage = undefined;
    if (wasConnected && !this.#readOnly) this.onLost(new StoreError('missing', this.path, cause.message, { cause }));
  }
}
