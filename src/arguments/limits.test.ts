import { shape as s } from 'onrecord';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createDecoder } from './decoder.js';
import { parameter, problems, refusal } from './fixtures/decoding.js';
import { Reading } from './readers/reading.js';

const nested = (depth, leaf = '') => `${'['.repeat(depth)}${leaf}${']'.repeat(depth)}`;

it('refuses text past 16 MiB, counted in bytes', () => {
  const text = parameter(s.string());
  expect(text.problems(`"${'é'.repeat(8 * 2 ** 20)}"`)).toEqual(['limit']);
  expect(text.value(`"${'e'.repeat(8 * 2 ** 20)}"`)).toHaveLength(8 * 2 ** 20);
});

it('refuses nesting past 128 levels: in text, in quotes and already parsed', () => {
  const anything = parameter(s.unknown());
  expect(anything.value(nested(127))).toHaveLength(1);
  expect(anything.problems(nested(128))).toEqual(['limit']);
  expect(problems(() => anything.decoder.decode({ v: JSON.parse(nested(128)) }))).toEqual(['limit']);
  expect(parameter(s.array(s.unknown())).problems(`"${nested(128)}"`)).toEqual(['v limit']);
});

it('refuses a number past 1,000 digits or that exponent, bare or quoted', () => {
  const big = parameter(s.bigint());
  expect(big.value('9'.repeat(1000))).toBe(10n ** 1000n - 1n);
  for (const json of ['9'.repeat(1001), '1e999999999', '1e-1001']) {
    expect([big.problems(json), big.problems(`"${json}"`)]).toEqual([['limit'], ['v limit']]);
  }
});

it('holds the same rules in a large text', () => {
  const [padding, numbers] = ['1,'.repeat(40_000), parameter(s.array(s.int()))];
  expect(numbers.value(`[${padding}2.0]`).at(-1)).toBe(2);
  expect(numbers.problems(`[${padding}1.0000000000000001]`)).toEqual(['v[40000] type']);
  for (const last of ['1e1001', '9'.repeat(1001), nested(127)])
    expect(numbers.problems(`[1.0,${padding}${last}]`)).toEqual(['limit']);
  const brackets = '['.repeat(40_000);
  expect(parameter(s.array(s.string())).value(`"['${brackets}']"`)).toEqual([brackets]);
});

it('unwraps a value quoted four times over, and no more', () => {
  const quote = (text, times) => (times === 0 ? text : quote(JSON.stringify(text), times - 1));
  const list = parameter(s.array(s.int()));
  expect([list.value(quote('[1]', 4)), list.decoder.decode(quote('{"v": [1]}', 4)).value.v]).toEqual([[1], [1]]);
  for (const times of [5, 15]) {
    expect(list.problems(quote('[1]', times))).toEqual(['v limit']);
    expect(problems(() => list.decoder.decode(quote('{"v": [1]}', times)))).toEqual(['limit']);
  }
});

it('has adjustable limits, and still refuses when a raised depth overruns the stack', () => {
  const small = parameter(s.unknown(), { limits: { maxBytes: 20, maxDepth: 2, maxDigits: 3 } });
  for (const json of [`"${'x'.repeat(20)}"`, '[[]]', '1234']) expect(small.problems(json)).toEqual(['limit']);
  const deep = parameter(s.unknown(), { limits: { maxDepth: 1e6 } });
  expect(deep.value(nested(500))).toHaveLength(1);
  expect(deep.problems(nested(200_000))).toEqual(['limit']);
});

it('keeps the message short however large the input', () => {
  const long = 'x'.repeat(100_000);
  const { decoder } = parameter(s.array(s.enum(Array.from({ length: 5000 }, (_, index) => `member${index}`))));
  for (const input of [{ v: [long] }, { [long]: 1 }, { v: Array(100_000).fill('no') }, { v: [{ [long]: [long] }] }]) {
    const { message, issues } = refusal(() => decoder.decode(JSON.stringify(input)));
    expect(message.length).toBeLessThan(1100);
    expect(issues.length).toBeLessThanOrEqual(1000);
  }
});

const link = s.lazy('Chain', () => chain);
const chain = s.union([
  s.object({ next: s.optional(link), a: s.int() }),
  s.object({ next: s.optional(link), b: s.int() }),
]);
const side = (key) => ({ type: 'object', properties: { next: { $ref: '#' } }, required: [key] });

it.each([
  ['a shape', chain],
  ['anyOf', { anyOf: [side('a'), side('b')] }],
  ['oneOf', { oneOf: [side('a'), side('b')] }],
  ['allOf', { allOf: [side('b'), side('b')] }],
])('does ten times the work for ten times the depth of members that share a part, in %s', (_, schema) => {
  const attempt = vi.spyOn(Reading.prototype, 'attempt');
  onTestFinished(() => attempt.mockRestore());
  const decoder = createDecoder(schema);
  const work = (depth, leaf) => {
    attempt.mockClear();
    const text = `${'{"next":'.repeat(depth)}${leaf}${',"b":1}'.repeat(depth)}`;
    if (leaf === 'true') refusal(() => decoder.decode(text));
    else decoder.decode(text);
    return attempt.mock.calls.length;
  };
  for (const leaf of ['{"b":1}', '"{\\"b\\":1}"', 'true']) expect(work(120, leaf) / work(12, leaf)).toBeLessThan(12);
});
