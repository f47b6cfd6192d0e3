import { AsyncLocalStorage } from 'node:async_hooks';
import { processWide } from '../../values/process-wide.js';
import type { RunDiagnostics } from '../record/types.js';
import type { OpenCall } from './open-call.js';
import type { OpenRun } from './open-run.js';

/** Receives the records of finished runs for `captureDiagnostics`. */
export interface CaptureSlot {
  last: RunDiagnostics | null;
}

/**
 * One level of the async context. A timer or socket that is created inside a scope keeps the scope alive. So `owner` is
 * cleared when it ends: later code can't see the owner, and it can be garbage collected.
 */
export type Scope = { readonly outer: Scope | undefined } & (
  | { readonly kind: 'run'; owner: OpenRun | undefined }
  | { readonly kind: 'call'; owner: OpenCall | undefined }
  | { readonly kind: 'capture'; owner: CaptureSlot | undefined }
);

const storage = processWide('scope', () => new AsyncLocalStorage<Scope | undefined>());

/** Runs `work`, and all that it starts, in a scope; with none, outside any run. */
export function inScope<T>(scope: Scope | undefined, work: () => T): T {
  return storage.run(scope, work);
}

/** Returns the innermost open scope. New scopes link to it, so that runs which schedule each other form no chain. */
export function openScope(): Scope | undefined {
  let scope = storage.getStore();
  while (scope && !scope.owner) scope = scope.outer;
  return scope;
}

/** The innermost run that is still going on this async flow. */
export function currentRun(): OpenRun | undefined {
  for (let scope = storage.getStore(); scope; scope = scope.outer) {
    if (scope.kind === 'run' && scope.owner) return scope.owner;
  }
  return undefined;
}

/**
 * Returns the current call, or undefined if it has ended. A tool that outlives its call never acts as an outer call.
 */
export function currentCall(): OpenCall | undefined {
  for (let scope = storage.getStore(); scope; scope = scope.outer) {
    if (scope.kind === 'call') return scope.owner;
  }
  return undefined;
}

/** The captures that enclose this code directly, with no run in between. */
export function currentCaptures(): CaptureSlot[] {
  const slots: CaptureSlot[] = [];
  for (let scope = storage.getStore(); scope && !(scope.kind === 'run' && scope.owner); scope = scope.outer) {
    if (scope.kind === 'capture' && scope.owner) slots.push(scope.owner);
  }
  return slots;
}
