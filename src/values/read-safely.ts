// Reading a value that is someone else's. Any read of it may run a getter or a Proxy's trap, and those may throw.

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

/** Some fields of an object, by default its enumerable ones. One that throws is what `unreadable` makes of the error. */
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
