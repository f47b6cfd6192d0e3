import { kindOf, MAX_DEPTH, put, tagOf } from './value-kind.js';

function refuseChange(): never {
  throw new TypeError('This value is part of a run record, which never changes. Make a copy of it first.');
}

const DATE_SETTERS = Object.getOwnPropertyNames(Date.prototype).filter((name) => name.startsWith('set'));

// `Object.freeze` does not reach the inner state of a Date, Map or Set, so their setters are shadowed.
function lock(value: object, setters: readonly string[]): void {
  for (const name of setters) Object.defineProperty(value, name, { value: refuseChange });
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** One deep copy. */
class Copier {
  readonly #frozen: boolean;
  /** The containers being copied, each followed by its copy, so that a cycle closes on the copy. */
  readonly #open: object[] = [];

  constructor(frozen: boolean) {
    this.#frozen = frozen;
  }

  copy(value: unknown): unknown {
    if (!isObject(value)) return value;
    const open = this.#open;
    const cycle = open.indexOf(value);
    if (cycle >= 0) return open[cycle + 1];
    if (open.length > 2 * MAX_DEPTH) return value;
    switch (kindOf(value)) {
      case 'array': {
        const items = this.#enter(value, (value as unknown[]).slice());
        for (let index = 0; index < items.length; index++)
          if (isObject(items[index])) items[index] = this.copy(items[index]);
        return this.#leave(items);
      }
      case 'plain': {
        const fields = this.#enter<Record<string, unknown>>(value, {});
        for (const key of Object.keys(value)) put(fields, key, this.copy((value as Record<string, unknown>)[key]));
        return this.#leave(fields);
      }
      case 'map': {
        const entries = this.#enter(value, new Map<unknown, unknown>());
        for (const [key, item] of value as Map<unknown, unknown>) entries.set(this.copy(key), this.copy(item));
        return this.#leave(entries, ['set', 'delete', 'clear']);
      }
      case 'set': {
        const members = this.#enter(value, new Set<unknown>());
        for (const item of value as Set<unknown>) members.add(this.copy(item));
        return this.#leave(members, ['add', 'delete', 'clear']);
      }
      case 'date':
        return this.#leave(this.#enter(value, new Date((value as Date).getTime())), DATE_SETTERS);
      case 'url':
        return new URL((value as URL).href);
      case 'bytes':
        return tagOf(value) === 'Uint8Array' ? Uint8Array.prototype.slice.call(value) : structuredClone(value);
      default:
        // Decimal and Temporal values are immutable, and an instance of someone else's class can't be copied faithfully.
        return value;
    }
  }

  #enter<T extends object>(original: object, copy: T): T {
    this.#open.push(original, copy);
    return copy;
  }

  #leave(copy: object, setters?: readonly string[]): object {
    this.#open.pop();
    this.#open.pop();
    if (!this.#frozen) return copy;
    if (setters) lock(copy, setters);
    return Object.freeze(copy);
  }
}

/** A deep copy for the record, frozen throughout. It keeps the types that `structuredClone` would break. */
export function frozenCopy<T>(value: T): T {
  return new Copier(true).copy(value) as T;
}

/** A deep copy that its receiver may change, also of a frozen value. */
export function mutableCopy<T>(value: T): T {
  return new Copier(false).copy(value) as T;
}

/** A deep copy of a value that is known to be plain JSON, such as a sealed message. */
export function copyJson<T>(value: T): T {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.map(copyJson) as T;
  const fields = { ...value };
  for (const key in fields) if (isObject(fields[key])) fields[key] = copyJson(fields[key]);
  return fields;
}

/** Freezes plain JSON in place, all the way down. */
export function deepFreeze<T>(value: T): T {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) for (const item of value) deepFreeze(item);
  else for (const key in value) if (isObject(value[key])) deepFreeze(value[key]);
  return Object.freeze(value);
}
