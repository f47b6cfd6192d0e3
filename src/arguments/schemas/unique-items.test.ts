import { expect, it } from 'vitest';
import { createDecoder } from '../decoder.js';

const unique = { uniqueItems: true };
const listWith = (rule: object) => createDecoder({ type: 'object', properties: { v: { type: 'array', ...rule } } });
const conditional = (rule: object) => listWith(JSON.parse(`{"if":{"minItems":1},"then":${JSON.stringify(rule)}}`));

// Comparing each item with each other would take minutes, and so pass the limit on a test's time.
it('finds a repeat at the end of 300,000 items under a condition', () => {
  const v = Array.from({ length: 300_000 }, (_, index) => index);
  expect(conditional(unique).decode({ v }).value.v).toHaveLength(v.length);
  expect(() => conditional(unique).decode({ v: [...v, v.at(-1)] })).toThrow('The array has an item twice.');
});

it('judges each array by its own items, also under `not` and beside `maxItems`', () => {
  const rows = conditional({ items: { ...unique, maxItems: 2 } });
  expect(rows.decode('{"v":[[1,"1"],[1,"1"],"aa",[[3,3],[3]]]}').value.v).toHaveLength(4);
  expect(() => rows.decode('{"v":[[1],[{"a":1,"b":2},{"b":2,"a":1.0}]]}')).toThrow(
    'At /1: The array has an item twice.',
  );
  expect(() => rows.decode('{"v":[[1,2,3]]}')).toThrow('too many items');
  expect(listWith({ not: unique }).decode('{"v":[1,1]}').value.v).toEqual([1, 1]);
  expect(() => listWith({ not: unique }).decode('{"v":[1,2]}')).toThrow('"not"');
});
