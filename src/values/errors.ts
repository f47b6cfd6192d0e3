import { toPlainJson } from './plain-json.js';
import { classOf, peek } from './read-safely.js';

export { classOf };

/** The message of anything that was thrown. Never throws. */
export function messageOf(error: unknown): string {
  try {
    if (typeof error !== 'object' || error === null) return String(error);
    const message = peek(error, 'message');
    if (typeof message === 'string') return message || classOf(error);
    return JSON.stringify(toPlainJson(error));
  } catch {
    return classOf(error);
  }
}
