import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import {
  type Decimal,
  type Guid,
  getInt64Argument,
  type Infer,
  type Int32,
  type Int64,
  type JsonSchema,
  type Shape,
  shape,
  type Temporal,
  tool,
} from 'onrecord';
import * as v from 'valibot';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const order = shape.object({
  id: shape.int64(),
  size: shape.enum(['s', 'l', 3]),
  price: shape.nullable(shape.decimal()),
  note: shape.optional(shape.string(), { default: '' }),
  pair: shape.tuple([shape.dateTime(), shape.optional(shape.timeSpan())]),
  path: shape.tuple([shape.url()], { rest: shape.int() }),
  stock: shape.record(shape.array(shape.byte())),
  flags: shape.record(shape.boolean(), { keys: shape.enum(['a', 'b']) }),
  either: shape.union([shape.object({ a: shape.guid() }), shape.boolean()]),
});
expectTypeOf<Infer<typeof order>>().toEqualTypeOf<{
  id: bigint;
  size: 's' | 'l' | 3;
  price: Decimal | null;
  note?: string;
  pair: [Date, Temporal.Duration?];
  path: [URL, ...number[]];
  stock: Record<string, number[]>;
  flags: Partial<Record<'a' | 'b', boolean>>;
  either: { a: string } | boolean;
}>();

interface Tree {
  kids: Tree[];
}
const tree: Shape<Tree> = shape.object({ kids: shape.array(shape.lazy('Tree', () => tree)) });
// @ts-expect-error A shape of strings is not a shape of numbers.
export const mismatched: Shape<number[]> = shape.array(shape.string());

tool({
  name: 'fromJsonSchema',
  parameters: {
    type: 'object',
    properties: {
      term: { type: 'string' },
      sort: { enum: ['new', 'old'] },
      owner: { type: ['integer', 'null'] },
      points: { type: 'array', items: { $ref: '#/$defs/Point' } },
      either: { anyOf: [{ type: 'boolean' }, { const: 'auto' }] },
      counts: { type: 'object', additionalProperties: { type: 'number' } },
      pair: { type: 'array', prefixItems: [{ type: 'string' }, { type: 'number' }], minItems: 2, items: false },
    },
    required: ['term', 'points'],
    $defs: {
      Point: {
        type: 'object',
        properties: { x: { type: 'number' }, next: { $ref: '#/$defs/Point' } },
        required: ['x'],
      },
    },
  },
  execute(args) {
    expectTypeOf(args).toEqualTypeOf<{
      term: string;
      sort?: 'new' | 'old';
      owner?: number | null;
      points: { x: number; next?: unknown }[];
      either?: boolean | 'auto';
      counts?: Record<string, number>;
      pair?: [string, number];
    }>();
  },
});

const widened = { type: 'object', properties: { a: { type: 'string' } }, required: ['a'] };
expectTypeOf<Infer<typeof widened>>().toEqualTypeOf<Record<string, unknown>>();
expectTypeOf<Infer<JsonSchema>>().toEqualTypeOf<Record<string, unknown>>();

tool({
  name: 'fromZod',
  parameters: z.object({ id: z.int64(), size: z.string().transform(Number), limit: z.int().default(1) }),
  execute: (args) => expectTypeOf(args).toEqualTypeOf<{ id: bigint; size: number; limit: number }>(),
});
tool({
  name: 'fromValibot',
  parameters: toStandardJsonSchema(v.object({ at: v.date() })),
  execute: (args) => expectTypeOf(args).toEqualTypeOf<{ at: Date }>(),
});
tool({
  name: 'fromArkType',
  parameters: type({ id: 'bigint' }),
  execute: (args) => expectTypeOf(args).toEqualTypeOf<{ id: bigint }>(),
});

// The width types take plain literals.
export const widths: [Int32, Int64, Guid] = [10, getInt64Argument('1') + 1n, 'text'];
// @ts-expect-error A 64-bit integer is a bigint.
export const rounded: Int64 = 10;
