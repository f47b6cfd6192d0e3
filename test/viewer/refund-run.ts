import { fail, inFlightDiagnostics, type RunDiagnostics, shape, tool } from 'onrecord';
import { scriptedAgent } from '../store/support.js';

/**
 * A run with one of everything, by sequence: 0 asks for 1 (unwrapped), 2 (refused) and 3 (corrected, fails); 4 asks for
 * 5, whose sub-agent replies in 6; 7 asks for 8, which calls 9; 10 answers. `seen` is what each refund's check saw.
 */
export async function refundRun(): Promise<{ run: RunDiagnostics; seen: RunDiagnostics[] }> {
  const seen: RunDiagnostics[] = [];
  const refund = tool({
    name: 'refund',
    description: 'Refunds an order.',
    parameters: shape.object({ orderId: shape.int64(), lines: shape.array(shape.int32()) }),
    execute: ({ orderId }) => (orderId === 1n ? fail('Already refunded.') : { orderId }),
  }).withCheck((args) => {
    seen.push(inFlightDiagnostics.current as RunDiagnostics);
    return args.orderId === 0n ? { correct: { ...args, orderId: 1n }, reason: 'Orders start at 1.' } : undefined;
  });
  const again = () => refund.invoke({ orderId: 7, lines: [] });
  const retry = tool({ name: 'retry', description: 'Refunds again.', parameters: shape.object({}), execute: again });
  const auditor = await scriptedAgent('auditor', [{ text: 'In order.', usage: { input: 1200, output: 34 } }]);
  const refunds = [
    '{"orderId":"9007199254740993","lines":[1,"2"]}',
    '{"order":1,"lines":[]}',
    '{"orderId":0,"lines":[]}',
  ];
  const script = [
    { calls: refunds.map((args) => ({ name: 'refund', args })) },
    { calls: [{ name: 'auditor', args: { input: 'Check it.' } }] },
    { calls: [{ name: 'retry' }] },
    { text: 'Two refunded.' },
  ];
  const tools = [refund, retry, auditor.asTool({ description: 'Audits.' })];
  const { diagnostics } = await (await scriptedAgent('clerk', script, { tools })).run('Refund my orders.');
  return { run: diagnostics, seen };
}
