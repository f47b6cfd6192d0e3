/** One level of a JSON Schema, as the dialects read and write it. */
export interface SchemaNode {
  readonly [keyword: string]: unknown;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly $ref?: string;
  readonly enum?: readonly unknown[];
  readonly properties?: Readonly<Record<string, Subschema>>;
  readonly required?: readonly string[];
  readonly anyOf?: readonly Subschema[];
  readonly oneOf?: readonly Subschema[];
  readonly allOf?: readonly Subschema[];
}

/** Wherever JSON Schema takes a schema, it also takes `true` (anything) and `false` (nothing). */
export type Subschema = SchemaNode | boolean;

/** Keywords that only identify or contain schemas, and tell a model nothing. */
export const bookkeeping: readonly string[] = ['$schema', '$id', '$anchor', '$comment', '$defs', 'definitions'];

/** Spells a boolean schema as an object. */
export function asNode(schema: Subschema): SchemaNode {
  if (typeof schema !== 'boolean') return schema;
  return schema ? {} : { not: {} };
}

/** A copy without the given keywords. */
export function without(node: SchemaNode, keywords: readonly string[]): SchemaNode {
  return Object.fromEntries(Object.entries(node).filter(([keyword]) => !keywords.includes(keyword)));
}

/** Maps a record's values. `__proto__` stays an ordinary key. */
export function mapValues<A, B>(
  record: Readonly<Record<string, A>>,
  map: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

const holdsSchema = [
  'items',
  'additionalItems',
  'additionalProperties',
  'unevaluatedItems',
  'unevaluatedProperties',
  'contains',
  'propertyNames',
  'not',
  'if',
  'then',
  'else',
];
const holdsList = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const holdsRecord = ['properties', 'patternProperties', 'dependentSchemas'];

/** A copy with each direct subschema mapped. */
export function mapSubschemas(node: SchemaNode, map: (schema: Subschema) => Subschema): SchemaNode {
  return mapValues(node, (value, keyword) => {
    if (holdsList.includes(keyword) || (keyword === 'items' && Array.isArray(value)))
      return (value as Subschema[]).map((schema) => map(schema));
    if (holdsSchema.includes(keyword)) return map(value as Subschema);
    return holdsRecord.includes(keyword)
      ? mapValues(value as Record<string, Subschema>, (schema) => map(schema))
      : value;
  });
}

/** The first of each set of equal JSON values. */
export function distinctValues<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/** Adds a line to the description. */
export function noted(node: SchemaNode, note: string | undefined): SchemaNode {
  if (!note || note === node.description) return node;
  return { ...node, description: node.description ? `${node.description}\n${note}` : note };
}

/** Takes keywords out of a schema and states them in its description, so the model still learns of them. */
export function moveToDescription(node: SchemaNode, keywords: readonly string[]): SchemaNode {
  const present = keywords.filter((keyword) => node[keyword] !== undefined);
  if (present.length === 0) return node;
  const spell = (keyword: string, value: unknown): string =>
    `${keyword}: ${keyword === 'pattern' || keyword === 'format' ? value : JSON.stringify(value)}`;
  return noted(without(node, present), `(${present.map((keyword) => spell(keyword, node[keyword])).join(', ')})`);
}

/** What a `#/…` pointer refers to. A reference of any other kind gives the schema that allows anything. */
export function resolve(root: SchemaNode, ref: string): SchemaNode {
  if (ref !== '#' && !ref.startsWith('#/')) return {};
  let target: unknown = root;
  for (const segment of ref.split('/').slice(1)) {
    const key = segment
      .replace(/(?:%[\da-f]{2})+/gi, decodeURIComponent)
      .replaceAll('~1', '/')
      .replaceAll('~0', '~');
    target = (target as SchemaNode | undefined)?.[key];
  }
  return without(asNode((target ?? true) as Subschema), bookkeeping);
}

/** A name for what a reference points to, fit to be a key of `$defs`. */
export function nameOf(ref: string): string {
  return ref === '#' ? 'Arguments' : ref.slice(ref.lastIndexOf('/') + 1).replace(/\W/g, '_');
}

/** Merges two schemas. If they conflict on a keyword, the second schema's value goes into the description. */
export function intersect(first: SchemaNode, second: SchemaNode): SchemaNode {
  const merged: Record<string, unknown> = { ...without(second, ['description']), ...first };
  const clashes: Record<string, unknown> = {};
  for (const [keyword, theirs] of Object.entries(second)) {
    const ours = first[keyword];
    if (ours === undefined || keyword === 'description' || distinctValues([ours, theirs]).length === 1) continue;
    if (keyword === 'required') {
      merged.required = distinctValues([ours, theirs].flat());
    } else if (keyword === 'properties') {
      const own = first.properties ?? {};
      merged.properties = mapValues({ ...own, ...second.properties }, (schema, key) => {
        const both = distinctValues(Object.hasOwn(own, key) ? [own[key], schema] : [schema]);
        return both.length === 1 ? schema : { allOf: both };
      });
    } else if (keyword === 'type') {
      const allows = (types: unknown, type: unknown): boolean =>
        [types].flat().some((allowed) => allowed === type || (allowed === 'number' && type === 'integer'));
      const common = distinctValues([ours, theirs].flat()).filter((type) => allows(ours, type) && allows(theirs, type));
      if (common.length > 0) merged.type = common.length === 1 ? common[0] : common;
    } else {
      clashes[keyword] = theirs;
    }
  }
  return noted(noted(merged, second.description), moveToDescription(clashes, Object.keys(clashes)).description);
}

/** Folds a node's own `$ref` and `allOf` into it. What lies deeper stays as it is. */
export function inline(schema: Subschema, root: SchemaNode, seen: readonly string[] = []): SchemaNode {
  const { $ref, allOf = [], ...own } = asNode(schema);
  const parts = allOf.map((part) => inline(part, root, seen));
  if ($ref !== undefined && !seen.includes($ref)) parts.unshift(inline(resolve(root, $ref), root, [...seen, $ref]));
  return parts.reduce(intersect, own);
}
