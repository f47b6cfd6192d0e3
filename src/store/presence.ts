import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { openReadOnly } from '../sqlite/connection.js';
import { toStoreError } from './store-error.js';

// A process that records holds a lock on an empty file of its own, which the system releases however the process ends.
// A process id would not do: ids are reused, and mean nothing across containers. Nor would a heartbeat, which stops
// while a tool blocks the event loop. Node has no file locks, so SQLite takes them.

// A younger file may belong to a process that is just about to lock it.
const SWEEP_AFTER_MS = 60_000;

const folderOf = (storePath: string): string => `${realpathSync(storePath)}-writers`;

/** Whether the process that took a `Presence` with this id still has it. */
export function isPresent(storePath: string, id: string): boolean {
  const file = join(folderOf(storePath), id);
  if (!/^[\da-f-]+$/.test(id) || !existsSync(file)) return false;
  let db: Sqlite.Database | undefined;
  try {
    db = openReadOnly(file, 0);
    db.exec('PRAGMA schema_version');
    return false;
  } catch (error) {
    return toStoreError(error, file).code === 'busy';
  } finally {
    db?.close();
  }
}

function sweep(storePath: string, folder: string): void {
  for (const id of readdirSync(folder).filter((name) => /^[\da-f-]{36}$/.test(name))) {
    const madeAt = statSync(join(folder, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - madeAt > SWEEP_AFTER_MS && !isPresent(storePath, id)) rmSync(join(folder, id), { force: true });
  }
}

/** Shows readers of a store that this process is alive, until `release` or its end. */
export class Presence {
  readonly id: string = crypto.randomUUID();
  readonly #file: string;
  readonly #lock: Sqlite.Database;

  constructor(storePath: string) {
    const folder = folderOf(storePath);
    mkdirSync(folder, { recursive: true });
    sweep(storePath, folder);
    this.#file = join(folder, this.id);
    this.#lock = new Sqlite(this.#file);
    this.#lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  }

  /** From now on, this process's unfinished runs read as interrupted. */
  release(): void {
    this.#lock.close();
    rmSync(this.#file, { force: true });
  }
}
