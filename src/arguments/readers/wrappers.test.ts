import { shape } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createDecoder } from '../decoder.js';
import { parameter, problems, quoted } from '../fixtures/decoding.js';
import { createTextUnwrapper } from '../unwrap-text.js';

const text = { type: 'string' };
const listOf = (items) => ({ type: 'array', items });
const open = (properties) => ({ type: 'object', properties });
const ISSUES = open({
  repo: text,
  rows: listOf(open({ id: { type: 'integer' } })),
  filter: open({ town: text, tags: listOf(text) }),
});
const zodIssues = z
  .looseObject({
    repo: z.string(),
    rows: z.array(z.looseObject({ id: z.int().optional() })),
    filter: z.looseObject({ town: z.string(), tags: z.array(z.string()) }).partial(),
  })
  .partial();
const shapeOf = (properties) =>
  shape.object(Object.fromEntries(Object.entries(properties).map(([key, type]) => [key, shape.optional(type)])), {
    rest: shape.unknown(),
  });
const shapeIssues = shapeOf({
  repo: shape.string(),
  rows: shape.array(shapeOf({ id: shape.int() })),
  filter: shapeOf({ town: shape.string(), tags: shape.array(shape.string()) }),
});

const UNWRAPPED = [
  [{ arguments: { repo: 'r' } }, { repo: 'r' }],
  [{ parameters: '{"repo": "r", "trace": 1}' }, { repo: 'r', trace: 1 }],
  [{ input: { arguments: { 'filter.town': 'Ely' } } }, { filter: { town: 'Ely' } }],
  [{ rows: { item: [{ id: 1 }, { id: 2 }] } }, { rows: [{ id: 1 }, { id: 2 }] }],
  [{ rows: { item: { id: 1 } } }, { rows: [{ id: 1 }] }],
  [{ rows: { items: [] } }, { rows: [] }],
  [{ rows: { 1: { id: 2 }, 0: { id: 1 } } }, { rows: [{ id: 1 }, { id: 2 }] }],
  [{ rows: { id: 1, item: [2] } }, { rows: [{ id: 1, item: [2] }] }],
  [{ 'rows[1].id': '2', 'rows[0][id]': 1 }, { rows: [{ id: 1 }, { id: 2 }] }],
  [
    { 'rows.0.id': 1, trace: 1 },
    { rows: [{ id: 1 }], trace: 1 },
  ],
  [{ filter: { 'tags[0]': 'a' } }, { filter: { tags: ['a'] } }],
];
const KEPT = [
  { repo: 'r', trace: 'x' },
  { repo: 'r', arguments: { verbose: true } },
  { repo: 'r', params: { repo: 'r' } },
  { arguments: { verbose: true } },
  { arguments: ['--all'] },
  { input: 'repo' },
  { exclude: { repo: 'r' } },
  { 'repo.keyword': 'r', 'other[0].id': 1 },
  { rows: [{ item: [{ id: 1 }] }] },
  { filter: { arguments: { town: 'Ely' } } },
];
const REFUSED = [
  { arguments: { repo: 'r' }, rows: [] },
  { arguments: { repo: 'a' }, repo: 'b' },
  { name: 'other', arguments: { repo: 'r' } },
  { arguments: { repo: 'a' }, input: { repo: 'b' } },
  { arguments: [{ repo: 'r' }] },
  { arguments: '{"repo": "r' },
  { arguments: { Repo: 'r' } },
  { rows: {} },
  { rows: { item: [{ id: 1 }], total: 1 } },
  { rows: { item: { item: [{ id: 1 }] } } },
  { rows: { row: [{ id: 1 }] } },
  { rows: { item: null } },
  { rows: { 1: { id: 1 } } },
  { rows: { '00': { id: 1 } } },
  { filter: { tags: '{"item": ["a"]}' } },
  { 'rows[1].id': 1 },
  { 'rows[-1].id': 1 },
  { 'rows[]': { id: 1 } },
  { 'rows[999999999].id': 1 },
  { 'rows[0]': { id: 1 }, 'rows[0].id': 2 },
  { 'rows[0].id': 1, 'rows.0.id': 2 },
  { rows: [], 'rows[0].id': 1 },
  { 'filter.town.name': 'Ely' },
  { 'Filter.town': 'Ely' },
];

const valuesOf = (decoder) => (sent) => decoder.decode(sent).value;
const unwrap = createTextUnwrapper(ISSUES);

describe.each([
  ['an open JSON Schema', valuesOf(createDecoder(ISSUES))],
  ['a loose Zod object', valuesOf(createDecoder(zodIssues))],
  ['a shape with a rest', valuesOf(createDecoder(shapeIssues))],
  ['a typed answer', valuesOf(createDecoder(ISSUES, { root: 'value' }))],
  ['the proxy', (sent) => JSON.parse(unwrap(sent).value)],
])('%s', (_, decode) => {
  test.each(UNWRAPPED)('reads %j', (sent, value) => {
    for (const form of [sent, JSON.stringify(sent), quoted(sent)]) expect(decode(form)).toEqual(value);
  });

  test.each(KEPT)('leaves %j as it is', (sent) => {
    expect(decode(JSON.stringify(sent))).toEqual(sent);
  });

  test.each(REFUSED)('refuses %j', (sent) => {
    expect(problems(() => decode(JSON.stringify(sent)))).not.toEqual([]);
  });
});

