import { nameOf, resolve, type SchemaNode } from './schema-node.js';

/** Gives the reference to write in place of one that the original schema holds. */
export type Relink = (ref: string) => string;

/**
 * Rewrites `top`, and each part of `root` that it refers to, into a schema with `$defs` of its own. A rewrite moves and
 * drops keywords, so a pointer into the original could otherwise dangle.
 */
export function withDefinitions(
  top: SchemaNode,
  root: SchemaNode,
  rewrite: (node: SchemaNode, relink: Relink) => SchemaNode,
): SchemaNode {
  const names = new Map<string, string>();
  const taken = new Set<string>();
  const relink: Relink = (ref) => {
    let name = names.get(ref);
    if (name === undefined) {
      name = nameOf(ref);
      while (taken.has(name)) name += '_';
      names.set(ref, name);
      taken.add(name);
    }
    return `#/$defs/${name}`;
  };
  const rewritten = rewrite(top, relink);
  const definitions: [string, SchemaNode][] = [];
  // A map's iterator also visits the entries that rewriting adds.
  for (const [ref, name] of names) definitions.push([name, rewrite(resolve(root, ref), relink)]);
  return definitions.length === 0 ? rewritten : { ...rewritten, $defs: Object.fromEntries(definitions) };
}
