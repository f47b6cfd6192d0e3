/**
 * Storage for durable runs and conversations: under each id, a list of texts that only grows.
 * All agreement between processes rests on `append`, so it must be atomic, and durable once it resolves.
 */
export interface Journal {
  /** The entries of a run from position `from` on, in order, with every append that has resolved. The first is at 0. */
  read(id: string, from: number): Promise<string[]>;
  /** Writes an entry at a position, unless there is one already. Resolves to whether it did. */
  append(id: string, position: number, entry: string): Promise<boolean>;
  /** Removes all the entries of a run. */
  delete(id: string): Promise<void>;
  /** Each id that starts with `prefix`, with its last entry, in any order. Only listing conversations needs it. */
  list?(prefix: string): Promise<{ id: string; last: string }[]>;
}

/** @throws TypeError unless it has a journal's methods. */
export function requireJournal(journal: Journal): void {
  if ([journal?.read, journal?.append, journal?.delete].every((method) => typeof method === 'function')) return;
  throw new TypeError('`journal` must be postgresJournal(pool), sqliteJournal(path), or a Journal of your own.');
}
