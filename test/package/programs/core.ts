import { requireSource, shape, tool } from 'onrecord';
import { callsIn, clerk, modelAt, PROMPT, type Setting, tools } from './clerk.js';

export async function work({ modelUrl }: Setting) {
  const model = modelAt(modelUrl);
  const agent = clerk({ model, checks: { '*': requireSource() } });
  const stream = agent.stream(PROMPT);
  const [{ diagnostics }, streamed] = await Promise.all([agent.run(PROMPT), stream.result]);

  const guarded = clerk({ model, tools: [tools.refund, tools.findOrder.withOptions({ needsApproval: true })] });
  const paused = await guarded.run(PROMPT);
  const approvals = Object.fromEntries(paused.pendingApprovals.map(({ approvalId }) => [approvalId, true]));
  const resumed = await guarded.run(paused.messages, { history: [paused.diagnostics], approvals });

  // The pattern engine is loaded on first use.
  const book = tool({
    name: 'book',
    parameters: shape.object({
      sku: shape.string({ pattern: '^[A-Z]+-\\d+$' }),
      price: shape.decimal(),
      day: shape.plainDate(),
    }),
    execute: ({ sku, price, day }) => `${sku} ${price.plus('0.2')} ${day.add({ days: 1 })}`,
  });
  return {
    run: callsIn(diagnostics),
    stream: callsIn(streamed.diagnostics),
    approval: [paused.paused, resumed.text],
    values: await book.invoke({ sku: 'A-1', price: '0.1', day: '2024-02-28' }),
  };
}
