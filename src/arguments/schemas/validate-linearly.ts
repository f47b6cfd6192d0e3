import type { OutputUnit, Schema } from '@cfworker/json-schema';
import { isContainer } from '../json/exact-json.js';
import { loadValidator } from '../load-on-use.cjs';
import { compilePattern, type Matches } from '../patterns/compile-pattern.js';
import { formatTest } from '../readers/constraints.js';
import { mapSubschemas, type SchemaObject, type Subschema } from './subschemas.js';
import { UniqueItems } from './unique-items.js';

/**
 * Validates plain JSON against a normalised schema, using @cfworker/json-schema. That package matches patterns with
 * `RegExp`, which can take exponential time, so it is never given a pattern. A `pattern` becomes a custom format, and
 * `patternProperties` becomes `properties` for the matching keys. `uniqueItems` is replaced too.
 */
export function linearValidator(rule: SchemaObject, $defs: SchemaObject['$defs']): (value: unknown) => OutputUnit[] {
  const tests = new Map<string, Matches>();
  let dependsOnKeys = false;
  let unique: UniqueItems | undefined;

  function testFor(name: string, make: () => Matches): Matches {
    if (!tests.has(name)) tests.set(name, make());
    return tests.get(name) as Matches;
  }

  function rewrite(given: Subschema, keys: readonly string[]): Subschema {
    if (typeof given === 'boolean') return given;
    const { pattern, patternProperties, uniqueItems, ...schema } = mapSubschemas(given, '#', (each) =>
      rewrite(each, keys),
    );
    if (schema.format === 'url') {
      schema.format = 'absolute URL';
      testFor('absolute URL', () => formatTest('url') as Matches);
    }
    if (typeof pattern === 'string') {
      testFor(`/${pattern}/`, () => compilePattern(pattern));
      schema.allOf = [...(schema.allOf ?? []), { format: `/${pattern}/` }];
    }
    if (uniqueItems) {
      unique ??= new UniqueItems();
      schema.allOf = [...(schema.allOf ?? []), ...unique.rules];
    }
    if (!patternProperties) return schema;
    dependsOnKeys = true;
    const properties = new Map(Object.entries(schema.properties ?? {}));
    for (const [source, each] of Object.entries(patternProperties)) {
      for (const key of keys.filter(testFor(`/${source}/`, () => compilePattern(source)))) {
        properties.set(key, { allOf: [properties.get(key) ?? true, each] });
      }
    }
    return { ...schema, properties: Object.fromEntries(properties) };
  }

  function prepare(keys: readonly string[]): [Schema, Record<string, Schema | boolean>] {
    const targets = Object.entries($defs ?? {}).map(([name, target]) => [`#/$defs/${name}`, rewrite(target, keys)]);
    return [rewrite(rule, keys) as Schema, Object.fromEntries(targets)];
  }

  let prepared: ReturnType<typeof prepare> | undefined;
  return (value) => {
    const { format: formats, validate } = loadValidator();
    prepared ??= prepare([]);
    const [schema, lookup] = dependsOnKeys ? prepare([...keysIn(value, new Set())]) : prepared;
    // Every user of the package shares its table of formats, so ours are added only for the length of this call.
    for (const [name, test] of tests) formats[name] = test;
    try {
      return validate(unique ? unique.watch(value) : value, schema, '2020-12', lookup).errors.map(UniqueItems.reworded);
    } finally {
      for (const name of tests.keys()) delete formats[name];
    }
  };
}

function keysIn(value: unknown, found: Set<string>): Set<string> {
  if (!isContainer(value)) return found;
  if (!Array.isArray(value)) for (const key of Object.keys(value)) found.add(key);
  for (const part of Object.values(value)) keysIn(part, found);
  return found;
}
