import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addAmounts, atPricePerMillion, reaches } from './amounts.js';
import { Decimal } from './decimal.js';

const amount = fc.stringMatching(/^[0-9]{1,12}(\.[0-9]{1,25})?$/);

test('amounts are added, multiplied and compared as decimal.js does it at 100 digits', () => {
  fc.assert(
    fc.property(amount, amount, fc.maxSafeNat(), (a, b, count) => {
      expect(addAmounts(a, b)).toBe(new Decimal(a).plus(b).toFixed());
      expect(atPricePerMillion(count, a)).toBe(new Decimal(a).times(count).div(1e6).toFixed());
      expect([reaches(a, b), reaches(a, addAmounts(a, '0'))]).toEqual([new Decimal(a).gte(b), true]);
    }),
  );
});
