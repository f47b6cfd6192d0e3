// Identifies the process that has a conversation locked. Any machine can tell that the process is gone once its lease
// expires. On its own machine, the process table shows that at once. A wrong guess ends a live run early, but never
// repeats a call: that run's next entry is refused, and no tool starts before its entry is saved.
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { digestOf } from '../values/identity.js';

/** One claim's process. */
export interface Holder {
  /** A unique id for the claim. */
  readonly token: string;
  /** The same for processes that share a process table. Undefined if that can't be determined. */
  readonly machine: string | undefined;
  readonly pid: number;
}

function identifyMachine(): string | undefined {
  if (process.platform !== 'linux') return digestOf(hostname(), 16);
  try {
    // Containers can share a host's name and boot, and each still counts its processes from 1.
    const marks = [readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'), readlinkSync('/proc/self/ns/pid')];
    return digestOf([hostname(), ...marks], 16);
  } catch {
    return undefined;
  }
}

let here: { readonly machine: string | undefined } | undefined;

function thisMachine(): string | undefined {
  here ??= { machine: identifyMachine() };
  return here.machine;
}

/** This process, for a new claim. */
export function newHolder(): Holder {
  return { token: crypto.randomUUID(), machine: thisMachine(), pid: process.pid };
}

/** Whether a holder's process is known to have ended. */
export function hasExited({ machine, pid }: Holder): boolean {
  if (machine === undefined || machine !== thisMachine()) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
