import type { JsonValue } from '../../values/json-value.js';

/** Limits on a value, with JSON Schema's names. Pass a numeric bound as a string to keep all its digits. */
export interface Constraints {
  /** The smallest number allowed. */
  readonly minimum?: number | string;
  /** The largest number allowed. */
  readonly maximum?: number | string;
  /** The number must be greater than this. */
  readonly exclusiveMinimum?: number | string;
  /** The number must be less than this. */
  readonly exclusiveMaximum?: number | string;
  /** The number must be an exact multiple of this, such as `'0.01'` for whole cents. */
  readonly multipleOf?: number | string;
  /** The fewest characters allowed, counted in code points. */
  readonly minLength?: number;
  /** The most characters allowed, counted in code points. It is checked before `pattern`. */
  readonly maxLength?: number;
  /** The source of a regular expression. It may match anywhere in the text, unless you anchor it with `^` and `$`. */
  readonly pattern?: string;
  /** A JSON Schema format, such as `email`. An unknown format is shown to the model, but not enforced. */
  readonly format?: string;
  /** The fewest items that a list may have. */
  readonly minItems?: number;
  /** The most items that a list may have. */
  readonly maxItems?: number;
  /** Refuses a list that has the same item twice. */
  readonly uniqueItems?: boolean;
  /** The fewest keys that an object may have. */
  readonly minProperties?: number;
  /** The most keys that an object may have. */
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

/** `node`, and every shape that it leads to through `union`, `nullable`, `optional` and `lazy`. */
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
