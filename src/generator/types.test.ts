import { ArgumentError } from 'onrecord';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { userProject } from '../../test/support/user-project.js';

const shared = `
import type { Int32 } from 'onrecord';
/** A stock code. @pattern ^[A-Z]{3}$ */
export type Sku = string;
export interface Entity { /** Its id. */ id: Int32 }
export interface Page<T> { items: readonly T[]; next?: string }
export interface Line extends Entity { sku: Sku; /** @minimum 1 */ qty: Int32; note?: string }
export interface Catalogue extends Page<Sku> { title: string }
`;

/** Each entry becomes a tool that returns its one parameter, `v`. */
const types = {
  imported: 'Line',
  fromPackage: 'Parcel',
  generic: 'Page<Sku>',
  inheritedGeneric: 'Catalogue',
  intersection: 'Entity & { name: string }',
  partial: 'Partial<Line>',
  picked: "Pick<Line, 'sku'>",
  omitted: "Omit<Line, 'sku' | 'id'>",
  indexed: "Line['sku']",
  retyped: '{ [K in keyof Line]-?: boolean }',
  inferred: 'z.infer<typeof user>',
  stringEnum: 'Colour',
  numericEnum: 'Priority',
  enumOfOne: 'Only',
  enumKeys: 'Record<Colour, number>',
  ordered: "Size | 'huge'",
  excluded: "Exclude<Size, 'medium'>",
  openEnum: "'auto' | (string & {})",
  fromArray: '(typeof units)[number]',
  branded: 'UserId',
  deepBrands: '{ readonly ids: readonly UserId[]; colour?: Colour; cents: Cents; at: Date & { __utc: true } }',
  template: `\`order-\${number}\``,
  tuple: 'readonly [name: Sku, count?: Int32, ...flags: boolean[]]',
  record: 'Record<string, Sku>',
  keyed: 'Record<Sku, number>',
  numberKeys: 'Record<number, string>',
  indexSignature: '{ total: number; [name: string]: number }',
  union: 'Sku | Int32 | boolean | null',
  discriminated: "{ kind: 'dot'; r?: never } | { kind: 'ring'; r: number }",
  recursive: 'Tree',
  mutual: 'Folder',
  recursiveGeneric: 'Chain<Sku>',
  json: 'Json',
  unknownValue: 'unknown',
  anyObject: 'object',
  empty: 'Record<string, never>',
  url: 'URL',
  plain: '{ day: Temporal.PlainDate; at: Temporal.PlainTime; both: Temporal.PlainDateTime; now: Temporal.Instant }',
  requiredUndefined: '{ a: string | undefined }',
  ownDate: 'Duration',
  dataClass: 'Point',
  oddKeys: "{ 'content-type': string; __proto__: string; 1: string }",
  twice: '{ from: Line; /** Where to. */ to: Line }',
  width: 'Int32',
  twoAliases: "Sku | Pin | 'none'",
  twoLists: 'Sku[] | Pin[]',
  plainValues: "Record<'a', string>",
  limitedValues: "Record<'a', Sku>",
  mappedValues: "{ [K in 'a']: Sku }",
  inlineImport: "import('./shared.js').Sku",
  throughGeneric: 'OneOrMany<Sku>',
  nullableAlias: 'Tier | null',
};

const source = `
import type { Int32, Temporal } from 'onrecord';
import type { Parcel } from 'parcels';
import { z } from 'zod';
import type { Catalogue, Entity, Line, Page, Sku } from './shared.js';

export const user = z.object({ name: z.string().describe('Full name.'), id: z.string().brand('Id'), age: z.number().min(0).optional() });
enum Colour { Red = 'red', Blue = 'blue' }
enum Priority { Low, /** Wakes someone. */ High }
enum Only { One = 1 }
type Size = 'small' | 'medium' | 'large';
export const units = ['kg', 'lb'] as const;
declare const brand: unique symbol;
/** Makes a type nominal. */
type Brand<T, B> = T & { readonly [brand]: B };
type UserId = Brand<string, 'user'>;
type Cents = Brand<Int32, 'cents'>;
interface Tree { name: string; children: readonly Tree[] }
interface Folder { files: Item[] }
interface Item { parent?: Folder | null; colour: Colour }
interface Chain<T> { value: T; next: Chain<T> | null }
type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
/** @pattern ^[0-9]{4}$ */
type Pin = string;
/** The plan. */
type Tier = 'free' | 'paid';
type OneOrMany<T> = T | T[];
interface Duration { minutes: number }
class Point { x = 0; y = 0 }
${Object.entries(types)
  .map(([name, type]) => `/** Echoes. @agentFunction */ export function ${name}(v: ${type}) { return v; }`)
  .join('\n')}
`;

