import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceSpans, tokensIn, valueAt } from './json-tokens.js';

test('a value ends where JSON.stringify ended it, whatever follows', () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: fc.constantFrom(...'"\'\\[]{},: a\n') }), (json) => {
      expect(valueAt(`[0, ${json},"]"]`, 2)).toEqual({ start: 4, end: 4 + json.length });
    }),
  );
});

test.each([
  [`{'a': ['}', "it's"]} rest`, `{'a': ['}', "it's"]}`],
  ['http://a:b@c, rest', 'http://a:b@c'],
  ['{"a": [1, "cut', '{"a": [1, "cut'],
  [' ]', ''],
  [' ', ''],
])('the first value in %j is %j', (text, value) => {
  const { start, end } = valueAt(text, 0);
  expect(text.slice(start, end)).toBe(value);
});

test('a string is one token, and one that is cut off says so and leaves out half an escape', () => {
  expect([...tokensIn(String.raw`it's "1\\" 2 "3\"\ `.trim(), /"|\d/g)]).toEqual([
    { text: String.raw`"1\\"`, start: 5, end: 10, isCutOff: false },
    { text: '2', start: 11, end: 12, isCutOff: false },
    { text: String.raw`"3\"`, start: 13, end: 17, isCutOff: true },
  ]);
});

test('a replacement may scan with the same pattern', () => {
  const pattern = /"|\d/g;
  const doubled = (text) =>
    replaceSpans(text, tokensIn(text, pattern), (token) =>
      token.text[0] === '"' ? doubled(token.text.slice(1, -1)) : String(token.text * 2),
    );
  expect(doubled('1 "2 3" 4')).toBe('2 4 6 8');
});

test.each([
  ['escapes', () => JSON.stringify('\n'.repeat(5e6))],
  ['nesting', () => '['.repeat(5e5) + ']'.repeat(5e5)],
])('a value that is all %s does not overflow the stack', (_, make) => {
  const text = make();
  expect(valueAt(`${text},1`, 0)).toEqual({ start: 0, end: text.length });
});
