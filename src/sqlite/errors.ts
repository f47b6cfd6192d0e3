/** An error with a `code` in the style of SQLite's, such as `SQLITE_BUSY`. */
export function sqliteError(code: string, message: string, options?: ErrorOptions): Error {
  return Object.assign(new Error(message, options), { code });
}

/** The `code` of what SQLite or the file system threw. */
export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code);
}

/** The error for a lock that another connection holds. The same work can be tried again. */
export function busy(reason = 'database is locked'): Error {
  return sqliteError('SQLITE_BUSY', reason);
}

/** Whether an error came from another connection's lock. */
export function isBusy(error: unknown): boolean {
  return /^SQLITE_(BUSY|LOCKED|PROTOCOL)/.test(codeOf(error));
}

/** The connection's file was deleted, moved or replaced. The connection can't be used again. */
export class FileLost extends Error {}
