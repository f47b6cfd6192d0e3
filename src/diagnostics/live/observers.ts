import { messageOf } from '../../values/errors.js';
import { processWide } from '../../values/process-wide.js';
import type { CALL_FACTS } from '../record/fields.js';
import type { ToolCallDiagnostics } from '../record/types.js';
import type { RunEvent, RunObserver } from './events.js';
import { inScope } from './scope.js';

/** A run, or with `sequence` one of its completions or calls. */
export interface Activity {
  readonly runId: string;
  readonly sequence?: number;
}

/** Runs an activity's code inside another library's async context, as a tracer needs. It must call `work` once. */
export type ContextWrapper = <T>(activity: Activity, work: () => T) => T;

const observers = processWide('observers', () => new Set<RunObserver>());
const wrappers = processWide('wrappers', () => new Set<ContextWrapper>());

/**
 * Sends the events of every run that starts from now on, in any loop or adapter, to `observer`.
 * @returns A function that stops it.
 */
export function observeRuns(observer: RunObserver): () => void {
  const subscription: RunObserver = (event) => (observers.has(subscription) ? observer(event) : undefined);
  observers.add(subscription);
  return () => void observers.delete(subscription);
}

/** Wraps the code of every run, completion and call from now on. Returns a function that stops it. */
export function addContextWrapper(wrapper: ContextWrapper): () => void {
  wrappers.add(wrapper);
  return () => void wrappers.delete(wrapper);
}

/** What is known of a call when its function is about to run. */
export type ClearedCall = Pick<ToolCallDiagnostics, 'runId' | 'sequence' | keyof typeof CALL_FACTS> & {
  readonly caller?: { readonly sequence: number } | undefined;
};

/** Each is told of a call just before it can take effect, to have that on file in case the process dies. None may throw. */
export const clearanceListeners = processWide('clearances', () => new Set<(call: ClearedCall) => void>());

/** Runs `work` inside every context wrapper. */
export function wrapped<T>(activity: Activity, work: () => T): T {
  if (wrappers.size === 0) return work();
  let next = work;
  for (const wrapper of wrappers) {
    const inner = next;
    next = () => wrapper(activity, inner);
  }
  return next();
}

/** The observers of one run: those of the run above it, or else of the process, and its own. */
export class Audience {
  readonly #observers: readonly RunObserver[];
  #reported: Set<RunObserver> | undefined;

  constructor(above: Pick<Audience, 'observers'> | undefined, own: readonly RunObserver[]) {
    this.#observers = [...(above?.observers ?? observers), ...own];
  }

  get observers(): readonly RunObserver[] {
    return this.#observers;
  }

  /** Tells every observer. Never throws. */
  tell(event: RunEvent): void {
    inScope(undefined, () => {
      for (const observer of this.#observers) {
        try {
          const result = observer(event);
          if (result instanceof Promise) result.catch((error) => this.#report(observer, event, error));
        } catch (error) {
          this.#report(observer, event, error);
        }
      }
    });
  }

  // Once a run for each observer: one that throws on every delta would otherwise flood the log.
  #report(observer: RunObserver, event: RunEvent, cause: unknown): void {
    this.#reported ??= new Set();
    if (this.#reported.has(observer)) return;
    this.#reported.add(observer);
    const message = `An observer of "${event.agentName}" threw on ${event.type}: ${messageOf(cause)}`;
    process.emitWarning(Object.assign(new Error(message, { cause }), { name: 'OnrecordObserverWarning' }));
  }
}
