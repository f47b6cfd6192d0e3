import type { JsonValue } from './json-value.js';
import { toPlainJson } from './plain-json.js';

function write(json: JsonValue): string {
  if (typeof json !== 'object' || json === null) return JSON.stringify(json);
  if (Array.isArray(json)) return `[${json.map(write).join()}]`;
  const fields = Object.keys(json).sort();
  return `{${fields.map((key) => `${JSON.stringify(key)}:${write(json[key] as JsonValue)}`).join()}}`;
}

/** A text that is equal for equal arguments, however they were spelled or ordered, and after a trip through a saved record. */
export function identityOf(args: unknown): string {
  return write(toPlainJson(args));
}
