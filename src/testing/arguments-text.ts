import { JsonNumber } from '../arguments/json/exact-json.js';
import { toPlainJson } from '../values/plain-json.js';
import { kindOf } from '../values/value-kind.js';

/** How a model sends arguments. `literal` is `{"id":7}`. `stringified` puts each one in a string: `{"id":"7"}`. */
export type ArgumentDelivery = 'literal' | 'stringified';

/** Throws a TypeError for a misspelled `delivery`, which would let a test pass without sending what it means to. */
export function checkDelivery(delivery: ArgumentDelivery = 'literal'): void {
  if (delivery !== 'literal' && delivery !== 'stringified')
    throw new TypeError(`\`delivery\` must be 'literal' or 'stringified', not ${JSON.stringify(delivery)}.`);
}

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

/** Arguments as a model would write them. A string is unchanged. A bigint or Decimal becomes a number with every digit. */
export function argumentsText(args: unknown = {}, delivery: ArgumentDelivery = 'literal'): string {
  if (typeof args === 'string') return args;
  const named = typeof args === 'object' && args !== null && kindOf(args) === 'plain';
  return named && delivery === 'stringified' ? objectText(args, stringified) : literal(args);
}
