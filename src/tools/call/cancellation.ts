/** The longest delay that `setTimeout` takes; past it, a timer fires at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/**
 * A node in a tree of work that can be aborted: a run, its calls and their timeouts. Aborting a node aborts its
 * children. It is far cheaper than an `AbortController`, and only makes one when `signal` is read.
 */
export class Cancellation {
  aborted = false;
  /** The timeout in milliseconds, once this node's own timer has fired. It stays undefined if a parent aborted. */
  timedOutAfter: number | undefined;
  reason: unknown;
  /** False if nothing can abort this node. `race` then skips its work. */
  readonly possible: boolean;
  #controller: AbortController | undefined;
  #listeners: Set<(reason: unknown) => void> | undefined;
  #detach: (() => void) | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  private constructor(possible: boolean) {
    this.possible = possible;
  }

  /** Makes a root that aborts when any of `signals` does. Pass `abortable` if you may call `abort` yourself. */
  static following(signals: readonly (AbortSignal | undefined)[], abortable = false): Cancellation {
    const given = signals.filter((signal) => signal !== undefined);
    const root = new Cancellation(abortable || given.length > 0);
    const follow = (): void => {
      const first = given.find((signal) => signal.aborted);
      if (first) root.abort(first.reason);
    };
    for (const signal of given) signal.addEventListener('abort', follow);
    root.#detach = () => {
      for (const signal of given) signal.removeEventListener('abort', follow);
    };
    follow();
    return root;
  }

  get timedOut(): boolean {
    return this.timedOutAfter !== undefined;
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      if (this.aborted) this.#controller.abort(this.reason);
    }
    return this.#controller.signal;
  }

  /** Makes a child that aborts when this node does, or after `timeoutMs`. Dispose of it when its work ends. */
  child(timeoutMs?: number): Cancellation {
    const timed = timeoutMs !== undefined && timeoutMs <= MAX_DELAY_MS;
    const child = new Cancellation(this.possible || timed);
    if (this.aborted) child.abort(this.reason);
    else if (this.possible) child.#detach = this.onAbort((reason) => child.abort(reason));
    if (timed) child.timeOutIn(timeoutMs);
    return child;
  }

  /**
   * Restarts the timer of a child that was made with a timeout.
   * @param reported The timeout to name in the error.
   */
  timeOutIn(ms: number, reported: number = ms): void {
    if (this.aborted) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => {
        this.timedOutAfter = reported;
        this.abort(new DOMException(`Timed out after ${reported} ms.`, 'TimeoutError'));
      },
      Math.min(ms, MAX_DELAY_MS),
    );
  }

  abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.dispose();
    for (const listener of this.#listeners ?? []) listener(reason);
    this.#controller?.abort(reason);
  }

  /** Calls `listener` on a later abort. Returns a function that stops listening. */
  onAbort(listener: (reason: unknown) => void): () => void {
    this.#listeners ??= new Set();
    this.#listeners.add(listener);
    return () => void this.#listeners?.delete(listener);
  }

  /**
   * Settles as `work` does, or rejects on abort, even if `work` ignores the signal. If `work` has already settled, its
   * result wins over an earlier abort.
   */
  race<T>(work: T | PromiseLike<T>): T | PromiseLike<T> {
    if (!this.possible || !isPromiseLike(work)) return work;
    return new Promise((resolve, reject) => {
      const stop = this.onAbort(reject);
      const settle =
        <V>(how: (value: V) => void) =>
        (value: V): void => {
          stop();
          how(value);
        };
      work.then(settle<T>(resolve), settle(reject));
      if (this.aborted) queueMicrotask(() => reject(this.reason));
    });
  }

  /** Resolves after a time, or at once on abort. */
  sleep(ms: number): Promise<void> {
    const wait = this.child(ms);
    return new Promise((resolve) => (wait.aborted ? resolve() : wait.onAbort(() => resolve())));
  }

  /** Clears the timer, and stops listening to the parent or the signals. */
  dispose(): void {
    if (this.#timer) clearTimeout(this.#timer);
    this.#detach?.();
  }
}

/** Whether a value has to be awaited. */
export function isPromiseLike<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  try {
    return typeof (value as Partial<PromiseLike<T>> | null | undefined)?.then === 'function';
  } catch {
    // A Proxy may throw on a key that it does not know.
    return false;
  }
}
