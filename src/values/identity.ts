import { frozenCopy } from './copy.js';
import type { JsonValue } from './json-value.js';
import { toPlainJson } from './plain-json.js';
import { reviveValue, saveValue } from './saved-value.js';
import { kindOf } from './value-kind.js';

function write(json: JsonValue): string {
  if (typeof json !== 'object' || json === null) return JSON.stringify(json);
  if (Array.isArray(json)) return `[${json.map(write).join()}]`;
  const fields = Object.keys(json).sort();
  return `{${fields.map((key) => `${JSON.stringify(key)}:${write(json[key] as JsonValue)}`).join()}}`;
}

/**
 * Returns a string that is the same for equal arguments, whatever their key order, and also after saving and reviving.
 */
export function identityOf(args: unknown): string {
  return write(toPlainJson(args));
}

/** Like `identityOf`, but a value must have the same type too: a `Date` is not its text. */
export function typedIdentityOf(args: unknown): string {
  return write(saveValue(frozenCopy(reviveValue(saveValue(args)))));
}

/** The SHA-256 of a value's identity, in hex. */
export function digestOf(value: unknown, length: number): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  return hash.update(identityOf(value)).digest('hex').slice(0, length);
}

/** Whether a value may hold more than its identity shows, as a function or an instance with private fields does. */
export function isOpaque(value: unknown, seen = new Set<unknown>()): boolean {
  if (typeof value !== 'object') return typeof value === 'function' || typeof value === 'symbol';
  if (value === null || seen.has(value)) return false;
  seen.add(value);
  const kind = kindOf(value);
  if (kind === 'map' || kind === 'set') return isOpaque([...(value as Iterable<unknown>)], seen);
  if (kind === 'plain' || kind === 'array') return Object.values(value).some((part) => isOpaque(part, seen));
  return kind === 'instance' || kind === 'error';
}
