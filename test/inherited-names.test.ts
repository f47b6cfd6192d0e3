import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import { shape, tool } from 'onrecord';
import { testTool } from 'onrecord/testing';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { agentWith, callingWith, outcomes, viaJson } from './support/agents.js';

/** The schema of an object with one optional string under `name`, and of a list of such objects under `rows`. */
const SCHEMAS = {
  shape: (name) => {
    const own = { [name]: shape.optional(shape.string()) };
    return shape.object({ ...own, rows: shape.array(shape.object(own)) });
  },
  'JSON Schema': (name) => {
    const properties = { [name]: { type: 'string' } };
    return { type: 'object', properties: { ...properties, rows: { type: 'array', items: { properties } } } };
  },
  Zod: (name) => {
    const own = { [name]: z.string().optional() };
    return z.object({ ...own, rows: z.array(z.object(own)) });
  },
  Valibot: (name) => {
    const own = { [name]: v.optional(v.string()) };
    return toStandardJsonSchema(v.object({ ...own, rows: v.array(v.object(own)) }));
  },
  ArkType: (name) => type({ [`${name}?`]: 'string', rows: type({ [`${name}?`]: 'string' }).array() }),
};

describe.each(Object.entries(SCHEMAS))('with a %s', (_, schemaFor) => {
  test.each(['constructor', 'toString', 'valueOf', 'hasOwnProperty'])(
    '%s is undefined when absent, for the tool, its checks and its approval rule',
    async (name) => {
      const seen = [];
      const see = (args) => void seen.push([args[name], args.rows[0][name], Object.keys(args)]);
      const needsApproval = (args) => see(args) ?? false;
      const build = tool({ name: 'build', parameters: schemaFor(name), needsApproval, execute: see })
        .withCheck((args) => see(args) ?? { correct: { ...args }, reason: 'Copied.' })
        .withCheck(see);
      expect((await testTool(build, { rows: [{}] })).outcome).toBe('succeeded');
      expect(seen).toEqual(Array(4).fill([undefined, undefined, ['rows']]));
      expect(build.decode({ [name]: 'x', rows: [] })[name]).toBe('x');
    },
  );
});

const schema = SCHEMAS['JSON Schema']('constructor');

test('a required one is missing when absent, and a default fills an optional one', () => {
  const build = (parameters) => tool({ name: 'build', parameters, execute: () => {} });
  expect(() => build({ ...schema, required: ['constructor'] }).decode({})).toThrow('received nothing');
  expect(() => build({ dependentRequired: { a: ['valueOf'] } }).decode({ a: 1 })).toThrow('"valueOf"');
  expect(build(z.object({ toString: z.string().default('plain') })).decode({}).toString).toBe('plain');
});

test('a check still can not change the arguments, and the tool can set the absent key on its own copy', async () => {
  const execute = (args) => Object.keys(Object.assign(args, { constructor: 'set' }));
  const build = tool({ name: 'build', parameters: schema, execute }).withCheck((args) => {
    expect([args, args.rows, args.rows[0]].map(Object.isFrozen)).toEqual([true, true, true]);
  });
  expect((await testTool(build, { rows: [{}] })).result).toEqual(['rows', 'constructor']);
});

test('it is undefined after a pause for approval, and in a typed answer', async () => {
  const build = tool({
    name: 'build',
    parameters: schema,
    needsApproval: true,
    execute: (args) => typeof args.constructor,
  });
  const agent = agentWith([callingWith('build', {}), '{}'], [build], { output: schema });
  const { messages, pendingApprovals } = await agent.run('Go.');
  expect(pendingApprovals[0].arguments.constructor).toBeUndefined();
  const result = await agent.run(viaJson(messages), { approvals: { [pendingApprovals[0].approvalId]: true } });
  expect([outcomes(result), result.diagnostics.toolCalls[0].result]).toEqual([['build succeeded'], 'undefined']);
  expect(result.output.constructor).toBeUndefined();
});
