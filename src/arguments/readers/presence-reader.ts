import type { Reader } from './reading.js';
import { isArgumentSupplied } from './scalar-readers.js';

/** How a value that may be null or left out is read. */
export interface PresenceRules {
  /** What null gives: null, or undefined for absent. */
  readonly forNull: null | undefined;
  /** Whether a text such as "null" could be a real value of the type, as it could for a string. */
  readonly keepsText: (text: string) => boolean;
  /**
   * Whether a dropped null counts as not fitting as sent. True for a JSON Schema, and false for a function's signature.
   */
  readonly isNullInvalid: boolean;
}

/** Whether a value is a text that models send for null. */
export function mayMeanNull(raw: unknown): raw is string {
  return raw === '' || raw === 'null' || raw === 'None';
}

/** Handles null and absent values, and calls `read` only for values that were supplied. */
export function presenceReader(read: Reader, { forNull, keepsText, isNullInvalid }: PresenceRules): Reader {
  return (raw, reading) => {
    if (isArgumentSupplied(raw)) {
      if (!mayMeanNull(raw) || keepsText(raw)) return read(raw, reading);
      reading.coerce('text_as_null');
    } else if (forNull === undefined) {
      if (isNullInvalid) reading.changes++;
      else reading.conversions++;
    }
    return forNull;
  };
}
