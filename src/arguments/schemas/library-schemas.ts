import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { Temporal } from 'temporal-polyfill';
import { Decimal } from '../../values/decimal.js';
import { shape } from '../shapes/shape.js';
import type { ScalarKind } from '../shapes/shape-node.js';
import { schemaOf } from '../shapes/shape-schema.js';
import type { JsonSchema } from './json-schema.js';
import { HINT_KEYWORD, type SchemaObject } from './subschemas.js';

/** A library's schema as JSON Schema, with the facts that JSON Schema can't express. */
export interface Converted {
  readonly schema: JsonSchema;
  /** True if the library drops the keys that an object does not declare. */
  readonly strips: boolean;
  /** True if a transform may add or remove keys. */
  readonly reshapes: boolean;
}

type Convert = (libraryOptions?: Record<string, unknown>) => JsonSchema;

/**
 * Converts a Standard Schema with its Standard JSON Schema converter. Zod, Valibot and ArkType get extra hooks, so that
 * their bigints, dates and class instances convert too. Throws a TypeError that names what can't be converted.
 */
export function convertLibrarySchema(schema: StandardSchemaV1): Converted {
  const { vendor, jsonSchema } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  if (typeof jsonSchema?.input !== 'function') {
    const fix = FIXES.get(vendor) ?? 'Use a version that implements Standard JSON Schema, or pass a JSON Schema.';
    throw new TypeError(`This ${vendor} schema can't be converted to the JSON Schema that the model needs. ${fix}`);
  }
  const convert: Convert = (libraryOptions) =>
    jsonSchema.input({ target: 'draft-2020-12', ...(libraryOptions && { libraryOptions }) });
  try {
    if (vendor === 'zod') return fromZod(convert);
    if (vendor === 'valibot') return fromValibot(convert);
    if (vendor === 'arktype') return fromArkType(convert, schema);
    return { schema: convert(), strips: true, reshapes: true };
  } catch (cause) {
    throw new TypeError(`Unsupported ${vendor} schema: ${(cause as Error).message}`, { cause });
  }
}

const FIXES = new Map([
  ['valibot', 'Wrap it in toStandardJsonSchema() from @valibot/to-json-schema.'],
  ['zod', 'Use Zod 4.2 or later, imported from "zod" and not "zod/mini" or "zod/v3".'],
]);

interface ZodNode {
  readonly _zod: {
    readonly def: { type: string; format?: string; in?: ZodNode; values?: unknown[] };
    readonly bag: { Class?: unknown };
    readonly parent?: ZodNode;
  };
}

/** The class of a `z.instanceof()`. `.refine()` makes a copy that lacks it, and links the copy to the original. */
function classOf({ _zod }: ZodNode): unknown {
  return _zod.bag.Class ?? (_zod.parent && classOf(_zod.parent));
}

function fromZod(convert: Convert): Converted {
  let reshapes = false;
  const override = (context: { zodSchema: ZodNode; jsonSchema: SchemaObject; path: unknown[] }): void => {
    const { def } = context.zodSchema._zod;
    const Class = classOf(context.zodSchema);
    const json = context.jsonSchema;
    const place = `at #/${context.path.join('/')}`;
    reshapes ||= ['pipe', 'transform', 'catch'].includes(def.type);
    if (['set', 'map', 'symbol', 'function', 'nan', 'promise', 'file'].includes(def.type)) {
      throw noJsonForm(`z.${def.type}() ${place}`);
    }
    if (def.type === 'bigint')
      Object.assign(json, typed(def.format === 'int64' || def.format === 'uint64' ? def.format : 'bigint'));
    else if (def.type === 'date') Object.assign(json, typed('dateTime'));
    else if (def.type === 'custom' && Class) Object.assign(json, instanceOf(Class, place));
    else if (def.type === 'catch') json[HINT_KEYWORD] ??= 'lenient';
    else if (def.type === 'pipe' && def.in?._zod.def.type === 'transform') json[HINT_KEYWORD] = 'verbatim';
    else if (def.type === 'literal' && def.values?.some((value) => typeof value === 'bigint')) {
      delete json.const;
      Object.assign(json, typed('bigint'), { enum: def.values.map(String) });
    }
  };
  const schema = convert({ unrepresentable: 'any', override });
  return { schema, strips: true, reshapes };
}

