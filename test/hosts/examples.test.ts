import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { chatRoute } from '../../examples/chat-route/route.js';
import { serve } from './serve.js';

/** Runs an example against the built package. It is compiled first, since a loader slows each of a host's modules. */
async function linesOf(example: string): Promise<string[]> {
  const cwd = join(import.meta.dirname, '../..');
  const { outputFiles } = await build({
    entryPoints: [join(cwd, 'examples', example, 'main.ts')],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    tsconfigRaw: {},
    write: false,
  });
  const running = promisify(execFile)(process.execPath, ['--input-type=module'], { cwd });
  running.child.stdin?.end(outputFiles[0].text);
  const { stdout } = await running;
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
