import { type Relink, withDefinitions } from './definitions.js';
import { rootObject } from './root-object.js';
import {
  asNode,
  bookkeeping,
  mapSubschemas,
  moveToDescription,
  noted,
  type SchemaNode,
  without,
} from './schema-node.js';
import { tupleAsList } from './simplify.js';

/** Whether a pattern keeps to what every provider's regex engine reads: no lookaround, back-reference or named class. */
export function isPortablePattern(pattern: unknown): boolean {
  return !/\(\?[=!<]|\\[1-9kpP]|\\u\{|\[\^\]/.test(String(pattern).replaceAll('\\\\', '__'));
}

function rewrite(node: SchemaNode, relink: Relink, adjust: (node: SchemaNode) => SchemaNode): SchemaNode {
  const portable = isPortablePattern(node.pattern) ? node : moveToDescription(node, ['pattern']);
  const rewritten = mapSubschemas(adjust(without(portable, bookkeeping)), (schema) =>
    typeof schema === 'boolean' ? schema : rewrite(schema, relink, adjust),
  );
  return rewritten.$ref === undefined ? rewritten : { ...rewritten, $ref: relink(rewritten.$ref) };
}

/**
 * For OpenAI outside strict mode, and for every model of no known family, since most hosts copy OpenAI's API.
 * Every array gets an `items` schema, and key limits move into the description: OpenAI's package drops them.
 */
export function neutralSchema(schema: SchemaNode): SchemaNode {
  const adjust = (node: SchemaNode): SchemaNode => {
    const plainKeys = JSON.stringify(node.propertyNames) === '{"type":"string"}';
    const list = tupleAsList(plainKeys ? without(node, ['propertyNames']) : moveToDescription(node, ['propertyNames']));
    if (![list.type].flat().includes('array') || typeof list.items === 'object') return list;
    return { ...list, items: {}, ...(list.items === false && { maxItems: 0 }) };
  };
  return withDefinitions(rootObject(schema), schema, (node, relink) => rewrite(node, relink, adjust));
}

/** The names of the parameters that Anthropic refuses to see declared. */
export function undeclarableKeys(root: SchemaNode): string[] {
  return Object.keys(root.properties ?? {}).filter((key) => !/^[\w.-]{1,64}$/.test(key));
}

/** For Anthropic outside strict mode, which takes all of JSON Schema 2020-12 below a plain root. */
export function anthropicSchema(schema: SchemaNode): SchemaNode {
  const adjust = (node: SchemaNode): SchemaNode => {
    if (!Array.isArray(node.items)) return node;
    const { items, additionalItems, ...rest } = node;
    return { ...rest, prefixItems: items, ...(additionalItems !== undefined && { items: additionalItems }) };
  };
  const top = rootObject(schema);
  return withDefinitions(top, schema, (node, relink) => {
    const rewritten = rewrite(node, relink, adjust);
    // Last, so that the types to which such a parameter refers are among the definitions.
    return node === top ? describeUndeclarable(rewritten) : rewritten;
  });
}

/** A parameter such as `$filter` can't be declared, but it can be described, and then sent under its own name. */
function describeUndeclarable(root: SchemaNode): SchemaNode {
  const keys = undeclarableKeys(root);
  if (keys.length === 0) return root;
  const { properties = {}, required = [] } = root;
  const declared: SchemaNode = {
    ...without(root, ['additionalProperties']),
    properties: without(properties, keys) as SchemaNode['properties'],
    required: required.filter((key) => !keys.includes(key)),
  };
  const line = (key: string): string =>
    `Also takes ${JSON.stringify(key)} (${required.includes(key) ? 'required' : 'optional'}): ${JSON.stringify(asNode(properties[key] ?? true))}`;
  return keys.map(line).reduce(noted, declared);
}
