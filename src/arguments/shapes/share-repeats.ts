import { copyJson } from '../../values/copy.js';
import type { JsonSchema } from '../schemas/json-schema.js';
import { mapSubschemas, type SchemaObject, type Subschema } from '../schemas/subschemas.js';

/** A schema of up to this many characters is fully inlined, because some models send a `$ref`'s value as a string. */
export const MAX_INLINED_SIZE = 32_000;

/** A part that is shorter than this saves too little as a reference. */
const MIN_DEFINITION_SIZE = 160;

/** One distinct subschema. Equal subschemas share a `Part`. */
interface Part {
  readonly schema: SchemaObject;
  /** The same without its description and default, if it has either. Uses of one type often differ in those alone. */
  readonly bare: Part | undefined;
  /** The length of its JSON, written out in full. */
  readonly size: number;
  readonly id: number;
  /** The key under which it was first found. */
  readonly key: string;
  name: string | undefined;
  /** How many times other parts use it. */
  uses: number;
}

/** The distinct subschemas of a schema. Each object is looked at once, however many paths lead to it. */
class Parts {
  readonly #byObject = new Map<SchemaObject, Part>();
  readonly #byText = new Map<string, Part>();
  readonly #names: ReadonlyMap<object, string> | undefined;

  constructor(names: ReadonlyMap<object, string> | undefined) {
    this.#names = names;
  }

  of(schema: SchemaObject, key = ''): Part {
    let part = this.#byObject.get(schema);
    if (!part) {
      part = this.#find(schema, key);
      (part.bare ?? part).name ??= this.#names?.get(schema);
      this.#byObject.set(schema, part);
    }
    return part;
  }

  #find(schema: SchemaObject, key: string): Part {
    const { description, default: initial, ...others } = schema;
    const bare = description === undefined && initial === undefined ? undefined : this.#find(others, key);
    const inner: Part[] = bare ? [bare] : [];
    const outline = bare
      ? { description, default: initial, '': bare.id }
      : mapSubschemas(schema, '', (subschema, place) => {
          if (typeof subschema === 'boolean') return subschema;
          const part = this.of(subschema, keyAt(place, key));
          inner.push(part);
          return { '': part.id };
        });
    const text = JSON.stringify(outline, (_, value) => (typeof value === 'bigint' ? `${value}n` : value));
    let part = this.#byText.get(text);
    if (!part) {
      const size = inner.reduce((sum, { size, id }) => sum + size - `{"":${id}}`.length, text.length);
      part = { schema, bare, size, id: this.#byText.size, key, name: undefined, uses: 0 };
      this.#byText.set(text, part);
      for (const each of inner) each.uses++;
    }
    return part;
  }
}

function keyAt(place: string, outerKey: string): string {
  return /^\/(?:properties|\$defs)\/(.*)/s.exec(place)?.[1] ?? (place === '/items' ? `${outerKey}_item` : outerKey);
}

/**
 * A copy of a schema whose references all point into its `$defs`. Past `MAX_INLINED_SIZE`, each part that is used in
 * several places moves there too. It gets its name from `names`, or else from the first key that has it.
 */
export function shareRepeats(root: SchemaObject, names?: ReadonlyMap<object, string>): JsonSchema {
  const parts = new Parts(names);
  if (parts.of(root).size <= MAX_INLINED_SIZE) return copyJson(root);

  const { $defs: given = {}, ...top } = root;
  const taken = new Set(Object.keys(given));
  const defined = new Map<Part, string>();
  for (const [name, schema] of Object.entries(given))
    if (typeof schema === 'object') defined.set(parts.of(schema), name);
  const added: [string, Part][] = [];

  function use(part: Part): SchemaObject {
    if (!defined.has(part)) {
      if (part.uses < 2 || part.size < MIN_DEFINITION_SIZE) return body(part);
      const { bare } = part;
      const isMostlyReference = bare && bare.uses > 1 && bare.size >= MIN_DEFINITION_SIZE;
      if (isMostlyReference && part.size - bare.size < MIN_DEFINITION_SIZE) return body(part);
      const name = freeName(part.name ?? (isMostlyReference ? undefined : bare?.name) ?? part.key, taken);
      taken.add(name);
      defined.set(part, name);
      added.push([name, part]);
    }
    return { $ref: `#/$defs/${defined.get(part)}` };
  }

  function body({ schema, bare }: Part): SchemaObject {
    if (!bare) return withParts(schema);
    const { description, default: initial } = schema;
    return {
      ...use(bare),
      ...(description !== undefined && { description }),
      ...(initial !== undefined && { default: initial }),
    };
  }

  function withParts(schema: SchemaObject): SchemaObject {
    // Dialects put the limits on keys into a description, where a reference would lead nowhere.
    return mapSubschemas(schema, '', (inner, place) =>
      typeof inner === 'boolean' || place === '/propertyNames' ? inner : use(parts.of(inner)),
    );
  }

  const schema = withParts(top);
  const definitions = Object.entries(given).map(([name, each]): [string, Subschema] => [
    name,
    typeof each === 'boolean' ? each : body(parts.of(each)),
  ]);
  // An array's iterator also visits what is added on the way.
  for (const [name, part] of added) definitions.push([name, body(part)]);
  return copyJson(definitions.length === 0 ? schema : { ...schema, $defs: Object.fromEntries(definitions) });
}

/** A name for `$defs` that needs no escaping in a reference and is not yet taken. */
export function freeName(wanted: string, taken: ReadonlySet<string>): string {
  const base = wanted.replace(/[^\w.-]/g, '_') || 'Value';
  let name = base;
  for (let suffix = 2; taken.has(name); suffix++) name = `${base}${suffix}`;
  return name;
}
