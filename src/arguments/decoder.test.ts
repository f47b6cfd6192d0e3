import { Decimal, parseJson, shape as s } from 'onrecord';
import { describe, expect, it } from 'vitest';
import { createDecoder } from './decoder.js';
import { parameter, problems, quoted, refusal } from './fixtures/decoding.js';

const order = createDecoder(
  s.object({ lines: s.array(s.object({ sku: s.string(), qty: s.byte() })), dryRun: s.optional(s.boolean()) }),
);

describe('the envelope', () => {
  it.each([
    ['{"lines": []}', []],
    ['\ufeff{"lines": []}', ['byte_order_mark']],
    ['```json\n{"lines": []}\n```', ['code_fence']],
    ['```{"lines": []}```', ['code_fence']],
    [quoted({ lines: [] }), ['quoted_json']],
    ["{'lines': (), }", ['python_literal']],
  ])('opens %j and notes how', (text, kinds) => {
    expect(order.decode(text)).toEqual({ value: { lines: [] }, coercions: kinds.map((kind) => ({ path: '', kind })) });
  });

  it('takes nothing as no arguments, unless the reply was cut off', () => {
    const optional = createDecoder(s.object({ page: s.optional(s.int()) }));
    for (const raw of ['', ' ', 'null', '""', '{}', null, undefined]) {
      expect(optional.decode(raw).value).toEqual({});
      expect(problems(() => optional.decode(raw, { cutOff: true }))).toEqual(['syntax']);
    }
    expect(optional.decode('{"page": 2}', { cutOff: true }).value).toEqual({ page: 2 });
  });

  it.each(['```json\n{"lines": []}', '{"lines": []} thanks', "{'lines': [], 'dryRun': yes}"])('refuses %j', (text) => {
    expect(problems(() => order.decode(text))).toEqual(['syntax']);
  });

  it('reads Python escapes, and refuses those that JSON would read differently', () => {
    const list = parameter(s.array(s.string()));
    expect(list.value(JSON.stringify(String.raw`['it\'s', '\x41\U0001F600\n']`))).toEqual(["it's", 'A😀\n']);
    expect(list.problems(JSON.stringify(String.raw`['a\/b']`))).toEqual(['v syntax']);
  });

  it('reads a final answer of any type', () => {
    const answer = createDecoder(s.array(s.int()), { root: 'value' });
    expect(answer.decode('```json\n[1, "2"]\n```').value).toEqual([1, 2]);
    expect(problems(() => answer.decode(''))).toEqual(['missing']);
    expect(problems(() => answer.decode('12', { cutOff: true }))).toEqual(['syntax']);
  });

  it('neither changes nor shares an already parsed input', () => {
    const raw = {
      lines: [{ sku: 'a', qty: 1 }, Object.assign(Object.create(null), { sku: 'b', qty: '2' })],
      dryRun: undefined,
    };
    const { value } = order.decode(raw);
    expect(value).toStrictEqual({
      lines: [
        { sku: 'a', qty: 1 },
        { sku: 'b', qty: 2 },
      ],
    });
    expect(value.lines[0]).not.toBe(raw.lines[0]);
    expect(raw.lines[1].qty).toBe('2');
  });

  it('keeps source text from parseJson', () => {
    expect(order.decode(parseJson('{"lines": [{"sku": [1, 2], "qty": 1}]}')).value.lines[0].sku).toBe('[1, 2]');
  });
});