interface ValibotNode {
  readonly type: string;
  readonly class?: unknown;
  readonly literal?: unknown;
}

function fromValibot(convert: Convert): Converted {
  const overrideSchema = (context: {
    valibotSchema: ValibotNode;
    jsonSchema: SchemaObject;
    errors?: string[];
  }): JsonSchema | undefined => {
    const { valibotSchema: node, jsonSchema: json, errors } = context;
    if (node.type === 'bigint') return typed('bigint');
    if (node.type === 'date') return typed('dateTime');
    if (node.type === 'instance') return instanceOf(node.class, 'in v.instance()');
    if (typeof node.literal === 'bigint') return { ...typed('bigint'), enum: [String(node.literal)] };
    if (errors?.length && !['custom', 'undefined', 'void'].includes(node.type)) {
      throw new Error(`v.${node.type}(): ${errors.join(' ')}`);
    }
    return {
      ...json,
      ...(node.type === 'loose_object' && { additionalProperties: true }),
      ...(node.type === 'tuple' && { items: false }),
      ...('fallback' in node && { [HINT_KEYWORD]: 'lenient' }),
    };
  };
  // An action with no JSON Schema form, such as a custom check, still runs. The model is not told about it.
  const schema = convert({ errorMode: 'ignore', overrideSchema });
  // The converter does not report transforms to any hook, so assume that there may be one.
  return { schema, strips: true, reshapes: true };
}

interface ArkFallback {
  readonly code: string;
  readonly base: SchemaObject;
  readonly domain?: string;
  readonly proto?: unknown;
  readonly unit?: unknown;
  readonly value?: unknown;
}

function fromArkType(convert: Convert, type: object): Converted {
  const fallback = ({ code, base, domain, proto, unit, value }: ArkFallback): unknown => {
    if (code === 'date') return { ...base, ...typed('dateTime') };
    if (code === 'proto') return { ...base, ...instanceOf(proto, 'in type.instanceOf()') };
    if (code === 'defaultValue') return value;
    if (domain === 'bigint') return { ...base, ...typed('bigint') };
    if (typeof unit === 'bigint') return { ...base, ...typed('bigint'), enum: [String(unit)] };
    if (code === 'domain') throw noJsonForm(String(domain));
    // `string | undefined`: the member that JSON can't send matches nothing.
    return code === 'unit' ? { ...base, enum: [] } : base;
  };
  // ArkType keeps undeclared keys unless told to delete them, which its JSON Schema doesn't show.
  const strips = JSON.stringify(Reflect.get(type, 'json') ?? '').includes('"undeclared":"delete"');
  return { schema: convert({ fallback }), strips, reshapes: true };
}

function typed(kind: ScalarKind): JsonSchema {
  return { ...schemaOf(shape[kind](), 'input'), [HINT_KEYWORD]: kind };
}

function instanceOf(Class: unknown, place: string): JsonSchema {
  const kinds = new Map<unknown, ScalarKind>([
    [Decimal.prototype, 'decimal'],
    [Date.prototype, 'dateTime'],
    [URL.prototype, 'url'],
    [Temporal.ZonedDateTime.prototype, 'dateTimeOffset'],
    [Temporal.Duration.prototype, 'timeSpan'],
    [Temporal.Instant.prototype, 'instant'],
    [Temporal.PlainDate.prototype, 'plainDate'],
    [Temporal.PlainTime.prototype, 'plainTime'],
    [Temporal.PlainDateTime.prototype, 'plainDateTime'],
  ]);
  const { prototype, name } = Class as { prototype: unknown; name: string };
  const kind = kinds.get(prototype);
  if (kind) return typed(kind);
  throw noJsonForm(`an instance of ${name} ${place}`);
}

function noJsonForm(what: string): Error {
  const classes = "Date, URL, and onrecord's Decimal and Temporal types";
  return new Error(
    `${what} has no JSON form, so a model can't send it. Declare a JSON type, such as a string or an array, and transform it. The only classes that work directly are ${classes}.`,
  );
}
