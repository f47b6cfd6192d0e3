// What a patient journal and the storage below it tell each other about connections that stop answering. It goes by
// async context, and not through `Journal`, so that it passes through any wrapper of a user's own.
import { AsyncLocalStorage } from 'node:async_hooks';

/** For a request that nobody will try again. */
const DEFAULT_LIMIT_MS = 30_000;

const limits = new AsyncLocalStorage<number>();

/** A connection was given up. The request may still have taken effect. */
export class SilenceError extends Error {
  override readonly name = 'SilenceError';

  constructor(limitMs: number) {
    super(`The database connection was silent for ${Math.round(limitMs)} ms.`);
  }
}

/** Makes a request whose connection may be silent for so long. */
export function withSilenceLimit<T>(limitMs: number, request: () => T): T {
  return limits.run(limitMs, request);
}

/** How long the connection of the current request may be silent. */
export function silenceLimit(): number {
  return limits.getStore() ?? DEFAULT_LIMIT_MS;
}
