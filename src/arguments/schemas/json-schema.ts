/**
 * A JSON Schema object, draft-07 or 2020-12. Its keywords are left open, so that a schema written in place, one read
 * from a file and one typed by another library all fit; they are checked when a tool is made.
 */
export interface JsonSchema {
  readonly [keyword: string]: unknown;
}
