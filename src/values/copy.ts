import { hidesFields, reviveValue, saveValue } from './saved-value.js';
import { kindOf, MAX_DEPTH, type ObjectKind, put, tagOf } from './value-kind.js';

function refuseChange(): never {
  throw new TypeError('This value is part of a run record, which never changes. Make a copy of it first.');
}

// `Object.freeze` does not reach the inner state of a Date, Map or Set, so their setters are shadowed.
const SETTERS: Readonly<Partial<Record<ObjectKind, readonly string[]>>> = {
  date: Object.getOwnPropertyNames(Date.prototype).filter((name) => name.startsWith('set')),
  map: ['set', 'delete', 'clear'],
  set: ['add', 'delete', 'clear'],
};

function freeze(value: object, kind: ObjectKind): void {
  const setters = SETTERS[kind];
  if (setters) for (const name of setters) Object.defineProperty(value, name, { value: refuseChange });
  Object.freeze(value);
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/**
 * How many extra parts a mutable copy may create by duplicating shared objects, on top of ten times the value's own.
 */
const MAX_REPEATED_PARTS = 10_000;

/** An object whose copy is still empty, and the object that it was found in. */
interface Unfilled {
  readonly original: object;
  readonly copy: object;
  readonly kind: ObjectKind;
  readonly depth: number;
  readonly isRepeat: boolean;
  readonly parent: Unfilled | undefined;
}

/** Makes one deep copy. It works breadth first, because linked rows can form a chain that would overflow the stack. */
class Copier {
  /** Whether `apart` stopped, because the copies of shared objects multiplied. */
  gaveUp = false;
  /** `apart` copies a shared object once for each place where it appears. The other modes keep it shared. */
  readonly #mode: 'frozen' | 'shared' | 'apart';
  readonly #copies = new Map<object, object>();
  readonly #unfilled: Unfilled[] = [];
  #spareParts = MAX_REPEATED_PARTS;

  constructor(mode: 'frozen' | 'shared' | 'apart') {
    this.#mode = mode;
  }

  copyRoot<T>(value: T): T {
    const copy = this.#copy(value, undefined);
    // An array's iterator also visits what is added on the way.
    for (const next of this.#unfilled) {
      const parts = 1 + this.#fill(next);
      if (this.#mode === 'frozen') freeze(next.copy, next.kind);
      this.#spareParts += next.isRepeat ? -parts : 10 * parts;
      this.gaveUp = this.#spareParts < 0;
      if (this.gaveUp) break;
    }
    return copy as T;
  }

  #copy(value: unknown, parent: Unfilled | undefined): unknown {
    if (!isObject(value)) return value;
    const known = this.#copies.get(value);
    if (known) {
      if (this.#mode !== 'apart') return known;
      for (let above = parent; above; above = above.parent) if (above.original === value) return above.copy;
    }
    const depth = parent ? parent.depth + 1 : 0;
    if (depth > MAX_DEPTH) return value;
    const kind = kindOf(value);
    const copy = shellOf(value, kind);
    if (copy === value || kind === 'url' || kind === 'bytes') return copy;
    this.#copies.set(value, copy);
    this.#unfilled.push({ original: value, copy, kind, depth, isRepeat: known !== undefined, parent });
    return copy;
  }

  /**
   * Copies `toJSON` and the non-enumerable fields that it may read. Otherwise the copy would show what the original
   * hides.
   */
  #keepHidden(next: Unfilled): void {
    const { original, copy } = next;
    for (const key of ['toJSON', ...Reflect.ownKeys(original)]) {
      if (Object.hasOwn(copy, key)) continue;
      const value = this.#copy(Reflect.get(original, key), next);
      Object.defineProperty(copy, key, { value, writable: true, configurable: true });
    }
  }

  /** Copies the parts of an object, and gives their number. */
  #fill(next: Unfilled): number {
    const { original, copy, kind } = next;
    switch (kind) {
      case 'array': {
        const items = copy as unknown[];
        for (let index = 0; index < items.length; index++)
          if (isObject(items[index])) items[index] = this.#copy(items[index], next);
        return items.length;
      }
      case 'plain': {
        const keys = Object.keys(original);
        for (const key of keys) {
          const part = (original as Record<string, unknown>)[key];
          put(copy as Record<string, unknown>, key, typeof part === 'object' ? this.#copy(part, next) : part);
        }
        if (hidesFields(original)) this.#keepHidden(next);
        return keys.length;
      }
      case 'map': {
        const entries = copy as Map<unknown, unknown>;
        for (const [key, item] of original as Map<unknown, unknown>)
          entries.set(this.#copy(key, next), this.#copy(item, next));
        return entries.size;
      }
      case 'set': {
        const members = copy as Set<unknown>;
        for (const item of original as Set<unknown>) members.add(this.#copy(item, next));
        return members.size;
      }
      default:
        return 0;
    }
  }
}

/** Returns the start of a copy, whose parts `#fill` copies later. */
function shellOf(value: object, kind: ObjectKind): object {
  switch (kind) {
    case 'array':
      return (value as unknown[]).slice();
    case 'plain':
      return {};
    case 'map':
      return new Map();
    case 'set':
      return new Set();
    case 'date':
      return new Date((value as Date).getTime());
    case 'url':
      return new URL((value as URL).href);
    case 'bytes':
      return tagOf(value) === 'Uint8Array' ? Uint8Array.prototype.slice.call(value) : structuredClone(value);
    default:
      // Decimal and Temporal values are immutable, and an instance of someone else's class can't be copied faithfully.
      return value;
  }
}

/**
 * Returns a deeply frozen copy for the record. Shared parts stay shared. Unlike `structuredClone`, it keeps types such
 * as `Decimal`.
 */
export function frozenCopy<T>(value: T): T {
  return isObject(value) ? new Copier('frozen').copyRoot(value) : value;
}

/**
 * Like `frozenCopy`, but never throws. If reading a part throws, it returns the value as a saved record would have it.
 */
export function copyForRecord(value: unknown): unknown {
  try {
    return frozenCopy(value);
  } catch {
    return frozenCopy(reviveValue(saveValue(value)));
  }
}

/**
 * Returns a deep copy that may be changed, even of a frozen value. An object that appears in two places is copied
 * twice, so that changing one copy does not change the other. If that would make the copy far too large, it stays
 * shared.
 */
export function mutableCopy<T>(value: T): T {
  const copier = new Copier('apart');
  const copy = copier.copyRoot(value);
  return copier.gaveUp ? new Copier('shared').copyRoot(value) : copy;
}

/** A deep copy of a value that is known to be plain JSON, such as a sealed message. */
export function copyJson<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyJson) as T;
  const fields: Record<string, unknown> = {};
  for (const key in value) {
    const part = value[key];
    if (Object.hasOwn(value, key)) put(fields, key, typeof part === 'object' ? copyJson(part) : part);
  }
  return fields as T;
}

/** Freezes plain JSON in place, all the way down. */
export function deepFreeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) for (let index = 0; index < value.length; index++) deepFreeze(value[index]);
  else for (const key in value) if (typeof value[key] === 'object') deepFreeze(value[key]);
  return Object.freeze(value);
}
