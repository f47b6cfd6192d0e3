/**
 * Returns a function that builds a regular expression on first use. Use it for patterns with `\p{…}`. For such a
 * literal, V8 looks up Unicode tables while it parses the file, and ours would make the core import a tenth slower.
 */
export function lazyPattern(source: string, flags: string): () => RegExp {
  let pattern: RegExp | undefined;
  return () => (pattern ??= new RegExp(source, flags));
}
