/** The message of anything that was thrown. Never throws. */
export function messageOf(error: unknown): string {
  try {
    if (typeof error !== 'object' || error === null) return String(error);
    const { message } = error as { message?: unknown };
    if (typeof message === 'string') return message || classOf(error);
    return JSON.stringify(error) ?? classOf(error);
  } catch {
    return classOf(error);
  }
}

/** The name of a value's class, or its type if it has none. Never throws. */
export function classOf(value: unknown): string {
  try {
    return (typeof value === 'object' && value?.constructor?.name) || typeof value;
  } catch {
    return typeof value;
  }
}
