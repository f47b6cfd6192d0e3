import { shape as s } from 'onrecord';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { createDecoder } from '../decoder.js';
import { schemaOf } from './shape-schema.js';

it('advertises descriptions, members, bounds and defaults, and requires what the decoder requires', () => {
  const parameters = s.object({
    size: s.enum(['s', 'l'], { description: 'How large.' }),
    count: s.optional(s.byte({ minimum: 1, maximum: 999 }), { default: 10 }),
    label: s.nullable(s.string({ maxLength: 5 })),
    pair: s.tuple([s.guid(), s.optional(s.int())]),
  });
  expect(schemaOf(parameters, 'input')).toStrictEqual({
    type: 'object',
    properties: {
      size: { type: 'string', enum: ['s', 'l'], description: 'How large.' },
      count: { type: 'integer', minimum: 1, maximum: 255, default: 10 },
      label: { anyOf: [{ type: 'string', maxLength: 5 }, { type: 'null' }] },
      pair: {
        type: 'array',
        prefixItems: [{ type: 'string', format: 'uuid' }, { type: 'integer' }],
        minItems: 1,
        maxItems: 2,
      },
    },
    required: ['size', 'pair'],
    additionalProperties: false,
  });
  expect(schemaOf(parameters, 'output').required).toEqual(['size', 'label', 'pair']);
});

it('advertises exact numbers as strings, with their bounds in words', () => {
  const id = s.optional(s.int64({ minimum: '9007199254740993' }), { description: 'The id.' });
  expect(schemaOf(id, 'input')).toEqual({
    type: 'string',
    pattern: '^-?[0-9]+$',
    description: 'The id. Limits: minimum 9007199254740993.',
  });
});

it('advertises recursion through $defs, and decodes it', () => {
  const tree = s.object({ kids: s.array(s.lazy('Tree', () => tree)) });
  const decoder = createDecoder(s.lazy('Tree', () => tree));
  expect(decoder.schema.properties.kids.items).toEqual({ $ref: '#/$defs/Tree' });
  expect(decoder.schema.$defs.Tree.properties).toEqual(decoder.schema.properties);
  expect(decoder.decode('{"kids": [{"kids": "[]"}]}').value).toEqual({ kids: [{ kids: [] }] });
});

it('keeps apart two recursive shapes of one name', () => {
  const both = s.tuple([s.lazy('T', () => s.int()), s.lazy('T', () => s.string())]);
  expect(schemaOf(both, 'input').$defs).toEqual({ T: { type: 'integer' }, T2: { type: 'string' } });
});

const loop = s.union([s.int(), s.lazy('Loop', () => loop)]);

it.each([
  [() => s.string({ minimum: 1 }), '"minimum" does not apply to shape.string()'],
  [() => s.nullable(s.int(), { maxLength: 1 }), '"maxLength" does not apply'],
  [() => s.string({ pattern: '(' }), 'a valid regular expression'],
  [() => s.int({ multipleOf: 0 }), 'above 0'],
  [() => s.int({ max: 1 }), 'A shape has no option "max"'],
  [() => s.array(s.string), 'Expected a shape, such as shape.string(). It is a function: call the builder'],
  [() => s.object({ next: undefined }), /for "next".*use shape.lazy/],
  [() => s.object({ name: z.string() }), /for "name".*can't go inside a shape/],
  [() => s.object({ name: { type: 'string' } }), /for "name".*one of the builders/],
  [() => s.union(s.int(), s.string()), 'shape.union() takes its shapes in one list'],
  [() => s.tuple(s.int()), 'shape.tuple() takes its shapes in one list'],
  [() => s.enum(), 'at least one member'],
  [() => s.lazy(() => s.int()), 'takes a name and a function'],
  [() => s.string('A name.'), 'pass { description: "A name." }'],
  [() => createDecoder(s.object({ loop })), '"Loop" is defined as itself'],
  [() => createDecoder(s.string()), 'Parameters must be an object'],
  [() => createDecoder({ id: s.int() }), 'Wrap them all in'],
  [() => createDecoder(s.object({}), { limits: { depth: 1 } }), 'limits has no option "depth"'],
])("throws early for a developer's mistake (%#)", (make, message) => {
  expect(make).toThrow(TypeError);
  expect(make).toThrow(message);
});
