import { Agent, shape, tool } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { inBothModes, packages, runIn, serve } from './harness.js';

const parameters = shape.object({ id: shape.int64(), amount: shape.decimal(), version: shape.string() });
const exact = { id: '9007199254740993', amount: '1234567890.1234567891', version: '3.10' };
const quoted = JSON.stringify(exact);
const unquote = (...keys) => keys.reduce((text, key) => text.replace(`"${exact[key]}"`, exact[key]), quoted);

async function pay(name, mode, ...attempts) {
  const turns = attempts.map((args) => (typeof args === 'string' ? { calls: [{ name: 'pay', args }] } : args));
  const { server, model } = await serve(name, [...turns, { text: 'Paid.' }]);
  const paid = [];
  const execute = ({ id, amount, version }) => paid.push({ id: `${id}`, amount: `${amount}`, version });
  const tools = [tool({ name: 'pay', description: 'Pay.', parameters, execute })];
  const { diagnostics } = await runIn(mode, new Agent({ name: 'payer', model, tools }), 'Pay.');
  return { paid, calls: diagnostics.toolCalls, last: server.requests.at(-1) };
}

const reprints = ([name, mode]) => /google|vertex/.test(name) || (/anthropic|bedrock/.test(name) && mode === 'run');
const routes = inBothModes(...Object.keys(packages));

describe.each(routes.filter(reprints))('%s, %s, which prints arguments again', (name, mode) => {
  test.each(Object.keys(exact))(
    'an unquoted %s that may have changed is refused, and the quoted retry is exact',
    async (key) => {
      const { paid, calls, last } = await pay(name, mode, unquote(key), quoted);
      expect(calls[0]).toMatchObject({
        outcome: 'refused',
        error: { issues: [{ path: expect.stringContaining(key), code: 'precision' }] },
      });
      expect(last.toolResults[0].text).toMatch(/quot/i);
      expect(paid).toEqual([exact]);
    },
  );

  test('numbers that a double holds need no quotes', async () => {
    const { paid } = await pay(name, mode, '{"id":9007199254740991,"amount":19.99,"version":3}');
    expect(paid).toEqual([{ id: '9007199254740991', amount: '19.99', version: '3' }]);
  });
});

describe.each(routes.filter((route) => !reprints(route)))('%s, %s, which passes the text through', (name, mode) => {
  test('every digit reaches the tool, and goes back in the history', async () => {
    const { paid, last } = await pay(name, mode, unquote('id', 'amount', 'version'));
    expect(paid).toEqual([exact]);
    expect(last.toolCalls[0].args).toMatchObject({ id: exact.id, amount: exact.amount });
  });
});

test.each(['anthropic', 'anthropic v3'])(
  '%s is not trusted with arguments that a stream delivers in one piece',
  async (name) => {
    const recorded = [
      '{"type":"message_start","message":{"id":"m","model":"claude","usage":{"input_tokens":1}}}',
      `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"t","name":"pay","input":${unquote('id')}}}`,
      '{"type":"content_block_stop","index":0}',
      '{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":1}}',
      '{"type":"message_stop"}',
    ].join('\n');
    const { paid, calls } = await pay(name, 'stream', { recorded }, quoted);
    expect(calls.map((call) => call.outcome)).toEqual(['refused', 'succeeded']);
    expect(paid).toEqual([exact]);
  },
);
