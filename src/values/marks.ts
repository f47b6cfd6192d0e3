// `fail(…)` and `toolContent(…)` are told from data that only looks like them by a symbol, which no JSON can hold.
// It is enumerable, so that a copy made by spreading keeps its meaning.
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

/** Whether this library made a value, with this mark or with either. */
export function isMarked(value: unknown, mark?: Mark): boolean {
  if (typeof value !== 'object' || value === null) return false;
  try {
    // An older copy of this package sets no symbol. Its failures have a function of their own, which JSON can't hold either.
    const ours = OURS in value || ('__onrecordFailure' in value && typeof peek(value, 'toJSON') === 'function');
    return ours && (mark ? peek(value, mark) === true : looksMarked(value));
  } catch {
    return false;
  }
}
