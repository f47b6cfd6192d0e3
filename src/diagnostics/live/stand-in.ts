import { AsyncLocalStorage } from 'node:async_hooks';
import { processWide } from '../../values/process-wide.js';

// A replay takes the place of models and approvers. It has an async context of its own, which unlike a run's scope
// never closes: work that a replayed tool leaves behind must not reach a live model either.
const storage = processWide('stand-in', () => new AsyncLocalStorage<object | undefined>());

/** Runs `work`, and all that it starts, with a stand-in, or with none. */
export function withStandIn<T>(standIn: object | undefined, work: () => T): T {
  return storage.run(standIn, work);
}

/** The stand-in on this async flow, in the role that the asking layer declares. Undefined outside a replay. */
export function currentStandIn<Role>(): Role | undefined {
  return storage.getStore() as Role | undefined;
}
