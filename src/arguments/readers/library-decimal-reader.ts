import { Decimal } from '../../values/decimal.js';
import { libraryDecimals } from '../../values/value-kind.js';
import { plainText } from '../json/exact-values.js';
import type { Reader } from './reading.js';

/**
 * Reads a decimal with `read`, and converts it to another library's class. It is refused if the class would change it.
 */
export function libraryDecimalReader(read: Reader, make: (text: string) => object): Reader {
  const prototype: unknown = Object.getPrototypeOf(make('0'));
  const isMade = (raw: unknown): raw is object =>
    typeof raw === 'object' &&
    raw !== null &&
    (libraryDecimals.has(raw) || (prototype !== Object.prototype && Object.getPrototypeOf(raw) === prototype));

  return (raw, reading) => {
    const { failures } = reading;
    const exact = read(isMade(raw) ? decimalOrText(raw) : raw, reading) as Decimal;
    if (reading.failures > failures) return raw;
    try {
      const made = make(plainText(exact));
      if (exact.eq(String(made))) {
        libraryDecimals.set(made, exact);
        return made;
      }
    } catch {
      // The class does not take this number, which the refusal below says.
    }
    return reading.refuse('precision', 'a decimal number with fewer digits', raw);
  };
}

function decimalOrText(made: object): unknown {
  try {
    return new Decimal(String(made));
  } catch {
    return String(made);
  }
}
