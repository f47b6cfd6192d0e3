import { isDataObject } from '../json/exact-json.js';
import type { ScalarKind } from '../shapes/shape-node.js';

/** The keyword under which a library's converter leaves a `Hint`. Normalising moves it to the `HINT` symbol. */
export const HINT_KEYWORD = 'x-onrecord';

/** Holds a schema's `Hint`. It is a symbol, so that it is never sent to the model. */
export const HINT = Symbol('hint');

/**
 * What JSON Schema can't express about a value. A `ScalarKind` names the type that it decodes to. `verbatim` means that
 * the library preprocesses it, so we leave it as sent. `lenient` means that the library has a fallback for a bad value.
 */
export type Hint = ScalarKind | 'verbatim' | 'lenient';

/** A JSON Schema object, with the keywords that unwrapping follows. They are trusted only after `normalizeSchema`. */
export interface SchemaObject {
  [keyword: string]: unknown;
  [HINT]?: Hint;
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, Subschema>;
  patternProperties?: Record<string, Subschema>;
  additionalProperties?: Subschema;
  propertyNames?: Subschema;
  required?: string[];
  prefixItems?: Subschema[];
  items?: Subschema;
  allOf?: Subschema[];
  anyOf?: Subschema[];
  oneOf?: Subschema[];
  $ref?: string;
  $defs?: Record<string, Subschema>;
}

/** A schema at any level. JSON Schema also allows `true` and `false`. */
export type Subschema = SchemaObject | boolean;

const ONE = 'items additionalProperties propertyNames contains not if then else unevaluatedItems unevaluatedProperties';
const HOLDERS = new Map<string, 'a schema' | 'an array of schemas' | 'an object of schemas'>([
  ...ONE.split(' ').map((keyword) => [keyword, 'a schema'] as const),
  ...['prefixItems', 'allOf', 'anyOf', 'oneOf'].map((keyword) => [keyword, 'an array of schemas'] as const),
  ...['properties', 'patternProperties', 'dependentSchemas', '$defs'].map(
    (each) => [each, 'an object of schemas'] as const,
  ),
]);

/** The TypeError for a schema that can't be used. `place` is a JSON Pointer. */
export function unsupported(place: string, reason: string): TypeError {
  return new TypeError(`Unsupported schema at ${place}: ${reason}`);
}

/** A copy of a 2020-12 schema with each direct subschema mapped. Throws a TypeError if one is malformed. */
export function mapSubschemas(
  schema: SchemaObject,
  place: string,
  map: (subschema: Subschema, place: string) => Subschema,
): SchemaObject {
  const visit = (value: unknown, at: string): Subschema => {
    if (typeof value === 'boolean' || isDataObject(value)) return map(value, at);
    throw unsupported(at, `${JSON.stringify(value)} is not a schema. Use an object such as { "type": "string" }.`);
  };
  const copy = { ...schema };
  for (const [keyword, value] of Object.entries(schema)) {
    const holds = HOLDERS.get(keyword);
    const at = `${place}/${keyword}`;
    if (holds === 'a schema') {
      copy[keyword] = visit(value, at);
    } else if (holds === 'an array of schemas' && Array.isArray(value)) {
      copy[keyword] = value.map((each, index) => visit(each, `${at}/${index}`));
    } else if (holds === 'an object of schemas' && isDataObject(value)) {
      copy[keyword] = Object.fromEntries(
        Object.entries(value).map(([key, each]) => [key, visit(each, `${at}/${key}`)]),
      );
    } else if (holds) {
      throw unsupported(place, `"${keyword}" must be ${holds}.`);
    }
  }
  return copy;
}

/** The target of a reference in a normalised schema. */
export function resolveRef(ref: string, root: SchemaObject): Subschema {
  return root.$defs?.[ref.slice('#/$defs/'.length)] as Subschema;
}

/** The schemas that apply to the same value as `schema` does, without going into its parts. */
export function inPlace(schema: SchemaObject, root: SchemaObject): Subschema[] {
  const target = schema.$ref === undefined ? [] : [resolveRef(schema.$ref, root)];
  return [...target, ...(schema.allOf ?? []), ...(schema.anyOf ?? []), ...(schema.oneOf ?? [])];
}

/** Returns a schema and every schema that applies to the same value, following `inPlace` to any depth. */
export function facets(schema: Subschema, root: SchemaObject): SchemaObject[] {
  const found = new Set([schema]);
  for (const each of found) if (typeof each === 'object') for (const next of inPlace(each, root)) found.add(next);
  return [...found].filter((each) => typeof each === 'object');
}

/** The types that a schema itself declares. */
export function typesOf(schema: SchemaObject): string[] {
  return [schema.type ?? []].flat();
}

/** The values that a schema itself lists, if it does. */
export function valuesOf(schema: SchemaObject): unknown[] | undefined {
  return 'const' in schema ? [schema.const] : schema.enum;
}
