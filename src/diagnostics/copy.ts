import { kindOf, MAX_DEPTH, put, tagOf } from './value-kind.js';

function refuseChange(): never {
  throw new TypeError('This value is part of a run record, which never changes. Make a copy of it first.');
}

const DATE_SETTERS = Object.getOwnPropertyNames(Date.prototype).filter((name) => name.startsWith('set'));

// `Object.freeze` does not reach the inner state of a Date, Map or Set, so their setters are shadowed.
function lock(value: object, setters: readonly string[]): void {
  for (const name of setters) Object.defineProperty(value, name, { value: refuseChange });
}

function copy(value: unknown, frozen: boolean, depth: number, seen: Map<object, unknown> | undefined): unknown {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return value;
  const known = seen?.get(value);
  if (known) return known;
  const child = (item: unknown): unknown => {
    if (typeof item !== 'object' || item === null) return item;
    seen ??= new Map([[value, result]]);
    return copy(item, frozen, depth + 1, seen);
  };
  const start = <T extends object>(empty: T): T => {
    result = empty;
    seen?.set(value, empty);
    return empty;
  };
  let result: object = value;

  switch (kindOf(value)) {
    case 'array': {
      const items = start<unknown[]>([]);
      for (const item of value as unknown[]) items.push(child(item));
      break;
    }
    case 'plain': {
      const fields = start<Record<string, unknown>>({});
      for (const key of Object.keys(value)) put(fields, key, child((value as Record<string, unknown>)[key]));
      break;
    }
    case 'map': {
      const entries = start(new Map<unknown, unknown>());
      for (const [key, item] of value as Map<unknown, unknown>) entries.set(child(key), child(item));
      if (frozen) lock(entries, ['set', 'delete', 'clear']);
      break;
    }
    case 'set': {
      const members = start(new Set<unknown>());
      for (const item of value as Set<unknown>) members.add(child(item));
      if (frozen) lock(members, ['add', 'delete', 'clear']);
      break;
    }
    case 'date':
      start(new Date((value as Date).getTime()));
      if (frozen) lock(result, DATE_SETTERS);
      break;
    case 'url':
      return new URL((value as URL).href);
    case 'bytes':
      return tagOf(value) === 'Uint8Array' ? Uint8Array.prototype.slice.call(value) : structuredClone(value);
    default:
      // Decimal and Temporal values are immutable, and an instance of someone else's class can't be copied faithfully.
      return value;
  }
  return frozen ? Object.freeze(result) : result;
}

/** A deep copy for the record, frozen throughout. It keeps the types that `structuredClone` would break. */
export function frozenCopy<T>(value: T): T {
  return copy(value, true, 0, undefined) as T;
}

/** A deep copy that its receiver may change, also of a frozen value. */
export function mutableCopy<T>(value: T): T {
  return copy(value, false, 0, undefined) as T;
}

/** Freezes plain JSON in place, all the way down. */
export function deepFreeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) for (const item of value) deepFreeze(item);
  else for (const key in value) deepFreeze(value[key]);
  return Object.freeze(value);
}
