import type { Temporal } from 'temporal-polyfill';
import type { Decimal } from '../../values/decimal.js';
import type { JsonValue } from '../../values/json-value.js';
import type { Literal, ScalarKind, ShapeNode, Structure } from './shape-node.js';
import { createNode, type ShapeOptions } from './shape-options.js';

/** A schema made with `shape`. It defines the JSON Schema that the model sees, and how to decode a value to a `T`. */
export interface Shape<T = unknown> {
  /** Marks the object as a shape. */
  readonly '~shape': 1;
  /** Carries `T` for the compiler; never present. */
  readonly '~types'?: { readonly value: T };
}

/** What `shape.optional` returns: an object key or tuple item that may be left out. */
export interface OptionalShape<T = unknown> extends Shape<T | undefined> {
  readonly kind: 'optional';
}

type ValueOf<S> = S extends OptionalShape<infer T> ? T | undefined : S extends Shape<infer T> ? T : never;
type PresentValueOf<S> = S extends OptionalShape<infer T> ? T : ValueOf<S>;

/** Merges an intersection into one object type, so that editors show it as written by hand. */
export type Flatten<T> = { [K in keyof T]: T[K] } & {};

type ObjectOf<P> = Flatten<
  { -readonly [K in keyof P as P[K] extends OptionalShape ? never : K]: ValueOf<P[K]> } & {
    -readonly [K in keyof P as P[K] extends OptionalShape ? K : never]?: PresentValueOf<P[K]>;
  }
>;

type TupleOf<Items, Tail extends unknown[]> = Items extends readonly [infer Head, ...infer Others]
  ? Items extends readonly OptionalShape[]
    ? [PresentValueOf<Head>?, ...TupleOf<Others, Tail>]
    : [ValueOf<Head>, ...TupleOf<Others, Tail>]
  : Tail;

type RecordOf<K extends string | number, V> = string extends K
  ? Record<string, V>
  : number extends K
    ? Record<number, V>
    : Partial<Record<K, V>>;

/** Whether a value was made by a builder of `shape`, in this or another copy of the package. */
export function isShape(value: unknown): value is Shape {
  return typeof value === 'object' && value !== null && (value as Partial<Shape>)['~shape'] === 1;
}

/** The data behind a shape. Throws a TypeError for anything else. */
export function nodeOf(value: Shape): ShapeNode {
  if (isShape(value)) return value as ShapeNode;
  throw notAShape(value, '');
}

function propertyOf(key: string, value: Shape): ShapeNode {
  if (isShape(value)) return value as ShapeNode;
  throw notAShape(value, ` for "${key}"`);
}

function notAShape(value: unknown, place: string): TypeError {
  return new TypeError(`Expected a shape${place}, such as shape.string(). ${fixFor(value)}`);
}

function fixFor(value: unknown): string {
  if (value === undefined) return 'It is undefined. For a shape that refers to itself, use shape.lazy().';
  // An ArkType schema is a function too, so this test comes first.
  if ('~standard' in Object(value))
    return "A Zod, Valibot or ArkType schema can't go inside a shape. Use one kind throughout.";
  if (typeof value === 'function')
    return 'It is a function: call the builder, or wrap a recursive shape in shape.lazy().';
  return 'Make it with one of the builders on `shape`.';
}

function nodesOf(builder: string, shapes: readonly Shape[]): ShapeNode[] {
  if (Array.isArray(shapes)) return shapes.map(nodeOf);
  throw new TypeError(
    `shape.${builder}() takes its shapes in one list: shape.${builder}([shape.string(), shape.int()]).`,
  );
}

function build<T>(structure: Structure, options: ShapeOptions | undefined, own?: Record<string, 1>): Shape<T> {
  return createNode(structure, options, own);
}

function scalar<T>(kind: ScalarKind): (options?: ShapeOptions) => Shape<T> {
  return (options) => build({ kind }, options);
}

