import { isDeepStrictEqual } from 'node:util';
import { Validator } from '@cfworker/json-schema';
import { ArgumentError, parseJson, tool } from 'onrecord';
import { expect, it } from 'vitest';
import { hasPublicData, listData, readData } from '../../test/providers/public-data.js';
import { writeJson } from './json/exact-values.js';

const lines = (path) =>
  readData(path)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const makeTool = (name, parameters) => tool({ name, description: '', parameters, execute: (args) => args });

function outcome(made, text) {
  try {
    return isDeepStrictEqual(made.decode(text), JSON.parse(text)) ? 'unchanged' : 'unwrapped';
  } catch (error) {
    if (error instanceof ArgumentError) return 'refused';
    throw error;
  }
}

function counter() {
  const counts = {};
  return [counts, (key, by = 1) => Object.assign(counts, { [key]: (counts[key] ?? 0) + by })];
}

it.skipIf(!hasPublicData)('passes valid instances of the JSON Schema Test Suite unchanged, and no invalid one', () => {
  const [counts, count] = counter();
  const wrong = [];
  const files = listData('json-schema-test-suite');
  for (const file of files.filter((name) => name.endsWith('.json'))) {
    const text = readData(file);
    const spelled = parseJson(text);
    for (const [index, { description, schema, tests }] of JSON.parse(text).entries()) {
      // With an $id of its own, the schema's references mean the same inside the wrapper.
      const v = typeof schema === 'object' ? { $id: 'https://example.com/parameter', ...schema } : schema;
      let made: ReturnType<typeof makeTool>;
      try {
        made = makeTool('suite', { type: 'object', properties: { v }, required: ['v'] });
      } catch (error) {
        expect(error.message, description).toContain('"$ref": "https://json-schema.org/draft/2020-12/schema"');
        count('unsupported', tests.length);
        continue;
      }
      for (const test of spelled[index].tests) {
        const result = outcome(made, `{"v":${writeJson(test.data)}}`);
        count(`${test.valid ? 'valid' : 'invalid'} ${result}`);
        if (test.valid !== (result === 'unchanged')) wrong.push(`${file}: ${description}: ${test.description}`);
      }
    }
  }
  expect(wrong).toEqual([]);
  expect(counts).toEqual({ 'valid unchanged': 338, 'invalid refused': 352, 'invalid unwrapped': 47, unsupported: 2 });
});

const BFCL_TYPES = { dict: 'object', float: 'number', tuple: 'array' };

function fromBfcl({ type, properties, items, ...others }) {
  return {
    ...others,
    ...(type !== 'any' && { type: BFCL_TYPES[type] ?? type }),
    ...(items && { items: fromBfcl(items) }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, fromBfcl(each)])),
    }),
  };
}

/** The answer made of each parameter's `choice`th accepted value, or its last. An empty string means left out. */
function answerOf(accepted, choice) {
  if (Array.isArray(accepted)) return accepted.map((item) => answerOf(item, choice));
  if (typeof accepted !== 'object' || accepted === null) return accepted;
  const picked = Object.entries(accepted).map(([key, values]) => [
    key,
    Array.isArray(values) ? values[Math.min(choice, values.length - 1)] : values,
  ]);
  return Object.fromEntries(
    picked.filter(([, value]) => value !== '').map(([key, value]) => [key, answerOf(value, choice)]),
  );
}

it.skipIf(!hasPublicData)(
  'makes a tool of every BFCL definition, and passes its schema-valid answers unchanged',
  () => {
    const [counts, count] = counter();
    for (const file of ['BFCL_v4_live_simple.json', 'BFCL_v4_multiple.json']) {
      const truths = new Map(lines(`bfcl/possible_answer/${file}`).map(({ id, ground_truth }) => [id, ground_truth]));
      for (const question of lines(`bfcl/${file}`)) {
        for (const { name, parameters } of question.function) {
          const made = makeTool(name, fromBfcl(parameters));
          count('tools');
          const validator = new Validator(fromBfcl(parameters), '2020-12');
          const accepted = truths.get(question.id).flatMap((truth) => truth[name] ?? []);
          const choices = Array.from({ length: 20 }, (_, choice) => accepted.map((each) => answerOf(each, choice)));
          for (const text of new Set(choices.flat().map((answer) => JSON.stringify(answer)))) {
            count(`${validator.validate(JSON.parse(text)).valid ? 'valid' : 'invalid'} ${outcome(made, text)}`);
          }
        }
      }
    }
    expect(counts).toEqual({ tools: 815, 'valid unchanged': 784, 'invalid refused': 25, 'invalid unwrapped': 19 });
  },
);
