import { isDataObject } from '../json/exact-json.js';
import { compilePattern } from '../patterns/compile-pattern.js';
import { constrained } from '../readers/constraints.js';
import { enumReader } from '../readers/enum-reader.js';
import { type ListRules, listReader } from '../readers/list-reader.js';
import { exactNumberReader } from '../readers/number-readers.js';
import { objectReader, type Property } from '../readers/object-reader.js';
import { mayMeanNull, presenceReader } from '../readers/presence-reader.js';
import { fits, type Reader, type Reading } from '../readers/reading.js';
import { remembering } from '../readers/remembering.js';
import { SCALAR_READERS } from '../readers/scalar-readers.js';
import { type Member, unionReader } from '../readers/union-reader.js';
import type { Constraints } from '../shapes/shape-node.js';
import { assertionReader } from './schema-assertions.js';
import { declaredKeysOf } from './schema-keys.js';
import { facets, HINT, resolveRef, type SchemaObject, type Subschema, typesOf, valuesOf } from './subschemas.js';

/** How a normalised JSON Schema is read. */
export interface SchemaRules {
  readonly ignoreUnknown: boolean;
  /** Check only the structure. A library's validation follows, and reports constraints with the user's own messages. */
  readonly structureOnly: boolean;
}

const asSent: Reader = (raw) => raw;

/**
 * Compiles a normalised JSON Schema to the readers that shapes use. A value that is valid as sent comes back as it is,
 * and numbers keep their spelling. `optionals` are the readers of all optional properties.
 */
export function compileSchema(root: SchemaObject, rules: SchemaRules): { read: Reader; optionals: Reader[] } {
  const { ignoreUnknown, structureOnly } = rules;
  const readers = new Map<SchemaObject, Reader>();
  const optionals: Reader[] = [];
  const allNames = new Set<string>();

  function compile(schema: Subschema = true): Reader {
    if (typeof schema === 'boolean') return schema ? asSent : (raw, reading) => reading.refuse('type', 'nothing', raw);
    const known = readers.get(schema);
    if (known) return known;
    // A recursive schema finds this placeholder while it is still being compiled.
    readers.set(schema, (raw, reading) => read(raw, reading));
    const read = hinted(schema);
    readers.set(schema, read);
    return read;
  }

  function hinted(schema: SchemaObject): Reader {
    const hint = schema[HINT];
    if (hint === 'verbatim') return asSent;
    if (hint === 'lenient') return lenient(combined(schema));
    return hint ? SCALAR_READERS[hint] : combined(schema);
  }

  function combined(schema: SchemaObject): Reader {
    const steps = [
      schema.enum && enumReader(schema.enum),
      'const' in schema && enumReader([schema.const]),
      typed(schema),
      schema.$ref !== undefined && remembering(compile(resolveRef(schema.$ref, root))),
      ...(schema.allOf ?? []).map((each) => compile(each)),
      schema.anyOf && unionReader(schema.anyOf.map(member)),
      schema.oneOf && unionReader(schema.oneOf.map(member), !structureOnly),
      !structureOnly && assertionReader(schema, root),
    ].filter((step) => typeof step === 'function');
    const isExclusive = schema.oneOf !== undefined && !structureOnly;
    const read = steps.length > 1 || isExclusive ? sequence(steps, isExclusive) : (steps[0] ?? asSent);
    return structureOnly ? read : constrained(read, schema as Constraints);
  }

  function typed(schema: SchemaObject): Reader | undefined {
    const types = typesOf(schema);
    const readType = (type: string): Reader => {
      if (type === 'object') return object(schema);
      if (type === 'array') return list(schema);
      if (type === 'number' || type === 'integer') return exactNumberReader(type, structureOnly);
      return SCALAR_READERS[type as 'string' | 'boolean' | 'null'];
    };
    if (types.length === 1) return readType(types[0] as string);
    if (types.length > 1) {
      return unionReader(types.map((type) => ({ read: readType(type), isText: type === 'string', tags: undefined })));
    }
    if (!PART_KEYWORDS.some((keyword) => keyword in schema)) return undefined;
    // With no `type`, object keywords apply only to objects, and array keywords only to arrays.
    const [readObject, readList] = [object(schema), list(schema)];
    return (raw, reading) => (isDataObject(raw) ? readObject : Array.isArray(raw) ? readList : asSent)(raw, reading);
  }

  function list({ prefixItems = [], items = true }: SchemaObject): Reader {
    return listReader({
      items: prefixItems.map((each) => compile(each)),
      required: 0,
      rest: items === false ? undefined : compile(items),
      lone: prefixItems.length > 0 ? 'never' : loneRule(facets(items, root)),
      itemKeys: declaredKeysOf(items, root),
    });
  }

  function object(schema: SchemaObject): Reader {
    const { properties: declared = {}, required = [], additionalProperties = true } = schema;
    const patterns = Object.entries(schema.patternProperties ?? {}).map(([pattern, each]) => ({
      matches: compilePattern(pattern),
      read: compile(each),
    }));
    const matching = (key: string): Reader[] => patterns.filter(({ matches }) => matches(key)).map(({ read }) => read);
    const rest = additionalProperties === false ? undefined : compile(additionalProperties);
    const readName = structureOnly || schema.propertyNames === undefined ? undefined : compile(schema.propertyNames);

    const properties = [...new Set([...Object.keys(declared), ...required])].map((key): Property => {
      const own = Object.hasOwn(declared, key) ? declared[key] : undefined;
      const steps = [...(own === undefined ? [] : [compile(own)]), ...matching(key)];
      if (steps.length === 0) steps.push(compile(additionalProperties));
      if (readName) steps.push((raw, reading) => (isName(key, readName, reading) ? raw : undefined));
      const read = steps.length === 1 ? (steps[0] as Reader) : sequence(steps);
      const isOptional = !required.includes(key);
      if (isOptional) optionals.push(read);
      allNames.add(key);
      const type = facets(own ?? additionalProperties, root);
      return {
        key,
        read: gated(read, isOptional, (text) => keepsText(type, text, root)),
        whenMissing: isOptional ? 'omit' : 'refuse',
        hasParts: isUntyped(type) || type.some((each) => typesOf(each).some((name) => /^(object|array)$/.test(name))),
      };
    });
    const other = (key: string, reading: Reading): Reader | undefined => {
      if (readName && !isName(key, readName, reading)) return undefined;
      const steps = patterns.length === 0 ? undefined : matching(key);
      return steps?.length ? sequence(steps) : rest;
    };
    return objectReader({
      properties,
      other,
      ignoreUnknown,
      isDistinct: (key) => matching(key).length > 0,
      isDeclaredElsewhere: (key) => allNames.has(key),
      hasTypedRest: !isUntyped(facets(additionalProperties, root)),
    });
  }

  function member(schema: Subschema): Member {
    const read = compile(schema);
    const target = typeof schema === 'object' && schema.$ref ? resolveRef(schema.$ref, root) : schema;
    if (typeof target === 'boolean' || target[HINT]) return { read, isText: false, tags: undefined };
    const tags = Object.entries(target.properties ?? {}).flatMap(([key, each]) => {
      const values = typeof each === 'object' && !each[HINT] && target.required?.includes(key) && valuesOf(each);
      return values ? [[key, values] as const] : [];
    });
    return { read, isText: target.type === 'string', tags: target.type === 'object' ? new Map(tags) : undefined };
  }

  return { read: compile(root), optionals };
}

