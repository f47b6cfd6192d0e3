// A symbol distinguishes the results of `fail(…)` and `toolContent(…)` from data with the same keys, since JSON can't
// hold a symbol. The symbol is enumerable, so a spread copy keeps it.
import { peek } from './read-safely.js';

/** The key that shows a failure or a tool's content in types, and in a saved record. */
export type Mark = '__onrecordFailure' | '__onrecordContent';

const MARKS: readonly Mark[] = ['__onrecordFailure', '__onrecordContent'];
const OURS = Symbol.for('onrecord.v1.marked');

/** Whether an object has the key of a failure or of content, whoever made it. */
export function looksMarked(value: object): boolean {
  return MARKS.some((mark) => peek(value, mark) === true);
}

/** Declares that this library made `value`. */
export function vouchFor<T extends object>(value: T): T {
  return Object.assign(value, { [OURS]: true });
}

/** Whether this library made `value`. Pass `mark` to accept only a failure, or only content. */
export function isMarked(value: unknown, mark?: Mark): boolean {
  if (typeof value !== 'object' || value === null) return false;
  try {
    // An older copy of this package sets no symbol. Its failures have a `toJSON` function, which JSON can't hold
    // either.
    const ours = OURS in value || ('__onrecordFailure' in value && typeof peek(value, 'toJSON') === 'function');
    return ours && (mark ? peek(value, mark) === true : looksMarked(value));
  } catch {
    return false;
  }
}
