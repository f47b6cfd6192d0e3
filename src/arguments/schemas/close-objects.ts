import { HINT, mapSubschemas, resolveRef, type SchemaObject, type Subschema } from './subschemas.js';

/**
 * Returns a normalised schema whose objects refuse undeclared keys, for a library that would silently strip them. The
 * sides of an intersection are merged first, since each side would otherwise refuse the other's keys.
 */
export function closeObjects(root: SchemaObject): SchemaObject {
  function close(schema: Subschema, place: string): Subschema {
    if (typeof schema === 'boolean') return schema;
    if (schema.allOf) {
      const { allOf, ...others } = schema;
      const merged = allOf.reduce(merge, true);
      // Sides that can't be merged are left open.
      if (typeof merged === 'boolean' || merged.allOf) return schema;
      return close({ ...merged, ...others }, place);
    }
    const closed = mapSubschemas(schema, place, close);
    if (closed.properties && !closed.patternProperties) closed.additionalProperties ??= false;
    return closed;
  }

  function merge(left: Subschema, right: Subschema): Subschema {
    if (left === true || right === true) return left === true ? right : left;
    if (left === false || right === false) return false;
    if (left.$ref !== undefined && left.$ref === right.$ref) return left;
    const [a, b] = [opened(left), opened(right)];
    for (const keyword of ['anyOf', 'oneOf'] as const) {
      if (a[keyword]) return { ...a, [keyword]: a[keyword].map((member) => merge(member, b)) };
      if (b[keyword]) return { ...b, [keyword]: b[keyword].map((member) => merge(a, member)) };
    }
    if (!a.properties || !b.properties || a[HINT] || b[HINT]) return { allOf: [left, right] };
    const shared = Object.entries(b.properties).filter(([key]) => Object.hasOwn(a.properties as object, key));
    const both = shared.map(([key, side]) => [key, mergeShared(a.properties?.[key] as Subschema, side)]);
    const required = [...new Set([...(a.required ?? []), ...(b.required ?? [])])];
    return { ...a, ...b, properties: { ...a.properties, ...b.properties, ...Object.fromEntries(both) }, required };
  }

  function mergeShared(left: Subschema, right: Subschema): Subschema {
    const [a, b] = [JSON.stringify(left), JSON.stringify(right)];
    if (a === b) return left;
    // Merging two recursive types might never end. The library alone then checks this property.
    return a.includes('"$ref"') && b.includes('"$ref"') ? true : merge(left, right);
  }

  function opened(schema: SchemaObject): SchemaObject {
    const target = schema.$ref === undefined ? schema : resolveRef(schema.$ref, root);
    const merged = typeof target === 'object' && target.allOf ? target.allOf.reduce(merge, true) : target;
    return typeof merged === 'object' ? merged : schema;
  }

  return close(root, '#') as SchemaObject;
}
