import * as onrecord from 'onrecord';
import {
  Decimal,
  getBooleanArgument,
  getDateTimeArgument,
  getDateTimeOffsetArgument,
  getDecimalArgument,
  getDoubleArgument,
  getGuidArgument,
  getInt32Argument,
  getInt64Argument,
  getSingleArgument,
  getStringArgument,
  getTimeSpanArgument,
  isArgumentSupplied,
  parseJson,
  Temporal,
} from 'onrecord';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { problems } from './fixtures/decoding.js';

const extractors = Object.entries(onrecord).filter(([name]) => /^get\w+Argument$/.test(name));
const refuses = (extract, code, ...values) => {
  for (const value of values)
    expect(
      problems(() => extract(value)),
      String(value),
    ).toEqual([code]);
};

describe('presence', () => {
  it('counts only null and undefined as not supplied', () => {
    expect([null, undefined, parseJson('null')].map(isArgumentSupplied)).toEqual([false, false, false]);
    for (const value of ['', 'null', 0, false, [], {}, 0n, parseJson('1.50')])
      expect(isArgumentSupplied(value)).toBe(true);
  });

  it('has all 17 extractors throw on null and undefined', () => {
    expect(extractors).toHaveLength(17);
    for (const [, extract] of extractors) refuses(extract, 'missing', null, undefined, parseJson('null'));
  });

  it('has every extractor but the string one refuse arrays and objects', () => {
    for (const [, extract] of extractors.filter(([name]) => name !== 'getStringArgument')) {
      refuses(extract, 'type', [1], {}, parseJson('[1]'), parseJson('{"toStringTag": "[object Decimal]"}'));
    }
  });

  it('returns a value that already has its type as it is', () => {
    const typed = [
      [getDecimalArgument, new Decimal('1.25')],
      [getDateTimeArgument, new Date(0)],
      [getDateTimeOffsetArgument, Temporal.ZonedDateTime.from('2027-05-03T09:15[Europe/Oslo]')],
      [getTimeSpanArgument, Temporal.Duration.from('P1M')],
      [getInt64Argument, 2n ** 60n],
      [getDoubleArgument, 2 ** 60],
      [getBooleanArgument, false],
      [getStringArgument, ' "x" '],
    ];
    for (const [extract, value] of typed) expect(extract(value)).toBe(value);
  });
});

describe('strings', () => {
  it('gives the source text of other JSON kinds', () => {
    for (const text of ['1.50', '1e3', '-0', '42', 'true', '[1, 2,3]', '{ "a": 9.0 }', '12345678901234567891']) {
      expect(getStringArgument(parseJson(text))).toBe(text);
      expect(getStringArgument(parseJson(`{"v": [ ${text} ]}`).v[0])).toBe(text);
    }
  });

  it('gives the JSON of a parsed value and the plain text of a typed one', () => {
    const values = [{ a: [1, 2n] }, 1.5, 2n ** 64n, new Decimal('1e30'), new Date(0), Temporal.Duration.from('PT1H')];
    expect(values.map(getStringArgument)).toEqual([
      '{"a":[1,"2"]}',
      '1.5',
      '18446744073709551616',
      `1${'0'.repeat(30)}`,
      '1970-01-01T00:00:00.000Z',
      'PT1H',
    ]);
  });

  it("gives any other object's own text", () => {
    class Sku {
      toString() {
        return 'B-7';
      }
    }
    expect(getStringArgument(new Sku())).toBe('B-7');
  });

  it('refuses a number that has lost digits, and a cycle', () => {
    refuses(getStringArgument, 'precision', 2 ** 60);
    const loop = {};
    loop.self = loop;
    refuses(getStringArgument, 'limit', loop);
  });
});

it('reads booleans from booleans and their names, and from nothing else', () => {
  expect([true, 'TRUE', ' false ', parseJson('false')].map(getBooleanArgument)).toEqual([true, true, false, false]);
  refuses(getBooleanArgument, 'type', 0, 1, '1', '0', 'yes', 'no', '', parseJson('1.0'));
});

