import type { SqlValue } from './database.js';

/** A piece of SQL, and the values for its `?`s. */
export type Sql = readonly [text: string, ...values: SqlValue[]];

/** SQL from a template. A value in it is bound, and another piece of SQL is put in as it is. */
export function sql(texts: TemplateStringsArray, ...parts: readonly (Sql | SqlValue)[]): Sql {
  const pieces = parts.map((part): Sql => (typeof part === 'object' && part !== null ? part : ['?', part]));
  const text = texts.map((each, index) => each + (pieces[index]?.[0] ?? '')).join('');
  return [text, ...pieces.flatMap(([, ...values]) => values)];
}

function joined(conditions: readonly Sql[], by: 'AND' | 'OR'): Sql {
  const text = conditions.map(([each]) => `(${each})`).join(` ${by} `);
  return [`(${text})`, ...conditions.flatMap(([, ...values]) => values)];
}

/** Joins conditions with `AND`. */
export function allOf(conditions: readonly Sql[]): Sql {
  return joined(conditions, 'AND');
}

/** Joins conditions with `OR`. */
export function anyOf(conditions: readonly Sql[]): Sql {
  return joined(conditions, 'OR');
}

/** Some values as a list for `IN`. They are bound as one, so the statement is the same however many there are. */
export function listOf(values: readonly SqlValue[]): Sql {
  return sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`;
}
