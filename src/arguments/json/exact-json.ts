/** A JSON number that keeps its spelling, because a JavaScript number might not: `1.50`, `1e3`, `9007199254740993`. */
export class JsonNumber {
  /** The number as it was written. */
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  /** `JSON.stringify` can't write a number verbatim, so it gets the digits as a string. */
  toJSON(): string {
    return this.text;
  }
}

/** A number that travelled inside a string, where no parser on the way can have altered it. */
export class QuotedNumber extends JsonNumber {}

/** What `parseJson` gives: plain JSON, with a `JsonNumber` wherever a number's spelling matters. */
export type ExactJson = string | number | boolean | null | JsonNumber | ExactJson[] | { [key: string]: ExactJson };

/** An object of data, as opposed to an array or a typed value. */
export type DataObject = Record<string, unknown>;

/** Whether a value is an object of data. Values from outside go through `adopt` first, which gives them this form. */
export function isDataObject(value: unknown): value is DataObject {
  if (typeof value !== 'object' || value === null) return false;
  // The first test is the quick one; the second is for data with a key named `constructor`.
  return value.constructor === Object || Object.getPrototypeOf(value) === Object.prototype;
}

/** Whether a value is an array or an object of data. */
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
 * The source text of a parsed array or object. It sits in a private field of the container itself, which stays plain
 * data to everyone else; a WeakMap would do the same at several times the cost.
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
