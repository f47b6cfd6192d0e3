import { foldName } from '../../values/nearest.js';

/** The keys that a type declares for an object, over all its alternatives. */
export class DeclaredKeys {
  readonly #folded: ReadonlySet<string>;
  readonly #matchesPattern: (key: string) => boolean;

  constructor(names: readonly string[], matchesPattern: (key: string) => boolean = () => false) {
    this.#folded = new Set(names.map(foldName));
    this.#matchesPattern = matchesPattern;
  }

  /** Whether no key is declared by name. */
  get isEmpty(): boolean {
    return this.#folded.size === 0;
  }

  /** Whether a sent key is a declared key, a misspelling of a declared key, or a path into one, such as `a.b`. */
  claims(key: string): boolean {
    if (this.#matchesPattern(key)) return true;
    return (
      key.length <= 256 && [key, key.split(/[.[]/, 1)[0] as string].some((name) => this.#folded.has(foldName(name)))
    );
  }
}
