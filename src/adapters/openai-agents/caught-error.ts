// The SDK's tools catch what their function throws, and show it to nobody but their own `errorFunction`.

/** Starts noting each promise that gets a handler. Gives the function that stops it, if this runtime can do that. */
function onHandled(note: (promise: Promise<unknown>) => void): (() => void) | undefined {
  try {
    const { promiseHooks } = process.getBuiltinModule('node:v8');
    return promiseHooks.onInit((_, parent) => parent && note(parent)) as () => void;
  } catch {
    return undefined;
  }
}

/**
 * Calls a tool's `invoke`, and tells `listener` of the error that the SDK catches in it. The last thing that `invoke`
 * does before it returns is to put its `catch` on the function's promise, which is how that promise is found. It has a
 * handler already, so one more changes nothing.
 */
export function hearingCaughtError<T>(invoke: () => T, listener: (error: unknown) => void): T {
  let last: Promise<unknown> | undefined;
  const stop = onHandled((promise) => {
    last = promise;
  });
  try {
    return invoke();
  } finally {
    stop?.();
    last?.catch(listener);
  }
}
