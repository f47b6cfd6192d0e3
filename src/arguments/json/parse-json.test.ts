import { ArgumentError, JsonNumber, parseJson } from 'onrecord';
import { expect, it, vi } from 'vitest';
import { problems } from '../fixtures/decoding.js';
import { replayableInput } from '../replayable-input.js';

it('gives plain data, and keeps the spelling of a number where it matters', () => {
  expect(parseJson('{"a": [1, -2.5, "x\\n", null, true]}')).toStrictEqual({ a: [1, -2.5, 'x\n', null, true] });
  for (const text of ['1.50', '1e3', '-0', '0.0000001', '9007199254740993']) {
    expect(parseJson(text)).toStrictEqual(new JsonNumber(text));
  }
});

it('refuses a key that comes twice, unless the values are equal', () => {
  expect(problems(() => parseJson('{"a": 1, "\\u0061": 2}'))).toEqual(['syntax']);
  expect(problems(() => parseJson('{"a": 9007199254740992, "a": 9007199254740993}'))).toEqual(['syntax']);
  expect(parseJson('{"a": [1], "a": [1.0]}')).toEqual({ a: [1] });
});

it('keeps __proto__ as data', () => {
  const value = parseJson('{"__proto__": {"admin": true}}');
  expect([Object.keys(value), value.admin]).toEqual([['__proto__'], undefined]);
});

it.each(['', '01', '1.', '+1', '[1,]', "{'a': 1}", '"\t"', '"\\x41"', 'True', '{} {}', '\ufeff{}'])(
  'refuses %j, as JSON.parse does',
  (text) => {
    expect(problems(() => parseJson(text))).toEqual(['syntax']);
  },
);

it('throws an error that another copy of the package recognises', async () => {
  vi.resetModules();
  const copy = await import('../argument-error.js');
  expect(copy.ArgumentError).not.toBe(ArgumentError);
  expect(() => parseJson('{')).toThrow(copy.ArgumentError);
  expect(new Error('other') instanceof copy.ArgumentError).toBe(false);
});

it.each([
  ['{"a": 1}', { a: 1 }],
  ['{"id": 9007199254740993, "price": 1.50, "huge": 1e999}', { id: '9007199254740993', price: 1.5, huge: '1e999' }],
  ['```json\n{"a": [1]}\n```', { a: [1] }],
  ['"{\\"a\\": 1}"', { a: 1 }],
  ["{'a': True}", { a: true }],
  ['{"a": 1', {}],
  ['[1]', {}],
  ['', {}],
])('replays %j in the history as a plain object', (text, expected) => {
  expect(replayableInput(text)).toStrictEqual(expected);
});
