/**
 * Storage for durable runs and conversations: an append-only list of strings under each id. Processes coordinate only
 * through `append`, so it must be atomic, and the entry must be durable once it resolves.
 */
export interface Journal {
  /**
   * Returns an id's entries in order, from position `from` (the first is 0). It must include every append that has
   * resolved.
   */
  read(id: string, from: number): Promise<string[]>;
  /**
   * Writes an entry at a position, and resolves to true. If the position is taken, it writes nothing and resolves to
   * false.
   */
  append(id: string, position: number, entry: string): Promise<boolean>;
  /** Removes all of an id's entries. */
  delete(id: string): Promise<void>;
  /**
   * Returns each id that starts with `prefix`, with its last entry, in any order. Only `list`, `pendingApprovals` and
   * `deleteOwner` of `Conversations` need it.
   */
  list?(prefix: string): Promise<{ id: string; last: string }[]>;
}

/** @throws TypeError unless it has a journal's methods. */
export function requireJournal(journal: Journal): void {
  if ([journal?.read, journal?.append, journal?.delete].every((method) => typeof method === 'function')) return;
  throw new TypeError(
    '`journal` must be postgresJournal(pool), sqliteJournal(path), or a Journal of your own with read, append and delete methods.',
  );
}
