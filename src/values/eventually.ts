// Promises are the largest cost of a step. On Node 20, `AsyncLocalStorage` runs hooks for every promise, and an async
// function with one `await` makes two. So the code that runs on every step makes a promise only when it has to wait.

/** A value, or a promise of one where something had to be awaited. */
export type Eventually<T> = T | Promise<T>;

/** Calls `next` with a value: at once, or when its promise resolves. */
export function after<T, Result>(value: Eventually<T>, next: (value: T) => Eventually<Result>): Eventually<Result> {
  return value instanceof Promise ? value.then(next) : next(value);
}
