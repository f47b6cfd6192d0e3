import { isBusy } from './errors.js';

/** Blocks the thread. */
export function sleep(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** How many ms to pause before trying again. Throws `error` unless it is busy, and `deadline` is still ahead. */
export function retryPause(error: unknown, deadline: number): number {
  if (!isBusy(error) || performance.now() >= deadline) throw error;
  return 1 + Math.random() * 10;
}

/** Repeats `work` while it meets another connection's lock, for up to `timeout` ms. The thread is blocked meanwhile. */
export function waiting<T>(timeout: number, work: () => T): T {
  for (const deadline = performance.now() + timeout; ; ) {
    try {
      return work();
    } catch (error) {
      sleep(retryPause(error, deadline));
    }
  }
}

/** How long to wait for work that the next connection can do just as well. */
export const BRIEFLY_MS = 100;