const project = userProject({
  'shared.ts': shared,
  'types.ts': source,
  'node_modules/parcels/package.json': { name: 'parcels', types: 'index.d.ts' },
  'node_modules/parcels/index.d.ts':
    'export interface Parcel { /** In grams. @format whatever it is */ weight: number }',
});
let report;
let tools;
beforeAll(async () => {
  report = project.generate();
  expect(report.errors).toEqual([]);
  ({ tools } = await project.load('types.gen.ts'));
});
afterAll(() => project.remove());

const schemaOf = (name) => tools[name].inputSchema.properties.v;
const line = { id: 1, sku: 'ABC', qty: 2 };

test('the output for all these types passes the strictest compiler options', () => {
  expect(project.tsc()).toMatchObject({ stdout: '', status: 0 });
});

describe.each([
  ['imported', line, { ...line, qty: 0 }],
  ['fromPackage', { weight: 1 }, {}],
  ['generic', { items: ['ABC'] }, { items: ['abc'] }],
  ['inheritedGeneric', { title: 't', items: ['ABC'] }, { title: 't', items: ['abc'] }],
  ['intersection', { id: 1, name: 'n' }, { id: 1.5, name: 'n' }],
  ['partial', { qty: 1 }, { qty: 0 }],
  ['picked', { sku: 'ABC' }, line],
  ['omitted', { qty: 1, note: 'n' }, line],
  ['indexed', 'ABC', 'abc'],
  ['retyped', { id: true, sku: true, qty: false, note: true }, line],
  ['inferred', { name: 'n', id: 'i' }, { id: 'i' }],
  ['stringEnum', 'red', 'green'],
  ['numericEnum', 1, 2],
  ['enumOfOne', 1, 0],
  ['enumKeys', { red: 1, blue: 2 }, { red: 1 }],
  ['excluded', 'small', 'medium'],
  ['openEnum', 'anything', null],
  ['fromArray', 'kg', 'g'],
  ['branded', 'u1', null],
  ['template', 'order-12', 'order-x'],
  ['tuple', ['ABC', 1, true, false], ['abc']],
  ['record', { a: 'ABC' }, { a: 'abc' }],
  ['keyed', { ABC: 1 }, { abc: 1 }],
  ['numberKeys', { 1: 'a' }, { x: 'a' }],
  ['indexSignature', { total: 1, a: 2 }, { a: 2 }],
  ['union', 7, 'abc'],
  ['discriminated', { kind: 'ring', r: 1 }, { kind: 'dot', r: 1 }],
  ['recursive', { name: 'a', children: [{ name: 'b', children: [] }] }, { name: 'a', children: [{ name: 'b' }] }],
  ['mutual', { files: [{ colour: 'red', parent: { files: [] } }] }, { files: [{ colour: 'red', parent: {} }] }],
  ['recursiveGeneric', { value: 'ABC', next: { value: 'DEF', next: null } }, { value: 'ABC', next: { value: 'x' } }],
  ['twoAliases', 'ABC', 'abc'],
  ['twoAliases', '1234', '123'],
  ['twoAliases', 'none', 'some'],
  ['twoLists', ['1234'], ['1234', 'ABC']],
  ['plainValues', { a: 'abc' }, {}],
  ['limitedValues', { a: 'ABC' }, { a: 'abc' }],
  ['mappedValues', { a: 'ABC' }, { a: 'abc' }],
  ['inlineImport', 'ABC', 'abc'],
  ['throughGeneric', 'ABC', 'abc'],
  ['throughGeneric', ['ABC'], ['abc']],
  ['anyObject', { a: [1] }, 1],
  ['empty', {}, { a: 1 }],
  ['requiredUndefined', {}, { b: 1 }],
  ['ownDate', { minutes: 5 }, 'PT5M'],
  ['dataClass', { x: 1, y: 2 }, { x: 1 }],
  ['oddKeys', JSON.parse('{"content-type":"a","__proto__":"b","1":"c"}'), { 'content-type': 'a', 1: 'c' }],
  ['twice', { from: line, to: line }, { from: line, to: { ...line, sku: '' } }],
])('%s', (name, valid, invalid) => {
  test('a valid value arrives as sent, and an invalid one is refused', async () => {
    expect(await tools[name].invoke(JSON.stringify({ v: valid }))).toEqual(valid);
    expect(() => tools[name].decode(JSON.stringify({ v: invalid }))).toThrow(ArgumentError);
  });
});

