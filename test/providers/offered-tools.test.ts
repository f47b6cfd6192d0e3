import { Agent, shape, tool } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { inBothModes, orderTool, runIn, serve, throughJson } from './harness.js';
import { refusals } from './provider-rules.js';

const node = shape.lazy('Node', () =>
  shape.object({ label: shape.string(), children: shape.optional(shape.array(node)) }),
);
const variant = (kind, fields) => shape.object({ kind: shape.enum([kind]), ...fields });

const parametersByTool = {
  none: shape.object({}),
  scalars: shape.object({
    id: shape.int64(),
    amount: shape.decimal(),
    page: shape.optional(shape.int32({ minimum: 1 }), { default: 1 }),
    on: shape.boolean(),
  }),
  choices: shape.object({
    level: shape.enum([1, 2, 3]),
    mixed: shape.optional(shape.enum(['a', 1, true])),
    note: shape.nullable(shape.string()),
  }),
  nested: shape.object({
    item: shape.optional(
      shape.union([
        variant('a', { size: shape.optional(shape.number()) }),
        variant('b', { tags: shape.array(shape.string()) }),
      ]),
    ),
  }),
  tree: shape.object({ top: node }),
  tuple: shape.object({ point: shape.tuple([shape.number(), shape.number()]) }),
  record: shape.object({ counts: shape.record(shape.int32()) }),
  anything: shape.object({ value: shape.unknown() }),
  zod: z.object({ query: z.string(), limit: z.number().int().default(5), sort: z.enum(['up', 'down']).optional() }),
  rootUnion: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('a'), a: z.string() }),
    z.object({ kind: z.literal('b') }),
  ]),
  jsonSchema: {
    type: 'object',
    properties: { a: { type: 'string' }, b: { type: 'array', items: { type: 'integer' } } },
    required: ['a'],
  },
  nullMatters: shape.object({ assignee: shape.optional(shape.nullable(shape.string())) }),
};
const tools = Object.entries(parametersByTool).map(([name, parameters]) =>
  tool({ name, description: name, parameters, execute: () => 'ok' }),
);

/** Values that an advertised schema allows: every member of each union and enum, in turn. */
function samples(schema, root, depth = 0) {
  if (schema.$ref) return depth > 4 ? [] : samples(root.$defs[schema.$ref.split('/').at(-1)], root, depth + 1);
  if (schema.anyOf) return schema.anyOf.flatMap((member) => samples(member, root, depth));
  if (schema.enum) return schema.enum;
  if (schema.type === 'array')
    return samples(schema.items, root, depth + 1).map((item) =>
      Array(schema.minItems ?? Number(/minItems: (\d+)/.exec(schema.description)?.[1] ?? 1)).fill(item),
    );
  if (schema.type !== 'object')
    return [{ string: '1', integer: 1, number: 1.5, boolean: true, null: null }[schema.type]];
  const options = Object.entries(schema.properties).map(([key, property]) => [key, samples(property, root, depth)]);
  const count = Math.max(1, ...options.map(([, values]) => values.length));
  return Array.from({ length: count }, (_, n) =>
    Object.fromEntries(options.map(([key, values]) => [key, values[n % values.length]])),
  );
}

async function offeredTo(name, strictTools) {
  const { server, model } = await serve(name, [{ text: 'Done.' }]);
  await new Agent({ name: 'clerk', model, tools, strictTools }).run('Go.');
  return server.requests[0].tools;
}

const strictForAnthropic = ['none', 'scalars', 'choices', 'nested', 'tuple', 'zod', 'jsonSchema'];
const strictForOpenai = [...strictForAnthropic, 'tree'];

