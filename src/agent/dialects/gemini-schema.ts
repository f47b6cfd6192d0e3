import { rootObject } from './root-object.js';
import {
  asNode,
  distinctValues,
  inline,
  mapSubschemas,
  mapValues,
  nameOf,
  noted,
  resolve,
  type SchemaNode,
  type Subschema,
  without,
} from './schema-node.js';
import { propertiesOf, restrict, simplify } from './simplify.js';

const scalars: readonly SchemaNode[] = [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }];
const anyItem: readonly SchemaNode[] = [...scalars, { type: 'object' }];
const anyValue: readonly SchemaNode[] = [...anyItem, { type: 'array', items: { anyOf: anyItem } }, { type: 'null' }];

/** Recursive types multiply as they unroll, so we unroll fewer levels to stay within this many nodes. */
const maxNodes = 400;
const maxUnrolling = 3;

/** A schema is written out in full up to this many characters beyond twice its own size, and this many recursions. */
const maxGrowth = 100_000;
const maxRecursions = 100;

/** A schema that can't be written out in full gets as many levels of its references as add this many characters. */
const maxAddedSize = 40_000;

/** A type this short, with no references of its own, costs little more than saying that it was left out. */
const smallSize = 300;

/** How far one attempt at writing a schema out goes. */
interface Bounds {
  /** A type is not opened inside itself below this many references. */
  readonly depth: number;
  /** No reference is opened below this many. */
  readonly levels: number;
  /** Past any of these the attempt is given up. */
  readonly nodes?: number;
  readonly size?: number;
  readonly recursions?: number;
}

/** A schema without references. */
export interface GeminiSchema {
  readonly schema: SchemaNode;
  /** The types that are described only in part, outermost first. */
  readonly tooLarge: readonly string[];
}

// All constraints go into the description. Google's package for spec v3 silently drops them, and with them the API
// refuses larger schemas for having too many states.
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

function unroll(root: SchemaNode, bounds: Bounds): (GeminiSchema & { size: number }) | undefined {
  const spent = { nodes: 0, size: 0, recursions: 0 };
  const isOver = (): boolean =>
    (['nodes', 'size', 'recursions'] as const).some((key) => spent[key] > (bounds[key] ?? Infinity));
  /** For each level of references, how often each type there lost a part. */
  const cut: Map<string, number>[] = [];

  const isCut = (ref: string, path: readonly string[]): boolean => {
    if (path.length < bounds.levels) return false;
    const text = JSON.stringify(without(resolve(root, ref), ['description']));
    if (text.length <= smallSize && !text.includes('"$ref"')) return false;
    for (const [level, each] of [...path, ref].entries()) {
      cut[level] ??= new Map();
      cut[level].set(nameOf(each), (cut[level].get(nameOf(each)) ?? 0) + 1);
    }
    return true;
  };

  /** A schema that will be quoted in a description, where a reference would lead nowhere. */
  const spelled = (schema: Subschema, path: readonly string[]): Subschema => {
    if (typeof schema === 'boolean' || isOver()) return schema;
    const { $ref, ...own } = schema;
    if ($ref === undefined) {
      counted(mapSubschemas(own, () => true));
      return mapSubschemas(own, (inner) => spelled(inner, path));
    }
    if (!path.includes($ref) && !isCut($ref, path)) return spelled({ ...resolve(root, $ref), ...own }, [...path, $ref]);
    return noted(own, nameOf($ref));
  };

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
    spent.nodes++;
    if (isOver()) return {};
    const [ref] = referencesIn(schema);
    if (ref === undefined) return rewriteLevel(schema, path);
    const target = inline(schema, root);
    const recursive = path.includes(ref);
    if (recursive && (path.length >= bounds.depth || path.filter((seen) => seen === ref).length > 1)) {
      spent.recursions++;
      return counted(stub(simplify(target, root), `${nameOf(ref)}, with the same structure as above.`));
    }
    if (isCut(ref, path)) return counted(stub(simplify(target, root), `${nameOf(ref)}, too large to describe here.`));
    return rewrite(noted(target, recursive ? undefined : `(${nameOf(ref)})`), [...path, ref]);
  };

  const counted = (node: SchemaNode): SchemaNode => {
    spent.size += JSON.stringify(node).length;
    return node;
  };

  const rewriteLevel = (schema: Subschema, path: readonly string[]): SchemaNode => {
    const given = asNode(schema);
    const quoted = without(given, ['properties', 'items', 'anyOf', 'oneOf', 'allOf']);
    const { size } = spent;
    const node = simplify({ ...given, ...mapSubschemas(quoted, (inner) => spelled(inner, path)) }, root);
    if (isOver()) return {};
    // What was spelled is counted below, as part of the description.
    spent.size = size;
    const open =
      typeof node.additionalProperties === 'object' && Object.keys(node.additionalProperties ?? {}).length > 0;
    const kept = restrict(open ? node : without(node, ['additionalProperties']), keeps);
    if (kept.anyOf) {
      counted(without(kept, ['anyOf']));
      return union(
        kept.anyOf.map((member) => rewrite(member, path)),
        kept.description,
      );
    }
    if (kept.type === undefined) return counted(union(anyValue, noted(kept, 'Any JSON value.').description));
    counted({ ...without(kept, ['items']), properties: kept.properties && mapValues(kept.properties, () => true) });
    if (kept.type === 'array') return { ...kept, items: rewrite((kept.items ?? true) as Subschema, path) };
    if (kept.type !== 'object') return kept;
    const properties = mapValues(propertiesOf(node), (property) => rewrite(property, path));
    const required = kept.required?.filter((key) => Object.hasOwn(properties, key));
    return { ...without(kept, ['required']), properties, ...(required?.length && { required }) };
  };

  const schema = rewrite(rootObject(root), []);
  const names = cut.flatMap((level) => [...level].sort(([, a], [, b]) => b - a).map(([name]) => name));
  return isOver() ? undefined : { schema, tooLarge: [...new Set(names)], size: spent.size };
}

function referencesIn(schema: Subschema): string[] {
  if (typeof schema === 'boolean') return [];
  return [...(schema.$ref === undefined ? [] : [schema.$ref]), ...(schema.allOf ?? []).flatMap(referencesIn)];
}

/**
 * For Gemini, in the subset of OpenAPI that it takes by every route: Google's packages of both spec versions, Vertex,
 * and gateways. Every node has one type or is a bare union, and references are written out as far as the size allows.
 */
export function geminiSchema(root: SchemaNode): GeminiSchema {
  const maxSize = maxGrowth + 2 * JSON.stringify(root).length;
  for (let depth = maxUnrolling; depth > 1; depth--) {
    const unrolled = unroll(root, { depth, levels: Infinity, nodes: maxNodes, size: maxSize });
    if (unrolled) return unrolled;
  }
  const whole = unroll(root, { depth: 1, levels: Infinity, size: maxSize, recursions: maxRecursions });
  if (whole) return whole;

  let best = unroll(root, { depth: 1, levels: 0 }) as GeminiSchema & { size: number };
  const size = best.size + maxAddedSize;
  for (let levels = 1; best.tooLarge.length > 0; levels++) {
    const deeper = unroll(root, { depth: 1, levels, size });
    if (!deeper) break;
    best = deeper;
  }
  return best;
}
