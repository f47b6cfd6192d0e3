/**
 * A JSON Schema object, draft-07 or 2020-12. The type accepts any keyword, so you can pass a literal, a parsed file or
 * another library's schema type. The keywords are validated when the tool is made.
 */
export interface JsonSchema {
  readonly [keyword: string]: unknown;
}
