import { shape } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { createDecoder } from '../decoder.js';
import { parameter, problems } from '../fixtures/decoding.js';

const { raw } = String;
const anything = createDecoder({ type: 'object' });
const needsA = createDecoder({ type: 'object', required: ['a'] });

/** For each kind of slip: texts with what they are read as, and texts that come close and are refused. */
const SLIPS = {
  raw_control_character: {
    read: [
      ['{"a": "x\n\ty"}', 'x\n\ty'],
      ['{"a": "say \\"hi\\"\n"}', 'say "hi"\n'],
    ],
    refused: ['{"a": "x\ny\\tz"}', '{"a": "x\n", "b": "y\\n"}', '{"a": "x\nC:\\\\y"}', '{"a": "x,\n"b": "y"}'],
  },
  trailing_comma: {
    read: [
      ['{"a": [1, 2,\n],}', [1, 2]],
      ['{"a": ",}",}', ',}'],
    ],
    refused: ['{,}', '{"a": [,]}', '{"a": 1,,}', '{"a": [,1]}', '{"a":,}', '{"a": 1},', '{"a": 1,500}'],
  },
  unquoted_key: {
    read: [
      ['{a: {größe: 1, $b_2: 2, 7: 3}}', { größe: 1, $b_2: 2, 7: 3 }],
      ['{a: "b: c"}', 'b: c'],
    ],
    refused: ['{a: b}', '{a b: 1}', '{a-b: 1}', '{a = 1}', '{a}', '{True: 1}', '{07: 1}', '{a: 1, "a": 2}', '{a: NaN}'],
  },
  python_literal: {
    read: [
      [`{'a': [True, false, None, null]}`, [true, false, null, null]],
      [raw`{'a': 'it\'s \x1b\n'}`, "it's \x1b\n"],
      [raw`{'a': 'D:\\videos'}`, raw`D:\videos`],
      [`{"a": "True", "b": True}`, 'True'],
    ],
    refused: [
      ...[raw`{'a': 'C:\new\table'}`, raw`{'a': '\beta'}`, raw`{'a': 'x\0'}`, raw`{'a': '\a'}`, raw`{'a': '\d+'}`],
      ...[raw`{"a": "\x41"}`, raw`{"a": "it\'s"}`, raw`{"a": "C:\temp",}`],
      ...[`{'a': 'it's'}`, `{'a': 'x' 'y'}`, `{'a': (1)}`, `{'a': TRUE}`, `{'a': Nonesuch}`, `{'a': {1, 2}}`],
    ],
  },
  doubled_braces: {
    read: [['{{"a": {{"b": 1}}}}', { b: 1 }]],
    refused: ['{{"a": 1}', '{{"a": 1}, {"a": 2}}', '{{"a": 1}, "b": 2}', '{{"a": "{{name}}"}}', '{{{"a": 1}}}'],
  },
  extra_closer: {
    read: [
      ['{"a": [1]}]}', [1]],
      ['{"a": "}"} }', '}'],
    ],
    refused: ['{"a": [1]]}', '{"a": [1}', '{"a": {"b": 1}}, "c": 2}', '{"a": 1}}{"a": 2}', '{"a": 1})', '}{"a": 1}'],
  },
  end_token: {
    read: [
      ['{"a": "<|call|>"}<|call|>', '<|call|>'],
      ['{"a": 1}<｜tool▁call▁end｜>\n</function></tool_call>', 1],
    ],
    refused: [
      '<|call|>',
      '{"a": 1<|call|>',
      '{"a": 1}<|call',
      '{"a": 1}</div>',
      '{"a": 1}<|end|>No.',
      '{"a": 1}<tool_call>',
    ],
  },
  empty_object_prefix: {
    read: [['{ }\n{"a": {}}', {}]],
    refused: ['{}{}', '{}{}{"a": 1}', '{"a": 1}{}', '{},{"a": 1}', '{}[1]', '{"b": 1}{"a": 1}', '{}{"a": 1}{"a": 2}'],
  },
};

describe.each(Object.entries(SLIPS))('%s', (kind, { read, refused }) => {
  test.each(read)('%j is read, and the slip is noted', (text, a) => {
    const { value, coercions } = needsA.decode(text);
    expect([value.a, coercions]).toEqual([a, [{ path: '', kind }]]);
  });

  test.each(refused)('%j is refused', (text) => {
    expect(problems(() => anything.decode(text))).toEqual(['syntax']);
  });
});

test('what looks like a slip inside a string is left alone', () => {
  const sent = { a: `{b: 'c',}}<|call|>`, '{}{': 'None', path: 'C:\new\table' };
  expect(anything.decode(JSON.stringify(sent))).toEqual({ value: sent, coercions: [] });
});

test('loose text keeps every digit', () => {
  const { value } = parameter(shape.array(shape.int64()));
  expect(value('"[9007199254740993,]]</parameter>"')).toEqual([9007199254740993n]);
});

describe('"None"', () => {
  test.each([
    ['a number', { type: 'number' }],
    ['a list of numbers', { type: 'array', items: { type: 'number' } }],
    ['an enum', { enum: ['low', 'high'] }],
  ])('leaves out %s that is optional, and is refused for one that is required', (_, v) => {
    expect(createDecoder({ properties: { v } }).decode({ v: 'None' }).value).toEqual({});
    expect(parameter(v).problems('"None"')).toEqual(['v type']);
  });

  test.each([
    ['a string', shape.string(), 'None'],
    ['a string in a JSON Schema', { type: ['string', 'null'] }, 'None'],
    ['an enum that has it', shape.enum(['none', 'all']), 'none'],
    ['an enum in a JSON Schema that has it', { enum: ['none', 'all', null] }, 'none'],
  ])('is a value of %s', (_, type, value) => {
    expect(parameter(type['~shape'] ? shape.nullable(type) : type).value('"None"')).toBe(value);
  });

  test.each(['None', 'none', 'undefined', 'nil', 'NULL', '{}'])('and %j are no item of a list of strings', (text) => {
    expect(parameter(shape.optional(shape.array(shape.string()))).problems(`"${text}"`)).toEqual(['v type']);
  });

  test('is no reason to refuse a word that starts so, or an item that is sent in a list', () => {
    const { value } = parameter(shape.optional(shape.array(shape.string())));
    expect([value('"Nonesuch"'), value('["None"]')]).toEqual([['Nonesuch'], ['None']]);
  });
});
