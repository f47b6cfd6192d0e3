import { AsyncLocalStorage } from 'node:async_hooks';
import { processWide } from '../../values/process-wide.js';
import type { RunDiagnostics } from '../record/types.js';
import type { OpenCall } from './open-call.js';
import type { OpenRun } from './open-run.js';

/** Where `captureDiagnostics` is handed the records of finished runs. */
export interface CaptureSlot {
  last: RunDiagnostics | null;
}

/**
 * One level of the async context. A timer or socket made inside keeps it for as long as it lives, so the owner is
 * cleared when it ends: what is left is this small cell, through which nothing shows and nothing is kept alive.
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

/** The innermost scope that is still open. Linking to this one keeps runs that schedule each other from forming a chain. */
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

/** The call that this code belongs to, unless it has ended: a tool that outlives its call never acts for another. */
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
