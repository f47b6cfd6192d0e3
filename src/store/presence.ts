import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { isBusy } from '../sqlite/errors.js';
import { Handle } from '../sqlite/handle.js';
import { lock } from '../sqlite/range-locks.js';
import { SQLITE_LOCKS } from '../sqlite/shared-file.js';

// Tells whether a recording process is still alive. Each one holds a lock on its own empty file, and the system
// releases the lock however the process ends. A process id would not work: ids are reused, and mean nothing across
// containers. Nor would a heartbeat, which stops while a tool blocks the event loop. The lock covers the bytes that
// SQLite locks, so any release can test it by opening the file.

// A younger file may belong to a process that is just about to lock it.
const SWEEP_AFTER_MS = 60_000;

const folderOf = (storePath: string): string =>
  `${existsSync(storePath) ? realpathSync(storePath) : storePath}-writers`;

/** Whether the process that holds the `Presence` with this id is still alive and recording. */
export function isPresent(storePath: string, id: string): boolean {
  const file = join(folderOf(storePath), id);
  if (!/^[\da-f-]+$/.test(id) || !existsSync(file)) return false;
  try {
    new Handle(file, 'read').close();
    return false;
  } catch (error) {
    return isBusy(error);
  }
}

function sweep(storePath: string, folder: string): void {
  for (const id of readdirSync(folder).filter((name) => /^[\da-f-]{36}$/.test(name))) {
    const madeAt = statSync(join(folder, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - madeAt > SWEEP_AFTER_MS && !isPresent(storePath, id)) rmSync(join(folder, id), { force: true });
  }
}

/** Makes a file and locks it. Gives the function that unlocks it. */
function hold(file: string): () => void {
  // It gets its name once it is locked, so that no reader finds it free.
  const draft = join(file, '..', crypto.randomUUID());
  const fd = openSync(draft, 'wx');
  let locked = false;
  try {
    const outcome = lock(fd, SQLITE_LOCKS, 'exclusive');
    renameSync(draft, file);
    locked = outcome === 'done';
  } finally {
    if (!locked) closeSync(fd);
  }
  if (locked) return () => closeSync(fd);
  const handle = new Handle(file, 'write');
  handle.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  return () => {
    handle.exec('ROLLBACK');
    handle.close();
  };
}

/**
 * Shows a store's readers that this process is alive. It lasts from `show` until `release`, or until the process ends.
 */
export class Presence {
  readonly id: string = crypto.randomUUID();
  readonly #storePath: string;
  #held: { readonly file: string; readonly unlock: () => void } | undefined;

  constructor(storePath: string) {
    this.#storePath = storePath;
  }

  /** Whether its file is there. */
  get isShown(): boolean {
    return this.#held !== undefined && existsSync(this.#held.file);
  }

  /** Makes its file, unless that is there. */
  show(): void {
    if (this.isShown) return;
    this.release();
    const folder = folderOf(this.#storePath);
    mkdirSync(folder, { recursive: true });
    sweep(this.#storePath, folder);
    const file = join(folder, this.id);
    this.#held = { file, unlock: hold(file) };
  }

  /** From now on, this process's unfinished runs read as interrupted. */
  release(): void {
    const held = this.#held;
    this.#held = undefined;
    held?.unlock();
    if (held && existsSync(held.file)) rmSync(held.file, { force: true });
  }
}
