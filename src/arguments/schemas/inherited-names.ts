import { type DataObject, isDataObject, setOwn } from '../json/exact-json.js';
import { facets, type SchemaObject, type Subschema } from './subschemas.js';

const INHERITED = Object.getOwnPropertyNames(Object.prototype);
const DECLARES_ONE = new RegExp(`"(?:${INHERITED.join('|')})":`);

/** Makes the absent `names` of a new object read as undefined. */
type Hide = (object: DataObject, names: readonly string[]) => void;

/** Gives a copy of decoded arguments in which an absent `constructor`, `toString` or the like reads as undefined. */
export type HideInherited = <T>(value: T, hide?: Hide) => T;

/** For a user's code. It adds non-enumerable getters, so the object keeps its prototype and its `Object.keys`. */
const withBlanks: Hide = (object, names) => {
  for (const name of names) {
    const set = (value: unknown): void =>
      void Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
    Object.defineProperty(object, name, { get: () => undefined, set, configurable: true });
  }
};

/** For a validation library, which asks whether a key is `in` an object. */
export const withoutPrototype: Hide = (object) => Object.setPrototypeOf(object, null);

/**
 * Returns the `HideInherited` for a normalised schema, or undefined if no property is named like an inherited member.
 */
export function inheritedNamesHider(root: SchemaObject): HideInherited | undefined {
  if (!DECLARES_ONE.test(JSON.stringify(root))) return undefined;

  function visit(value: unknown, schemas: readonly (Subschema | undefined)[], hide: Hide): unknown {
    if (typeof value !== 'object' || value === null) return value;
    const all = [...new Set(schemas.flatMap((schema) => (schema ? facets(schema, root) : [])))];
    if (all.length === 0) return value;
    if (Array.isArray(value)) {
      const schemasAt = (index: number): (Subschema | undefined)[] =>
        all.map((each) => each.prefixItems?.[index] ?? each.items);
      return frozenLike(
        value,
        value.map((item, index) => visit(item, schemasAt(index), hide)),
      );
    }
    if (!isDataObject(value) && Object.getPrototypeOf(value) !== null) return value;
    const copy: DataObject = {};
    for (const [key, part] of Object.entries(value)) {
      setOwn(
        copy,
        key,
        visit(
          part,
          all.flatMap((each) => schemasOf(key, each)),
          hide,
        ),
      );
    }
    const absent = INHERITED.filter((name) => !Object.hasOwn(copy, name) && all.some((each) => declares(each, name)));
    if (absent.length > 0) hide(copy, absent);
    return frozenLike(value, copy);
  }

  return <T>(value: T, hide = withBlanks) => visit(value, [root], hide) as T;
}

function frozenLike(original: object, copy: object): object {
  return Object.isFrozen(original) ? Object.freeze(copy) : copy;
}

function declares({ properties }: SchemaObject, key: string): boolean {
  return properties !== undefined && Object.hasOwn(properties, key);
}

function schemasOf(key: string, schema: SchemaObject): (Subschema | undefined)[] {
  if (declares(schema, key)) return [schema.properties?.[key]];
  return [schema.additionalProperties, ...Object.values(schema.patternProperties ?? {})];
}
