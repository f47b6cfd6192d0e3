// Lets `patientJournal` tell the storage how long a connection may stay silent. The limit travels in async context, and
// not through `Journal`, so that it passes through any wrapper that a user has written.
import { AsyncLocalStorage } from 'node:async_hooks';

/** The limit for a request that will not be retried. */
const DEFAULT_LIMIT_MS = 30_000;

const limits = new AsyncLocalStorage<number>();

/** A connection was given up. The request may still have taken effect. */
export class SilenceError extends Error {
  override readonly name = 'SilenceError';

  constructor(limitMs: number) {
    super(`The database connection was silent for ${Math.round(limitMs)} ms.`);
  }
}

/** Runs a request whose connection may stay silent for `limitMs`. */
export function withSilenceLimit<T>(limitMs: number, request: () => T): T {
  return limits.run(limitMs, request);
}

/** How long the connection of the current request may be silent. */
export function silenceLimit(): number {
  return limits.getStore() ?? DEFAULT_LIMIT_MS;
}
