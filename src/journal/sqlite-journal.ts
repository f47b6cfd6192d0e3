import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Sqlite from 'libsql';
import { closeWritable, openWritable, retryPause, writerSettings } from '../sqlite/connection.js';
import type { Journal } from './journal.js';

const BUSY_TIMEOUT_MS = 10_000;

const LAYOUT = `${writerSettings('FULL')}; PRAGMA journal_mode = WAL;
  CREATE TABLE IF NOT EXISTS onrecord_journal (id TEXT, position INTEGER, entry TEXT NOT NULL, PRIMARY KEY (id, position))`;

/**
 * A journal in a SQLite file, for the processes of one machine. It creates the file if there is none.
 * @param path By default `.onrecord/journal.db`. It must be on a local disk.
 */
export function sqliteJournal(path = '.onrecord/journal.db'): Journal & { close(): void } {
  if (typeof path !== 'string' || path === '') throw new TypeError("sqliteJournal takes a file's path, as a string.");
  const file = resolve(path);
  const db = openWritable(file, 0);
  let laidOut = false;

  // SQLite's own wait for a lock would block the event loop, and with it the worker's heartbeats.
  async function use<T>(sql: string, work: (statement: Sqlite.Statement) => T): Promise<T> {
    for (const deadline = performance.now() + BUSY_TIMEOUT_MS; ; ) {
      if (!db.open) throw new Error(`The journal at ${file} is closed.`);
      try {
        if (!laidOut) db.exec(LAYOUT);
        laidOut = true;
        return work(db.prepare(sql));
      } catch (error) {
        await sleep(retryPause(error, deadline));
      }
    }
  }

  return {
    read: (id, from) =>
      use('SELECT entry FROM onrecord_journal WHERE id = ? AND position >= ? ORDER BY position', (select) =>
        select.all([id, from]).map((row) => (row as { entry: string }).entry),
      ),
    append: (id, position, entry) =>
      use(
        'INSERT INTO onrecord_journal VALUES (?, ?, ?) ON CONFLICT DO NOTHING',
        (insert) => insert.run([id, position, entry]).changes > 0,
      ),
    delete: (id) => use('DELETE FROM onrecord_journal WHERE id = ?', (remove) => void remove.run([id])),
    list: (prefix) =>
      use(
        `SELECT id, entry AS last FROM onrecord_journal WHERE (id, position) IN (
           SELECT id, max(position) FROM onrecord_journal WHERE id >= ? AND id < ? GROUP BY id)`,
        (select) => select.all([prefix, `${prefix}\u{10ffff}`]) as { id: string; last: string }[],
      ),
    close: () => closeWritable(db),
  };
}
