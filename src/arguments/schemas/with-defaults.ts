import { isDataObject } from '../json/exact-json.js';
import type { Subschema } from './subschemas.js';

/** Plain JSON with each default that its schema declares spelled out. */
export function withDefaults(value: unknown, schema: Subschema | undefined): unknown {
  if (typeof schema !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isDataObject(value) || !schema.properties) return value;
  const declared = Object.entries(schema.properties).flatMap(([key, property]) => {
    if (Object.hasOwn(value, key)) return [[key, withDefaults(Reflect.get(value, key), property)]];
    return typeof property === 'object' && 'default' in property ? [[key, structuredClone(property.default)]] : [];
  });
  return { ...value, ...Object.fromEntries(declared) };
}
