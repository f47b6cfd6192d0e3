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

function constantsOf(schema: Subschema): readonly unknown[] | undefined {
  const node = asNode(schema);
  return 'const' in node ? [node.const] : node.enum;
}

/** The objects that a union allows, through nested unions and references. */
function alternatives(members: readonly Subschema[], root: SchemaNode, seen: Set<Subschema>): SchemaNode[] {
  return members.flatMap((member) => {
    if (member === false || seen.has(member)) return [];
    const node = inline(member, root);
    if (node.type !== undefined && ![node.type].flat().includes('object')) return [];
    const nested = node.anyOf ?? node.oneOf;
    if (!nested) return [node];
    const shared = without(node, [node.anyOf ? 'anyOf' : 'oneOf']);
    return alternatives(nested, root, new Set(seen).add(member)).map((inner) => intersect(shared, inner));
  });
}

function eitherOf(schemas: readonly Subschema[]): Subschema {
  const options = distinctValues(schemas);
  if (options.length === 1) return options[0] ?? true;
  const constants = options.flatMap((option) => constantsOf(option) ?? [undefined]);
  if (!constants.every((constant) => typeof constant === 'string')) return { anyOf: options };
  const descriptions = distinctValues(options.map((option) => asNode(option).description));
  return descriptions.reduce<SchemaNode>(noted, { type: 'string', enum: distinctValues(constants) });
}

/** One alternative in a line, such as `{ kind: "circle", radius, label? }`. */
function outline(member: SchemaNode): string {
  const { properties = {}, required = [] } = member;
  const keys = distinctValues([...Object.keys(properties), ...required]).map((key) => {
    const constants = constantsOf(properties[key] ?? true)?.map((constant) => JSON.stringify(constant));
    return `${key}${required.includes(key) ? '' : '?'}${constants ? `: ${constants.join(' | ')}` : ''}`;
  });
  const rest = without(member, ['type', 'title', 'properties', 'required', 'additionalProperties']);
  const { description } = moveToDescription(rest, Object.keys(without(rest, ['description'])));
  return `- { ${keys.join(', ')} }${description ? ` ${description}` : ''}`;
}

function flattenUnion(node: SchemaNode, keyword: 'anyOf' | 'oneOf', root: SchemaNode): SchemaNode {
  const union = node[keyword];
  if (!union) return node;
  const members = alternatives(union, root, new Set());
  const options = new Map<string, Subschema[]>();
  for (const [key, schema] of members.flatMap((member) => Object.entries(member.properties ?? {}))) {
    // A property that the root declares keeps that schema: a member only narrows it for its own case.
    if (schema !== false && !Object.hasOwn(node.properties ?? {}, key)) {
      options.set(key, [...(options.get(key) ?? []), schema]);
    }
  }
  const required = members[0]?.required?.filter((key) => members.every((member) => member.required?.includes(key)));
  const merged = intersect(without(node, [keyword]), {
    properties: Object.fromEntries([...options].map(([key, schemas]) => [key, eitherOf(schemas)])),
    ...(required?.length && { required }),
    ...(members.every((member) => member.additionalProperties === false) && { additionalProperties: false }),
  });
  return noted(merged, ['The arguments take one of these forms:', ...members.map(outline)].join('\n'));
}

/** Whether the arguments are a choice between objects, which {@link rootObject} can only approximate. */
export function isRootUnion(schema: SchemaNode): boolean {
  const { anyOf, oneOf } = inline(schema, schema);
  return (anyOf ?? oneOf) !== undefined;
}

/**
 * The arguments as one plain object, the only root that every provider takes. A union becomes an object with every
 * member's properties, and its description says which go together. References in the result still point into `schema`.
 */
export function rootObject(schema: SchemaNode): SchemaNode {
  const inlined = without(inline(schema, schema), bookkeeping);
  const flat = flattenUnion(flattenUnion(inlined, 'anyOf', schema), 'oneOf', schema);
  const plain = moveToDescription(flat, ['enum', 'const', 'not', 'if', 'then', 'else']);
  return { ...plain, type: 'object', properties: plain.properties ?? {} };
}