describe('numbers', () => {
  it.each([
    ['Byte', 0n, 255n],
    ['SByte', -128n, 127n],
    ['Int16', -32768n, 32767n],
    ['UInt16', 0n, 65535n],
    ['Int32', -2147483648n, 2147483647n],
    ['UInt32', 0n, 4294967295n],
    ['Int64', -9223372036854775808n, 9223372036854775807n],
    ['UInt64', 0n, 18446744073709551615n],
  ])('reads %s up to its bounds, in every form, and no further', (name, min, max) => {
    const extract = new Map(extractors).get(`get${name}Argument`);
    const forms = (value) => [value, String(value), parseJson(String(value))];
    for (const bound of [min, max]) {
      for (const form of forms(bound)) expect(extract(form)).toBe(name.endsWith('64') ? bound : Number(bound));
    }
    refuses(extract, 'range', ...forms(min - 1n), ...forms(max + 1n));
    refuses(extract, 'type', 1.5, '0x10', '1,250', '1_0', '', true, Number.NaN, parseJson('1.0000000000000001'));
  });

  it('takes any decimal spelling of a whole number', () => {
    expect([parseJson('6.0'), '1e3', ' +7 ', -0, '007'].map(getInt32Argument)).toEqual([6, 1000, 7, 0, 7]);
  });

  it('refuses a 64-bit integer whose digits are already lost', () => {
    refuses(getInt64Argument, 'precision', 2 ** 53, parseJson('8.112345678901235e17'), '1e18');
    expect(getInt64Argument(2 ** 53 - 1)).toBe(2n ** 53n - 1n);
  });

  it('reads finite floats only', () => {
    expect([getDoubleArgument('2.5e-3'), getSingleArgument(3.14)]).toEqual([0.0025, Math.fround(3.14)]);
    for (const extract of [getDoubleArgument, getSingleArgument]) {
      refuses(extract, 'type', Number.NaN, Number.POSITIVE_INFINITY, 'NaN', '-Infinity', '1,5');
      refuses(extract, 'range', parseJson('1e999'));
    }
    refuses(getSingleArgument, 'range', 1e39);
  });

  it('keeps every digit of a decimal', () => {
    const digits = `0.${'123456789'.repeat(20)}`;
    for (const form of [digits, parseJson(digits)]) expect(String(getDecimalArgument(form))).toBe(digits);
    expect(String(getDecimalArgument(0.1).plus('1e30'))).toBe(`1${'0'.repeat(30)}.1`);
    expect(getDecimalArgument('-0.0').isNegative()).toBe(false);
    refuses(getDecimalArgument, 'precision', 0.1 + 0.2);
    refuses(getDecimalArgument, 'type', new Decimal(Number.NaN), '1,5');
    refuses(getDecimalArgument, 'limit', '1e999999999');
  });
});

it('reads a GUID in lower case, and never substitutes an empty one', () => {
  expect(getGuidArgument('3C9E71AA-20BD-0000-E1C2-5A6F09D4B7E8')).toBe('3c9e71aa-20bd-0000-e1c2-5a6f09d4b7e8');
  refuses(getGuidArgument, 'type', '', '3c9e71aa', 42, true);
});

describe('dates and durations', () => {
  it("takes a time with no offset as UTC, whatever the host's zone", () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    onTestFinished(() => vi.unstubAllEnvs());
    expect(new Date(0).getHours()).toBe(9);
    expect(getDateTimeArgument('2027-05-03T09:15').toISOString()).toBe('2027-05-03T09:15:00.000Z');
    expect(getDateTimeOffsetArgument('2027-05-03 09:15').offset).toBe('+00:00');
  });

  it.each([
    ['2027-05-03t09:15:00z', '2027-05-03T09:15:00.000Z'],
    ['2027-05-03T09:15:00.987654-00:30', '2027-05-03T09:45:00.987Z'],
    ['2027-05-03T09:15+0530', '2027-05-03T03:45:00.000Z'],
    ['20270503T091500+02', '2027-05-03T07:15:00.000Z'],
    ['2027-05-03T09:15[Europe/Oslo]', '2027-05-03T07:15:00.000Z'],
    ['0050-01-01', '0050-01-01T00:00:00.000Z'],
    ['2028-02-29', '2028-02-29T00:00:00.000Z'],
  ])('reads %s as the same moment for both date types', (text, moment) => {
    expect(getDateTimeArgument(text).toISOString()).toBe(moment);
    expect(getDateTimeOffsetArgument(text).epochMilliseconds).toBe(Date.parse(moment));
  });

  it('refuses days and times that do not exist, or exist twice', () => {
    const unreal = ['2027-02-29', '2027-13-01', '2027-01-00', '2027-01-01T24:00', '2027-01-01T10:00:60Z', '2027-05'];
    const zoned = ['2027-10-31T02:30[Europe/Oslo]', '2027-05-03T09:15+05:00[Europe/Oslo]'];
    for (const extract of [getDateTimeArgument, getDateTimeOffsetArgument]) {
      refuses(extract, 'type', ...unreal, ...zoned, 1735689600, new Date(Number.NaN));
    }
  });

  it('keeps the offset and the nanoseconds', () => {
    const value = getDateTimeOffsetArgument('2027-05-03T09:15:00.123456789-08:00');
    expect([value.offset, value.hour, value.nanosecond]).toEqual(['-08:00', 9, 789]);
  });

  it('reads durations in both notations', () => {
    const spans = ['01:30', '1.02:03:04', '-00:00:01.5', '36:00:00', 'PT1H30M', 'P1M', '-P2W'];
    expect(spans.map((text) => String(getTimeSpanArgument(text)))).toEqual([
      'PT1H30M',
      'P1DT2H3M4S',
      '-PT1.5S',
      'PT36H',
      'PT1H30M',
      'P1M',
      '-P2W',
    ]);
    refuses(getTimeSpanArgument, 'type', '5', 3600, '01:75', '1.24:00:00', 'P', `${'9'.repeat(40)}:00`);
  });
});
