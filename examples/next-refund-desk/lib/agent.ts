import { Agent, type Decimal, fail, requireEvidence, requireSource, shape, type ToolContext, tool } from 'onrecord';
import { pay } from './bank';
import { ordersOf } from './orders';
import { demoModel } from './scripted-model';

/** The route takes this from the sign-in, so the model can't choose whose orders it sees. */
interface Desk {
  customer: string;
}

/** Why this refund can't be made, if it can't. */
function obstacle(customer: string, orderId: string, amount: Decimal): string | undefined {
  const order = ordersOf(customer).find((order) => order.orderId === orderId);
  if (!order) return `This customer has no order ${orderId}.`;
  if (!order.refundable) return `A ${order.item} can't be refunded.`;
  if (amount.gt(order.balance)) return `Only $${order.balance} of this order is left to refund.`;
}

const listOrders = tool({
  name: 'listOrders',
  description: "List the customer's orders. An order's balance is what is left to refund.",
  readOnly: true,
  execute: (_, { context }: ToolContext<Desk>) => ordersOf(context.customer),
});

const refund = tool({
  name: 'refund',
  description: 'Pay back all or part of an order.',
  parameters: shape.object({
    orderId: shape.string(),
    amount: shape.decimal({ minimum: '0.01', multipleOf: '0.01', description: 'In dollars.' }),
  }),
  needsApproval: true,
  execute: async ({ orderId, amount }, { context: { customer }, idempotencyKey, signal }: ToolContext<Desk>) => {
    const reason = obstacle(customer, orderId, amount);
    if (reason) return fail(reason);
    await pay({ customer, orderId, amount: amount.toFixed(2), idempotencyKey }, signal);
    return { orderId, refunded: amount.toFixed(2) };
  },
});

export const agent = new Agent({
  name: 'refund-desk',
  model: demoModel, // For a real model, put it here: openai('gpt-5')
  instructions: "You work at a shop's refund desk. Look up the customer's orders before you refund one. Be brief.",
  tools: [listOrders, refund],
  checks: { '*': requireSource() },
  checkAnswer: requireEvidence(),
});
