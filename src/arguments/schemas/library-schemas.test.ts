import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { Decimal, Temporal, tool } from 'onrecord';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { createDecoder } from '../decoder.js';
import { problems, refusal } from '../fixtures/decoding.js';

const valibot = (entries) => toStandardJsonSchema(v.object(entries));

describe.each([
  [
    'Zod',
    z.object({
      id: z.int64().describe('The id.').optional(),
      at: z.date().optional(),
      price: z.instanceof(Decimal).optional(),
      wait: z.instanceof(Temporal.Duration).optional(),
      tags: z.array(z.int()).optional(),
      even: z
        .number()
        .refine((n) => n % 2 === 0, 'must be even')
        .optional(),
      name: z
        .string()
        .transform((text) => text.length)
        .optional(),
      limit: z.number().default(10),
    }),
  ],
  [
    'Valibot',
    valibot({
      id: v.optional(v.pipe(v.bigint(), v.description('The id.'))),
      at: v.optional(v.date()),
      price: v.optional(v.instance(Decimal)),
      wait: v.optional(v.instance(Temporal.Duration)),
      tags: v.optional(v.array(v.number())),
      even: v.optional(
        v.pipe(
          v.number(),
          v.check((n) => n % 2 === 0, 'must be even'),
        ),
      ),
      name: v.optional(
        v.pipe(
          v.string(),
          v.transform((text) => text.length),
        ),
      ),
      limit: v.optional(v.number(), 10),
    }),
  ],
  [
    'ArkType',
    type({
      '+': 'delete',
      'id?': type('bigint').describe('The id.'),
      'at?': 'Date',
      'price?': type.instanceOf(Decimal),
      'wait?': type.instanceOf(Temporal.Duration),
      'tags?': 'number[]',
      'even?': type('number').narrow((n, context) => n % 2 === 0 || context.mustBe('even')),
      'name?': type('string').pipe((text) => text.length),
      limit: 'number = 10',
    }),
  ],
])('%s', (_, schema) => {
  const decoder = createDecoder(schema);

  it('gets exact integers, decimals, dates and durations', () => {
    const text = '{"id": 9007199254740993, "at": "2027-05-03", "price": 0.1234567890123456789, "wait": "01:30"}';
    const { id, at, price, wait } = decoder.decode(text).value;
    expect([id, at, price]).toEqual([9007199254740993n, new Date('2027-05-03Z'), new Decimal('0.1234567890123456789')]);
    expect(wait.total('minutes')).toBe(90);
    expect(decoder.schema.properties.id).toStrictEqual({
      type: 'string',
      pattern: '^-?[0-9]+$',
      description: 'The id.',
    });
  });

  it('unwraps first, and then applies defaults and transforms', () => {
    const { value, coercions } = decoder.decode('{"tags": "[1, \\"2\\"]", "name": 1.50, "limit": null, "at": ""}');
    expect(value).toEqual({ tags: [1, 2], name: 4, limit: 10 });
    expect(coercions.map(({ path }) => path)).toEqual(['tags', 'tags[1]', 'name', 'at']);
  });

  it("lists a refinement's problem beside ours, and refuses keys that would be stripped", () => {
    const decode = () => decoder.decode('{"id": "x", "even": "3", "extra": 1}');
    expect(problems(decode)).toEqual(['id type', 'extra unknown_key', 'even range']);
    expect(refusal(decode).message).toMatch(/even: .*must be even.*\(received 3\)/);
  });

  it('has a canonical form that is unwrapped and not yet transformed', () => {
    expect(decoder.canonical('{"id": 9007199254740993, "name": 12}').value).toEqual({
      id: '9007199254740993',
      name: '12',
    });
  });
});

it.each([z.looseObject({ a: z.int() }), toStandardJsonSchema(v.looseObject({ a: v.number() })), type({ a: 'number' })])(
  'passes undeclared keys to a schema that keeps them (%#)',
  (schema) => {
    expect(createDecoder(schema).decode('{"a": "1", "b": 2}').value).toEqual({ a: 1, b: 2 });
  },
);

it.each([
  z.object({ a: z.int() }).and(z.union([z.object({ b: z.int() }), z.object({ c: z.int() })])),
  toStandardJsonSchema(v.intersect([v.object({ a: v.number() }), v.object({ b: v.number() })])),
])('takes the keys of both sides of an intersection, and no others (%#)', (schema) => {
  expect(createDecoder(schema).decode('{"a": "1", "b": 2}').value).toEqual({ a: 1, b: 2 });
  expect(problems(() => createDecoder(schema).decode('{"a": 1, "b": 2, "z": 3}'))).toEqual(['z unknown_key']);
});

it('refuses a key that an earlier member of a union would strip', () => {
  const decoder = createDecoder(z.union([z.object({ a: z.int() }), z.object({ a: z.int(), b: z.int() })]));
  expect(problems(() => decoder.decode('{"a": 1, "b": 2}'))).toEqual(['b unknown_key']);
});

