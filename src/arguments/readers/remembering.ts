import { isContainer } from '../json/exact-json.js';
import type { Attempt, Reader } from './reading.js';

/**
 * Caches a reader's result for each value. Without this, each member of a union would read a shared recursive part
 * again, and the cost would double with every level.
 */
export function remembering(read: Reader): Reader {
  return (raw, reading) => {
    const mayNest = typeof raw === 'string' ? /^\s*["[{(]/.test(raw) : isContainer(raw);
    if (reading.branches === 0 || !mayNest) return read(raw, reading);
    reading.memory ??= new Map();
    const known = reading.memory.get(read) ?? new Map<unknown, Attempt>();
    reading.memory.set(read, known);
    let attempt = known.get(raw);
    if (attempt === undefined) {
      attempt = reading.attempt(read, raw);
      known.set(raw, attempt);
    } else if (typeof raw === 'string') {
      reading.reused = true;
    }
    return reading.accept(attempt);
  };
}
