/**
 * A regular expression that is made on first use. Use it for one with `\p{…}`: V8 looks up the Unicode tables for such a
 * literal while it parses the file, and ours would add a tenth to the time of the core import.
 */
export function lazyPattern(source: string, flags: string): () => RegExp {
  let pattern: RegExp | undefined;
  return () => (pattern ??= new RegExp(source, flags));
}
