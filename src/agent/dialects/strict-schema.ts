import { type Relink, withDefinitions } from './definitions.js';
import { isPortablePattern, undeclarableKeys } from './lenient-schema.js';
import { isRootUnion, rootObject } from './root-object.js';
import { inline, mapValues, noted, type SchemaNode, type Subschema, without } from './schema-node.js';
import { numericLimits, propertiesOf, restrict, simplify } from './simplify.js';

/** What providers count against their limits on strict schemas. */
export interface Size {
  depth: number;
  properties: number;
  optionals: number;
  unions: number;
  enumMembers: number;
}

/** One provider's strict mode. */
export interface StrictRules {
  /** Whether every property must be required, so that null has to stand for an absent one. */
  readonly requiresAll: boolean;
  readonly allowsRecursion: boolean;
  /** Whether the provider takes this limit as a keyword. */
  readonly keeps: (keyword: string, value: unknown) => boolean;
  /** Whether the provider takes one tool of this root and size. */
  readonly admits: (size: Size, root: SchemaNode) => boolean;
  /** What all strict tools of a request may add up to. */
  readonly perRequest?: { readonly tools: number; readonly optionals: number; readonly unions: number };
}

/** A schema fit for strict mode. */
export interface StrictSchema {
  readonly schema: SchemaNode;
  readonly size: Size;
}

/** Well past what any provider's strict mode takes. */
const MAX_NODES = 20_000;

const formats = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];
const structure = ['type', 'enum', 'properties', 'required', 'additionalProperties', 'items', 'anyOf', '$ref'];

/** OpenAI's strict mode. */
export const openaiStrict: StrictRules = {
  requiresAll: true,
  allowsRecursion: true,
  keeps: (keyword, value) => {
    if (keyword === 'format') return formats.includes(value as string);
    if (keyword === 'pattern') return isPortablePattern(value);
    return [...numericLimits, 'minItems', 'maxItems'].includes(keyword);
  },
  admits: (size) => size.depth <= 10 && size.properties <= 5000 && size.enumMembers <= 1000,
};

/** OpenAI's strict mode without limits as keywords, for fine-tuned models and for hosts that copy it in part. */
export const basicStrict: StrictRules = { ...openaiStrict, keeps: () => false };

/** Anthropic's strict mode. Its grammar compiler fails on a schema well short of the request's limit on optionals. */
export const anthropicStrict: StrictRules = {
  requiresAll: false,
  allowsRecursion: false,
  keeps: (keyword, value) => {
    if (keyword === 'format') return value === 'uri' || formats.includes(value as string);
    return keyword === 'minItems' && (value === 0 || value === 1);
  },
  admits: (size, root) => size.optionals <= 10 && undeclarableKeys(root).length === 0,
  perRequest: { tools: 20, optionals: 24, unions: 16 },
};

function orNull(node: SchemaNode): SchemaNode {
  const members = (node.anyOf as SchemaNode[] | undefined) ?? [without(node, ['description'])];
  if (members.some((member) => member.type === 'null')) return node;
  return noted({ anyOf: [...members, { type: 'null' }] }, node.description);
}

/** Whether closing the object would take away keys that the tool is meant to get. */
function isOpen(node: SchemaNode): boolean {
  if (node.patternProperties !== undefined) return true;
  if (node.additionalProperties !== undefined) return node.additionalProperties !== false;
  return Object.keys(node.properties ?? {}).length === 0;
}

/**
 * The schema for strict mode, or undefined where that mode would keep the model from sending valid arguments:
 * records, values of any type, a union at the root, or more than the provider's limits allow.
 */
export function strictSchema(root: SchemaNode, rules: StrictRules): StrictSchema | undefined {
  if (isRootUnion(root)) return undefined;
  const size: Size = { depth: 0, properties: 0, optionals: 0, unions: 0, enumMembers: 0 };
  const keeps = (keyword: string, value: unknown): boolean =>
    structure.includes(keyword) || rules.keeps(keyword, value);
  let expressible = true;
  let nodes = 0;

  const rewrite = (schema: Subschema, relink: Relink, depth: number, path: readonly Subschema[]): SchemaNode => {
    // Meeting a node inside itself means recursion through an intersection, which no reference can express.
    if (path.includes(schema)) expressible = false;
    // Where references are written out, types that share others multiply.
    if (++nodes > MAX_NODES) expressible = false;
    if (!expressible) return {};
    const child = (inner: Subschema, levels: number): SchemaNode =>
      rewrite(inner, relink, depth + levels, [...path, schema]);
    const simple = simplify(schema, root);
    if (simple.$ref !== undefined && !rules.allowsRecursion) return child(inline(simple, root), 0);

    const node = restrict(simple, keeps);
    size.depth = Math.max(size.depth, depth);
    size.enumMembers += node.enum?.length ?? 0;
    if (node.$ref !== undefined) {
      // A `$ref` can't have sibling keywords.
      const reference = { $ref: relink(node.$ref) };
      return node.description ? { description: node.description, anyOf: [reference] } : reference;
    }
    if (node.anyOf) {
      size.unions++;
      return { ...node, anyOf: node.anyOf.map((member) => child(member, 0)) };
    }
    if (node.type === undefined || node.enum?.some((member) => typeof member === 'object')) expressible = false;
    if (node.type === 'array') return { ...node, items: child((node.items ?? true) as Subschema, 1) };
    if (node.type !== 'object') return node;

    if (isOpen(simple)) expressible = false;
    const required = node.required ?? [];
    const properties = mapValues(propertiesOf(node), (property, key) => {
      const rewritten = child(property, 1);
      size.properties++;
      if (required.includes(key)) return rewritten;
      size.optionals++;
      return rules.requiresAll ? orNull(rewritten) : rewritten;
    });
    const keys = Object.keys(properties).filter((key) => rules.requiresAll || required.includes(key));
    return { ...node, properties, required: keys, additionalProperties: false };
  };

  const top = { additionalProperties: false, ...rootObject(root) };
  const schema = withDefinitions(top, root, (node, relink) => rewrite(node, relink, 0, []));
  return expressible && rules.admits(size, top) ? { schema, size } : undefined;
}
