// A host prints its tools' results and errors with `JSON.stringify` and `String`, which can show things that we hide
// from a model. So the host gets the original value only if it would print the same text as we do.
import { messageOf } from '../../values/errors.js';
import { toPlainJson, toPlainText } from '../../values/plain-json.js';
import { nameOf } from '../../values/read-safely.js';
import { isError } from '../../values/value-kind.js';

/** The value itself, unless `JSON.stringify` would throw on it, lose a part of it, or show more than we do. */
export function jsonSafe(value: unknown): unknown {
  if (value === undefined || typeof value === 'string') return value;
  const plain = toPlainJson(value);
  try {
    return JSON.stringify(value) === JSON.stringify(plain) ? value : plain;
  } catch {
    return plain;
  }
}

/** What was thrown, as text. Never throws. */
export function thrownText(error: unknown): string {
  if (!isError(error)) return toPlainText(error);
  try {
    return String(error);
  } catch {
    return `${nameOf(error)}: ${messageOf(error)}`;
  }
}

/** Whether a host can be left to put something that was thrown into words. */
export function hostCanPrint(error: unknown): boolean {
  try {
    return error instanceof Error ? String(error) === thrownText(error) : jsonSafe(error) === error;
  } catch {
    return false;
  }
}
