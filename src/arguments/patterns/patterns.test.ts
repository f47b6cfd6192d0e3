import fc from 'fast-check';
import { shape } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { createDecoder } from '../decoder.js';
import { parameter, problems } from '../fixtures/decoding.js';
import { compilePattern, linearTest, nativePattern } from './compile-pattern.js';

const WORDS = '^(\\w+\\s?)*$';
// A backtracking engine would never finish with this text, so an answer is proof enough and no clock is needed.
const ALMOST = `${'a'.repeat(50_000)}!`;

describe('a pattern that makes a backtracking engine hang is answered', () => {
  const text = { type: 'string', pattern: WORDS };

  test.each([
    ['a JSON Schema', text],
    ['a shape', shape.string({ pattern: WORDS })],
    ['a union', { anyOf: [text, { type: 'null' }] }],
    // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema.
    ['a condition', { if: { type: 'string' }, then: text }],
    ['a negation', { not: { not: text } }],
    ['Unicode properties', { pattern: '^(\\p{L}+\\s?)*$' }],
    ['the older syntax', { pattern: '^([\\w\\_]+\\s?)*$' }],
    ['named groups and lazy counts', { pattern: '^(?<word>\\w+?\\s?)*?$' }],
    ['a count that no engine could write out', { pattern: '^(\\w+\\s?){1,100000000}$' }],
  ])('in %s', (_, type) => {
    const { value, problems } = parameter(type);
    expect(problems(JSON.stringify(ALMOST))).toHaveLength(1);
    expect(value('"two words"')).toBe('two words');
  });

  test.each([
    ['patternProperties', { patternProperties: { [WORDS]: true }, additionalProperties: false }],
    ['unevaluatedProperties', { patternProperties: { [WORDS]: true }, unevaluatedProperties: false }],
    ['propertyNames', { propertyNames: text }],
  ])('for the keys, in %s', (_, schema) => {
    const decoder = createDecoder(schema);
    expect(problems(() => decoder.decode({ [ALMOST]: 1 }))).toHaveLength(1);
    expect(decoder.decode({ 'two words': 1 }).value).toEqual({ 'two words': 1 });
  });
});

test.each([
  ['^(?=.*\\d)\\w+$', 'a1', 'ab'],
  ['^(?!\\.)[\\w.]+$', 'a.b', '.ab'],
  ['(?<=\\$)\\d', '$1', '1'],
  ['^(a|b)\\1$', 'aa', 'ab'],
  ['^(?<q>["\'])x\\k<q>$', '"x"', '"x\''],
])('%s is matched natively, and still enforced', (pattern, good, bad) => {
  expect(linearTest(pattern, true)).toBeUndefined();
  expect([good, bad].map(compilePattern(pattern))).toEqual([true, false]);
});

test.each([
  [0, 1000],
  [1, 1001],
  [1000, 3000],
  [1500, 1500],
  [2001, 4096],
  [0, 20_000],
])('a count from %i to %i holds exactly, though the engine counts to 1,000', (min, max) => {
  const pattern = `^.{${min},${max}}$`;
  const lengths = [min, max, min + 1000, max - 1000].flatMap((edge) => [edge - 1, edge, edge + 1]);
  for (const matches of [linearTest(pattern, true), compilePattern(pattern)]) {
    for (const length of lengths.filter((each) => each >= 0)) {
      expect(matches('a'.repeat(length)), String(length)).toBe(length >= min && length <= max);
    }
  }
});

test('the linear engine answers as JavaScript does', () => {
  const atom = fc.constantFrom(
    ...String.raw`a b é 😀 - . \. \s \S \w \W \d \n \0 \cJ \x61 \u00e9 \u{1F600} \ud83d \ud83d\ude00 \p{L} \P{Lu}`.split(
      ' ',
    ),
    ...String.raw`[ab] [^a] [^] [] [a-é] [\s\S] [\w-.] [😀😎] [[:alpha:]] [\b] \_ \- \8 \A \z \Q { ] a{,2}`.split(' '),
  );
  const count = fc.constantFrom('', '', '', '*', '+', '?', '*?', '{2}', '{0,2}', '{1,3}?', '{2,}', '{0}');
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc.array(tie('piece'), { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join('')),
    piece: fc.oneof(
      { maxDepth: 2 },
      fc.tuple(atom, count).map((parts) => parts.join('')),
      fc.constantFrom('^', '$', '|', '\\b'),
      fc.tuple(fc.constantFrom('(', '(?:'), tie('pattern'), fc.constant(')'), count).map((parts) => parts.join('')),
    ),
  }));
  const unit = fc.constantFrom(...'aabAé😀😎1_-.{]:z \n\r\b\0\u00a0\u2028\ufeff', '\ud83d', '\ude00');
  const texts = fc.array(fc.string({ unit, maxLength: 5 }), { minLength: 20, maxLength: 20 });
  const agrees = fc.property(pattern, fc.boolean(), texts, (inner, isWhole, each) => {
    const source = isWhole ? `^(?:${inner})$` : inner;
    const native = nativePattern(source);
    const expected = each.map((text) => native.test(text));
    expect(each.map(linearTest(source, native.unicode))).toEqual(expected);
    expect(each.map(compilePattern(source))).toEqual(expected);
  });
  fc.assert(agrees, { seed: 20270503, numRuns: 1000 });
});