it.each([
  [
    'Valibot',
    (...order) =>
      valibot({ to: v.union(order.map((big) => v.object({ a: v.number(), ...(big && { b: v.number() }) }))) }),
  ],
  [
    'Zod with a transform',
    (...order) =>
      z.object({
        to: z.union(order.map((big) => z.object({ a: z.int().transform(Number), ...(big && { b: z.int() }) }))),
      }),
  ],
])('refuses such a union when the tool is made, where a strip would pass for a transform: %s', (_, union) => {
  expect(() => createDecoder(union(false, true))).toThrow(/anyOf\/1.*drop the key "b".*more keys first/);
  expect(createDecoder(union(true, false)).decode('{"to": {"a": 1, "b": 2}}').value).toEqual({ to: { a: 1, b: 2 } });
});

it.each([
  z.object({ a: z.int() }).transform(({ a }) => ({ b: a })),
  toStandardJsonSchema(
    v.pipe(
      v.object({ a: v.number() }),
      v.transform(({ a }) => ({ b: a })),
    ),
  ),
  type({ a: 'number' }).pipe(({ a }) => ({ b: a })),
])('lets a transform rename keys (%#)', (schema) => {
  expect(createDecoder(schema).decode('{"a": "1"}').value).toEqual({ b: 1 });
});

it('refuses a key that a record would drop to guard its prototype', () => {
  const decoder = createDecoder(valibot({ counts: v.record(v.string(), v.number()) }));
  expect(problems(() => decoder.decode('{"counts": {"constructor": 1}}'))).toEqual(['counts.constructor unknown_key']);
});

it("gives a union's bigint the integer that its number would round", () => {
  const decoder = createDecoder(z.object({ ids: z.array(z.union([z.number(), z.bigint()])) }));
  expect(decoder.decode('{"ids": [1, 9007199254740993]}').value.ids).toEqual([1, 9007199254740993n]);
});

it('leaves a value to preprocess, catch and fallback', () => {
  const list = z.preprocess((text) => String(text).split(','), z.array(z.string()));
  const decoder = createDecoder(z.object({ list, size: z.number().catch(1), page: z.number().catch(1) }));
  expect(decoder.decode('{"list": "a,b", "size": "big", "page": "2"}').value).toEqual({
    list: ['a', 'b'],
    size: 1,
    page: 2,
  });
  expect(createDecoder(valibot({ size: v.fallback(v.number(), 1) })).decode('{"size": "big"}').value).toEqual({
    size: 1,
  });
});

it('never lets a coercing schema invent a value', () => {
  const decoder = createDecoder(z.object({ on: z.coerce.boolean(), at: z.coerce.date().optional() }));
  expect(decoder.decode('{"on": "false"}').value).toEqual({ on: false });
  expect(problems(() => decoder.decode('{"on": "no", "at": "03/05/2027"}'))).toEqual(['on type', 'at type']);
});

it('reads recursive and discriminated schemas', () => {
  const node = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('leaf'), id: z.uint64() }),
    z.object({ kind: z.literal('list'), items: z.array(z.lazy(() => node)) }),
  ]);
  const { value } = createDecoder(node).decode(
    '{"kind": "list", "items": {"kind": "LEAF", "id": 18446744073709551615}}',
  );
  expect(value).toEqual({ kind: 'list', items: [{ kind: 'leaf', id: 2n ** 64n - 1n }] });
});

it('awaits an async refinement in invoke, and says so in decode', async () => {
  const parameters = z.object({ name: z.string().refine(async (name) => name !== 'taken', 'is taken') });
  const register = tool({ name: 'register', parameters, execute: ({ name }) => name });
  await expect(register.invoke('{"name": 7}')).resolves.toBe('7');
  await expect(register.invoke('{"name": "taken"}')).rejects.toThrow('name: is taken');
  expect(refusal(() => register.decode('{"name": "a"}')).message).toContain('use invoke()');
});

it('refuses when a transform throws, and keeps the exception from the model', async () => {
  const decoder = createDecoder(z.object({ id: z.string().transform(BigInt) }));
  const error = await decoder.decodeAsync('{"id": "x"}').catch((thrown) => thrown);
  expect([error.name, error.cause.name]).toEqual(['ArgumentError', 'SyntaxError']);
  expect(error.message).not.toContain(error.cause.message);
});

it.each([
  [z.object({ a: z.set(z.string()) }), 'z.set() at #/properties/a has no JSON form'],
  [z.object({ a: z.instanceof(RegExp) }), 'an instance of RegExp'],
  [valibot({ a: v.map(v.string(), v.string()) }), 'v.map()'],
  [v.object({}), 'toStandardJsonSchema()'],
  [type({ a: 'Set' }), 'an instance of Set'],
  [{ '~standard': { version: 1, vendor: 'other', validate: (value) => ({ value }) } }, 'Standard JSON Schema'],
])('names what is unsupported when the decoder is made (%#)', (schema, message) => {
  expect(() => createDecoder(schema)).toThrow(message);
});

it.each([
  [Decimal, '19.9'],
  [URL, 'https://example.com/'],
  [Temporal.Duration, 'PT1H'],
])('z.instanceof still decodes after refine and describe (%#)', (Class, sent) => {
  const refined = (passes) => z.instanceof(Class).refine(() => passes, 'is not allowed');
  for (const field of [
    refined(true),
    z.instanceof(Class).describe('One.'),
    refined(true).describe('One.').optional(),
  ]) {
    const { a } = createDecoder(z.object({ a: field })).decode({ a: sent }).value;
    expect([a instanceof Class, a.toString()]).toEqual([true, sent]);
  }
  expect(() => createDecoder(z.object({ a: refined(false) })).decode({ a: sent })).toThrow('is not allowed');
});
