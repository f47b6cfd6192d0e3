// The agent of the saved histories and the saved journal. Its run makes each kind of command that the workflow has.
import { Agent, Decimal, shape, tool } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';

export const savedInput = { text: 'Refund my order.', options: { context: { tenant: 7n } } };

/** @param ran Gets the name of each tool that runs. */
export function savedAgent(ran) {
  const logged = (name, result, options) =>
    tool({
      name,
      execute() {
        ran.push(name);
        return result;
      },
      ...options,
    });
  const finder = new Agent({
    name: 'finder',
    model: scriptedModel(({ step }) => (step === 0 ? { calls: [{ name: 'lookUp' }] } : 'Found.')),
    tools: [logged('lookUp', { id: 9007199254740993n, total: new Decimal('19.99') })],
  });
  const turns = [
    { calls: [{ name: 'finder', args: { input: 'Find it.' } }, { name: 'slow' }] },
    { calls: [{ name: 'refund', args: '{"amount":19.99}' }, { name: 'note' }] },
    'Not JSON.',
    '{"refunded":"19.99"}',
  ];
  let busy = true;
  return new Agent({
    name: 'clerk',
    model: scriptedModel(({ step }) => {
      if (step > 0 || !busy) return turns[step];
      busy = false;
      return { error: Object.assign(new Error('Overloaded.'), { isRetryable: true }) };
    }),
    tools: [
      finder.asTool({ description: 'Finds an order.', timeoutMs: 600_000 }),
      logged('slow', new Promise(() => {}), { timeoutMs: 500 }),
      logged('refund', 'Refunded.', { needsApproval: true, parameters: shape.object({ amount: shape.decimal() }) }),
      logged('note', 'Noted.'),
    ],
    toolConcurrency: 2,
    retryDelayMs: 10,
    output: shape.object({ refunded: shape.decimal() }),
  });
}
