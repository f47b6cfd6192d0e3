import { mapSubschemas, type SchemaObject, type Subschema, unsupported } from './subschemas.js';

const withoutProse = (schema: Subschema | undefined): string =>
  JSON.stringify(schema, (key, value) => (key === 'description' && typeof value === 'string' ? undefined : value));

/** A key of `later` that `earlier` would strip, if `earlier` takes the values that are meant for `later`. */
function lostKey(earlier: Subschema, later: Subschema): string | undefined {
  if (typeof earlier === 'boolean' || typeof later === 'boolean' || earlier.additionalProperties !== undefined)
    return undefined;
  const [declared, wanted] = [earlier.properties, later.properties];
  if (!declared || !wanted) return undefined;
  const agrees = (key: string): boolean =>
    Object.hasOwn(wanted, key)
      ? withoutProse(declared[key]) === withoutProse(wanted[key])
      : !earlier.required?.includes(key);
  return Object.keys(declared).every(agrees)
    ? Object.keys(wanted).find((key) => !Object.hasOwn(declared, key))
    : undefined;
}

/**
 * Throws for a union in which an earlier object would take a later one's values and strip their keys. Where a schema
 * may have transforms, that can't be told from a key dropped on purpose once it has run, so it is caught beforehand.
 */
export function refuseShadowedMembers(schema: SchemaObject, place = '#'): SchemaObject {
  const members = schema.anyOf ?? [];
  for (const [index, later] of members.entries()) {
    const key = members
      .slice(0, index)
      .map((earlier) => lostKey(earlier, later))
      .find((lost) => lost !== undefined);
    if (key === undefined) continue;
    const fix = 'List the larger object first, or make the smaller one strict.';
    throw unsupported(
      `${place}/anyOf/${index}`,
      `an earlier member of the union would take its values and drop "${key}". ${fix}`,
    );
  }
  return mapSubschemas(schema, place, (inner, at) =>
    typeof inner === 'boolean' ? inner : refuseShadowedMembers(inner, at),
  );
}
