import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Schema } from './infer.js';
import type { Root } from './json/envelope.js';
import { DEFAULT_LIMITS } from './limits.js';
import { fits, type Reader, Reading } from './readers/reading.js';
import { SCALAR_READERS } from './readers/scalar-readers.js';
import { unwrappingArguments } from './readers/wrapped-arguments.js';
import { closeObjects } from './schemas/close-objects.js';
import { type HideInherited, inheritedNamesHider } from './schemas/inherited-names.js';
import type { JsonSchema } from './schemas/json-schema.js';
import { convertLibrarySchema } from './schemas/library-schemas.js';
import { libraryValidation, type Validate } from './schemas/library-validation.js';
import { copySchema, normalizeSchema } from './schemas/normalize-schema.js';
import { declaredKeysOf } from './schemas/schema-keys.js';
import { compileSchema, type SchemaRules } from './schemas/schema-reader.js';
import { refuseShadowedMembers } from './schemas/shadowed-members.js';
import { facets, HINT, type SchemaObject, typesOf } from './schemas/subschemas.js';
import { isShape, nodeOf } from './shapes/shape.js';
import { compileShape } from './shapes/shape-reader.js';
import { schemaOf } from './shapes/shape-schema.js';
import { shareRepeats } from './shapes/share-repeats.js';

/** What a decoder needs from a schema, in the same form for a shape, a Standard Schema and a JSON Schema. */
export interface Plan {
  readonly schema: JsonSchema;
  readonly read: Reader;
  readonly nullDiffersFromAbsent: boolean;
  /** A Standard Schema's own validation, which runs after `read`. */
  readonly validate?: Validate;
  /** Set if a property is named like a member that every object inherits. */
  readonly hideInherited: HideInherited | undefined;
}

/** Compiles a schema of any kind. Throws a TypeError that names the unsupported part. */
export function planFor(schema: Schema, root: Root, ignoreUnknown: boolean): Plan {
  const plan = planByKind(schema, ignoreUnknown);
  if (root === 'value') return plan;
  const advertised = plan.schema as SchemaObject;
  const types = facets(advertised, advertised).flatMap(typesOf);
  if (types.length > 0 && !types.includes('object')) {
    const fix = 'Make it a property of an object schema, such as z.object({ value: … }).';
    throw new TypeError(`Parameters must be an object, but this schema has the type ${types[0]}. ${fix}`);
  }
  return { ...plan, schema: { ...advertised, type: 'object' } };
}

function planByKind(schema: Schema, ignoreUnknown: boolean): Plan {
  if (isShape(schema)) {
    const { read, nullDiffersFromAbsent } = compileShape(nodeOf(schema), ignoreUnknown);
    const advertised = schemaOf(schema, 'input') as SchemaObject;
    const hideInherited = inheritedNamesHider(advertised);
    return { schema: advertised, read: wholeInputReader(read, advertised), nullDiffersFromAbsent, hideInherited };
  }
  if (isStandardSchema(schema)) {
    const { schema: converted, strips, reshapes } = convertLibrarySchema(schema);
    const normal = normalizeSchema(converted);
    if (strips && reshapes && !ignoreUnknown) refuseShadowedMembers(normal);
    const plan = schemaPlan(strips ? closeObjects(normal) : normal, { ignoreUnknown, structureOnly: true });
    return { ...plan, validate: libraryValidation(schema, reshapes || ignoreUnknown, plan.hideInherited) };
  }
  if (typeof schema !== 'object' || schema === null || Array.isArray(schema)) {
    throw new TypeError('A schema must be a shape, a Standard Schema (Zod, Valibot, ArkType) or a JSON Schema object.');
  }
  const stray = Object.entries(schema).find(([, value]) => isShape(value) || isStandardSchema(value))?.[0];
  if (stray !== undefined) {
    throw new TypeError(
      `"${stray}" is a schema, but the object that holds the parameters is not. Wrap them all in your library's object schema, such as z.object({ … }) or shape.object({ … }).`,
    );
  }
  return schemaPlan(normalizeSchema(schema), { ignoreUnknown, structureOnly: false });
}

/** Extends a reader to unwrap `{"arguments": {…}}` and the like, which only happens at the top level. */
export function wholeInputReader(read: Reader, schema: SchemaObject): Reader {
  return schema[HINT] === 'verbatim' ? read : unwrappingArguments(read, declaredKeysOf(schema, schema));
}

function isStandardSchema(schema: unknown): schema is StandardSchemaV1 {
  return typeof (schema as Partial<StandardSchemaV1> | null | undefined)?.['~standard']?.validate === 'function';
}

function schemaPlan(schema: SchemaObject, rules: SchemaRules): Plan {
  const { read: readValue, optionals } = compileSchema(schema, rules);
  const read = wholeInputReader(readValue, schema);
  const probe = new Reading(DEFAULT_LIMITS, false);
  return {
    schema: copySchema(shareRepeats(schema)),
    hideInherited: inheritedNamesHider(schema),
    nullDiffersFromAbsent: optionals.some((optional) => fits(probe.attempt(optional, null))),
    read: (raw, reading) => {
      const exact = read(raw, reading);
      if (reading.hasPlainNumbers && reading.changes === 0) return exact;
      // Up to here, numbers may be `JsonNumber`s, so convert them to plain numbers. If the input is already refused,
      // discard the problems that this finds, so that no number is reported twice.
      const { unknown } = SCALAR_READERS;
      return reading.failures > 0 ? reading.attempt(unknown, exact).value : unknown(exact, reading);
    },
  };
}
