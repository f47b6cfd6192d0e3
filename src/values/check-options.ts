import { nearest } from './nearest.js';

function check(name: string, value: number | undefined, holds: boolean, expected: string): void {
  if (value !== undefined && (typeof value !== 'number' || !holds)) {
    throw new RangeError(`${name} must be ${expected}, and is ${JSON.stringify(String(value))}.`);
  }
}

/** Throws unless an option is absent or above zero. */
export function requirePositive(name: string, value: number | undefined): void {
  check(name, value, (value as number) > 0, 'a number above 0');
}

/** Throws unless an option is absent, a whole number from `least` up, or Infinity. */
export function requireCount(name: string, value: number | undefined, least: number): void {
  const holds = Math.floor(value as number) === value && (value as number) >= least;
  check(name, value, holds, `a whole number from ${least} up, or Infinity`);
}

/** Throws for an option that is not among those known, since a misspelled guard would otherwise be silently off. */
export function requireKnownOptions(what: string, options: object, known: readonly string[]): void {
  for (const key in options) {
    if (known.includes(key)) continue;
    const close = nearest(key, known);
    throw new TypeError(
      `${what} has no option "${key}". ${close ? `Did you mean "${close}"?` : `It takes ${known.join(', ')}.`}`,
    );
  }
}
