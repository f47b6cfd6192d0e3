import { rootObject } from './root-object.js';
import {
  distinctValues,
  inline,
  mapValues,
  nameOf,
  noted,
  type SchemaNode,
  type Subschema,
  without,
} from './schema-node.js';
import { propertiesOf, restrict, simplify } from './simplify.js';

const scalars: readonly SchemaNode[] = [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }];
const anyItem: readonly SchemaNode[] = [...scalars, { type: 'object' }];
const anyValue: readonly SchemaNode[] = [...anyItem, { type: 'array', items: { anyOf: anyItem } }, { type: 'null' }];

/** Types that refer to each other multiply as they unroll, so the depth gives way to keep the schema to this size. */
const maxNodes = 400;
const maxUnrolling = 3;

// Limits all go into the description. Google's package for spec v3 drops them without a word, and with them the API
// refuses larger schemas as having too many states.
function keeps(keyword: string, value: unknown): boolean {
  if (keyword === 'enum') return (value as unknown[]).every((member) => typeof member === 'string' && member !== '');
  if (keyword === 'format') return value === 'date-time';
  return ['type', 'properties', 'required', 'items', 'anyOf'].includes(keyword);
}

/** Vertex refuses anything beside `anyOf`, so the first member carries the description. */
function union(members: readonly SchemaNode[], description: string | undefined): SchemaNode {
  const flat = distinctValues(members.flatMap((member) => (member.anyOf as SchemaNode[] | undefined) ?? [member]));
  const [first = { type: 'null' }, ...others] = [
    ...flat.filter((member) => member.type !== 'null'),
    ...flat.filter((member) => member.type === 'null'),
  ];
  const described = noted(noted(without(first, ['description']), description), first.description);
  return others.length === 0 ? described : { anyOf: [described, ...others] };
}

function unroll(root: SchemaNode, depth: number): { schema: SchemaNode; nodes: number } {
  let nodes = 0;

  /** Where unrolling stops: the value's own type, without its contents. */
  const stub = (target: SchemaNode, note: string): SchemaNode => {
    const members = (target.anyOf ?? [target]).map((member) => simplify(inline(member, root), root));
    const outlines = members.flatMap(({ type }) => {
      if (type === undefined) return anyValue;
      return type === 'array' ? { type, items: { anyOf: anyItem } } : { type };
    });
    return union(outlines, note);
  };

  const rewrite = (schema: Subschema, path: readonly string[]): SchemaNode => {
    nodes++;
    const [ref] = referencesIn(schema);
    if (ref !== undefined) {
      const target = simplify(inline(schema, root), root);
      const recursive = path.includes(ref);
      const note = `${nameOf(ref)}, with the same structure as above.`;
      if (recursive && (path.length >= depth || path.filter((seen) => seen === ref).length > 1))
        return stub(target, note);
      if (nodes > maxNodes && path.length > 0) return stub(target, recursive ? note : nameOf(ref));
      return rewrite(noted(target, recursive ? undefined : `(${nameOf(ref)})`), [...path, ref]);
    }

    const node = simplify(schema, root);
    const open =
      typeof node.additionalProperties === 'object' && Object.keys(node.additionalProperties ?? {}).length > 0;
    const kept = restrict(open ? node : without(node, ['additionalProperties']), keeps);
    if (kept.anyOf)
      return union(
        kept.anyOf.map((member) => rewrite(member, path)),
        kept.description,
      );
    if (kept.type === undefined) return union(anyValue, noted(kept, 'Any JSON value.').description);
    if (kept.type === 'array') return { ...kept, items: rewrite((kept.items ?? true) as Subschema, path) };
    if (kept.type !== 'object') return kept;
    const properties = mapValues(propertiesOf(node), (property) => rewrite(property, path));
    const required = kept.required?.filter((key) => Object.hasOwn(properties, key));
    return { ...without(kept, ['required']), properties, ...(required?.length && { required }) };
  };

  const schema = rewrite(rootObject(root), []);
  return { schema, nodes };
}

function referencesIn(schema: Subschema): string[] {
  if (typeof schema === 'boolean') return [];
  return [...(schema.$ref === undefined ? [] : [schema.$ref]), ...(schema.allOf ?? []).flatMap(referencesIn)];
}

/**
 * For Gemini, in the subset of OpenAPI that it takes by every route: Google's packages of both spec versions, Vertex,
 * and gateways. Every node has one type or is a bare union, and recursion is unrolled.
 */
export function geminiSchema(root: SchemaNode): SchemaNode {
  for (let depth = maxUnrolling; ; depth--) {
    const { schema, nodes } = unroll(root, depth);
    if (nodes <= maxNodes || depth === 1) return schema;
  }
}
