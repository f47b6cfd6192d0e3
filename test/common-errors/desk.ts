// The refund desk in which the mistakes are made.
import { Agent, shape, tool } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';

/**
 * Makes a mistake, or with `fixed`, does as the page says. It throws or returns what the reader would see.
 * With `fixed`, it must not throw.
 */
export type Attempt = (fixed: boolean) => unknown;

export const listOrders = tool({ name: 'listOrders', readOnly: true, execute: () => [{ id: 'A-1057' }] });
export const refund = tool({
  name: 'refund',
  parameters: shape.object({ orderId: shape.string() }),
  execute: ({ orderId }) => `Refunded ${orderId}.`,
});

export const LIST = { calls: [{ name: 'listOrders' }] };
export const REFUND = { calls: [{ name: 'refund', args: { orderId: 'A-1057' } }] };
export const CLAIM = 'I have refunded it.';

/** An agent whose model plays `script`. */
export const desk = (script, options = {}) =>
  new Agent({ name: 'desk', model: scriptedModel(script), tools: [listOrders, refund], ...options });

/** An agent that pauses before its refund. */
export const carefulDesk = () => desk([REFUND, CLAIM], { tools: [refund.withOptions({ needsApproval: true })] });
