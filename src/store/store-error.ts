import { codeOf } from '../sqlite/errors.js';
import { messageOf } from '../values/errors.js';

/**
 * Why a store's file could not be used.
 * - `missing`: the file does not exist, or was deleted or replaced while in use.
 * - `newer`: a later release of onrecord wrote it.
 * - `damaged`: it is corrupt, or is not a run store.
 * - `full`: the disk is full.
 * - `busy`: another process kept it locked.
 * - `io`: any other failure to read or write it, such as permissions.
 */
export type StoreErrorCode = 'missing' | 'newer' | 'damaged' | 'full' | 'busy' | 'io';

/** A store's file could not be used. The message names the file and the fix. */
export class StoreError extends Error {
  override readonly name = 'StoreError';
  /** What went wrong. */
  readonly code: StoreErrorCode;
  /** The absolute path of the store's file. */
  readonly path: string;

  constructor(code: StoreErrorCode, path: string, detail = '', options?: ErrorOptions) {
    super(MESSAGES[code](path, detail), options);
    this.code = code;
    this.path = path;
  }
}

const MESSAGES: Record<StoreErrorCode, (path: string, detail: string) => string> = {
  missing: (path, detail) =>
    detail
      ? `Runs that were stored at ${path} are no longer there (${detail}). Unfinished and new runs will be written to that path. Keep the store in a folder that your tools don't change.`
      : `There is no run store at ${path}. To create it, call storeRuns() from onrecord/store in your program. If your store is somewhere else, give its path (--store on the command line).`,
  newer: (path, detail) =>
    `${path} was written by a newer release of onrecord (${detail}). The file was not changed. Upgrade onrecord to use it.`,
  damaged: (path, detail) =>
    `${path} is damaged or is not a run store (${detail}). It was not changed. Check the path, or move the file away to start a new store.`,
  full: (path, detail) =>
    `The disk that holds ${path} is full (${detail}). Free some space, or delete old runs with \`onrecord prune\`.`,
  busy: (path, detail) =>
    `Another process is holding a lock on ${path} (${detail}). Let it finish or close it, and try again.`,
  io: (path, detail) =>
    `Can't use the run store at ${path} (${detail}). Check the permissions of the file and its folder, and that the disk has space.`,
};

const CODES: readonly (readonly [RegExp, StoreErrorCode])[] = [
  [/^SQLITE_(CORRUPT|NOTADB)/, 'damaged'],
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, 'full'],
  [/^SQLITE_(BUSY|LOCKED|PROTOCOL)/, 'busy'],
];

/** Converts an error from SQLite or the file system to a `StoreError`. */
export function toStoreError(cause: unknown, path: string): StoreError {
  if (cause instanceof StoreError) return cause;
  // A syntax error comes from parsing a row.
  const code = cause instanceof SyntaxError ? 'damaged' : CODES.find(([pattern]) => pattern.test(codeOf(cause)))?.[1];
  return new StoreError(code ?? 'io', path, messageOf(cause), { cause });
}
