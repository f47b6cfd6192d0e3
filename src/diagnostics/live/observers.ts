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
 * Calls `observer` with the events of every run that starts from now on in this process. That includes runs from
 * `recordRun` and the adapters.
 * @returns A function that removes the observer.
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

/** Called just before a call can take effect, so that it can be saved in case the process dies. They must not throw. */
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

/** A run's observers: its own, plus those of its parent run or, for a top-level run, those from `observeRuns`. */
export class Audience {
  readonly #observers: readonly RunObserver[];
  #reported: Set<RunObserver> | undefined;

  constructor(above: Pick<Audience, 'observers'> | undefined, own: readonly RunObserver[]) {
    this.#observers = [...(above?.observers ?? observers), ...own];
  }

  get observers(): readonly RunObserver[] {
    return this.#observers;
  }

  /** Sends an event to every observer. Never throws. */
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

  // Warns once per run and observer. An observer that throws on every delta would otherwise flood the log.
  #report(observer: RunObserver, event: RunEvent, cause: unknown): void {
    this.#reported ??= new Set();
    if (this.#reported.has(observer)) return;
    this.#reported.add(observer);
    const message = `An onEvent or observeRuns callback threw on the ${event.type} event of "${event.agentName}". The run is not affected. The error was: ${messageOf(cause)}`;
    process.emitWarning(Object.assign(new Error(message, { cause }), { name: 'OnrecordObserverWarning' }));
  }
}
