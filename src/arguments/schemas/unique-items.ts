// @cfworker/json-schema checks `uniqueItems` by comparing each item with each other, and has no keywords of one's own.
// So it is shown two rules in its place. The first makes it read the array's length, by which we learn which array it
// is at. The second is a `maxItems` that no array meets if that one has an item twice.
import type { OutputUnit } from '@cfworker/json-schema';
import { isContainer, mapParts } from '../json/exact-json.js';
import { hasUniqueItems } from '../readers/constraints.js';
import type { SchemaObject } from './subschemas.js';

const IMPOSSIBLE = -1;

/** `uniqueItems` in linear time, for one validator. */
export class UniqueItems {
  #current: unknown[] | undefined;
  /** The rules to put into an `allOf`. They hold for a value that has been through `watch`. */
  readonly rules: readonly SchemaObject[];

  constructor() {
    const get = (): number | undefined => {
      const array = this.#current;
      this.#current = undefined;
      return array && hasUniqueItems(array) ? undefined : IMPOSSIBLE;
    };
    this.rules = [{ minItems: 0 }, Object.defineProperty({}, 'maxItems', { get })];
  }

  /** A copy of a value, whose arrays tell when their length is read. */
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

  /** An error of the validator's, in the words of the keyword that the schema has. */
  static reworded(error: OutputUnit): OutputUnit {
    const isOurs = error.keyword === 'maxItems' && error.error.endsWith(`> ${IMPOSSIBLE}).`);
    return isOurs ? { ...error, keyword: 'uniqueItems', error: 'The array has an item twice.' } : error;
  }
}
