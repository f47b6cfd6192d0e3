import { mapSubschemas, type SchemaObject, type Subschema, unsupported } from './subschemas.js';

const withoutProse = (schema: Subschema | undefined): string =>
  JSON.stringify(schema, (key, value) => (key === 'description' && typeof value === 'string' ? undefined : value));

/** If `earlier` would accept values that are meant for `later`, returns a key that it would strip from them. */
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
 * Throws for a union in which an earlier object would accept a later object's values and strip their keys. This is
 * checked up front for a schema that may have transforms, because afterwards a stripped key looks the same as a key
 * that a transform dropped on purpose.
 */
export function refuseShadowedMembers(schema: SchemaObject, place = '#'): SchemaObject {
  const members = schema.anyOf ?? [];
  for (const [index, later] of members.entries()) {
    const key = members
      .slice(0, index)
      .map((earlier) => lostKey(earlier, later))
      .find((lost) => lost !== undefined);
    if (key === undefined) continue;
    const fix = 'List the object with more keys first, or make the smaller object strict, as z.strictObject() does.';
    throw unsupported(
      `${place}/anyOf/${index}`,
      `an earlier member of the union also accepts this member's values, and would drop the key "${key}". ${fix}`,
    );
  }
  return mapSubschemas(schema, place, (inner, at) =>
    typeof inner === 'boolean' ? inner : refuseShadowedMembers(inner, at),
  );
}