test('each piece of unwrapping is noted at its place', () => {
  const sent = { args: { rows: { item: [] }, 'filter.tags.0': 'a' } };
  expect(createDecoder(ISSUES).decode(sent).coercions).toEqual([
    { path: '', kind: 'wrapped_arguments' },
    { path: 'filter', kind: 'flattened_keys' },
    { path: 'rows', kind: 'wrapped_list' },
    { path: 'filter.tags', kind: 'indexed_object' },
  ]);
});

test.each([
  ['a property', open({ repo: text, arguments: { type: 'object' }, 'a.b': text, a: { type: 'object' } })],
  ['a pattern', { ...open({ repo: text, a: { type: 'object' } }), patternProperties: { '^a.': true } }],
  ['an alternative', { anyOf: [open({ repo: text, a: { type: 'object' } }), open({ arguments: true, 'a.b': true })] }],
])('a key that is declared by %s is neither a wrapper nor a path', (_, schema) => {
  for (const sent of [{ arguments: { repo: 'r' } }, { 'a.b': 'x' }]) {
    expect(createDecoder(schema).decode(sent)).toEqual({ value: sent, coercions: [] });
  }
});

test('a wrapper is not dropped as an unknown key', () => {
  const decoder = createDecoder(shape.object({ repo: shape.optional(shape.string()) }), { unknownKeys: 'ignore' });
  expect(decoder.decode({ arguments: { repo: 'r' } }).value).toEqual({ repo: 'r' });
  expect(problems(() => decoder.decode({ arguments: { repo: 'r' }, id: 1 }))).toEqual(['unknown_key']);
});

test.each([{ item: [{ a: 1 }] }, { item: [{ a: 1 }, 'x'] }, { item: '' }, { 0: { a: 1 } }, { list: [{ a: 1 }] }])(
  'where an item may be any object, %j could be the item or a wrapper, and is refused',
  (sent) => {
    const { problems, value } = parameter(listOf({ type: 'object' }));
    expect([problems(JSON.stringify(sent)), value('{"a": 1}')]).toEqual([['v type'], [{ a: 1 }]]);
  },
);

test('a path is refused where the type does not say what it means', () => {
  const decoder = createDecoder(open({ any: {} }));
  expect(decoder.decode({ 'any[0].v1': 1 }).value).toEqual({ any: [{ v1: 1 }] });
  expect(problems(() => decoder.decode({ 'any.list.0': 1 }))).toEqual(['any type']);
  const labels = createDecoder({ ...open({ app: { type: 'object' } }), additionalProperties: text });
  expect(problems(() => labels.decode({ 'app.name': 'shop' }))).toEqual(['unknown_key']);
});

test('a path reaches no prototype, and stops at the depth limit', () => {
  const decoder = createDecoder(open({ any: {} }));
  const { value } = decoder.decode({ 'any.__proto__.x': 1, 'any.constructor.prototype.x': 1 });
  expect([Object.keys(value.any), 'x' in value.any, 'x' in {}]).toEqual([['__proto__', 'constructor'], false, false]);
  expect(problems(() => decoder.decode({ [`any${'.a'.repeat(100_000)}`]: 1 }))).toEqual(['any limit']);
});

test('wrappers in a recursive type are each read once, though each could be an item too', () => {
  const list = { $ref: '#/$defs/List' };
  const decoder = createDecoder({ properties: { v: list }, $defs: { List: listOf(open({ item: list })) } });
  // Two readings at each of 60 levels would never finish.
  expect(problems(() => decoder.decode(`{"v": ${'{"item":'.repeat(60)}[]${'}'.repeat(61)}`))).not.toEqual([]);
});

test.each(['item', '0'])('a doubt about an inner %j does not settle the reading of an outer one', (key) => {
  const list = { $ref: '#/$defs/List' };
  const decoder = createDecoder({ properties: { v: list }, $defs: { List: listOf(open({ [key]: list })) } });
  for (const depth of [2, 3, 4, 5]) {
    const sent = `{"v": ${`{"${key}":`.repeat(depth)}[]${'}'.repeat(depth + 1)}`;
    expect(problems(() => decoder.decode(sent))).toEqual(['v type']);
  }
});

test('a wrapper is unwrapped although its items declare `item`, if it can be no item itself', () => {
  const { value } = parameter(listOf(open({ item: { type: 'integer' } })));
  expect(value('{"item": [{"item": 1}, {"item": 2}]}')).toEqual([{ item: 1 }, { item: 2 }]);
  expect(value('{"item": 1}')).toEqual([{ item: 1 }]);
});
