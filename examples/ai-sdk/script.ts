// What the examples for the three hosts share: a scripted model on loopback, and a printout of the record.
import type { RunDiagnostics } from 'onrecord';
import { type ModelServer, startModelServer } from '../../test/support/model-server.js';

/** A model that sends a list as a string, and reports a fix before it knows that its edit failed. */
export function startCarelessModel(): Promise<ModelServer> {
  console.log('The model is scripted. Put your own in its place.');
  return startModelServer([
    {
      calls: [
        { name: 'edit', args: { files: '["cart.js"]' } },
        { name: 'report', args: { fixed: true } },
      ],
    },
    { text: 'I could not fix it.' },
  ]);
}

/** Prints each call of a run, and its tokens. */
export function printRecord({ toolCalls, totalTokenUsage }: RunDiagnostics): void {
  for (const call of toolCalls) console.log(`${call.toolName} ${JSON.stringify(call.arguments)}: ${call.outcome}`);
  console.log(`${totalTokenUsage.totalTokens} tokens`);
}

/** An edit that always fails. */
export function editFiles({ files }: { files: string[] }): string {
  throw new Error(`${files.join(', ')} is read-only.`);
}
