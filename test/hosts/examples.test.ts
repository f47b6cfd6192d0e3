import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { chatRoute } from '../../examples/chat-route/route.js';
import { serve } from './serve.js';

async function linesOf(example: string): Promise<string[]> {
  const options = { cwd: join(import.meta.dirname, '../..') };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import', 'tsx', `examples/${example}/main.ts`],
    options,
  );
  return stdout.trim().split('\n').slice(1);
}

test.each(['ai-sdk', 'openai-agents', 'langchain'])(
  'the %s example unwraps a list and catches a false claim',
  async (host) => {
    expect((await linesOf(host)).sort()).toEqual([
      '30 tokens',
      'I could not fix it.',
      'edit {"files":["cart.js"]}: failed',
      'report {"fixed":true}: refused',
    ]);
  },
);

test('the route example refunds the order that was approved', async () => {
  expect(await linesOf('chat-route')).toEqual([
    'Approve {"orderId":"9007199254740993","amount":"19.9"}? Yes.',
    'Refunded 19.90 on order 9007199254740993.',
    'Your refund is on its way.',
  ]);
});

test.each(['not JSON', '{"id":"1","messages":[{}]}'])('the route example answers %s with a 400', async (body) => {
  const route = chatRoute((await serve([])).model());
  expect((await route(new Request('http://127.0.0.1/api/chat', { method: 'POST', body }))).status).toBe(400);
});
