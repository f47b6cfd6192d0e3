import { isDataObject } from '../json/exact-json.js';
import { resolveRef, type SchemaObject, type Subschema } from './subschemas.js';

/** Returns plain JSON with its schema's defaults filled in. The schema's references must point into its `$defs`. */
export function withDefaults(value: unknown, root: Subschema | undefined): unknown {
  return typeof root === 'object' ? filled(value, root, root) : value;
}

function filled(value: unknown, given: Subschema | undefined, root: SchemaObject): unknown {
  const schema = writtenOut(given, root);
  if (Array.isArray(value)) return value.map((item) => filled(item, schema.items, root));
  if (!isDataObject(value) || !schema.properties) return value;
  const declared = Object.entries(schema.properties).flatMap(([key, property]) => {
    if (Object.hasOwn(value, key)) return [[key, filled(Reflect.get(value, key), property, root)]];
    const absent = writtenOut(property, root);
    return 'default' in absent ? [[key, structuredClone(absent.default)]] : [];
  });
  return { ...value, ...Object.fromEntries(declared) };
}

/** One level of a schema, as if its reference were written out. */
function writtenOut(schema: Subschema | undefined, root: SchemaObject, seen: readonly string[] = []): SchemaObject {
  if (typeof schema !== 'object') return {};
  const { $ref } = schema;
  if ($ref === undefined || seen.includes($ref)) return schema;
  return { ...writtenOut(resolveRef($ref, root), root, [...seen, $ref]), ...schema };
}
