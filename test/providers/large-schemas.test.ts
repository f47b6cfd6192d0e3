import { Validator } from '@cfworker/json-schema';
import { Agent, ArgumentError, shape, tool } from 'onrecord';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { agentWith, callingWith, outcomes } from '../support/agents.js';
import { serve } from './harness.js';

const fourTimes = (inner) => Object.fromEntries([...'abcd'].map((key) => [key, inner]));

function nested(depth, leaf, wrap) {
  let type = leaf;
  for (let level = 1; level <= depth; level++) type = wrap(type, level);
  return type;
}

const leaf = shape.object({ id: shape.int32(), copies: shape.optional(shape.int32(), { default: 1 }) });
const shapeOf = (depth) =>
  nested(depth, leaf, (inner, level) => shape.object(fourTimes(shape.optional(inner)), { typeName: `Level${level}` }));
const zodOf = (depth) =>
  nested(depth, z.object({ id: z.int32(), copies: z.int32().default(1) }), (inner) =>
    z.object(fourTimes(inner.optional())),
  );
const valueAt = (depth, value) => nested(depth, value, (inner) => ({ c: inner }));
const toolOf = (parameters, options = {}) => tool({ name: 'deep', parameters, execute: (args) => args, ...options });
const sizeOf = (json) => JSON.stringify(json).length;

afterEach(() => vi.restoreAllMocks());

describe.each([
  ['a shape', shapeOf, 7],
  ['a Zod schema', zodOf, 5],
])('%s with four uses of a type at each level', (_, make, depth) => {
  const deep = toolOf(make(depth));

  test('has a small schema, which says what the decoder does', async () => {
    expect(sizeOf(deep.inputSchema)).toBeLessThan(5000);
    const fits = (value) => new Validator(structuredClone(deep.inputSchema), '2020-12').validate(value).valid;
    const [good, bad] = [{ id: 1, copies: 2 }, { id: 'x' }].map((value) => valueAt(depth, value));
    expect([fits(good), fits(bad), fits(valueAt(depth - 1, { id: 1 }))]).toEqual([true, false, false]);
    expect(await deep.invoke(good)).toEqual(good);
    await expect(deep.invoke(bad)).rejects.toThrow(ArgumentError);
  });

  test('is written out in full while it is small', () => {
    expect(JSON.stringify(toolOf(make(3)).inputSchema)).not.toContain('$ref');
  });
});

test('ten times the depth is about ten times the schema', () => {
  const [small, large] = [7, 70].map((depth) => sizeOf(toolOf(shapeOf(depth)).inputSchema));
  expect(large / small).toBeLessThan(11);
});

test('a default under $defs does not hide the repeat of a call whose outcome is unknown', async () => {
  const stuck = toolOf(shapeOf(7), { timeoutMs: 5, execute: () => new Promise(() => {}) });
  const calls = [{ id: 1 }, { id: 1, copies: 1 }, { id: 1, copies: 2 }];
  const script = [...calls.map((value) => callingWith('deep', valueAt(7, value))), 'Done.'];
  const result = await agentWith(script, [stuck]).run('Go.');
  expect(outcomes(result)).toEqual(['deep unknown', 'deep refused', 'deep unknown']);
});

async function offered(provider, strictTools, depth = 7) {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const call = (id) => ({ calls: [{ name: 'deep', args: valueAt(depth, { id }) }] });
  const { server, model } = await serve(provider, [call('x'), call(1), { text: 'Done.' }]);
  const result = await new Agent({ name: 'clerk', model, tools: [toolOf(shapeOf(depth))], strictTools }).run('Go.');
  expect(outcomes(result)).toEqual(['deep refused', 'deep succeeded']);
  const warnings = warn.mock.calls.filter(([, type]) => type === 'OnrecordSchemaWarning').map(([text]) => text);
  return { schema: server.requests[0].tools[0].schema, warnings };
}

describe.each([false, true])('with strictTools %s', (strict) => {
  test.each(['openai chat', 'openai responses', 'anthropic'])('%s is sent $defs', async (provider) => {
    const { schema, warnings } = await offered(provider, strict);
    expect(Object.keys(schema.$defs)).toContain('Level6');
    expect(sizeOf(schema)).toBeLessThan(50_000);
    expect(warnings).toEqual([]);
  });

  test.each([6, 7])('Gemini is sent the outer of %i levels, and one warning names the type', async (depth) => {
    const { schema, warnings } = await offered('google', strict, depth);
    expect(JSON.stringify(schema)).not.toContain('$ref');
    expect(sizeOf(schema)).toBeLessThan(50_000);
    expect(warnings).toEqual([expect.stringMatching(`"deep" has types that are too large.*: Level${depth - 1}`)]);
  });
});

test('Gemini is sent the whole of a schema with $defs that is not too large written out', async () => {
  const { schema, warnings } = await offered('google', false, 4);
  expect(toolOf(shapeOf(4)).inputSchema.$defs).toBeDefined();
  expect(nested(4, schema, (outer) => outer.properties.c).required).toEqual(['id']);
  expect(warnings).toEqual([]);
});