describe('refusals', () => {
  it('list every problem with its path, what was expected and what came', () => {
    const error = refusal(() => order.decode('{"lines": [{"sku": "a", "qty": 300}, {"qty": "x"}], "dry_run": true}'));
    expect(error.issues[0]).toMatchObject({
      path: 'lines[0].qty',
      code: 'range',
      expected: 'an integer from 0 to 255',
      received: '300',
    });
    expect(error.message.split('\n')).toEqual([
      'lines[0].qty: expected an integer from 0 to 255, received 300.',
      'lines[1].qty: expected an integer, received "x".',
      'lines[1].sku: expected a string, received nothing.',
      'dry_run: expected a key that is one of "lines", "dryRun", received the unknown key "dry_run". Did you mean "dryRun"?',
    ]);
  });

  it('can ignore unknown keys, but never a misspelling of a declared one', () => {
    const lax = parameter(s.object({ dryRun: s.optional(s.boolean()) }), { unknownKeys: 'ignore' });
    expect([lax.value('{"note": 1}'), lax.coercions('{"note": 1}')]).toEqual([{}, ['v.note ignored_key']]);
    expect(lax.problems('{"dry_run": true}')).toEqual(['v.dry_run unknown_key']);
  });

  it('find a duplicate key at any depth, however it is spaced and whatever the strings hold', () => {
    for (const sku of ['a', 'a : b', 'x'.repeat(40_000)]) {
      for (const colon of [':', ' : ', '\n:']) {
        expect(problems(() => order.decode(`{"lines": [{"sku": "${sku}", "qty": 1, "qty"${colon}2}]}`))).toEqual([
          'syntax',
        ]);
      }
    }
    expect(problems(() => order.decode('{"lines": [{"sku": "a", "qty": 1, "qty": 2}]}'))).toEqual(['syntax']);
  });
});

describe('presence', () => {
  it('holds at every depth', () => {
    const item = s.object({
      a: s.nullable(s.int()),
      b: s.optional(s.nullable(s.int())),
      c: s.optional(s.nullable(s.int()), { default: 1 }),
    });
    const list = parameter(s.array(item));
    expect(list.value('[{}, {"a": "null", "b": null, "c": null}, {"b": "", "c": "null"}]')).toStrictEqual([
      { a: null },
      { a: null, b: null },
      { a: null, b: null },
    ]);
  });

  it('says whether null and absent differ anywhere', () => {
    const differs = (type) => parameter(s.array(s.object({ a: type }))).decoder.nullDiffersFromAbsent;
    const types = [s.optional(s.nullable(s.int())), s.optional(s.unknown()), s.optional(s.int()), s.nullable(s.int())];
    expect(types.map(differs)).toEqual([true, true, false, false]);
    expect(differs(s.optional(s.nullable(s.int()), { hasDefault: true }))).toBe(false);
  });

  it('takes empty text for an enum as null only if it is no member', () => {
    expect(parameter(s.optional(s.enum(['a']))).value('""')).toBeUndefined();
    expect(parameter(s.optional(s.enum(['a', '']))).value('""')).toBe('');
  });
});

describe('lists, tuples and records', () => {
  it('notes each piece of unwrapping at its path', () => {
    const { coercions } = order.decode({ lines: JSON.stringify({ sku: 7, qty: '1' }), dryRun: 'True' });
    expect(coercions.map(({ path, kind }) => `${path} ${kind}`)).toEqual([
      'lines lone_value',
      'lines[0] quoted_json',
      'lines[0].sku source_text',
      'lines[0].qty quoted_number',
      'dryRun quoted_boolean',
    ]);
  });

  it('takes a lone value only where it has one reading', () => {
    const words = parameter(s.array(s.string()));
    expect([words.value('"(draft) one"'), words.value('1.50')]).toEqual([['(draft) one'], ['1.50']]);
    for (const json of ['"a;b"', '"a\\nb"', '" "', '"null"', '{"tags": ["a"]}'])
      expect(words.problems(json)).toEqual(['v type']);
    expect(words.problems(JSON.stringify('"[\\"cut'))).toEqual(['v type']);
    expect(parameter(s.array(s.byte())).message('300')).toContain('an array, each item an integer from 0 to 255');
    expect(parameter(s.array(s.enum(['a,b']))).value('"a,b"')).toEqual(['a,b']);
    const grid = parameter(s.array(s.array(s.int())));
    expect([grid.problems('[1, 2]'), grid.problems('1')]).toEqual([['v[0] type', 'v[1] type'], ['v type']]);
  });

  it('reads tuples with optional and further items', () => {
    const tuple = parameter(s.tuple([s.int(), s.optional(s.boolean())], { rest: s.string() }));
    expect(['[1]', '[1, null]', '["1", true, "a", 2]'].map((json) => tuple.value(json))).toStrictEqual([
      [1],
      [1],
      [1, true, 'a', '2'],
    ]);
    expect(parameter(s.tuple([s.int()])).problems('[1, 2]')).toEqual(['v range']);
  });

  it('checks the keys of a record, and keeps __proto__ as data', () => {
    const byId = parameter(s.record(s.int(), { keys: s.int() }));
    expect(byId.value('{"7": "1"}')).toEqual({ 7: 1 });
    expect(byId.problems('{"x": 1, "07": 1}')).toEqual(['v.x type', 'v["07"] unknown_key']);
    const value = parameter(s.record(s.object({ n: s.int() }))).value('{"__proto__": {"n": "1"}}');
    expect([Object.entries(value), value.n]).toEqual([[['__proto__', { n: 1 }]], undefined]);
  });

  it('passes unknown values as sent, unless digits would change', () => {
    const anything = parameter(s.unknown());
    expect(anything.value('{"a": ["1", 1.50, null]}')).toStrictEqual({ a: ['1', 1.5, null] });
    expect(anything.problems('[9007199254740993]')).toEqual(['v[0] precision']);
  });
});

