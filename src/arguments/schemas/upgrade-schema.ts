import { isDataObject } from '../json/exact-json.js';
import { CONSTRAINT_KEYWORDS, checkConstraint } from '../shapes/shape-options.js';
import { type SchemaObject, typesOf, unsupported } from './subschemas.js';

const TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'];
const BOUNDS = [
  ['exclusiveMinimum', 'minimum'],
  ['exclusiveMaximum', 'maximum'],
] as const;

/** Returns a copy of one schema object, with the keywords of older drafts and OpenAPI 3.0 converted to 2020-12. */
export function upgradeKeywords(original: SchemaObject): SchemaObject {
  const { additionalItems, dependencies, nullable, ...schema } = original as SchemaObject;
  // Servers in Go and Java write null for a keyword that is not set, and PHP writes [] for an empty object.
  for (const keyword of Object.keys(schema)) {
    if (schema[keyword] === null && keyword !== 'const' && keyword !== 'default') delete schema[keyword];
  }
  if (Array.isArray(schema.properties) && schema.properties.length === 0) schema.properties = {};
  if (Array.isArray(schema.items)) {
    schema.prefixItems = schema.items;
    delete schema.items;
    if (additionalItems !== undefined) schema.items = additionalItems as SchemaObject;
  }
  for (const [key, value] of Object.entries(dependencies ?? {})) {
    const keyword = Array.isArray(value) ? 'dependentRequired' : 'dependentSchemas';
    schema[keyword] = { ...(schema[keyword] as object), [key]: value };
  }
  for (const [exclusive, inclusive] of BOUNDS) {
    if (typeof schema[exclusive] !== 'boolean') continue;
    const bound = schema[exclusive] ? schema[inclusive] : undefined;
    delete schema[bound === undefined ? exclusive : inclusive];
    if (bound !== undefined) schema[exclusive] = bound;
  }
  if (nullable === true && schema.type !== undefined) {
    schema.type = [...new Set([...typesOf(schema), 'null'])];
    if (Array.isArray(schema.enum) && !schema.enum.includes(null)) schema.enum = [...schema.enum, null];
  }
  // Draft 3 marked a property itself as required, and schemas written by hand still do.
  if (typeof schema.required === 'boolean') delete schema.required;
  const marked = Object.entries(schema.properties ?? {})
    .filter(([, property]) => isDataObject(property) && (property.required as unknown) === true)
    .map(([key]) => key);
  if (marked.length > 0) schema.required = [...new Set([...(schema.required ?? []), ...marked])];
  return schema;
}

/** Throws a TypeError that names a keyword that is unsupported or has an invalid value. */
export function checkKeywords(schema: SchemaObject, place: string): void {
  for (const keyword of ['$dynamicRef', '$recursiveRef']) {
    if (keyword in schema) throw unsupported(place, `"${keyword}" is not supported. Use "$ref".`);
  }
  const unknown = typesOf(schema).find((type) => !TYPES.includes(type));
  if (unknown !== undefined) {
    throw unsupported(place, `${JSON.stringify(unknown)} is not a "type". Use one of ${TYPES.join(', ')}.`);
  }
  if ('enum' in schema && !Array.isArray(schema.enum)) throw unsupported(place, '"enum" must be an array.');
  const { required = [] } = schema;
  if (!Array.isArray(required) || required.some((key) => typeof key !== 'string')) {
    throw unsupported(place, '"required" must be an array of names.');
  }
  try {
    for (const keyword of CONSTRAINT_KEYWORDS) if (keyword in schema) checkConstraint(keyword, schema[keyword]);
    for (const pattern of Object.keys(schema.patternProperties ?? {})) checkConstraint('pattern', pattern);
  } catch (error) {
    throw unsupported(place, (error as Error).message);
  }
}