test.each(['json', 'unknownValue'])('%s takes any JSON value', async (name) => {
  const v = { a: [1, '2', null, { b: true }] };
  expect(await tools[name].invoke(JSON.stringify({ v }))).toEqual(v);
});

test('URL and Temporal parameters arrive as instances', async () => {
  expect(await tools.url.invoke({ v: 'https://example.com/a' })).toEqual(new URL('https://example.com/a'));
  const v = { day: '2024-02-29', at: '08:30:00', both: '2024-02-29T08:30:00', now: '2024-02-29T08:30:00Z' };
  const tags = Object.values(await tools.plain.invoke({ v })).map((value) => value[Symbol.toStringTag]);
  expect(tags).toEqual(['PlainDate', 'PlainTime', 'PlainDateTime', 'Instant'].map((name) => `Temporal.${name}`));
});

test('a brand keeps the width or class under it', async () => {
  const v = { ids: ['a'], cents: 5, at: '2024-01-01T00:00:00Z' };
  expect(await tools.deepBrands.invoke({ v })).toEqual({ ...v, at: new Date(v.at) });
  expect(() => tools.deepBrands.decode({ v: { ...v, cents: 0.5 } })).toThrow(ArgumentError);
});

test('literals are advertised in the order written', () => {
  expect(schemaOf('ordered').enum).toEqual(['small', 'medium', 'large', 'huge']);
});

test('a numeric enum tells the model what its numbers mean', () => {
  expect(schemaOf('numericEnum').description).toBe('0 = Low\n1 = High: Wakes someone.');
});

test('descriptions come from properties, aliases, packages and Zod', () => {
  expect(schemaOf('imported').properties).toMatchObject({
    id: { description: 'Its id.' },
    sku: { description: 'A stock code.', pattern: '^[A-Z]{3}$' },
  });
  expect(JSON.stringify(schemaOf('nullableAlias'))).toContain('The plan.');
  expect(schemaOf('twice').properties.to.description).toBe('Where to.');
  expect(schemaOf('fromPackage').properties.weight.description).toBe('In grams.');
  expect(schemaOf('inferred').properties.name.description).toBe('Full name.');
});

test.each(['width', 'branded', 'excluded', 'inferred'])(
  'the comment of a type operator does not describe %s',
  (name) => {
    expect(schemaOf(name).description).toBeUndefined();
  },
);

test('a Zod check that the inferred type lacks gives a warning', () => {
  expect(report.warnings).toContainEqual(
    expect.stringMatching(/^types.ts:7: min\(\) is not part of the inferred type/),
  );
});

test('an output that no longer fits its function fails to compile', () => {
  project.write('shared.ts', shared.replace('qty: Int32', 'qty: string'));
  expect(project.tsc('--noEmit').stdout).toMatch(/types\.gen\.ts.*error TS/);
  project.write('shared.ts', shared);
});
