import type { OutputUnit } from '@cfworker/json-schema';
import { isContainer, JsonNumber, mapParts } from '../json/exact-json.js';
import { toJsonValue } from '../json/exact-values.js';
import type { Reader } from '../readers/reading.js';
import type { SchemaObject } from './subschemas.js';
import { linearValidator } from './validate-linearly.js';

/** Keywords that only accept or reject a value. They don't say what type to unwrap it to. */
const ASSERTIONS = ['not', 'if', 'contains', 'dependentRequired', 'dependentSchemas'];
const COMPANIONS = ['then', 'else', 'minContains', 'maxContains'];

/** Returns a reader that checks a schema's conditional and negative keywords with the validator, if it has any. */
export function assertionReader(schema: SchemaObject, root: SchemaObject): Reader | undefined {
  const keywords = ASSERTIONS.filter((keyword) => keyword in schema);
  // These two depend on what every other keyword has looked at.
  const needsAll = 'unevaluatedProperties' in schema || 'unevaluatedItems' in schema;
  if (keywords.length === 0 && !needsAll) return undefined;
  const picked = Object.entries(schema).filter(
    ([key]) => needsAll || keywords.includes(key) || COMPANIONS.includes(key),
  );
  const validate = linearValidator(Object.fromEntries(picked), root.$defs);

  return (raw, reading) => {
    let errors: OutputUnit[];
    try {
      errors = validate(withDoubles(raw));
    } catch (error) {
      // The validator puts keys into URIs, which a lone surrogate breaks.
      if (!(error instanceof URIError)) throw error;
      return reading.refuse('syntax', 'keys that are valid Unicode', raw);
    }
    if (errors.length === 0) return raw;
    const detail = errors.findLast(({ keyword }) => keyword !== 'false') ?? (errors[0] as OutputUnit);
    const place = detail.instanceLocation === '#' ? '' : `At ${decodeURI(detail.instanceLocation.slice(1))}: `;
    const expected = `a value that meets the schema's "${errors[0]?.keyword}"`;
    return reading.refuse(/required/i.test(detail.keyword) ? 'missing' : 'type', expected, raw, place + detail.error);
  };
}

function withDoubles(value: unknown): unknown {
  if (isContainer(value)) return mapParts(value, withDoubles);
  return value instanceof JsonNumber ? Number(value.text) : toJsonValue(value);
}
