import { isDataObject } from '../../arguments/json/exact-json.js';
import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import { normalizeSchema } from '../../arguments/schemas/normalize-schema.js';
import { facets, type SchemaObject, typesOf, valuesOf } from '../../arguments/schemas/subschemas.js';
import { toPlainJson } from '../../values/plain-json.js';

/** Keywords that show a schema with no `type` to be about an object's keys. */
const ABOUT_KEYS = [
  'properties',
  'patternProperties',
  'additionalProperties',
  'required',
  '$ref',
  'allOf',
  'anyOf',
  'oneOf',
];
const ANNOTATION = /^(\$schema|\$id|\$comment|title|description)$/;

/** The `inputSchema` of a listed tool in the form that the protocol asks for, or why it has no one reading. */
export type ListedSchema =
  | { readonly schema: JsonSchema; readonly problem?: undefined }
  | { readonly schema?: undefined; readonly problem: string };

/** Reads what a server gives as a tool's `inputSchema`. Never throws. */
export function readListedSchema(given: unknown): ListedSchema {
  const sent = typeof given === 'string' ? parsed(given) : given;
  const isBlank = sent === undefined || sent === null || sent === true || isEmptyArray(sent);
  if (isBlank) return { schema: { type: 'object' } };
  if (!isDataObject(sent)) return { problem: 'Its inputSchema is not a JSON Schema object.' };
  // Servers in Go and Java write null for a keyword that is not set, and PHP writes [] for an empty object.
  const set = Object.entries(sent).filter(
    ([key, value]) => value !== null && !(key === 'properties' && isEmptyArray(value)),
  );
  const { type, required, ...others } = Object.fromEntries(set);
  const schema: SchemaObject = { type: 'object', ...others };
  if (required !== undefined && typeof required !== 'boolean') schema.required = [required].flat() as string[];
  const problem = problemWith(schema, type);
  return problem ? { problem } : { schema };
}

function problemWith(schema: SchemaObject, type: unknown): string | undefined {
  if (type !== undefined && ![type].flat().some((each) => typeof each === 'string' && /^object$/i.test(each))) {
    return `Its inputSchema is of type ${JSON.stringify(toPlainJson(type))}, and arguments are always an object.`;
  }
  if (schema.properties !== undefined && !isDataObject(schema.properties)) return 'Its "properties" is not an object.';
  if (schema.required?.some((name) => typeof name !== 'string')) return 'Its "required" is not a list of names.';
  if (type !== undefined) return undefined;
  const { type: _, ...untyped } = schema;
  if (ABOUT_KEYS.some((keyword) => keyword in untyped)) {
    return mayBeObject(untyped) ? undefined : 'Its inputSchema describes no object, and arguments are always one.';
  }
  // Such as the parameters themselves with no "properties" around them, or the innards of a validation library.
  const stray = Object.keys(untyped).find((key) => !ANNOTATION.test(key) || typeof untyped[key] !== 'string');
  return stray === undefined
    ? undefined
    : `Its inputSchema has ${JSON.stringify(stray)}, but no "type" or "properties".`;
}

function mayBeObject(schema: SchemaObject): boolean {
  try {
    const normal = normalizeSchema(schema);
    const all = facets(normal, normal);
    if (all.some((each) => each.properties || typesOf(each).includes('object'))) return true;
    return all.every((each) => each.type === undefined && !valuesOf(each));
  } catch {
    // The part that can't be read is left out later, with a warning of its own.
    return true;
  }
}

function isEmptyArray(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
