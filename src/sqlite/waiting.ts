import { isBusy } from './errors.js';

/** Blocks the thread. */
export function sleep(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/**
 * Returns how many ms to pause before a retry. Rethrows `error` if it is not a busy error, or `deadline` has passed.
 */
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

/** The timeout for optional work, which the next connection can do instead. */
export const BRIEFLY_MS = 100;