describe.each([
  ['openai chat', 'openai', strictForOpenai],
  ['openai responses', 'openai', strictForOpenai],
  ['openai responses v3', 'openai', strictForOpenai],
  ['openai-compatible', 'openai', strictForOpenai],
  ['azure', 'openai', strictForOpenai],
  ['anthropic', 'anthropic', strictForAnthropic],
  ['anthropic v3', 'anthropic', strictForAnthropic],
  ['google', 'gemini', []],
  ['deepseek', 'openai', []],
])('%s', (name, family, strictNames) => {
  test.each([false, true])('is sent schemas that its provider accepts, with strictTools %s', async (strictTools) => {
    const offered = await offeredTo(name, strictTools);
    expect(offered.map((sent) => [sent.name, refusals(family, sent)])).toEqual(tools.map((own) => [own.name, []]));
    const strict = offered.filter((sent) => sent.strict).map((sent) => sent.name);
    expect(strict.sort()).toEqual(strictTools ? strictNames.toSorted() : []);
  });

  if (strictNames.length === 0) return;

  test('whatever a strict schema lets the model send is decoded by the tool', async () => {
    const offered = (await offeredTo(name, true)).filter((sent) => sent.strict);
    const calls = offered.flatMap(({ name, schema }) =>
      samples(schema, schema).map((args) => [name, JSON.stringify(args)]),
    );
    expect(calls.length).toBeGreaterThan(offered.length);
    for (const [toolName, args] of calls) {
      expect(() => tools.find((own) => own.name === toolName).decode(args), `${toolName} ${args}`).not.toThrow();
    }
  });
});

test.each(['openai responses', 'openai responses v3', 'azure'])(
  '%s is told outright that a tool is not strict',
  async (name) => {
    expect((await offeredTo(name, false)).map((sent) => sent.strict)).toEqual(tools.map(() => false));
  },
);

test('a limit that moved into the description is still enforced', async () => {
  const call = (page) => ({ calls: [{ name: 'scalars', args: { id: '1', amount: '1', on: true, page } }] });
  const { server, model } = await serve('google', [call(0), call(1), { text: 'Done.' }]);
  const { diagnostics } = await new Agent({ name: 'clerk', model, tools }).run('Go.');
  const { page } = server.requests[0].tools.find((sent) => sent.name === 'scalars').schema.properties;
  expect(page).toEqual({ type: 'integer', description: expect.stringContaining('minimum: 1') });
  expect(diagnostics.toolCalls.map((made) => made.outcome)).toEqual(['refused', 'succeeded']);
});

describe.each(inBothModes('openai chat', 'openai responses', 'anthropic', 'google'))('names, %s, %s', (name, mode) => {
  test('are mapped on the wire and nowhere else, also for a tool that is gone', async () => {
    const names = ['orders.find', 'orders_find', 'orders/find', '2nd try', 'x'.repeat(70)];
    const made = names.map((toolName) => orderTool(toolName));
    const { server, model } = await serve(name, ({ index, tools: offered }) =>
      index === 0
        ? { calls: offered.map((sent, n) => ({ name: sent.name, args: { order: `${n}` } })) }
        : { text: 'Done.' },
    );
    const { diagnostics, messages } = await runIn(
      mode,
      new Agent({ name: 'clerk', model, tools: made.flatMap((own) => own.tools) }),
      'Go.',
    );
    expect(made.map((own) => own.runs)).toEqual(names.map((_, n) => [`${n}`]));
    expect(diagnostics.toolCalls.map((call) => call.toolName)).toEqual(names);
    expect(messages[1].content.map((part) => part.toolName)).toEqual(names);
    expect(server.requests[1].toolCalls.map((call) => call.name)).toEqual(
      server.requests[0].tools.map((sent) => sent.name),
    );

    await runIn(mode, new Agent({ name: 'clerk', model }), [
      ...throughJson(messages),
      { role: 'user', content: 'Well?' },
    ]);
    const remembered = server.requests[2].toolCalls.map((call) => call.name);
    expect(new Set(remembered.filter((sent) => /^[\w-]{1,64}$/.test(sent))).size).toBe(names.length);
  });
});
