import type { JsonValue } from '../../values/json-value.js';

/** Limits on a value, under JSON Schema's names. Give a numeric bound as a string to keep all its digits. */
export interface Constraints {
  readonly minimum?: number | string;
  readonly maximum?: number | string;
  readonly exclusiveMinimum?: number | string;
  readonly exclusiveMaximum?: number | string;
  readonly multipleOf?: number | string;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly pattern?: string;
  readonly format?: string;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly uniqueItems?: boolean;
  readonly minProperties?: number;
  readonly maxProperties?: number;
}

/** A value that an enum may list. */
export type Literal = string | number | boolean | null;

/** The integer types that decode to a number. */
export type IntegerKind = 'int' | 'byte' | 'sbyte' | 'int16' | 'uint16' | 'int32' | 'uint32';
/** The integer types that decode to a bigint. */
export type BigIntegerKind = 'int64' | 'uint64' | 'bigint';
/** The types that take numeric limits. */
export type NumericKind = IntegerKind | BigIntegerKind | 'number' | 'single' | 'double' | 'decimal';
/** The types of dates, times and durations. */
export type TimeKind =
  'dateTime' | 'dateTimeOffset' | 'timeSpan' | 'plainDate' | 'plainTime' | 'plainDateTime' | 'instant';
/** The types that have no parts. */
export type ScalarKind = NumericKind | TimeKind | 'string' | 'boolean' | 'guid' | 'url' | 'unknown' | 'null';

/** What is particular to each kind of shape. */
export type Structure =
  | {
      readonly kind: ScalarKind;
      /** Builds a decimal as a library's class. */
      readonly make?: (text: string) => object;
    }
  | { readonly kind: 'enum'; readonly members: readonly Literal[] }
  | { readonly kind: 'array'; readonly item: ShapeNode }
  | { readonly kind: 'tuple'; readonly items: readonly ShapeNode[]; readonly rest: ShapeNode | undefined }
  | {
      readonly kind: 'object';
      readonly properties: Readonly<Record<string, ShapeNode>>;
      readonly rest: ShapeNode | undefined;
      readonly keys: ShapeNode | undefined;
    }
  | { readonly kind: 'union'; readonly members: readonly ShapeNode[] }
  | { readonly kind: 'nullable'; readonly inner: ShapeNode }
  | {
      readonly kind: 'optional';
      readonly inner: ShapeNode;
      readonly hasDefault: boolean;
      readonly default: JsonValue | undefined;
    }
  | { readonly kind: 'lazy'; readonly name: string; readonly resolve: () => ShapeNode };

/** The data behind a `Shape`. It is private to this layer, so it can change while generated code stays as it is. */
export type ShapeNode = Structure & {
  readonly '~shape': 1;
  readonly description: string | undefined;
  readonly typeName: string | undefined;
  readonly constraints: Constraints;
};

/** Every shape that a value of `node` may have, with unions, wrappers and references opened. Wrappers are listed too. */
export function alternatives(node: ShapeNode, found = new Set<ShapeNode>()): Set<ShapeNode> {
  if (found.has(node)) return found;
  found.add(node);
  if (node.kind === 'union') for (const member of node.members) alternatives(member, found);
  else if (node.kind === 'nullable' || node.kind === 'optional') alternatives(node.inner, found);
  else if (node.kind === 'lazy') alternatives(node.resolve(), found);
  return found;
}

/** Whether null is a value of the type. */
export function allowsNull(node: ShapeNode): boolean {
  return [...alternatives(node)].some(
    (each) =>
      each.kind === 'null' ||
      each.kind === 'nullable' ||
      each.kind === 'unknown' ||
      (each.kind === 'enum' && each.members.includes(null)),
  );
}

/** What a missing key gives. The decoder and the schema's `required` both follow this. */
export function whenMissing(node: ShapeNode): 'omit' | 'null' | 'refuse' {
  if ([...alternatives(node)].some((each) => each.kind === 'optional')) return 'omit';
  return allowsNull(node) ? 'null' : 'refuse';
}

/** How many leading items a tuple must have. */
export function requiredItems(items: readonly ShapeNode[]): number {
  return items.findLastIndex((item) => whenMissing(item) !== 'omit') + 1;
}
