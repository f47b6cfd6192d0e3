import { Validator } from '@cfworker/json-schema';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { offerTools } from '../../src/agent/dialects/offer.js';
import { nodesOf, refusals } from './provider-rules.js';
import { hasPublicData, listData, readData } from './public-data.js';

const models = {
  openai: { provider: 'openai.chat', modelId: 'gpt-5' },
  anthropic: { provider: 'anthropic.messages', modelId: 'claude-sonnet-4-5' },
  gemini: { provider: 'google.generative-ai', modelId: 'gemini-2.5-flash' },
};
const families = Object.keys(models);

const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
const declared = (inputSchema, strict = false, name = 'tool') => ({
  name,
  description: 'A tool.',
  inputSchema,
  strict,
});

function offered(model, inputSchema, strict = false, name = 'tool') {
  const [tool] = offerTools(model, [declared(inputSchema, strict, name)]).tools;
  return { name: tool.name, schema: tool.inputSchema, strict: tool.strict };
}
const parameter = (family, schema, strict = false) =>
  offered(models[family], object({ value: schema }), strict).schema.properties.value;

const tree = {
  ...object({ top: { $ref: '#/$defs/Node', description: 'The top.' } }),
  $defs: { Node: object({ label: { type: 'string' }, children: { type: 'array', items: { $ref: '#/$defs/Node' } } }) },
};
const shapes = {
  oneOf: [
    object({ kind: { const: 'circle' }, radius: { type: 'number' } }),
    object({ kind: { const: 'label' }, text: { type: 'string' }, size: { type: 'integer' } }, ['kind', 'text']),
  ],
};

