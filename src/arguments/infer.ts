import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonSchema } from './schemas/json-schema.js';
import type { Flatten, Shape } from './shapes/shape.js';

/** Any schema that `tool()` accepts: a shape, a Standard Schema (Zod, Valibot, ArkType) or a JSON Schema. */
export type Schema = Shape | StandardSchemaV1 | JsonSchema;

/**
 * The TypeScript type that a schema decodes to, as in `Infer<typeof schema>`. A JSON Schema must be written inline or
 * `as const`. Otherwise the type is `Record<string, unknown>`.
 */
export type Infer<S extends Schema> = S extends { readonly '~shape': 1 }
  ? S extends Shape<infer T>
    ? T
    : never
  : S extends StandardSchemaV1
    ? StandardSchemaV1.InferOutput<S>
    : unknown extends FromSchema<S, S>
      ? Record<string, unknown>
      : FromSchema<S, S>;

// References are followed once each (`Seen`), so that a recursive schema ends in `unknown` and not in a compiler error.
type FromSchema<S, Root, Seen = never> = S extends false
  ? never
  :
      | (FromValues<S, Root, Seen> & FromChoice<S, Root, Seen> & FromAll<S, Root, Seen> & FromRef<S, Root, Seen>)
      | (S extends { readonly nullable: true } ? null : never);

type FromValues<S, Root, Seen> = S extends { readonly const: infer Value }
  ? Value
  : S extends { readonly enum: readonly (infer Member)[] }
    ? Member
    : S extends { readonly type: infer Type }
      ? FromType<Type extends readonly (infer Each)[] ? Each : Type, S, Root, Seen>
      : S extends { readonly properties: object }
        ? FromObject<S, Root, Seen>
        : unknown;

type FromType<Type, S, Root, Seen> = Type extends keyof Primitives
  ? Primitives[Type]
  : Type extends 'array'
    ? FromArray<S, Root, Seen>
    : Type extends 'object'
      ? FromObject<S, Root, Seen>
      : unknown;

interface Primitives {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type FromChoice<S, Root, Seen> = S extends
  | { readonly anyOf: readonly (infer Member)[] }
  | { readonly oneOf: readonly (infer Member)[] }
  ? FromSchema<Member, Root, Seen>
  : unknown;

type FromAll<S, Root, Seen> = S extends { readonly allOf: readonly [infer Head, ...infer Others] }
  ? FromSchema<Head, Root, Seen> & FromAll<{ allOf: Others }, Root, Seen>
  : unknown;

type FromRef<S, Root, Seen> = S extends { readonly $ref: `#/${infer Section}/${infer Name}` }
  ? Name extends Seen
    ? unknown
    : Root extends { readonly [K in Section]: { readonly [N in Name]: infer Target } }
      ? FromSchema<Target, Root, Seen | Name>
      : unknown
  : unknown;

type FromArray<S, Root, Seen> = S extends { readonly prefixItems: infer Items extends readonly unknown[] }
  ? FromTuple<Items, S, Root, Seen>
  : S extends { readonly items: infer Items }
    ? Items extends readonly unknown[]
      ? FromTuple<Items, S, Root, Seen>
      : FromSchema<Items, Root, Seen>[]
    : unknown[];

// A tuple's items are optional, unless `minItems` requires them all.
type FromTuple<Items extends readonly unknown[], S, Root, Seen> = [
  ...(S extends { readonly minItems: Items['length'] }
    ? { -readonly [K in keyof Items]: FromSchema<Items[K], Root, Seen> }
    : { -readonly [K in keyof Items]?: FromSchema<Items[K], Root, Seen> }),
  ...(S extends { readonly items: false } | { readonly additionalItems: false } | { readonly maxItems: Items['length'] }
    ? []
    : unknown[]),
];

type RequiredKeys<S> = S extends { readonly required: readonly (infer Key)[] }
  ? string extends Key
    ? never
    : Key
  : never;

type FromObject<S, Root, Seen> = S extends { readonly properties: infer P }
  ? Flatten<
      { -readonly [K in keyof P as K extends RequiredKeys<S> ? K : never]: FromSchema<P[K], Root, Seen> } & {
        -readonly [K in keyof P as K extends RequiredKeys<S> ? never : K]?: FromSchema<P[K], Root, Seen>;
      }
    >
  : Record<
      string,
      S extends { readonly additionalProperties: infer Rest extends object } ? FromSchema<Rest, Root, Seen> : unknown
    >;
