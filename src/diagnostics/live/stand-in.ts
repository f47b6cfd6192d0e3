import { AsyncLocalStorage } from 'node:async_hooks';
import { processWide } from '../../values/process-wide.js';

// A stand-in is a replay that takes the place of models and approvers. It has its own async context, which never
// closes, unlike a run's scope. So work that outlives a replayed tool can't reach a live model either.
const storage = processWide('stand-in', () => new AsyncLocalStorage<object | undefined>());

/** Runs `work`, and all that it starts, with a stand-in, or with none. */
export function withStandIn<T>(standIn: object | undefined, work: () => T): T {
  return storage.run(standIn, work);
}

/** Returns the current stand-in, typed as the interface that the caller needs. Returns undefined outside a replay. */
export function currentStandIn<Role>(): Role | undefined {
  return storage.getStore() as Role | undefined;
}
