import { checkKeys, type Keys } from '../../values/check-options.js';
import { nativePattern } from '../patterns/compile-pattern.js';
import type { Constraints, NumericKind, ShapeNode, Structure } from './shape-node.js';

/** The options of every shape builder. Limits are shown to the model and enforced. */
export interface ShapeOptions extends Constraints {
  /** Tells the model what the value means. */
  readonly description?: string;
  /** The type's name in a large schema's `$defs`, and in size warnings. Defaults to the first key that uses it. */
  readonly typeName?: string;
}

type Keyword = keyof Constraints;

/** The limits that take a number or its text. */
export const NUMERIC_KEYWORDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'] as const;
const TEXT_KEYWORDS = ['minLength', 'maxLength', 'pattern'] as const;
const LIST_KEYWORDS = ['minItems', 'maxItems', 'uniqueItems'] as const;
const OBJECT_KEYWORDS = ['minProperties', 'maxProperties'] as const;

/** The name of every limit. */
export const CONSTRAINT_KEYWORDS = [
  ...NUMERIC_KEYWORDS,
  ...TEXT_KEYWORDS,
  'format',
  ...LIST_KEYWORDS,
  ...OBJECT_KEYWORDS,
] as const satisfies Keyword[];

const SHAPE_KEYS: Keys<ShapeOptions> = {
  description: 1,
  typeName: 1,
  ...(Object.fromEntries(CONSTRAINT_KEYWORDS.map((name) => [name, 1])) as Record<
    (typeof CONSTRAINT_KEYWORDS)[number],
    1
  >),
};

const NUMERIC_KINDS: readonly string[] = [
  ...(['int', 'byte', 'sbyte', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64', 'bigint'] as const),
  ...(['number', 'single', 'double', 'decimal'] as const),
] satisfies NumericKind[];

/**
 * Makes a shape's data. Throws a TypeError for a limit that is unknown, malformed or does not fit the type.
 * @param own The builder's own options, such as `rest`, so that the error for a misspelled option can suggest them.
 */
export function createNode(structure: Structure, options: ShapeOptions = {}, own?: Record<string, 1>): ShapeNode {
  if (typeof options === 'string')
    throw new TypeError(
      `A shape's options are an object. To describe it, pass { description: ${JSON.stringify(options)} }.`,
    );
  const { description, typeName, ...limits } = options;
  let node: ShapeNode = { ...structure, '~shape': 1, description, typeName, constraints: {} };
  for (const [keyword, value] of Object.entries(limits) as [Keyword, unknown][]) {
    if (value === undefined) continue;
    if (SHAPE_KEYS[keyword] !== 1)
      checkKeys<ShapeOptions>('A shape', { [keyword]: value }, { ...SHAPE_KEYS, ...own }, 'strict');
    checkConstraint(keyword, value);
    const limited = constrain(node, keyword, value);
    if (limited === node) throw new TypeError(`"${keyword}" does not apply to shape.${node.kind}(). Remove it.`);
    node = limited;
  }
  return node;
}

/** Throws a TypeError unless `value` is one that `keyword` can take. */
export function checkConstraint(keyword: Keyword, value: unknown): void {
  const due = whatIsDue(keyword, value);
  if (due) throw new TypeError(`"${keyword}" must be ${due}, not ${JSON.stringify(String(value))}.`);
}

function whatIsDue(keyword: Keyword, value: unknown): string | undefined {
  if ((NUMERIC_KEYWORDS as readonly string[]).includes(keyword)) {
    const numeric = typeof value !== 'object' && /^-?\d+(\.\d+)?(e[+-]?\d{1,3})?$/i.test(String(value));
    if (keyword === 'multipleOf') return numeric && Number(value) > 0 ? undefined : 'a number above 0';
    return numeric ? undefined : 'a finite number';
  }
  if (keyword === 'uniqueItems') return typeof value === 'boolean' ? undefined : 'true or false';
  if (keyword === 'format') return typeof value === 'string' ? undefined : 'a string';
  if (keyword !== 'pattern') return Number.isInteger(value) && (value as number) >= 0 ? undefined : 'a whole number';
  try {
    return typeof value === 'string' && nativePattern(value) ? undefined : 'a string';
  } catch {
    return 'a valid regular expression';
  }
}

/**
 * Adds a limit. For an optional, nullable or union, it goes on the inner shapes. Returns `node` itself if none takes
 * it.
 */
function constrain(node: ShapeNode, keyword: Keyword, value: unknown): ShapeNode {
  if (node.kind === 'optional' || node.kind === 'nullable') {
    const inner = constrain(node.inner, keyword, value);
    return inner === node.inner ? node : { ...node, inner };
  }
  if (node.kind === 'union') {
    const members = node.members.map((member) => constrain(member, keyword, value));
    return members.every((member, index) => member === node.members[index]) ? node : { ...node, members };
  }
  if (!keywordsOf(node.kind).includes(keyword)) return node;
  return { ...node, constraints: { ...node.constraints, [keyword]: value } };
}

function keywordsOf(kind: ShapeNode['kind']): readonly Keyword[] {
  if (kind === 'string') return [...TEXT_KEYWORDS, 'format'];
  if (kind === 'url' || kind === 'guid') return TEXT_KEYWORDS;
  if (kind === 'array' || kind === 'tuple') return LIST_KEYWORDS;
  if (kind === 'object') return OBJECT_KEYWORDS;
  return NUMERIC_KINDS.includes(kind) ? NUMERIC_KEYWORDS : [];
}
