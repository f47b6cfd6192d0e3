import { parseJson } from 'onrecord';
import { describe, expect, it } from 'vitest';
import { createDecoder } from '../decoder.js';
import { parameter, problems, quoted } from '../fixtures/decoding.js';
import { createTextUnwrapper } from '../unwrap-text.js';

const search = createDecoder({
  type: 'object',
  properties: {
    term: { type: 'string', minLength: 1 },
    pageSize: { type: 'integer', default: 10, maximum: 50 },
    tags: { type: 'array', items: { enum: ['new', 'used'] } },
    owner: { type: ['integer', 'null'] },
  },
  required: ['term'],
});

describe('a JSON Schema', () => {
  it('passes valid input unchanged, with no defaults filled in', () => {
    const input = { term: '[1]', owner: null, other: { any: '1' } };
    expect(search.decode(JSON.stringify(input))).toStrictEqual({ value: input, coercions: [] });
  });

  it('gets the same unwrapping and presence rules as a shape', () => {
    const { value } = search.decode('{"term": 1.50, "pageSize": " +05", "tags": "NEW", "owner": "null"}');
    expect(value).toStrictEqual({ term: '1.50', pageSize: 5, tags: ['new'], owner: null });
    expect(search.decode('{"term": "a", "pageSize": "", "tags": null}').value).toStrictEqual({ term: 'a' });
    expect(search.nullDiffersFromAbsent).toBe(true);
  });

  it('lists every problem', () => {
    expect(problems(() => search.decode('{"pageSize": "99", "tags": [1], "owner": false}'))).toEqual([
      'pageSize range',
      'tags[0] type',
      'owner type',
      'term missing',
    ]);
  });

  it('refuses a valid input that would lose digits or meaning', () => {
    expect(problems(() => search.decode('{"term": "a", "id": 9007199254740993}'))).toEqual(['id precision']);
    expect(problems(() => search.decode('{"term": "a", "page_size": 5}'))).toEqual(['page_size unknown_key']);
    expect(search.decode('{"term": "a", "Term": 1}').value).toEqual({ term: 'a', Term: 1 });
  });

  it('unwraps through allOf, and then holds the value to every part', () => {
    const both = parameter({
      allOf: [{ properties: { a: { type: 'integer' } } }, { properties: { b: { type: 'boolean' } } }],
    });
    expect(both.value('{"a": "1", "b": "true"}')).toEqual({ a: 1, b: true });
    expect(parameter({ allOf: [{ maximum: 3 }, { type: 'integer' }] }).problems('"5"')).toEqual(['v range']);
    expect(parameter({ allOf: [{ type: 'string' }, { type: 'integer' }] }).problems('"5"')).toEqual(['v type']);
    expect(parameter({ oneOf: [{ type: 'integer' }, { type: 'number' }] }).problems('"5"')).toEqual(['v type']);
  });

  it.each([
    [{ type: 'integer', not: { const: 0 } }, '"1"', '"0"'],
    [{ type: 'array', contains: { const: 1 } }, '"[2, 1.0]"', '[2]'],
    [{ if: { required: ['a'] }, else: { required: ['b'] } }, '{"b": 1}', '{}'],
    [{ dependencies: { a: ['b'] } }, '{"a": 1, "b": 1}', '{"a": 1}'],
    [{ allOf: [{ properties: { a: true } }], unevaluatedProperties: false }, '{"a": 1}', '{"\\ud800": 1}'],
    [{ propertyNames: { maxLength: 1 } }, '{"a": 1}', '{"ab": 1}'],
    [{ type: 'array', items: [{ type: 'integer' }], additionalItems: false }, '["1"]', '[1, 2]'],
    [{ type: 'number', minimum: 0, exclusiveMinimum: true }, '1', '0'],
    [{ type: 'integer', nullable: true }, 'null', 'true'],
    [{ properties: { a: { type: 'string', required: true } } }, '{"a": ""}', '{}'],
    [{ type: 'object', properties: [], required: null }, '{}', '1'],
    [{ const: { a: [1] } }, quoted({ a: [1] }), '{"a": [2]}'],
  ])('enforces %j', (schema, good, bad) => {
    expect(parameter(schema).value(good)).toBeDefined();
    expect(parameter(schema).problems(bad)).toHaveLength(1);
  });

  it('is advertised as 2020-12, inlined except for recursion, and is left as it was', () => {
    const given = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      properties: {
        from: { type: 'array', items: [{ $ref: '#/definitions/Id' }] },
        to: { $ref: '#/properties/from', description: 'Where to.' },
        tree: { $ref: '#/definitions/Tree' },
      },
      definitions: { Id: { type: 'integer' }, Tree: { type: 'array', items: { $ref: '#/definitions/Tree' } } },
    };
    const from = { type: 'array', prefixItems: [{ type: 'integer' }] };
    const tree = { $ref: '#/$defs/Tree' };
    expect(createDecoder(given).schema).toStrictEqual({
      type: 'object',
      properties: { from, to: { ...from, description: 'Where to.' }, tree },
      $defs: { Tree: { type: 'array', items: tree } },
    });
    expect(Object.getOwnPropertyNames(given.properties.to)).toEqual(['$ref', 'description']);
  });

  it('stays small when definitions share others many times over', () => {
    const $defs = { d0: { type: 'integer' } };
    for (let level = 1; level <= 40; level++) {
      const below = { $ref: `#/$defs/d${level - 1}` };
      $defs[`d${level}`] = { type: 'object', properties: { a: below, b: below } };
    }
    expect(JSON.stringify(createDecoder({ $ref: '#/$defs/d40', $defs }).schema).length).toBeLessThan(500_000);
  });

  it.each([
    [{ $ref: 'https://example.com/a.json' }, '"$ref": "https://example.com/a.json" is not in this schema'],
    [{ $ref: '#/properties/v' }, 'leads back to itself'],
    [{ $dynamicRef: '#a' }, '#/properties/v: "$dynamicRef"'],
    [{ type: 'dict' }, '"dict" is not a "type"'],
    [{ pattern: '(?P<a>' }, '"pattern" must be a valid regular expression'],
    [{ items: 'string' }, '#/properties/v/items: "string" is not a schema'],
    [{ anyOf: {} }, '"anyOf" must be an array of schemas'],
  ])('is refused by name for %j', (schema, message) => {
    expect(() => parameter(schema)).toThrow(message);
  });
});

describe('unwrapping for a proxy', () => {
  const unwrap = createTextUnwrapper({
    properties: { ids: { type: 'array', items: { type: 'integer', minimum: 0 } } },
  });

  it('keeps the digits of every number', () => {
    const text = '{"ids": "[9007199254740993, \\"+07\\"]", "price": 1.50}';
    for (const raw of [text, parseJson(text)])
      expect(unwrap(raw).value).toBe('{"ids":[9007199254740993,7],"price":1.50}');
  });

  it('refuses what does not fit', () => {
    expect(problems(() => unwrap('{"ids": [-9007199254740993]}'))).toEqual(['ids[0] range']);
  });
});
