import { Agent, Decimal, requireKnownValue, shape, tool } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';

const worker = process.env.WORKER_NAME;

const lookUp = tool({
  name: 'lookUp',
  description: "Find the customer's latest order.",
  execute() {
    console.log(`  ${worker}: looked up the order`);
    return { orderId: 9007199254740993n, total: new Decimal('19.99') };
  },
});

const refund = tool({
  name: 'refund',
  description: 'Refund an order.',
  parameters: shape.object({ orderId: shape.int64(), amount: shape.decimal() }),
  needsApproval: true,
  execute({ orderId, amount }, { idempotencyKey }) {
    console.log(`  ${worker}: refunded ${amount} for order ${orderId}, under the key ${idempotencyKey}`);
    return 'Refunded.';
  },
}).withCheck(requireKnownValue('orderId', { from: lookUp }));

const turns = [
  { calls: [{ name: 'lookUp' }] },
  { calls: [{ name: 'refund', args: '{"orderId":9007199254740993,"amount":19.99}' }] },
  'Refunded 19.99.',
];

/** An ordinary agent. To use a real model, replace the scripted one and change nothing else. */
export const clerk = new Agent({
  name: 'clerk',
  model: scriptedModel(({ step }) => turns[step] ?? 'Done.'),
  tools: [lookUp, refund],
});
