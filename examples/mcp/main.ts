// Starts `onrecord serve` on orders.ts and calls it as a model might. Run: npx tsx examples/mcp/main.ts
import { fileURLToPath } from 'node:url';
import { recordRun } from 'onrecord';
import { connectMcp } from 'onrecord/mcp';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// In your own project, the command's file is node_modules/onrecord/dist/cli/main.js.
await using orders = await connectMcp({
  command: process.execPath,
  args: [here('../../dist/cli/main.js'), 'serve', here('orders.ts')],
});

// With a model, give the tools to an agent instead: new Agent({ name, model, tools: orders.tools })
await recordRun({ agentName: 'clerk' }, async (run) => {
  const refund = '{"id": 9007199254740993, "reasons": "[\\"late\\", \\"damaged\\"]"}';
  await orders.tools.refund?.invoke(refund);
  await orders.tools.findOrder?.invoke('{"id": 9007199254740993}');
  await orders.tools.refund?.invoke(refund);
  for (const call of run.diagnostics.toolCalls) console.log(`${call.toolName}: ${call.resultText}`);
});
