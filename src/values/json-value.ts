/** A plain JSON value: a string, number, boolean or null, or an array or object of those. */
export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };
