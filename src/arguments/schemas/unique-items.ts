// @cfworker/json-schema checks `uniqueItems` in quadratic time, and does not support custom keywords. So it is given
// two other rules instead. The first makes it read the array's length, which tells us which array it is validating. The
// second is a `maxItems` getter, which returns an impossible limit if that array has a duplicate.
import type { OutputUnit } from '@cfworker/json-schema';
import { isContainer, mapParts } from '../json/exact-json.js';
import { hasUniqueItems } from '../readers/constraints.js';
import type { SchemaObject } from './subschemas.js';

const IMPOSSIBLE = -1;

/** `uniqueItems` in linear time, for one validator. */
export class UniqueItems {
  #current: unknown[] | undefined;
  /** The rules to put into an `allOf`. They only work on a value that `watch` returned. */
  readonly rules: readonly SchemaObject[];

  constructor() {
    const get = (): number | undefined => {
      const array = this.#current;
      this.#current = undefined;
      return array && hasUniqueItems(array) ? undefined : IMPOSSIBLE;
    };
    this.rules = [{ minItems: 0 }, Object.defineProperty({}, 'maxItems', { get })];
  }

  /** Returns a copy of a value, whose arrays report when their length is read. */
  watch(value: unknown): unknown {
    if (!isContainer(value)) return value;
    const copy = mapParts(value, (part) => this.watch(part));
    if (!Array.isArray(value)) return copy;
    return new Proxy(copy as unknown[], {
      get: (target, key): unknown => {
        if (key === 'length') this.#current = value;
        return Reflect.get(target, key);
      },
    });
  }

  /** Turns the validator's error about our `maxItems` back into an error about `uniqueItems`. */
  static reworded(error: OutputUnit): OutputUnit {
    const isOurs = error.keyword === 'maxItems' && error.error.endsWith(`> ${IMPOSSIBLE}).`);
    return isOurs ? { ...error, keyword: 'uniqueItems', error: 'The array has an item twice.' } : error;
  }
}
