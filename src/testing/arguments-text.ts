import { JsonNumber } from '../arguments/json/exact-json.js';
import { toPlainJson } from '../values/plain-json.js';
import { kindOf } from '../values/value-kind.js';

/** How a model hands over arguments: as they are, `{"id":7}`, or each one inside a string, `{"id":"7"}`. */
export type ArgumentDelivery = 'literal' | 'stringified';

function objectText(object: object, write: (value: unknown) => string): string {
  const entries = Object.entries(object).filter(([, value]) => value !== undefined);
  return `{${entries.map(([key, value]) => `${JSON.stringify(key)}:${write(value)}`).join(',')}}`;
}

function literal(value: unknown): string {
  if (typeof value === 'bigint' || value instanceof JsonNumber) return String(value);
  const kind = typeof value === 'object' && value !== null ? kindOf(value) : undefined;
  if (kind === 'array') return `[${Array.from(value as unknown[], literal).join(',')}]`;
  if (kind === 'plain') return objectText(value as object, literal);
  const json = toPlainJson(value);
  return kind === 'decimal' && /^-?\d/.test(String(json)) ? String(json) : JSON.stringify(json);
}

function stringified(value: unknown): string {
  const text = literal(value);
  return text.startsWith('"') || text === 'null' ? text : JSON.stringify(text);
}

/** Arguments as a model would write them. Text stays as it is, and a bigint or Decimal is a number with every digit. */
export function argumentsText(args: unknown = {}, delivery: ArgumentDelivery = 'literal'): string {
  if (typeof args === 'string') return args;
  const named = typeof args === 'object' && args !== null && kindOf(args) === 'plain';
  return named && delivery === 'stringified' ? objectText(args, stringified) : literal(args);
}
