import type { Reader } from './reading.js';
import { isArgumentSupplied } from './scalar-readers.js';

/** How a value that may be null or left out is read. */
export interface PresenceRules {
  /** What null gives: null, or undefined for absent. */
  readonly forNull: null | undefined;
  /** Whether a text that `mayMeanNull` could be meant as a value of the type, as it could of a string. */
  readonly keepsText: (text: string) => boolean;
  /** Whether dropping a null means that the value did not fit as sent. A JSON Schema says so; a signature does not. */
  readonly isNullInvalid: boolean;
}

/** Whether a value is a text that models send for null. */
export function mayMeanNull(raw: unknown): raw is string {
  return raw === '' || raw === 'null' || raw === 'None';
}

/** Gates `read` on presence, so that it sees supplied values only. */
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
