// Sums of money as plain decimal text. The arithmetic is on bigints, so no setting of decimal.js can round one.

/** Whether a value is an amount: a string of digits with an optional fraction, and no sign or exponent. */
function isAmount(value: unknown): value is string {
  return typeof value === 'string' && /^\d+(?:\.\d+)?$/.test(value);
}

function placesOf(amount: string): number {
  const point = amount.indexOf('.');
  return point < 0 ? 0 : amount.length - point - 1;
}

function unitsOf(amount: string, places: number): bigint {
  return BigInt(amount.replace('.', '') + '0'.repeat(places - placesOf(amount)));
}

function amountOf(units: bigint, places: number): string {
  const digits = String(units).padStart(places + 1, '0');
  const point = digits.length - places;
  const fraction = digits.slice(point).replace(/0+$/, '');
  return fraction ? `${digits.slice(0, point)}.${fraction}` : digits.slice(0, point);
}

/** The sum of two amounts, with no needless zeros. */
export function addAmounts(a: string, b: string): string {
  return sumAmounts([a, b]);
}

/** The sum of any number of amounts. */
export function sumAmounts(amounts: readonly string[]): string {
  const places = amounts.reduce((most, amount) => Math.max(most, placesOf(amount)), 0);
  return amountOf(
    amounts.reduce((sum, amount) => sum + unitsOf(amount, places), 0n),
    places,
  );
}

/** The cost of `count` tokens, given the price of a million. */
export function atPricePerMillion(count: number, price: string): string {
  const places = placesOf(price);
  return amountOf(BigInt(count) * unitsOf(price, places), places + 6);
}

/** Whether an amount is as large as a limit, or larger. */
export function reaches(amount: string, limit: string): boolean {
  const places = Math.max(placesOf(amount), placesOf(limit));
  return unitsOf(amount, places) >= unitsOf(limit, places);
}

/** Returns an error message if an option is not a valid amount, and otherwise undefined. */
export function whyNoAmount(name: string, value: unknown): string | undefined {
  if (isAmount(value)) return undefined;
  const rule = `${name} must be a decimal string from '0' up, such as '0.25'`;
  if (typeof value === 'number')
    return `${rule}, and is the number ${value}. A number can't hold every decimal exactly.`;
  const given = typeof value === 'string' || value === null ? JSON.stringify(value) : `of the type ${typeof value}`;
  return `${rule}, and is ${value === undefined ? 'missing' : given}.`;
}
