import { Decimal as DecimalJs } from 'decimal.js';

/** An exact decimal number. */
export interface Decimal extends DecimalJs {}

/**
 * decimal.js with arithmetic to 100 significant digits and no exponent notation in its text.
 * It is a clone, so it neither follows nor changes the settings of an application's own decimal.js.
 */
export const Decimal: typeof DecimalJs = DecimalJs.clone({
  defaults: true,
  precision: 100,
  toExpNeg: -9e15,
  toExpPos: 9e15,
});
