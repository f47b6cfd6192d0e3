import { type BigIntStats, closeSync, fstatSync, openSync, realpathSync, rmSync, statSync } from 'node:fs';
import { busy, codeOf } from './errors.js';
import { isLocked, lock, type Range, unlock } from './range-locks.js';

// A tool can drop SQLite's locks by closing one of its files, so each important lock is backed by one that survives
// that (see range-locks.ts). A shared lock is taken again on the same bytes, so it protects against any SQLite program.
// Doing that with an exclusive lock would block our own SQLite. So an exclusive lock gets its own byte, which only this
// code respects.

/** Where SQLite locks a main file. */
export const SQLITE_LOCKS: Range = [0x4000_0000, 512];
/** In the main file. While it is held, a connection that closes won't take itself for the last and delete the log. */
const IN_USE: Range = [0x4000_0002, 510];
/**
 * Our own locks in the main file. `door` lets one connection at a time open or close. `write` lets one write or
 * checkpoint.
 */
const TURNS = { door: [0x4000_0200, 1], write: [0x4000_0201, 1] } as const;
/** In the `-shm` file. While it is held, a connection that opens won't empty that file, which others have mapped. */
const INDEX_IN_USE: Range = [128, 1];
/** In the `-shm` file: the first two read marks. One holds off checkpoints, and the other a restart of the log. */
const READING: Range = [123, 2];
/**
 * Our own locks in the `-shm` file. The offset of the locked byte from here identifies the main file that it belongs
 * to.
 */
const OWNERS_START = 1024;
const OWNERS = 2 ** 40;

/** The write-ahead log, and its index. */
const SIDES = ['-wal', '-shm'] as const;

const statOf = (path: string): BigIntStats | undefined => statSync(path, { bigint: true, throwIfNoEntry: false });
const isSame = (a: BigIntStats | undefined, b: BigIntStats | undefined): boolean =>
  a !== undefined && a.ino === b?.ino && a.dev === b.dev;

function openFile(path: string): { readonly fd: number; readonly writable: boolean } {
  try {
    return { fd: openSync(path, 'r+'), writable: true };
  } catch (error) {
    if (!/^(EACCES|EPERM|EROFS)$/.test(codeOf(error))) throw error;
    return { fd: openSync(path, 'r'), writable: false };
  }
}

function take(fd: number, range: Range, type: 'shared' | 'exclusive'): void {
  if (lock(fd, range, type) === 'held') throw busy();
}

function holding<T>(fd: number, range: Range, type: 'shared' | 'exclusive', work: () => T): T {
  take(fd, range, type);
  try {
    return work();
  } finally {
    unlock(fd, range);
  }
}

/**
 * A database file and its side files (`-wal`, `-shm`), shared with other processes. It holds the locks, and notices
 * deletions.
 */
export class SharedFile {
  readonly fd: number;
  /** Whether this process may write to it. */
  readonly writable: boolean;
  /** Its path with no links, beside which SQLite keeps the side files. */
  readonly realPath: string;
  readonly #path: string;
  readonly #identity: BigIntStats;
  readonly #ownerByte: number;
  #joined: { readonly indexFd: number; readonly sides: readonly (BigIntStats | undefined)[] } | undefined;

  constructor(path: string) {
    this.#path = path;
    this.realPath = realpathSync(path);
    ({ fd: this.fd, writable: this.writable } = openFile(this.realPath));
    this.#identity = fstatSync(this.fd, { bigint: true });
    this.#ownerByte = OWNERS_START + Number(BigInt.asUintN(64, this.#identity.ino) % BigInt(OWNERS));
  }

  /** Whether its path still leads to it. */
  get isInPlace(): boolean {
    return isSame(statOf(this.#path), this.#identity);
  }

  /** Whether nothing has been written to it yet. */
  get isEmpty(): boolean {
    return fstatSync(this.fd).size === 0;
  }

  /** The bytes in its write-ahead log, if it has one. */
  get logSize(): number {
    return Number(statOf(`${this.realPath}-wal`)?.size ?? 0);
  }

  /** A text that changes when anything is written to a file with nothing in its log. */
  get stamp(): string {
    const { size, mtimeNs } = fstatSync(this.fd, { bigint: true });
    return `${size} ${mtimeNs} ${this.logSize}`;
  }

  /** What has become of the side files since `join`. */
  get sides(): 'in place' | 'deleted' | 'replaced' {
    const joined = this.#joined?.sides;
    if (!joined) return 'in place';
    const now = SIDES.map((side) => statOf(this.realPath + side));
    if (now.some((stats, index) => stats && !isSame(stats, joined[index]))) return 'replaced';
    return now.includes(undefined) ? 'deleted' : 'in place';
  }

  /** Runs `work` while holding one of the `TURNS` locks. Throws a busy error if another connection holds it. */
  inTurn<T>(turn: keyof typeof TURNS, work: () => T): T {
    return holding(this.fd, TURNS[turn], this.writable ? 'exclusive' : 'shared', work);
  }

  /** Runs `work` while no page that it could read is overwritten. Writers go on meanwhile. */
  reading<T>(work: () => T): T {
    return this.#joined ? holding(this.#joined.indexFd, READING, 'shared', work) : work();
  }

  /**
   * Call it before SQLite opens the file. It throws a busy error while other connections have yet to notice that files
   * were deleted under them, since a file with two logs, or a log with two files, gets damaged.
   */
  awaitOthers(): void {
    const [log, index] = SIDES.map((side) => statOf(this.realPath + side));
    if ((log || index) && this.writable && this.isEmpty) {
      // They are left from a file that was deleted.
      this.#removeSides([log, index]);
      return;
    }
    if (!(log && index) && isLocked(this.fd, IN_USE)) throw busy('it still uses side files that were deleted');
    if (!index) return;
    const fd = openSync(`${this.realPath}-shm`, 'r');
    try {
      const owner = this.#ownerByte;
      if (isLocked(fd, [OWNERS_START - 1, owner - OWNERS_START + 1]) || isLocked(fd, [owner + 1, OWNERS]))
        throw busy('it still uses the file that this one replaced');
    } finally {
      closeSync(fd);
    }
  }

  /** Call it once SQLite has opened the log. Until `leave`, no other connection deletes or resets the side files. */
  join(): void {
    const { fd, writable } = openFile(`${this.realPath}-shm`);
    this.#joined = { indexFd: fd, sides: SIDES.map((side) => statOf(this.realPath + side)) };
    take(this.fd, IN_USE, 'shared');
    take(fd, [this.#ownerByte, 1], 'shared');
    // An index that is not writable and not in use may be out of date, and a lock would make SQLite trust it.
    if (writable || isLocked(fd, INDEX_IN_USE)) take(fd, INDEX_IN_USE, 'shared');
  }

  /** Undoes `join`. */
  leave(): void {
    if (!this.#joined) return;
    closeSync(this.#joined.indexFd);
    this.#joined = undefined;
    unlock(this.fd, IN_USE);
  }

  /** Deletes the side files if the main file has gone from beside them, so that no other file takes them for its own. */
  removeOrphanedSides(): void {
    if (isSame(statOf(this.realPath), this.#identity)) return;
    this.#removeSides(this.#joined?.sides ?? []);
  }

  close(): void {
    this.leave();
    closeSync(this.fd);
  }

  #removeSides(known: readonly (BigIntStats | undefined)[]): void {
    for (const [index, side] of SIDES.entries()) {
      if (isSame(statOf(this.realPath + side), known[index])) rmSync(this.realPath + side, { force: true });
    }
  }
}
