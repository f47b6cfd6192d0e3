// The signatures of test/fixtures/arguments.jsonl that every library can express, each in four notations:
// our `shape`, `zod`, a JSON Schema for `ajv`, and an `ILlmSchema` for `typia`.
import { shape as s } from 'onrecord';
import { z } from '../peers/zod.mjs';

/** Types that a peer has no notation for, or can't give as a value. Their cases are left out for all. */
export const INEXPRESSIBLE = /Int64|bigint|Decimal|Single|DateTimeOffset|TimeSpan|\[number, string\]/;

const type = (shape, zod, ajv, typia = ajv) => ({ shape, zod, ajv, typia });
const mapValues = (record, map) => Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));

const string = type(s.string(), z.string(), { type: 'string' });
const boolean = type(s.boolean(), z.boolean(), { type: 'boolean' });
const number = type(s.number(), z.number(), { type: 'number' });
const integer = (shape, minimum, maximum) =>
  type(shape, z.int().min(minimum).max(maximum), { type: 'integer', minimum, maximum });
const int32 = integer(s.int32(), -(2 ** 31), 2 ** 31 - 1);
const oneOf = (...members) => type(s.enum(members), z.literal(members), { type: typeof members[0], enum: members });
const date = type(
  s.dateTime(),
  z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()]),
  { type: 'string', anyOf: [{ format: 'iso-date-time' }, { format: 'date' }] },
  { anyOf: ['date-time', 'date'].map((format) => ({ type: 'string', format })) },
);
const list = ({ shape, zod, ajv, typia }) =>
  type(s.array(shape), z.array(zod), { type: 'array', items: ajv }, { type: 'array', items: typia });

/** Ajv coerces into the first branch of an `anyOf`, but leaves a value that fits a list of types alone. */
const either = (a, b) =>
  type(
    s.union([a.shape, b.shape]),
    z.union([a.zod, b.zod]),
    { ...a.ajv, ...b.ajv, type: [a.ajv.type, b.ajv.type] },
    { anyOf: [a.typia, b.typia] },
  );

/** For the peers, whatever may be left out may be null too. Either way the tool then uses `fallback`. */
const omissible = (shape, { zod, ajv, typia }, fallback) => ({
  ...type(
    shape,
    zod.nullish(),
    { ...ajv, type: [ajv.type, 'null'] },
    { anyOf: [...(typia.anyOf ?? [typia]), { type: 'null' }] },
  ),
  isOptional: true,
  fallback,
});
const optional = (inner, fallback) => omissible(s.optional(inner.shape, { default: fallback }), inner, fallback);

/** Every object is closed, so that each library can refuse an unknown key. */
function object(properties) {
  const required = Object.keys(properties).filter((key) => !properties[key].isOptional);
  const each = (notation) => mapValues(properties, (property) => property[notation]);
  const json = (notation) => ({ type: 'object', properties: each(notation), required, additionalProperties: false });
  return { ...type(s.object(each('shape')), z.strictObject(each('zod')), json('ajv'), json('typia')), properties };
}

const numbersByName = type(s.record(number.shape), z.record(z.string(), number.zod), {
  type: 'object',
  properties: {},
  required: [],
  additionalProperties: number.ajv,
});
const marks = [object({ kind: oneOf('dot') }), object({ kind: oneOf('ring'), r: number })];
const mark = type(
  s.union(marks.map(({ shape }) => shape)),
  z.discriminatedUnion(
    'kind',
    marks.map(({ zod }) => zod),
  ),
  { type: 'object', discriminator: { propertyName: 'kind' }, oneOf: marks.map(({ ajv }) => ajv) },
  { anyOf: marks.map(({ typia }) => typia), 'x-discriminator': { propertyName: 'kind' } },
);

const TYPES_OF_V = {
  string,
  boolean,
  number,
  Double: { ...number, shape: s.double() },
  Byte: integer(s.byte(), 0, 255),
  SByte: integer(s.sbyte(), -128, 127),
  Int16: integer(s.int16(), -32768, 32767),
  UInt16: integer(s.uint16(), 0, 65535),
  Int32: int32,
  UInt32: integer(s.uint32(), 0, 2 ** 32 - 1),
  Int: integer(s.int(), Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  Guid: type(s.guid(), z.guid(), { type: 'string', format: 'uuid' }),
  Date: date,
  "'small' | 'large'": oneOf('small', 'large'),
  "'mW' | 'MW'": oneOf('mW', 'MW'),
  '1 | 2 | 3': oneOf(1, 2, 3),
  'string[]': list(string),
  'number[]': list(number),
  'number[][]': list(list(number)),
  '{ width: number; fragile?: boolean }': object({ width: number, fragile: optional(boolean) }),
  '{ lines: { qty: Int32 }[] }': object({ lines: list(object({ qty: int32 })) }),
  'Record<string, number>': numbersByName,
  'string | number': either(string, number),
  'string | string[]': either(string, list(string)),
  "{ kind: 'dot' } | { kind: 'ring'; r: number }": mark,
};

const stringOrNull = s.nullable(s.string());

/** The parameters of each signature, as an object type. */
export const SIGNATURES = mapValues(
  {
    ...Object.fromEntries(Object.entries(TYPES_OF_V).map(([name, v]) => [`v: ${name}`, { v }])),
    '': {},
    'term: string, limit = 10': { term: string, limit: optional(number, 10) },
    'region?: string': { region: optional(string) },
    'label: string | null': { label: omissible(stringOrNull, string, null) },
    'owner?: string | null': { owner: omissible(s.optional(stringOrNull), string) },
    "mode: string | null = 'x'": { mode: optional({ ...string, shape: stringOrNull }, 'x') },
    'since?: Date': { since: optional(date) },
    'folder: string, dryRun = false': { folder: string, dryRun: optional(boolean, false) },
    'pageSize = 25': { pageSize: optional(number, 25) },
    'shelf: string': { shelf: string },
    'town: string, indoor: boolean': { town: string, indoor: boolean },
    'cents: number': { cents: number },
    'path: string': { path: string },
  },
  object,
);
