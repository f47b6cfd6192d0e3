import { captureDiagnostics, shape, tool } from 'onrecord';
import { replay } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { loops } from '../../test/hosts/loops.js';
import { serve } from '../../test/hosts/serve.js';

const next = (step) =>
  tool({ name: 'next', parameters: shape.object({ id: shape.int64() }), execute: ({ id }) => ({ id: id + step }) });

const recordOf = (work) =>
  captureDiagnostics(async (capture) => {
    await work();
    return JSON.stringify(capture.lastRunDiagnostics);
  });

describe.each(Object.entries(loops))('%s', (_, loop) => {
  test("its record replays against today's tools", async () => {
    const calls = ['{"id":"9007199254740993"}', '{"id":"x"}', '{"id":'].map((args) => ({ name: 'next', args }));
    const server = await serve([{ calls }, { text: 'Done.' }]);
    const saved = await recordOf(() => loop({ server, streamed: false, own: { next: next(1n) } }));
    const same = await replay(saved, [next(1n)]);
    expect([same.difference, same.diagnostics.toolCalls.length]).toEqual([null, 3]);
    expect((await replay(saved, [next(2n)])).difference).toMatchObject({
      recorded: '9007199254740994',
      replayed: '9007199254740995',
    });
    expect(server.requests).toHaveLength(2);
  });

  test('inside a replayed tool it sends no request', async () => {
    const server = await serve([{ calls: [{ name: 'ask' }] }, { text: 'Hi.' }, { text: 'Done.' }]);
    const ask = tool({ name: 'ask', execute: () => loop({ server, streamed: false, name: 'inner' }) });
    const saved = await recordOf(() => loops.onrecord({ server, streamed: false, own: { ask } }));
    const outcome = await replay(saved, [ask]).then(({ difference }) => difference, String);
    expect(outcome).toEqual(loop === loops.onrecord ? null : expect.stringContaining('"inner" would ask a live model'));
    expect(server.requests).toHaveLength(3);
  });
});
