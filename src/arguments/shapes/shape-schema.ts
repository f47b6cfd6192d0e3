import { Decimal } from '../../values/decimal.js';
import { survivesAsDouble } from '../json/exact-values.js';
import { INTEGER_RANGES } from '../readers/number-readers.js';
import type { JsonSchema } from '../schemas/json-schema.js';
import type { SchemaObject } from '../schemas/subschemas.js';
import { nodeOf, type Shape } from './shape.js';
import { type IntegerKind, requiredItems, type ScalarKind, type ShapeNode, whenMissing } from './shape-node.js';
import { NUMERIC_KEYWORDS } from './shape-options.js';
import { freeName, shareRepeats } from './share-repeats.js';

const CLOCK = String.raw`\d{2}:\d{2}(:\d{2}(\.\d+)?)?`;

const SCALAR_SCHEMAS: Readonly<Record<Exclude<ScalarKind, IntegerKind>, JsonSchema>> = {
  string: { type: 'string' },
  boolean: { type: 'boolean' },
  number: { type: 'number' },
  single: { type: 'number' },
  double: { type: 'number' },
  int64: { type: 'string', pattern: '^-?[0-9]+$' },
  uint64: { type: 'string', pattern: '^[0-9]+$' },
  bigint: { type: 'string', pattern: '^-?[0-9]+$' },
  decimal: { type: 'string', pattern: String.raw`^-?[0-9]+(\.[0-9]+)?$` },
  guid: { type: 'string', format: 'uuid' },
  url: { type: 'string', format: 'uri' },
  dateTime: { type: 'string', format: 'date-time' },
  dateTimeOffset: { type: 'string', format: 'date-time' },
  instant: { type: 'string', format: 'date-time' },
  timeSpan: { type: 'string', format: 'duration' },
  plainDate: { type: 'string', format: 'date' },
  // The formats "time" and "date-time" demand an offset, which these two types refuse.
  plainTime: { type: 'string', pattern: `^${CLOCK}$` },
  plainDateTime: { type: 'string', pattern: String.raw`^\d{4}-\d{2}-\d{2}T${CLOCK}$` },
  unknown: {},
  null: { type: 'null' },
};

/**
 * The JSON Schema (2020-12) of a shape. Everything is inlined, except recursion and a large schema's repeated parts.
 * For `input`, `required` lists the keys that the decoder demands. For `output`, it lists the keys that a result always
 * has, and objects allow extra keys, because a value may have more fields than its type.
 */
export function schemaOf(shape: Shape, direction: 'input' | 'output'): JsonSchema {
  const names = new Map<ShapeNode, string>();
  const taken = new Set<string>();
  const definitions: [string, JsonSchema][] = [];
  const written = new Map<ShapeNode, JsonSchema>();
  const typeNames = new Map<JsonSchema, string>();

  /** Converts each shape once. Every use shares the resulting object, until `shareRepeats` copies the schema. */
  function write(node: ShapeNode): JsonSchema {
    let schema = written.get(node);
    if (!schema) {
      schema = describe(node);
      written.set(node, schema);
      const typeName = node.typeName ?? (node.kind === 'optional' ? node.inner.typeName : undefined);
      if (typeName !== undefined) typeNames.set(schema, typeName);
    }
    return schema;
  }

  function describe(node: ShapeNode): JsonSchema {
    const schema = withLimits(structure(node), node);
    if (node.description === undefined) return schema;
    // An inner shape may have put its limits in the description. Keep them when an outer description replaces it.
    const told = /Limits: .*\.$/.exec(String(schema.description))?.[0];
    return { ...schema, description: told ? `${node.description} ${told}` : node.description };
  }

  function structure(node: ShapeNode): JsonSchema {
    switch (node.kind) {
      case 'enum':
        return enumSchema(node.members);
      case 'array':
        return { type: 'array', items: writeItem(node.item) };
      case 'tuple':
        return {
          type: 'array',
          ...(node.items.length > 0 && { prefixItems: node.items.map(writeItem) }),
          minItems: requiredItems(node.items),
          ...(node.rest ? { items: writeItem(node.rest) } : { maxItems: node.items.length }),
        };
      case 'object':
        return object(node);
      case 'union':
        return { anyOf: node.members.map(write) };
      case 'nullable': {
        const schema = orNull(write(node.inner));
        const [inner, ...others] = schema.anyOf as [JsonSchema];
        if (node.inner.typeName !== undefined && others.length < 2) typeNames.set(inner, node.inner.typeName);
        return schema;
      }
      case 'optional':
        return { ...write(node.inner), ...(node.default !== undefined && { default: node.default }) };
      case 'lazy':
        return { $ref: `#/$defs/${define(node.name, node.resolve())}` };
      default:
        return scalarSchema(node.kind);
    }
  }

  /** JSON writes an undefined item as null. */
  function writeItem(node: ShapeNode): JsonSchema {
    return direction === 'output' && whenMissing(node) === 'omit' ? orNull(write(node)) : write(node);
  }

  function object(node: Extract<ShapeNode, { kind: 'object' }>): JsonSchema {
    const entries = Object.entries(node.properties);
    const isRequired = (value: ShapeNode): boolean =>
      direction === 'input'
        ? whenMissing(value) === 'refuse'
        : whenMissing(value) !== 'omit' && value.kind !== 'unknown';
    const required = entries.filter(([, value]) => isRequired(value)).map(([key]) => key);
    const properties = Object.fromEntries(entries.map(([key, value]) => [key, write(value)]));
    return {
      type: 'object',
      ...((entries.length > 0 || !node.rest) && { properties }),
      ...(required.length > 0 && { required }),
      ...(node.keys && { propertyNames: keySchema(write(node.keys)) }),
      ...(node.rest
        ? { additionalProperties: write(node.rest) }
        : direction === 'input' && { additionalProperties: false }),
    };
  }

  function define(wanted: string, target: ShapeNode): string {
    const known = names.get(target);
    if (known !== undefined) return known;
    const name = freeName(wanted, taken);
    taken.add(name);
    names.set(target, name);
    definitions.push([name, write(target)]);
    return name;
  }

  const root = nodeOf(shape);
  // Providers want to see the root's type, so a `lazy` at the root is resolved.
  const schema = write(root.kind === 'lazy' ? root.resolve() : root);
  const whole = definitions.length === 0 ? schema : { ...schema, $defs: Object.fromEntries(definitions) };
  return shareRepeats(whole as SchemaObject, typeNames);
}

