import { pathToFileURL } from 'node:url';
import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { foldCase } from '../values/fold-case.js';
import { codeOf, sqliteError } from './errors.js';
import { loadNative } from './native.js';

/** What can be bound to a statement. The driver cuts a string at its first NUL, when it binds it and when it reads it. */
export type Bindable = string | number | Uint8Array | null;

/** `immutable` reads the main file alone, with no locks and no side files. */
export type Access = 'write' | 'read' | 'immutable';

const URI_QUERY: Record<Access, string> = { write: 'mode=rw', read: 'mode=ro', immutable: 'mode=ro&immutable=1' };

const NEEDS_SCHEMA_NAME = /\b(?:PRAGMA|CREATE (?:UNIQUE )?(?:TABLE|INDEX|TRIGGER)(?: IF NOT EXISTS)?) /g;
const qualified = (sql: string): string => sql.replace(NEEDS_SCHEMA_NAME, '$&file.');

/** The SQL function `fold_case`. SQLite's own `lower` knows ASCII only. */
const foldText = (text: unknown): string => foldCase(String(text));

const IOERR_SHMSIZE = 4874;

// The driver gives a failed query no error code, so the code is inferred from SQLite's fixed wording. Our SQL matches
// our tables, so a missing table or column means that the schema is damaged.
const CODE_BY_MESSAGE: readonly (readonly [RegExp, string])[] = [
  [/is locked|locking protocol/, 'SQLITE_BUSY'],
  [/image is malformed|malformed database schema|not a database|no such (table|column)/, 'SQLITE_CORRUPT'],
  [/disk is full/, 'SQLITE_FULL'],
];

function withCode<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (codeOf(cause) !== 'ERR_SQLITE_ERROR') throw cause;
    const { message, errcode, sqliteCodeName } = cause as Error & { errcode?: number; sqliteCodeName?: string };
    const code = CODE_BY_MESSAGE.find(([pattern]) => pattern.test(message))?.[1] ?? sqliteCodeName ?? 'SQLITE_ERROR';
    throw sqliteError(errcode === IOERR_SHMSIZE ? 'SQLITE_FULL' : code, message, { cause });
  }
}

/**
 * Wraps the driver for one existing file. It never waits for a lock, and its errors have codes such as `SQLITE_BUSY`.
 *
 * The driver's `close` leaves a file open until all its statements are garbage-collected. So the file is attached to an
 * empty database under the name `file`. Detaching closes it at once.
 */
export class Handle {
  readonly #db: DatabaseSyncInstance = new (loadNative('@photostructure/sqlite').DatabaseSync)(':memory:');
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, access: Access) {
    this.#db.function('fold_case', { deterministic: true }, foldText);
    try {
      this.run('ATTACH ? AS file', [`${pathToFileURL(path).href}?${URI_QUERY[access]}`]);
    } catch (error) {
      this.#db.close();
      throw error;
    }
  }

  /** Runs any number of statements. */
  exec(sql: string): void {
    withCode(() => this.#db.exec(qualified(sql)));
  }

  /** The rows of a query. */
  all<Row>(sql: string, values: readonly Bindable[] = []): Row[] {
    return withCode(() => this.#prepare(sql).all(...values)).map((row) => ({ ...row }) as Row);
  }

  /** The first column of a query's first row. */
  value(sql: string): unknown {
    return Object.values(this.all<object>(sql)[0] ?? {})[0];
  }

  /** Runs a statement, and gives the number of rows that it changed. */
  run(sql: string, values: readonly Bindable[] = []): number {
    return Number(withCode(() => this.#prepare(sql).run(...values)).changes);
  }

  /** Runs `work` in a transaction, which is rolled back if it throws. */
  transaction<T>(mode: 'DEFERRED' | 'IMMEDIATE', work: (handle: Handle) => T): T {
    this.run(`BEGIN ${mode}`);
    try {
      const result = work(this);
      this.run('COMMIT');
      return result;
    } finally {
      // After some errors, a full disk among them, SQLite has rolled back already.
      if (this.#db.isTransaction) this.run('ROLLBACK');
    }
  }

  /** Never throws. */
  close(): void {
    try {
      this.#db.exec('DETACH file');
    } catch {
      // Its schema can't be read. It closes with its statements.
    }
    this.#statements.clear();
    this.#db.close();
  }

  #prepare(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(qualified(sql));
    // SQLite runs some pragmas as it prepares them, so those are prepared anew each time.
    if (!sql.startsWith('PRAGMA')) this.#statements.set(sql, statement);
    return statement;
  }
}
