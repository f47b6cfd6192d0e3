import { loadValidator } from '../load-on-use.cjs';
import { freeName } from '../shapes/share-repeats.js';
import type { JsonSchema } from './json-schema.js';
import {
  facets,
  HINT,
  HINT_KEYWORD,
  type Hint,
  inPlace,
  mapSubschemas,
  type SchemaObject,
  type Subschema,
  unsupported,
} from './subschemas.js';
import { checkKeywords, upgradeKeywords } from './upgrade-schema.js';

const STRUCTURAL = ['$schema', '$id', '$anchor', '$dynamicAnchor', '$defs', 'definitions', '$ref', HINT_KEYWORD];
const ANNOTATIONS = /^(description|title|default|examples|deprecated|readOnly|writeOnly|\$comment|id|x-.*)$/;

/** A definition with more subschemas than this is not inlined, because nested definitions can grow exponentially. */
const MAX_INLINED = 2000;

/**
 * Returns a copy of a JSON Schema as 2020-12, with its references inlined. Recursive and very large definitions stay in
 * the root's `$defs`. Throws a TypeError that names the unsupported part and its place.
 */
export function normalizeSchema(given: JsonSchema): SchemaObject {
  const root = copySchema(given) as SchemaObject;
  const ignoresRefSiblings = /draft-0[3-7]/.test(String(root.$schema));
  const done = new Map<SchemaObject, { schema: Subschema; size: number }>();
  const open = new Set<Subschema>();
  const names = new Map<SchemaObject, string>();
  let lookup: Record<string, unknown> | undefined;
  let size = 0;

  function visit(original: Subschema, place: string): Subschema {
    if (typeof original === 'boolean') return original;
    const known = done.get(original);
    if (known) {
      size += known.size;
      return known.schema;
    }
    const before = size++;
    const wasOpen = open.has(original);
    open.add(original);
    const schema = rewrite(original, place);
    if (!wasOpen) open.delete(original);
    done.set(original, { schema, size: size - before });
    return schema;
  }

  function rewrite(original: SchemaObject, place: string): Subschema {
    const own = upgradeKeywords(original);
    const hasRef = original.$ref !== undefined;
    for (const keyword of Object.keys(own)) {
      const isIgnored = hasRef && ignoresRefSiblings && !ANNOTATIONS.test(keyword);
      if (isIgnored || STRUCTURAL.includes(keyword)) delete own[keyword];
    }
    if (original[HINT_KEYWORD]) own[HINT] = original[HINT_KEYWORD] as Hint;
    checkKeywords(own, place);
    const schema = mapSubschemas(own, place, visit);
    if (!hasRef) return schema;
    const target = follow(original, place);
    const onlyAnnotates = Object.keys(schema).every((keyword) => ANNOTATIONS.test(keyword));
    if (onlyAnnotates) return typeof target === 'boolean' ? target : { ...target, ...schema };
    return { ...schema, allOf: [target, ...(schema.allOf ?? [])] };
  }

  function follow(holder: SchemaObject, place: string): Subschema {
    const ref = String(holder.$ref);
    lookup ??= indexOf(root);
    const target = lookup[String(holder.__absolute_ref__).replace(/#$/, '')] as Subschema | undefined;
    if (target === undefined) {
      throw unsupported(
        place,
        `"$ref": "${ref}" is not in this schema, and other schemas are never fetched. Copy the definition into "$defs", and refer to it there.`,
      );
    }
    if (typeof target === 'boolean') return target;
    if (!open.has(target)) {
      const before = size;
      const schema = visit(target, ref);
      if (!names.has(target) && size - before <= MAX_INLINED) return schema;
      size = before;
    }
    const wanted = target === root ? 'Root' : ref.slice(ref.lastIndexOf('/') + 1);
    if (!names.has(target)) names.set(target, freeName(wanted, new Set(names.values())));
    return { $ref: `#/$defs/${names.get(target)}` };
  }

  const top = visit(root, '#');
  const $defs = Object.fromEntries([...names].map(([target, name]) => [name, done.get(target)?.schema as Subschema]));
  if (typeof top === 'boolean') return top ? {} : { not: {} };
  if (names.size === 0) return top;
  for (const [name, definition] of Object.entries($defs)) {
    if (facets(definition, { $defs }).some((each) => inPlace(each, { $defs }).includes(definition))) {
      throw unsupported(
        `#/$defs/${name}`,
        '"$ref" leads back to itself. A schema can only refer to itself from inside an array or object, such as in "items" or "properties".',
      );
    }
  }
  // Providers need the root's type, so a reference at the root is inlined one level.
  const { $ref, ...others } = top;
  return { ...($ref && ($defs[$ref.slice('#/$defs/'.length)] as SchemaObject)), ...others, $defs };
}

/** A copy as plain JSON. A bigint, as in a default, becomes its digits. */
export function copySchema(schema: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
}

/** Every subschema by its URI. It also leaves each reference's full URI in `__absolute_ref__`. */
function indexOf(root: SchemaObject): Record<string, unknown> {
  const { dereference } = loadValidator();
  try {
    return dereference(root as object);
  } catch (error) {
    throw unsupported('#', `its "$id" and "$ref" can't be resolved: ${(error as Error).message}`);
  }
}
