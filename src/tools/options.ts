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
