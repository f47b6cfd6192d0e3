import { isUtf8 } from 'node:buffer';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '../sqlite/connection.js';
import { createFile } from '../sqlite/create-file.js';
import { eraseLeftovers } from '../sqlite/erase-leftovers.js';
import { FileLost, sqliteError } from '../sqlite/errors.js';
import type { Handle } from '../sqlite/handle.js';
import { retryPause } from '../sqlite/waiting.js';
import type { Journal } from './journal.js';

const BUSY_TIMEOUT_MS = 10_000;

const TABLE = 'onrecord_journal';
const LAYOUT = `CREATE TABLE IF NOT EXISTS ${TABLE} (id TEXT, position INTEGER, entry TEXT NOT NULL, PRIMARY KEY (id, position))`;

// Texts go in and out as bytes. As strings, the driver would cut them at a NUL, and pass off a damaged byte as U+FFFD.
const TEXT = 'CAST(? AS TEXT)';
const bytes = (text: string): Buffer => Buffer.from(text);

/** A journal's file. Its waits for a lock don't block the event loop, which would stop a worker's heartbeats. */
class JournalFile {
  readonly #path: string;
  #connection: Connection | undefined;
  #laidOut = false;

  constructor(path: string) {
    this.#path = path;
    createFile(path);
    this.#connection = new Connection(path, this, { synchronous: 'FULL' });
  }

  async use<T>(work: (connection: Connection) => T): Promise<T> {
    for (const deadline = performance.now() + BUSY_TIMEOUT_MS; ; ) {
      const connection = this.#connection;
      if (!connection)
        throw new Error(`The journal at ${this.#path} is closed. Call sqliteJournal again to reopen it.`);
      try {
        this.#layOut(connection);
        return work(connection);
      } catch (cause) {
        // In a new file, every position would be free again, and work that was done would be done a second time.
        if (cause instanceof FileLost) throw this.#lost(cause);
        await sleep(retryPause(cause, deadline));
      }
    }
  }

  text(stored: Uint8Array, id: string): string {
    if (isUtf8(stored)) return Buffer.from(stored.buffer, stored.byteOffset, stored.length).toString();
    const where = `an entry of ${JSON.stringify(id)} is not valid UTF-8`;
    throw sqliteError(
      'SQLITE_CORRUPT',
      `The journal at ${this.#path} is damaged: ${where}. Restore it, or delete that id.`,
    );
  }

  close(): void {
    this.#connection?.close();
    this.#connection = undefined;
  }

  #layOut(connection: Connection): void {
    if (this.#laidOut) return;
    const exists = (handle: Handle): unknown =>
      handle.value(`SELECT 1 FROM file.sqlite_schema WHERE name = '${TABLE}'`);
    if (!connection.read(exists)) connection.write((handle) => handle.exec(LAYOUT));
    this.#laidOut = true;
  }

  #lost(cause: FileLost): Error {
    const fix = 'Restart the program, or call sqliteJournal again, to use the file that is there now.';
    return new Error(`The journal at ${this.#path} can't be used: ${cause.message} while it was open. ${fix}`, {
      cause,
    });
  }
}

/**
 * Returns a journal in a SQLite file, for the processes of one machine. It creates the file if it is missing. If the
 * file is deleted or replaced while it is open, every later call rejects. Call `close` when you are done.
 * @param path A path on a local disk. Default `.onrecord/journal.db`.
 */
export function sqliteJournal(path = '.onrecord/journal.db'): Journal & { close(): void } {
  if (typeof path !== 'string' || path === '') throw new TypeError("sqliteJournal takes a file's path, as a string.");
  const file = new JournalFile(resolve(path));
  const read = <T>(work: (handle: Handle) => T): Promise<T> => file.use((connection) => connection.read(work));
  const write = <T>(work: (handle: Handle) => T): Promise<T> => file.use((connection) => connection.write(work));

  return {
    async read(id, from) {
      const sql = `SELECT CAST(entry AS BLOB) AS entry FROM ${TABLE} WHERE id = ${TEXT} AND position >= ? ORDER BY position`;
      const rows = await read((handle) => handle.all<{ entry: Uint8Array }>(sql, [bytes(id), from]));
      return rows.map(({ entry }) => file.text(entry, id));
    },
    async append(id, position, entry) {
      const sql = `INSERT INTO ${TABLE} VALUES (${TEXT}, ?, ${TEXT}) ON CONFLICT DO NOTHING`;
      return (await write((handle) => handle.run(sql, [bytes(id), position, bytes(entry)]))) > 0;
    },
    async delete(id) {
      await write((handle) => handle.run(`DELETE FROM ${TABLE} WHERE id = ${TEXT}`, [bytes(id)]));
      // Also if there were no rows: an earlier call may have been cut off at this point.
      await file.use((connection) => connection.checkpoint((handle, fd) => eraseLeftovers(handle, fd, TABLE)));
    },
    async list(prefix) {
      const sql = `SELECT CAST(id AS BLOB) AS id, CAST(entry AS BLOB) AS last FROM ${TABLE} WHERE (id, position) IN (
        SELECT id, max(position) FROM ${TABLE} WHERE id >= ${TEXT} AND id < ${TEXT} GROUP BY id)`;
      const range = [bytes(prefix), bytes(`${prefix}\u{10ffff}`)];
      const rows = await read((handle) => handle.all<Record<'id' | 'last', Uint8Array>>(sql, range));
      return rows.map((row) => {
        const id = file.text(row.id, Buffer.from(row.id).toString());
        return { id, last: file.text(row.last, id) };
      });
    },
    close: () => file.close(),
  };
}
