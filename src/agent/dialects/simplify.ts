import {
  asNode,
  bookkeeping,
  distinctValues,
  inline,
  intersect,
  moveToDescription,
  noted,
  type SchemaNode,
  type Subschema,
  without,
} from './schema-node.js';

const numeric = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'];

const keywordsByType: Readonly<Record<string, readonly string[]>> = {
  object: [
    'properties',
    'required',
    'additionalProperties',
    'patternProperties',
    'propertyNames',
    'minProperties',
    'maxProperties',
  ],
  array: ['items', 'prefixItems', 'additionalItems', 'contains', 'minItems', 'maxItems', 'uniqueItems'],
  string: ['minLength', 'maxLength', 'pattern', 'format'],
  number: numeric,
};

/** The keywords that bound a number. */
export const numericLimits: readonly string[] = numeric;

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

function typesOf(node: SchemaNode): readonly string[] {
  const declared = node.type === undefined ? undefined : [node.type].flat();
  if (node.enum) {
    const present = distinctValues(node.enum.map(typeOf));
    if (declared) return declared.filter((type) => present.includes(type === 'integer' ? 'number' : type));
    const whole = node.enum.every((value) => typeof value !== 'number' || Number.isInteger(value));
    return present.map((type) => (type === 'number' && whole ? 'integer' : type));
  }
  return (
    declared ?? Object.keys(keywordsByType).filter((type) => keywordsByType[type]?.some((keyword) => keyword in node))
  );
}

/** What `node` says about values of one type. */
function narrowTo(node: SchemaNode, type: string): SchemaNode {
  const kind = type === 'integer' ? 'number' : type;
  const foreign = Object.entries(keywordsByType).flatMap(([owner, keywords]) => (owner === kind ? [] : keywords));
  if (type === 'null') return noted({ type }, node.description);
  const members = node.enum?.filter((value) => typeOf(value) === kind);
  const narrowed = { ...without(node, foreign), type, ...(members && { enum: members }) };
  return type === 'array' ? tupleAsList(narrowed) : narrowed;
}

/** A tuple as a list of any of its item types, with the order in the description. Any other list stays as it is. */
export function tupleAsList(node: SchemaNode): SchemaNode {
  const [positions, rest] = Array.isArray(node.items)
    ? [node.items, node.additionalItems]
    : [node.prefixItems, node.items];
  if (!Array.isArray(positions)) return node;
  const closed = rest === false || (typeof node.maxItems === 'number' && node.maxItems <= positions.length);
  const tail = closed ? [] : [rest ?? {}];
  const options = distinctValues(
    [...positions, ...tail].map((item) => without(asNode(item), ['description', 'title'])),
  );
  const anything = options.some((option) => Object.keys(option).length === 0);
  const list = {
    ...without(node, ['prefixItems', 'additionalItems']),
    items: anything ? {} : options.length > 1 ? { anyOf: options } : (options[0] ?? {}),
    ...(closed && { maxItems: node.maxItems ?? positions.length }),
  };
  const order = positions.map((item) => JSON.stringify(item)).join(', ');
  return noted(
    list,
    `Items in order: ${order}${tail.map((item) => `, then any number of ${JSON.stringify(item)}`).join('')}`,
  );
}

/**
 * One level of a schema in the small vocabulary that constrained decoders share. The result is one of: a `$ref`;
 * an `anyOf`; a node of exactly one `type`, with no tuple and no `const`; or a node with none of these, for any value.
 */
export function simplify(schema: Subschema, root: SchemaNode): SchemaNode {
  const given = asNode(schema);
  const structural = ['type', 'properties', 'allOf', 'anyOf', 'oneOf'].some((keyword) => keyword in given);
  if (given.$ref !== undefined && !structural) return given;
  const [only, ...others] = given.allOf ?? [];
  if (only !== undefined && others.length === 0 && given.$ref === undefined) {
    return simplify(intersect(without(given, ['allOf']), asNode(only)), root);
  }

  let node = without(inline(given, root), bookkeeping);
  if ('const' in node) node = { ...without(node, ['const']), enum: [node.const] };
  // Beside a structure of its own, a union only adds conditions, such as which keys go together.
  if (node.properties || node.items) node = moveToDescription(node, ['anyOf', 'oneOf']);
  if (node.anyOf) node = moveToDescription(node, ['oneOf']);

  const union = (node.anyOf ?? node.oneOf)?.filter((member) => member !== false);
  const types = typesOf(node);
  if (!union && types.length <= 1) return types[0] === undefined ? without(node, ['type']) : narrowTo(node, types[0]);

  const annotations = ['description', 'title', 'default', 'examples'];
  const shared = without(node, ['anyOf', 'oneOf', ...annotations]);
  const anyOf =
    union?.map((member) => intersect(asNode(member), shared)) ?? types.map((type) => narrowTo(shared, type));
  return { ...without(node, ['oneOf', ...Object.keys(shared)]), anyOf };
}

/** Keeps the keywords that `keeps` names, and moves the others into the description. Titles are dropped. */
export function restrict(node: SchemaNode, keeps: (keyword: string, value: unknown) => boolean): SchemaNode {
  const untitled = without(node, ['title']);
  const moved = Object.keys(untitled).filter((keyword) => keyword !== 'description' && !keeps(keyword, node[keyword]));
  return moveToDescription(untitled, moved);
}

/** An object's properties, without those that may never be sent, and with those that are required but not described. */
export function propertiesOf(node: SchemaNode): Record<string, Subschema> {
  const { properties = {}, required = [], additionalProperties = true } = node;
  const undescribed = required.filter((key) => !Object.hasOwn(properties, key));
  const entries = [...Object.entries(properties), ...undescribed.map((key) => [key, additionalProperties] as const)];
  return Object.fromEntries(entries.filter(([, schema]) => schema !== false)) as Record<string, Subschema>;
}
