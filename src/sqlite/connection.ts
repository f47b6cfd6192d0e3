import { clearInterval, setInterval } from 'node:timers';
import { busy, codeOf, FileLost, isBusy } from './errors.js';
import { Handle } from './handle.js';
import { SharedFile } from './shared-file.js';
import { BRIEFLY_MS, waiting } from './waiting.js';

/** How a connection writes. */
export interface WriterSettings {
  /** With `NORMAL`, a commit survives a crash of the process. With `FULL` it waits for the disk, and survives a power cut. */
  readonly synchronous: 'NORMAL' | 'FULL';
  /** Whether a new file is made so that `PRAGMA incremental_vacuum` can shrink it. */
  readonly shrinkable?: boolean;
}

const CHECK_EVERY_MS = 1000;

// Idle connections must notice deleted files too, because other connections wait until they have closed those files.
const connections = new Set<Connection>();
let checking: NodeJS.Timeout | undefined;

function checkAll(): void {
  for (const connection of connections) attempt(() => connection.check());
}

const abandoned = new FinalizationRegistry<Connection>((connection) => connection.close());

function attempt(work: () => void): void {
  try {
    work();
  } catch {
    // The work can be left undone, or is tried again later.
  }
}

function setUp(handle: Handle, { synchronous, shrinkable }: WriterSettings, isEmpty: boolean): void {
  if (shrinkable && isEmpty) handle.exec('PRAGMA auto_vacuum = INCREMENTAL');
  // Deleted rows are overwritten, and the log shrinks after use.
  handle.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${synchronous};
    PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216`);
}

function emptyLog(handle: Handle): void {
  if (handle.value('PRAGMA wal_checkpoint(TRUNCATE)') !== 0) throw busy();
}

/**
 * A connection to a SQLite file that exists. It stays safe when other code in the process reads or deletes the files.
 * It never waits: a method that meets a lock throws a busy error, having changed nothing, and can be called again.
 * Once the file has been deleted or replaced, each method throws `FileLost`.
 */
export class Connection {
  /** Goes up each time that SQLite opens the file, which starts `PRAGMA data_version` afresh. */
  opened = 0;
  readonly #file: SharedFile;
  readonly #settings: WriterSettings | undefined;
  #handle: Handle | undefined;
  /** Set while the file is read without a log. Such reads are valid only as long as the file's stamp stays the same. */
  #stamp: string | undefined;
  #lost: FileLost | undefined;

  /**
   * @param owner If this is garbage-collected, the connection is closed.
   * @param settings Without them, it only reads.
   */
  constructor(path: string, owner: object, settings?: WriterSettings) {
    this.#file = new SharedFile(path);
    this.#settings = this.#file.writable ? settings : undefined;
    if (connections.size === 0) checking = setInterval(checkAll, CHECK_EVERY_MS).unref();
    connections.add(this);
    abandoned.register(owner, this, this);
  }

  /** Runs queries on one consistent snapshot of the file. */
  read<T>(work: (handle: Handle) => T): T {
    const handle = this.#open();
    try {
      return this.#file.reading(() => handle.transaction('DEFERRED', work));
    } finally {
      // biome-ignore lint/correctness/noUnsafeFinally: what was read, or went wrong, came of two states of the file.
      if (this.#isOutdated()) throw busy('it changed while it was read');
    }
  }

  /** Makes all of `work`'s changes, or none. When it returns, they are in the file that is at the path. */
  write<T>(work: (handle: Handle) => T): T {
    const result = this.#alone((handle) => handle.transaction('IMMEDIATE', work));
    // It is committed, so a busy error must not make the caller repeat it.
    attempt(() => this.check());
    if (this.#lost) throw this.#lost;
    return result;
  }

  /** Moves the write-ahead log into the main file, and empties it. `then` runs before any other connection can write. */
  checkpoint(then?: (handle: Handle, fd: number) => void): void {
    this.#alone((handle) => {
      emptyLog(handle);
      if (!then) return;
      handle.transaction('IMMEDIATE', () => {
        // Another program, which takes no turns, may have written in between.
        if (this.#file.logSize > 0) throw busy();
        then(handle, this.#file.fd);
      });
    });
  }

  /**
   * Checks that the files are still in place. If only side files (`-wal`, `-shm`) were deleted, it saves their content.
   */
  check(): void {
    if (this.#lost) throw this.#lost;
    const file = this.#file;
    const { isInPlace, sides } = file;
    if (isInPlace && sides === 'in place' && !this.#isOutdated()) return;
    const writer = this.#settings && this.#handle;
    if (!isInPlace) {
      this.#lost = new FileLost('it was deleted, moved or replaced');
      // If the file was moved, saving the log makes it complete at its new path.
      if (writer) attempt(() => this.#saveLog(writer));
      attempt(() => file.removeOrphanedSides());
    } else if (writer && !this.#saveLog(writer)) this.#lost = new FileLost('its write-ahead log was replaced');
    this.#letGo();
    if (!this.#lost) return;
    this.close();
    throw this.#lost;
  }

  /**
   * Moves the log into the main file, so that the file can be copied alone, unless another connection is busy with it.
   * Then closes. With `untouched`, it only closes. Never throws.
   */
  close(untouched = false): void {
    if (this.#handle && this.#settings && !untouched) attempt(() => waiting(BRIEFLY_MS, () => this.#tidyUp()));
    if (!connections.delete(this)) return;
    if (connections.size === 0) clearInterval(checking);
    abandoned.unregister(this);
    this.#letGo();
    this.#file.close();
  }

  #tidyUp(): void {
    this.checkpoint();
    this.#file.inTurn('door', () => {
      // With our locks out of the way, the last connection deletes the side files.
      this.#file.leave();
      this.#letGo();
    });
  }

  // SQLite still has a deleted log open. But if another log has taken its place, the main file has moved on without it.
  #saveLog(writer: Handle): boolean {
    return this.#file.inTurn('write', () => {
      if (this.#file.sides === 'replaced') return false;
      emptyLog(writer);
      return true;
    });
  }

  #isOutdated(): boolean {
    return this.#stamp !== undefined && this.#stamp !== this.#file.stamp;
  }

  #alone<T>(work: (handle: Handle) => T): T {
    // Check the files while holding the write lock. Before that, another connection could have switched to new files.
    for (;;) {
      const handle = this.#handle ?? this.#open();
      const file = this.#file;
      const done = file.inTurn('write', () => file.isInPlace && file.sides === 'in place' && ([work(handle)] as const));
      if (done) return done[0];
      this.check();
    }
  }

  #open(): Handle {
    this.check();
    try {
      return this.#handle ?? this.#file.inTurn('door', () => this.#enter());
    } catch (error) {
      // We may be waiting for another connection in this thread, whose timer can't fire while we wait. So check it now.
      if (isBusy(error)) checkAll();
      throw error;
    }
  }

  #enter(): Handle {
    const file = this.#file;
    file.awaitOthers();
    const { stamp } = file;
    try {
      const handle = this.#attach();
      this.#handle = handle;
      if (this.#settings) setUp(handle, this.#settings, file.isEmpty);
      handle.value('PRAGMA schema_version');
      if (handle.value('PRAGMA journal_mode') === 'wal') file.join();
      else this.#stamp = stamp;
      this.opened++;
      return handle;
    } catch (error) {
      this.#letGo();
      throw error;
    }
  }

  #attach(): Handle {
    const { realPath } = this.#file;
    try {
      return new Handle(realPath, this.#settings ? 'write' : 'read');
    } catch (error) {
      // SQLite can't make its side files in a read-only folder. With nothing in the log, the main file is whole.
      const isWhole = !this.#settings && /^SQLITE_(CANTOPEN|READONLY)/.test(codeOf(error)) && this.#file.logSize === 0;
      if (!isWhole) throw error;
      return new Handle(realPath, 'immutable');
    }
  }

  // While our locks are held, SQLite closes without touching any file.
  #letGo(): void {
    this.#handle?.close();
    this.#handle = undefined;
    this.#stamp = undefined;
    this.#file.leave();
  }
}
