import { useLayoutEffect } from 'preact/hooks';

const OUTSIDE_FIELDS = ':not(input:not([type=checkbox]), select)';

/**
 * Listens for keys, by their `key`, while the focus is on an element that matches `scope`.
 * By default that is anywhere but in a field that takes typing.
 */
export function useKeys(actions: Readonly<Record<string, () => unknown>>, scope = OUTSIDE_FIELDS): void {
  useLayoutEffect(() => {
    function listener(event: KeyboardEvent): void {
      if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      if (!Object.hasOwn(actions, event.key) || !(event.target as Element).matches(scope)) return;
      event.preventDefault();
      actions[event.key]?.();
    }
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  });
}