describe('unions', () => {
  const union = (...members) => parameter(s.union(members));

  it('prefer the member that needs the least done', () => {
    expect(['42', '9007199254740993'].map((json) => union(s.bigint(), s.number()).value(json))).toEqual([
      42,
      9007199254740993n,
    ]);
    expect(['42', '"42"'].map((json) => union(s.bigint(), s.string()).value(json))).toEqual([42n, '42']);
    expect(union(s.object({ a: s.optional(s.int()) }), s.object({ a: s.null() })).value('{"a": null}')).toEqual({
      a: null,
    });
  });

  it('refuse a value that members unwrap differently, and take one that they agree on', () => {
    expect(union(s.array(s.number()), s.array(s.string())).problems('[1, "2"]')).toEqual(['v type']);
    expect(union(s.number(), s.array(s.number())).problems('"5"')).toEqual(['v type']);
    expect(union(s.byte(), s.int32()).value('"5"')).toBe(5);
    const point = s.object({ x: s.int() });
    expect(union(point, s.array(point)).value('{"x": "1"}')).toEqual({ x: 1 });
  });

  it('never let a faulty object through as the text of a string member', () => {
    expect(union(s.string(), s.object({ x: s.int() })).problems('{"x": "far"}')).toEqual(['v.x type']);
  });

  it('report on the member that the tag names, also when quoted or in another case', () => {
    const figure = union(s.object({ kind: s.enum(['dot']) }), s.object({ kind: s.enum(['ring']), r: s.number() }));
    expect(figure.value(quoted({ kind: 'RING', r: '2' }))).toEqual({ kind: 'ring', r: 2 });
    expect(figure.problems('{"kind": "ring"}')).toEqual(['v.r missing']);
    expect(figure.message('{"kind": "rng"}')).toContain('Did you mean "ring"?');
  });

  it('name all members when none is close', () => {
    expect(union(s.int(), s.boolean()).message('"x"')).toBe('v: expected an integer or true or false, received "x".');
  });

  it('give equal quoted values objects of their own', () => {
    const inner = s.union([s.object({ a: s.int() }), s.boolean()]);
    const [first, second] = union(s.array(inner), s.null()).value(`[${quoted({ a: 1 })}, ${quoted({ a: 1 })}]`);
    expect(first).toEqual(second);
    expect(first).not.toBe(second);
  });
});