/**
 * Builds a tool's parameters without a schema library. Each builder's last argument takes a `description` and limits.
 * A limit that does not fit the type throws a TypeError.
 * @example shape.object({ orderId: shape.int64(), note: shape.optional(shape.string({ maxLength: 200 })) })
 */
export const shape = {
  /** A string, unchanged. If the model sends another kind of value, the tool gets its source text. */
  string: scalar<string>('string'),
  /** A boolean, or "true" or "false" in any case. It does not accept 0, 1 or "yes". */
  boolean: scalar<boolean>('boolean'),
  /** A finite number. An integer that JavaScript would round is refused. */
  number: scalar<number>('number'),
  /** Any safe integer. */
  int: scalar<number>('int'),
  /** An unsigned 8-bit integer. */
  byte: scalar<number>('byte'),
  /** A signed 8-bit integer. */
  sbyte: scalar<number>('sbyte'),
  /** A signed 16-bit integer. */
  int16: scalar<number>('int16'),
  /** An unsigned 16-bit integer. */
  uint16: scalar<number>('uint16'),
  /** A signed 32-bit integer. */
  int32: scalar<number>('int32'),
  /** An unsigned 32-bit integer. */
  uint32: scalar<number>('uint32'),
  /** A signed 64-bit integer, as a bigint. The model is asked for a string, so that no digit is lost. */
  int64: scalar<bigint>('int64'),
  /** An unsigned 64-bit integer, as a bigint. The model is asked for a string, so that no digit is lost. */
  uint64: scalar<bigint>('uint64'),
  /** An integer of any size, as a bigint. The model is asked for a string, so that no digit is lost. */
  bigint: scalar<bigint>('bigint'),
  /** A finite number, rounded to 32 bits. */
  single: scalar<number>('single'),
  /** A finite number, rounded to 64 bits. */
  double: scalar<number>('double'),
  /** An exact `Decimal`. The model is asked for a string, so that no digit is lost. */
  decimal: scalar<Decimal>('decimal'),
  /** A UUID of any version. The tool gets it in lower case. */
  guid: scalar<string>('guid'),
  /** An ISO 8601 date and time, as a `Date`. No offset means UTC. */
  dateTime: scalar<Date>('dateTime'),
  /** An ISO 8601 date and time that keeps its offset and nanoseconds. */
  dateTimeOffset: scalar<Temporal.ZonedDateTime>('dateTimeOffset'),
  /** A duration, in ISO 8601 or as `[-][d.]hh:mm[:ss[.f]]`. */
  timeSpan: scalar<Temporal.Duration>('timeSpan'),
  /** A calendar day, with no time. */
  plainDate: scalar<Temporal.PlainDate>('plainDate'),
  /** A time of day, with no offset. */
  plainTime: scalar<Temporal.PlainTime>('plainTime'),
  /** A date and time, with no offset. */
  plainDateTime: scalar<Temporal.PlainDateTime>('plainDateTime'),
  /** A moment, to the nanosecond; UTC if it has no offset. */
  instant: scalar<Temporal.Instant>('instant'),
  /** An absolute URL. */
  url: scalar<URL>('url'),
  /** Any JSON value, as sent. */
  unknown: scalar<unknown>('unknown'),
  /** Null and nothing else. */
  null: scalar<null>('null'),

  /**
   * A decimal number in another library's class. `make` builds the object from the number's text. The value is refused
   * unless the object's `toString` gives the same number back.
   */
  decimalAs<T extends object>(make: (text: string) => T, options?: ShapeOptions): Shape<T> {
    if (typeof make !== 'function') throw new TypeError('shape.decimalAs() takes a function: (text) => new Big(text).');
    return build({ kind: 'decimal', make }, options);
  },

  /** One of the listed values. */
  enum<const Members extends readonly Literal[]>(members: Members, options?: ShapeOptions): Shape<Members[number]> {
    if (!members || members.length === 0)
      throw new TypeError("shape.enum() needs at least one member: shape.enum(['small', 'large']).");
    return build({ kind: 'enum', members: [...new Set(members)] }, options);
  },

  /** A list of any length. */
  array<T>(item: Shape<T>, options?: ShapeOptions): Shape<T[]> {
    return build({ kind: 'array', item: nodeOf(item) }, options);
  },

  /** A list with a shape for each position. Further items are refused, unless `rest` gives their shape. */
  tuple<const Items extends readonly Shape[], Rest = never>(
    items: Items,
    { rest, ...options }: ShapeOptions & { readonly rest?: Shape<Rest> } = {},
  ): Shape<TupleOf<Items, [NoInfer<Rest>] extends [never] ? [] : NoInfer<Rest>[]>> {
    return build({ kind: 'tuple', items: nodesOf('tuple', items), rest: rest && nodeOf(rest) }, options, { rest: 1 });
  },

  /** An object whose values all have one shape. It accepts any keys, unless `keys` restricts them. */
  record<V, K extends string | number = string>(
    value: Shape<V>,
    { keys, ...options }: ShapeOptions & { readonly keys?: Shape<K> } = {},
  ): Shape<RecordOf<NoInfer<K>, V>> {
    return build({ kind: 'object', properties: {}, rest: nodeOf(value), keys: keys && nodeOf(keys) }, options, {
      keys: 1,
    });
  },

  /** An object with these properties. Other keys are refused, unless `rest` gives their shape. */
  object<Properties extends Readonly<Record<string, Shape>>, Rest = never>(
    properties: Properties,
    { rest, ...options }: ShapeOptions & { readonly rest?: Shape<Rest> } = {},
  ): Shape<
    [NoInfer<Rest>] extends [never] ? ObjectOf<Properties> : ObjectOf<Properties> & Record<string, NoInfer<Rest>>
  > {
    const nodes = Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, propertyOf(key, value)]));
    return build({ kind: 'object', properties: nodes, rest: rest && nodeOf(rest), keys: undefined }, options, {
      rest: 1,
    });
  },

  /**
   * Any one of the members. A member that fits without unwrapping wins. If two members would unwrap the value
   * differently, it is refused.
   */
  union<const Members extends readonly Shape[]>(
    members: Members,
    options?: ShapeOptions,
  ): Shape<ValueOf<Members[number]>> {
    const nodes = nodesOf('union', members);
    if (nodes.length === 0) throw new TypeError('shape.union() needs at least one member.');
    return build({ kind: 'union', members: nodes }, options);
  },

  /** `inner` or null. A missing key gives null. */
  nullable<T>(inner: Shape<T>, options?: ShapeOptions): Shape<T | null> {
    return build({ kind: 'nullable', inner: nodeOf(inner) }, options);
  },

  /**
   * A value that may be left out. `default` is only shown to the model: your function must supply the value, as in
   * `({ days = 5 }) => …`. Pass `hasDefault: true` for a default with no JSON form. With either option, null decodes to
   * undefined, so that your default applies.
   */
  optional<T>(
    inner: Shape<T>,
    options: ShapeOptions & { readonly default?: JsonValue; readonly hasDefault?: true } = {},
  ): OptionalShape<T> {
    const { default: advertised, hasDefault = advertised !== undefined, ...others } = options;
    const structure: Structure = { kind: 'optional', inner: nodeOf(inner), hasDefault, default: advertised };
    return build(structure, others, { default: 1, hasDefault: 1 }) as OptionalShape<T>;
  },

  /** A reference to a shape that is defined later or contains itself. In the JSON Schema it becomes `$defs/<name>`. */
  lazy<T>(name: string, target: () => Shape<T>, options?: ShapeOptions): Shape<T> {
    if (typeof target !== 'function')
      throw new TypeError("shape.lazy() takes a name and a function: shape.lazy('Task', () => task).");
    let resolved: ShapeNode | undefined;
    return build({ kind: 'lazy', name, resolve: () => (resolved ??= nodeOf(target())) }, options);
  },
};
