// Two tools for `onrecord serve`. In a clone, run: node dist/cli/main.js serve examples/mcp/orders.ts
import { Decimal, fail, requireSuccess, shape, tool } from 'onrecord';

const totals = new Map([[9007199254740993n, new Decimal('19.99')]]);

const findOrder = tool({
  name: 'findOrder',
  description: 'Look an order up.',
  parameters: shape.object({ id: shape.int64() }),
  returns: shape.object({ id: shape.int64(), total: shape.decimal() }),
  idempotent: true,
  execute: ({ id }) => (totals.has(id) ? { id, total: totals.get(id) } : fail(`There is no order ${id}.`)),
});

const refund = tool({
  name: 'refund',
  description: 'Refund an order that has been looked up.',
  parameters: shape.object({ id: shape.int64(), reasons: shape.array(shape.string()) }),
  execute: ({ id, reasons }) => `Refunded ${totals.get(id)} for order ${id}: ${reasons.join(', ')}.`,
}).withCheck(requireSuccess(findOrder, { where: (found, { id }) => found.arguments.id === id }));

/** What `onrecord serve` serves. */
export const tools = { findOrder, refund };