describe('limits on values', () => {
  it.each([
    [s.int({ minimum: 1, exclusiveMaximum: 5 }), '"1"', '5'],
    [s.number({ multipleOf: 0.1 }), '0.3', '0.35'],
    [s.single({ maximum: 3.14 }), '3.14', '3.15'],
    [s.int64({ maximum: '9007199254740992' }), '9007199254740992', '9007199254740993'],
    [s.decimal({ exclusiveMinimum: 0, multipleOf: '0.01' }), '"0.01"', '"0.010000000000000000001"'],
    [s.string({ maxLength: 1 }), '"😀"', '"ab"'],
    [s.nullable(s.string(), { pattern: '^\\p{Lu}' }), '"Ärger"', '"ärger"'],
    [s.string({ format: 'email' }), '"a@example.com"', '"a"'],
    [
      s.array(s.dateTime(), { uniqueItems: true }),
      '["2027-01-01", "2027-01-02"]',
      '["2027-01-01", "2027-01-01T00:00Z"]',
    ],
    [s.array(s.int(), { minItems: 1 }), '1', '"[]"'],
    [s.record(s.int(), { maxProperties: 1 }), '{"a": 1}', '{"a": 1, "b": 2}'],
  ])('hold exactly (%#)', (type, good, bad) => {
    expect(parameter(type).value(good)).toBeDefined();
    expect(parameter(type).problems(bad)).toEqual(['v range']);
  });
});

it.each([
  [s.plainDate(), '2027-05-03', '2027-05-03T00:00:00Z'],
  [s.plainTime(), '09:15:00', '09:15:00Z'],
  [s.plainDateTime(), '2027-05-03T09:15:00', '2027-05-03T09:15:00+02:00'],
  [s.instant(), '2027-05-03T09:15:00.000000001Z', 'now'],
  [s.url(), 'https://example.com/a', 'https://a.example\nhttps://b.example'],
])('reads a typed value from its text, and drops no part of it (%#)', (type, good, bad) => {
  const value = parameter(type).value(JSON.stringify(good));
  expect([typeof value, String(value)]).toEqual(['object', good]);
  expect(parameter(type).problems(JSON.stringify(bad))).toEqual(['v type']);
});

describe('digits lost upstream', () => {
  const reprinted = { reprinted: true };

  it.each([
    [s.int64(), '9007199254740992'],
    [s.number(), '9007199254740992'],
    [s.decimal(), '0.12345678901234568'],
    [s.string(), '3.1'],
    [s.string(), '12345678901234567000'],
    [s.string(), '[3.1]'],
    [{ type: 'integer' }, '9007199254740992'],
  ])('are suspected in a bare number that a double would print, and not in a quoted one (%#)', (type, json) => {
    const { value, problems, message } = parameter(type);
    expect(problems(json, reprinted)).toEqual(['v precision']);
    expect(message(json, reprinted)).toContain('in quotes');
    expect(value(`"${json}"`, reprinted)).toEqual(value(json));
  });

  it('are not suspected in a spelling that no double prints, or inside a quoted array', () => {
    expect(parameter(s.int64()).value('9007199254740993', reprinted)).toBe(9007199254740993n);
    expect(parameter(s.decimal()).value('19.99', reprinted)).toEqual(new Decimal('19.99'));
    expect(parameter(s.number()).value('6.022e+23', reprinted)).toBe(6.022e23);
    expect(parameter(s.array(s.string())).value('"[3.1, 9007199254740992]"', reprinted)).toEqual([
      '3.1',
      '9007199254740992',
    ]);
  });
});

describe('the canonical form', () => {
  it('is plain JSON with exact values quoted', () => {
    const { decoder } = parameter(s.tuple([s.int64(), s.decimal(), s.dateTimeOffset(), s.int()]));
    const { value } = decoder.canonical('{"v": "[9007199254740993, 0.10, \\"2027-05-03 09:15+02\\", \\"4\\"]"}');
    expect(value).toStrictEqual({ v: ['9007199254740993', '0.1', '2027-05-03T09:15:00+02:00', 4] });
  });

  it('never moves a value to another member of a union', () => {
    const { decoder } = parameter(s.union([s.string(), s.bigint()]));
    expect(decoder.canonical('{"v": 42}').value).toEqual({ v: 42 });
    expect(problems(() => decoder.canonical('{"v": 9007199254740993}'))).toEqual(['precision']);
  });
});