describe('choosing the dialect', () => {
  const probe = object({ pair: { type: 'array', prefixItems: [{ type: 'string' }] } });

  test.each([
    ['amazon-bedrock', 'us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'anthropic'],
    ['vertex.anthropic.messages', 'claude-opus-4@20250514', 'anthropic'],
    ['google.vertex.anthropic', 'my-alias', 'anthropic'],
    ['gateway', 'anthropic/claude-sonnet-4.5', 'anthropic'],
    ['openai.chat', 'claude-sonnet-4-5', 'anthropic'],
    ['google.vertex.chat', 'projects/1/endpoints/2', 'gemini'],
    ['openrouter.chat', 'google/gemini-2.5-pro', 'gemini'],
    ['gateway', 'openai/o3', 'openai'],
    ['azure.responses', 'my-deployment', 'openai'],
    ['groq.chat', 'llama-3.3-70b-versatile', 'openai'],
  ])('%s serving %s gets the schema of %s', (provider, modelId, family) => {
    expect(offered({ provider, modelId }, probe).schema).toEqual(offered(models[family], probe).schema);
    for (const other of families.filter((name) => name !== family)) {
      expect(offered({ provider, modelId }, probe).schema).not.toEqual(offered(models[other], probe).schema);
    }
  });
});

describe('schemas', () => {
  test.each(['openai', 'anthropic'])('an ordinary schema reaches %s as it was written', (family) => {
    const schema = object(
      { id: { type: 'integer', minimum: 1, default: 3 }, tags: { type: 'array', items: { type: 'string' } } },
      ['tags'],
    );
    expect(
      offered(models[family], { $schema: 'https://json-schema.org/draft/2020-12/schema', ...schema }).schema,
    ).toEqual(schema);
  });

  test.each(families)('a union at the root becomes one object for %s, and says which keys go together', (family) => {
    expect(offered(models[family], shapes).schema).toMatchObject({
      type: 'object',
      properties: {
        kind: { type: 'string', enum: ['circle', 'label'] },
        radius: { type: 'number' },
        text: { type: 'string' },
      },
      required: ['kind'],
      description:
        'The arguments take one of these forms:\n- { kind: "circle", radius }\n- { kind: "label", text, size? }',
    });
  });

  test('an intersection at the root is merged', () => {
    const part = (key) => ({ type: 'object', properties: { [key]: { type: 'string' } }, required: [key] });
    expect(offered(models.anthropic, { allOf: [part('a'), part('b')] }).schema).toEqual({
      type: 'object',
      properties: { a: { type: 'string' }, b: { type: 'string' } },
      required: ['a', 'b'],
    });
  });

  test('a tuple becomes a list whose description gives the order', () => {
    expect(
      parameter('openai', { type: 'array', prefixItems: [{ type: 'string' }, { type: 'integer' }], items: false }),
    ).toEqual({
      type: 'array',
      items: { anyOf: [{ type: 'string' }, { type: 'integer' }] },
      maxItems: 2,
      description: 'Items in order: {"type":"string"}, {"type":"integer"}',
    });
  });

  test('a parameter whose name Anthropic refuses is described instead of declared', () => {
    const { schema } = offered(models.anthropic, object({ $filter: { type: 'string' }, top: { type: 'integer' } }));
    expect(schema).toEqual({
      type: 'object',
      properties: { top: { type: 'integer' } },
      required: ['top'],
      description: 'Also takes "$filter" (required): {"type":"string"}',
    });
  });

  test.each([
    [
      { type: 'integer', minimum: 1, description: 'A page.' },
      { type: 'integer', description: 'A page.\n(minimum: 1)' },
    ],
    [{ enum: [1, 2] }, { type: 'integer', description: '(enum: [1,2])' }],
    [{ const: 'a' }, { type: 'string', enum: ['a'] }],
    [
      { type: 'string', format: 'uuid' },
      { type: 'string', description: '(format: uuid)' },
    ],
    [
      { type: ['string', 'null'], description: 'A note.' },
      { anyOf: [{ type: 'string', description: 'A note.' }, { type: 'null' }] },
    ],
    [
      { type: 'object', additionalProperties: { type: 'number' } },
      { type: 'object', properties: {}, description: '(additionalProperties: {"type":"number"})' },
    ],
  ])('Gemini is told of %j in words that it accepts', (schema, expected) => {
    expect(parameter('gemini', schema)).toEqual(expected);
  });

  test('recursion stays a reference, except for Gemini, where it is unrolled', () => {
    expect(offered(models.openai, tree).schema).toEqual(tree);
    const { top } = offered(models.gemini, tree).schema.properties;
    expect(top.description).toBe('The top.\n(Node)');
    expect(top.properties.children.items.properties.children.items).toEqual({
      type: 'object',
      description: 'Node, with the same structure as above.',
    });
  });

  test('types that all refer to each other stay small for Gemini', () => {
    const links = Object.fromEntries([...'abcdefghijkl'].map((name) => [name, { $ref: `#/$defs/${name}` }]));
    const $defs = Object.fromEntries(Object.keys(links).map((name) => [name, object(links, [])]));
    const tool = offered(models.gemini, { ...object(links), $defs });
    expect(refusals('gemini', tool)).toEqual([]);
    expect(nodesOf(tool.schema).length).toBeLessThan(1000);
  });
});

describe('strict mode', () => {
  const search = object({ query: { type: 'string', maxLength: 9 }, page: { type: 'integer', minimum: 1 } }, ['query']);

  test('OpenAI gets every property required, with null for an absent one', () => {
    expect(offered(models.openai, search, true)).toMatchObject({
      strict: true,
      schema: object({
        query: { type: 'string', description: '(maxLength: 9)' },
        page: { anyOf: [{ type: 'integer', minimum: 1 }, { type: 'null' }] },
      }),
    });
  });

  test('Anthropic gets optional properties as they are, and bounds in the description', () => {
    const { strict, schema } = offered(models.anthropic, search, true);
    expect([strict, schema.required, schema.properties.page]).toEqual([
      true,
      ['query'],
      { type: 'integer', description: '(minimum: 1)' },
    ]);
  });

  test.each([
    ['a record', object({ value: { type: 'object', additionalProperties: { type: 'string' } } })],
    ['an object of any keys', object({ value: { type: 'object' } })],
    ['a value of any type', object({ value: {} })],
    ['a union at the root', shapes],
  ])('a tool with %s goes without it', (_, schema) => {
    for (const model of [models.openai, models.anthropic])
      expect(offered(model, schema, true)).toEqual(offered(model, schema));
  });

  test('recursion is strict for OpenAI and not for Anthropic', () => {
    const tool = offered(models.openai, tree, true);
    expect([tool.strict, refusals('openai', tool)]).toEqual([true, []]);
    expect(offered(models.anthropic, tree, true).strict).toBeUndefined();
  });

  test.each([
    ['20 tools', object({}), 20],
    ['24 optional parameters', object({ a: { type: 'string' }, b: { type: 'string' } }, []), 12],
    ['16 unions', object({ a: { type: ['string', 'null'] } }), 16],
  ])('a request to Anthropic stops being strict at %s', (_, schema, count) => {
    const { tools } = offerTools(
      models.anthropic,
      Array.from({ length: 25 }, (_, n) => declared(schema, true, `tool${n}`)),
    );
    expect(tools.map((tool) => tool.strict)).toEqual([
      ...Array(count).fill(true),
      ...Array(25 - count).fill(undefined),
    ]);
  });

  test('Gemini, whose strict mode covers the request, gets it only when every tool asks', () => {
    const flags = (...strict) =>
      offerTools(
        models.gemini,
        strict.map((flag, n) => declared(search, flag, `t${n}`)),
      ).tools.map((tool) => tool.strict);
    expect([flags(true, true), flags(true, false)]).toEqual([
      [true, true],
      [undefined, undefined],
    ]);
  });

  test.each(['deepseek.chat', 'azure.deepseek', 'amazon-bedrock'])('%s is never asked for it', (provider) => {
    expect(offered({ provider, modelId: 'some-model' }, search, true).strict).toBeUndefined();
  });
});

describe('names', () => {
  const offerOf = (names, model = models.gemini) =>
    offerTools(
      model,
      names.map((name) => declared(object({}), false, name)),
    );

  test('only a name that the provider would refuse changes', () => {
    const names = ['get-user', 'files.read', '3d_print'];
    expect(offerOf(names).tools.map((tool) => tool.name)).toEqual(['get-user', 'files_read', '_3d_print']);
    expect(offerOf(names, models.openai).tools.map((tool) => tool.name)).toEqual([
      'get-user',
      'files_read',
      '3d_print',
    ]);
  });

  test('any names map one to one and back, whatever their order, and a tool that is gone takes none of them', () => {
    const name = fc.oneof(
      fc.string({ unit: fc.constantFrom('a', '_', '.', '1', 'é'), maxLength: 3 }),
      fc.string({ unit: 'grapheme' }).map((end) => 'x'.repeat(62) + end),
    );
    const property = fc.property(fc.uniqueArray(name, { minLength: 1, maxLength: 12 }), ([gone, ...names]) => {
      const offer = offerOf(names);
      const mapped = [gone, ...names].map(offer.providerName);
      expect(new Set(mapped).size).toBe(mapped.length);
      for (const providerName of mapped) expect(providerName).toMatch(/^[a-zA-Z_][\w-]{0,63}$/);
      expect(offer.tools.map((tool) => offer.toolName(tool.name))).toEqual(names);
      expect(names.map(offerOf(names.toReversed()).providerName)).toEqual(mapped.slice(1));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe.skipIf(!hasPublicData).each(families)('public schemas offered to %s', (family) => {
  const faultsOf = (schema, name?) =>
    [false, true].flatMap((strict) => refusals(family, offered(models[family], schema, strict, name)));

  test('every BFCL definition is acceptable, strict or not', () => {
    const types = { dict: 'object', float: 'number', tuple: 'array', any: undefined };
    const toJsonSchema = (key, value) => (key === 'type' && Object.hasOwn(types, value) ? types[value] : value);
    const definitions = ['live_simple', 'multiple']
      .flatMap((set) => readData(`bfcl/BFCL_v4_${set}.json`).trim().split('\n'))
      .flatMap((line) => JSON.parse(line, toJsonSchema).function);
    expect(definitions).toHaveLength(815);
    expect(
      definitions.flatMap(({ name, parameters }) => faultsOf(parameters, name).map((fault) => `${name}: ${fault}`)),
    ).toEqual([]);
  });

  test('every schema of the JSON Schema Test Suite is acceptable, and still allows its valid instances', () => {
    const groups = listData('json-schema-test-suite')
      .filter((path) => path.endsWith('.json'))
      .flatMap((path) => JSON.parse(readData(path).replaceAll('"$ref": "#', '"$ref": "#/properties/value')));
    expect(groups.length).toBeGreaterThan(150);
    const faults = groups.flatMap(({ description, schema, tests }) => {
      const wrapped = object({ value: schema });
      const advertised = offered(models[family], wrapped).schema;
      const allows = (against, value) => new Validator(structuredClone(against), '2020-12').validate({ value }).valid;
      // Gemini needs a type on every node, so a schema without one is narrowed to the types that it speaks of.
      const comparable = family !== 'gemini' || nodesOf(schema).every((node) => node.type || node.enum || node.anyOf);
      const lost = tests.filter(({ valid, data }) => comparable && valid && !allows(advertised, data));
      return [...faultsOf(wrapped), ...lost.map((instance) => instance.description)].map(
        (fault) => `${description}: ${fault}`,
      );
    });
    expect(faults).toEqual([]);
  });
});
