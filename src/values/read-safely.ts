// Reads values that come from user code. Any read may run a getter or a Proxy's trap, and those may throw.

/** A property of any value, or undefined if it has none or reading it throws. */
export function peek(value: unknown, key: PropertyKey): unknown {
  try {
    return (value as Record<PropertyKey, unknown> | null | undefined)?.[key];
  } catch {
    return undefined;
  }
}

/** The name of a value's class, or its type if it has none. Never throws. */
export function classOf(value: unknown): string {
  const name = typeof value === 'object' ? peek(peek(value, 'constructor'), 'name') : undefined;
  return typeof name === 'string' && name ? name : typeof value;
}

/** An error's `name`, or its class if that can't be read. Never throws. */
export function nameOf(error: unknown): string {
  const name = peek(error, 'name');
  return typeof name === 'string' ? name : classOf(error);
}

/** Returns an object's entries for `keys`. If reading a field throws, its value is `unreadable(error)`. */
export function readFields(
  value: object,
  unreadable: (error: unknown) => unknown,
  keys: readonly string[] = Object.keys(value),
): [string, unknown][] {
  return keys.map((key) => {
    try {
      return [key, (value as Record<string, unknown>)[key]];
    } catch (error) {
      return [key, unreadable(error)];
    }
  });
}
