/**
 * A number from `parseJson` that keeps its original text. It is used where a JavaScript number might lose digits or
 * change the spelling, as for `1.50`, `1e3` and `9007199254740993`. Pass it to an extractor such as `getInt64Argument`.
 */
export class JsonNumber {
  /** The number as it was written. */
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  /** Returns `text`. */
  toString(): string {
    return this.text;
  }

  /** Returns `text`. `JSON.stringify` therefore writes a string, since it can't write a number's exact digits. */
  toJSON(): string {
    return this.text;
  }
}

/** A number that arrived inside a string, so no parser on the way can have rounded it. */
export class QuotedNumber extends JsonNumber {}

/** What `parseJson` returns: plain JSON, with a `JsonNumber` wherever a number's spelling matters. */
export type ExactJson = string | number | boolean | null | JsonNumber | ExactJson[] | { [key: string]: ExactJson };

/** A plain object, as opposed to an array or a typed value such as a `Date`. */
export type DataObject = Record<string, unknown>;

/** Whether a value is a plain object. `adopt` converts objects from outside to this form first. */
export function isDataObject(value: unknown): value is DataObject {
  if (typeof value !== 'object' || value === null) return false;
  // The first test is the quick one; the second is for data with a key named `constructor`.
  return value.constructor === Object || Object.getPrototypeOf(value) === Object.prototype;
}

/** Whether a value is an array or a plain object. */
export function isContainer(value: unknown): value is DataObject | unknown[] {
  return Array.isArray(value) || isDataObject(value);
}

/** Sets an own property, also one named `__proto__`. */
export function setOwn(object: DataObject, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A new array or object with each part mapped. Parts of an object that map to undefined are left out. */
export function mapParts(container: object, map: (part: unknown) => unknown): DataObject | unknown[] {
  if (Array.isArray(container)) return Array.from(container, (item) => map(item));
  const copy: DataObject = {};
  for (const [key, part] of Object.entries(container)) {
    const mapped = part === undefined ? undefined : map(part);
    if (mapped !== undefined) setOwn(copy, key, mapped);
  }
  return copy;
}

class Host {
  constructor(target: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is how a subclass puts its private field on `target`.
    return target;
  }
}

/**
 * Keeps the source text of a parsed array or object. The text is stored in a private field on the container itself, so
 * the container still looks like plain data. A WeakMap would do the same at several times the cost.
 */
export class Source extends Host {
  readonly #text: string;

  private constructor(container: object, text: string) {
    super(container);
    this.#text = text;
  }

  /** Remembers where a new container came from. */
  static attach<T extends object>(container: T, text: string): T {
    new Source(container, text);
    return container;
  }

  /** The text that a container was parsed from, if `parseJson` made it. */
  static of(container: object): string | undefined {
    return #text in container ? container.#text : undefined;
  }
}
