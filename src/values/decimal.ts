import { Decimal as DecimalJs } from 'decimal.js';

/**
 * An exact decimal number, for money and the like. Use it as a parameter's type to get every digit that the model sent.
 */
export interface Decimal extends DecimalJs {}

/**
 * The decimal.js class, set to calculate with 100 significant digits and to print without exponents. It is a clone, so
 * its settings are independent of your application's own decimal.js.
 */
export const Decimal: typeof DecimalJs = DecimalJs.clone({
  defaults: true,
  precision: 100,
  toExpNeg: -9e15,
  toExpPos: 9e15,
});
