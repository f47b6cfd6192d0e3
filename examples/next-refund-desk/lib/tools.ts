// The agent's tools. `npm run generate` reads their signatures and comments, and writes tools.gen.ts.
import { type Decimal, fail, type ToolContext } from 'onrecord';
import { pay } from './bank';
import { ordersOf } from './orders';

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

/**
 * List the customer's orders. An order's balance is what is left to refund.
 * @agentFunction
 * @readOnly
 */
export function listOrders({ context }: ToolContext<Desk>) {
  return ordersOf(context.customer);
}

/**
 * Pay back all or part of an order.
 * @agentFunction
 * @param orderId The order's id.
 * @param amount In dollars. @minimum 0.01 @multipleOf 0.01
 */
export async function refund(orderId: string, amount: Decimal, { context, idempotencyKey, signal }: ToolContext<Desk>) {
  const { customer } = context;
  const reason = obstacle(customer, orderId, amount);
  if (reason) return fail(reason);
  await pay({ customer, orderId, amount: amount.toFixed(2), idempotencyKey }, signal);
  return { orderId, refunded: amount.toFixed(2) };
}