function scalarSchema(kind: ScalarKind): JsonSchema {
  if (!Object.hasOwn(INTEGER_RANGES, kind)) return { ...SCALAR_SCHEMAS[kind as keyof typeof SCALAR_SCHEMAS] };
  const [minimum, maximum] = INTEGER_RANGES[kind as IntegerKind];
  return kind === 'int' ? { type: 'integer' } : { type: 'integer', minimum, maximum };
}

function enumSchema(members: readonly unknown[]): JsonSchema {
  const numbers = members.every((member) => typeof member !== 'number' || Number.isInteger(member))
    ? 'integer'
    : 'number';
  const types = [
    ...new Set(
      members.map((member) => (member === null ? 'null' : typeof member === 'number' ? numbers : typeof member)),
    ),
  ];
  return { type: types.length === 1 ? types[0] : types, enum: [...members] };
}

function orNull({ description, ...schema }: JsonSchema): JsonSchema {
  const members = Array.isArray(schema.anyOf) && Object.keys(schema).length === 1 ? schema.anyOf : [schema];
  return { anyOf: [...members, { type: 'null' }], ...(description !== undefined && { description }) };
}

/** Keys are strings in JSON, whatever their type. */
function keySchema(schema: JsonSchema): JsonSchema {
  if (Array.isArray(schema.enum)) return { type: 'string', enum: schema.enum.map(String) };
  if (Array.isArray(schema.anyOf)) return { anyOf: schema.anyOf.map(keySchema) };
  if (schema.type === 'integer') return scalarSchema('bigint');
  return schema.type === 'number' ? scalarSchema('decimal') : schema;
}

/**
 * Adds a shape's limits. A bound goes in the description if the type is sent as a string, or a double would round the
 * bound.
 */
function withLimits(schema: JsonSchema, { constraints }: ShapeNode): JsonSchema {
  const limited: Record<string, unknown> = { ...schema, ...constraints };
  const told: string[] = [];
  for (const keyword of NUMERIC_KEYWORDS) {
    const limit = constraints[keyword];
    if (limit === undefined) continue;
    if (schema.type !== 'string' && survivesAsDouble(String(limit))) limited[keyword] = Number(limit);
    else {
      delete limited[keyword];
      told.push(`${keyword} ${new Decimal(limit)}`);
    }
  }
  // A limit narrows the type's own range and never widens it.
  for (const [keyword, narrower] of NARROWING) {
    if (keyword in schema)
      limited[keyword] = narrower(schema[keyword] as number, (limited[keyword] ?? schema[keyword]) as number);
  }
  return told.length === 0 ? limited : { ...limited, description: `Limits: ${told.join(', ')}.` };
}

const NARROWING = [
  ['minimum', Math.max],
  ['maximum', Math.min],
  ['minItems', Math.max],
  ['maxItems', Math.min],
] as const;
