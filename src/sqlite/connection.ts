import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import Sqlite from 'libsql';

/** Opens a SQLite file without creating it, or being able to change it. It waits `timeout` ms for a lock. */
export function openReadOnly(path: string, timeout: number): Sqlite.Database {
  return new Sqlite(`${pathToFileURL(path).href}?mode=ro`, { timeout });
}

/** Opens a SQLite file, and creates it if there is none. Nothing is read yet: run `writerSettings` first. */
export function openWritable(path: string, timeout: number): Sqlite.Database {
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    // It will hold prompts and results. SQLite gives its side files the same mode.
    closeSync(openSync(path, 'a', 0o600));
  }
  return new Sqlite(path, { timeout });
}

/**
 * The SQL that sets up a connection which writes: deleted rows are overwritten, and the write-ahead log shrinks after
 * use. With `NORMAL`, a commit survives a crash of the process. With `FULL` it waits for the disk, and survives a power cut.
 */
export function writerSettings(synchronous: 'NORMAL' | 'FULL'): string {
  return `PRAGMA synchronous = ${synchronous}; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216`;
}

/**
 * How many ms to pause before trying again. Throws `error` unless it came from another connection's lock, and `deadline`
 * is still ahead. A timeout alone won't do: where two processes switch to WAL at once, SQLite fails one without waiting.
 */
export function retryPause(error: unknown, deadline: number): number {
  const isBusy = /^SQLITE_(BUSY|LOCKED|PROTOCOL)/.test(String((error as { code?: unknown } | null)?.code));
  if (!isBusy || performance.now() > deadline) throw error;
  return 1 + Math.random() * 10;
}

/** The SQL that moves the write-ahead log into the main file, unless another process is using it. It cuts the timeout. */
export const CHECKPOINT = 'PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)';

/** Closes a connection with all that it wrote in the main file, so that the file can be copied alone. Never throws. */
export function closeWritable(db: Sqlite.Database): void {
  if (!db.open) return;
  try {
    db.exec(CHECKPOINT);
  } catch {
    // It stays in the write-ahead log, where the next reader finds it.
  }
  db.close();
}
