import { expect, test } from 'vitest';
import { root, startNode } from './processes.js';

test('the example serves a TypeScript module, and its refund waits for a lookup', async () => {
  const example = startNode(['--import', 'tsx', 'examples/mcp/main.ts'], { cwd: root });
  expect((await example.ended).code, example.stderr()).toBe(0);
  expect(example.stdout().toString().trim().split('\n')).toEqual([
    'refund: The call was not run. No matching call of findOrder is on record. Call it first.',
    'findOrder: {"id":"9007199254740993","total":"19.99"}',
    'refund: Refunded 19.99 for order 9007199254740993: late, damaged.',
  ]);
});
