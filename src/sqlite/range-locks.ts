// SQLite takes POSIX locks, which belong to the process: closing any descriptor of a file, as a tool does that has only
// read it, drops them all. These are open file description (OFD) locks, which belong to one descriptor and last until
// that one is closed. The two kinds conflict with each other, even within a process. Node has no call for either.
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { sqliteError } from './errors.js';
import { loadNative } from './native.js';

/** Bytes of a file, which may lie beyond its end. */
export type Range = readonly [start: number, length: number];

type LockType = 'shared' | 'exclusive' | 'none';

/** A system's commands for `fcntl`, its lock types, and the offsets in its `struct flock` on a 64-bit processor. */
interface Abi {
  readonly commands: { readonly set: number; readonly get: number };
  readonly types: Readonly<Record<LockType, number>>;
  readonly at: { readonly type: number; readonly start: number; readonly length: number };
}

const ABIS: Partial<Record<NodeJS.Platform, Abi>> = {
  linux: {
    commands: { set: 37, get: 36 },
    types: { shared: 0, exclusive: 1, none: 2 },
    at: { type: 0, start: 8, length: 16 },
  },
  darwin: {
    commands: { set: 90, get: 92 },
    types: { shared: 1, exclusive: 3, none: 2 },
    at: { type: 20, start: 0, length: 8 },
  },
};

const abi = process.arch === 'x64' || process.arch === 'arm64' ? ABIS[process.platform] : undefined;
const { EACCES, EAGAIN, EINVAL, ENOSYS, ENOTSUP } = constants.errno;
const flock = Buffer.alloc(32);

let fcntl: ((fd: number, command: number) => number) | undefined;
let warned = false;

/** `fcntl` on `flock`. It gives the error's number, or 0. */
function bindFcntl(): (fd: number, command: number) => number {
  const koffi = loadNative('koffi');
  const call = koffi.load(null).func('int fcntl(int, int, ...)');
  return (fd, command) => (call(fd, command, 'void *', flock) === 0 ? 0 : koffi.errno());
}

function unsupported(): 'unsupported' {
  // On Windows, SQLite's own locks belong to a handle.
  if (warned || process.platform === 'win32') return 'unsupported';
  warned = true;
  process.emitWarning(
    "This system has no open file description locks, so code in this process that reads a store's or a journal's " +
      'files can damage them. Keep those files in a folder that no tool reads.',
    'OnrecordStoreWarning',
  );
  return 'unsupported';
}

function control(fd: number, command: 'set' | 'get', type: LockType, range: Range): 'done' | 'held' | 'unsupported' {
  if (!abi) return unsupported();
  fcntl ??= bindFcntl();
  flock.fill(0);
  flock.writeInt16LE(abi.types[type], abi.at.type);
  flock.writeBigInt64LE(BigInt(range[0]), abi.at.start);
  flock.writeBigInt64LE(BigInt(range[1]), abi.at.length);
  const errno = fcntl(fd, abi.commands[command]);
  if (errno === 0) return command === 'get' && flock.readInt16LE(abi.at.type) !== abi.types.none ? 'held' : 'done';
  if (errno === EAGAIN || errno === EACCES) return 'held';
  if (errno === EINVAL || errno === ENOSYS || errno === ENOTSUP) return unsupported();
  const code = getSystemErrorName(-errno);
  throw sqliteError(code, `${code}: the file could not be locked`);
}

/** Takes a lock without waiting. Returns `held` if a conflicting lock exists. An exclusive lock needs write access. */
export function lock(fd: number, range: Range, type: 'shared' | 'exclusive'): 'done' | 'held' | 'unsupported' {
  return control(fd, 'set', type, range);
}

/** Releases what this descriptor holds of a range. */
export function unlock(fd: number, range: Range): void {
  control(fd, 'set', 'none', range);
}

/** Whether anything but this descriptor has a lock in a range. */
export function isLocked(fd: number, range: Range): boolean {
  return control(fd, 'get', 'exclusive', range) === 'held';
}