const PART_KEYWORDS = [
  ...['properties', 'patternProperties', 'additionalProperties', 'propertyNames', 'required'],
  ...['items', 'prefixItems'],
];

/**
 * Applies several readers to one value. If a later reader unwraps the value, every reader must accept the result
 * unchanged.
 */
function sequence(steps: readonly Reader[], checkFirstToo = false): Reader {
  const pass = (raw: unknown, reading: Reading, mayRepeat: boolean): unknown => {
    const { failures } = reading;
    let { changes } = reading;
    let value = raw;
    for (const [index, step] of steps.entries()) {
      value = step(value, reading);
      if (reading.failures > failures) return value;
      if (index === 0 && !checkFirstToo) ({ changes } = reading);
    }
    if (!mayRepeat || reading.changes === changes) return value;
    const again = reading.attempt((each) => pass(each, reading, false), value);
    if (fits(again)) return value;
    return again.failures > 0
      ? reading.accept(again)
      : reading.mismatch('a value that fits all parts of its schema', raw);
  };
  return (raw, reading) => {
    reading.branches++;
    const value = pass(raw, reading, true);
    reading.branches--;
    return value;
  };
}

/**
 * Handles null and texts such as "null", but only if they are not valid as sent. A trial read finds out whether the
 * schema allows null.
 */
function gated(read: Reader, isOptional: boolean, keepsText: (text: string) => boolean): Reader {
  const rules = { keepsText, isNullInvalid: true };
  const toNull = presenceReader(read, { ...rules, forNull: null });
  const otherwise = isOptional ? presenceReader(read, { ...rules, forNull: undefined }) : read;
  return (raw, reading) => {
    if ((raw !== null && !mayMeanNull(raw)) || fits(reading.attempt(read, raw))) return read(raw, reading);
    return (raw !== null && fits(reading.attempt(read, null)) ? toNull : otherwise)(raw, reading);
  };
}

/** Leaves a bad value to the library's fallback. A bad object is still refused, as its keys might be stripped. */
function lenient(read: Reader): Reader {
  return (raw, reading) => {
    const attempt = reading.attempt(read, raw);
    return attempt.failures > 0 && !isDataObject(raw) ? raw : reading.accept(attempt);
  };
}

function isName(key: string, read: Reader, reading: Reading): boolean {
  const attempt = reading.attempt(read, key);
  if (attempt.failures > 0) reading.accept(attempt);
  else if (!fits(attempt)) reading.refuse('unknown_key', 'a key spelled as "propertyNames" has it', key);
  return fits(attempt);
}

function isFreeText(schema: SchemaObject): boolean {
  return typesOf(schema).includes('string') && !valuesOf(schema) && (schema[HINT] ?? 'lenient') === 'lenient';
}

function isUntyped(type: readonly SchemaObject[]): boolean {
  return !type.some((each) => each.type !== undefined || valuesOf(each));
}

/** Whether a text that may mean null could also be meant as a value of the type. "None" could be a list's one item. */
function keepsText(type: readonly SchemaObject[], text: string, root: SchemaObject): boolean {
  if (type.some(isFreeText)) return true;
  if (text !== 'None') return false;
  const items = type.filter((each) => typesOf(each).includes('array')).map((each) => facets(each.items ?? true, root));
  const isNone = (value: unknown): boolean => typeof value === 'string' && value.toLowerCase() === 'none';
  return (
    items.some(isUntyped) || [...type, ...items.flat()].some((each) => isFreeText(each) || valuesOf(each)?.some(isNone))
  );
}

function loneRule(item: readonly SchemaObject[]): ListRules['lone'] {
  if (item.some((each) => typesOf(each).includes('array') || 'items' in each)) return 'never';
  return isUntyped(item) || item.some((each) => isFreeText(each) || each[HINT] === 'url' || each[HINT] === 'verbatim')
    ? 'text'
    : 'value';
}
