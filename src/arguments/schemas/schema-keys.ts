import { compilePattern } from '../patterns/compile-pattern.js';
import { DeclaredKeys } from '../readers/declared-keys.js';
import { facets, type SchemaObject, type Subschema } from './subschemas.js';

/** The keys that a normalised schema declares for an object, in any of its alternatives and under any condition. */
export function declaredKeysOf(schema: Subschema, root: SchemaObject): DeclaredKeys {
  const all = new Set(facets(schema, root));
  for (const each of all) {
    const conditional = [each.if, each.then, each.else, ...Object.values(each.dependentSchemas ?? {})] as Subschema[];
    for (const found of conditional.flatMap((branch) => (branch ? facets(branch, root) : []))) all.add(found);
  }
  const names = [...all].flatMap((each) => [...Object.keys(each.properties ?? {}), ...(each.required ?? [])]);
  const patterns = [...all].flatMap((each) => Object.keys(each.patternProperties ?? {})).map(compilePattern);
  return new DeclaredKeys(names, (key) => patterns.some((matches) => matches(key)));
}
