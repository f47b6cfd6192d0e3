// A refund that outlives its worker. Start `temporal server start-dev`, then run `npx tsx examples/temporal/main.ts`.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { Client, Connection } from '@temporalio/client';
import { DurableClient } from 'onrecord/temporal';
import { clerk } from './clerk.js';
import { address, journal } from './setup.js';

function startWorker(name: string): ChildProcess {
  const worker = fork(new URL('worker.ts', import.meta.url), { env: { ...process.env, WORKER_NAME: name } });
  process.once('exit', () => worker.kill());
  return worker;
}

const connection = await Connection.connect({ address });
const runs = new DurableClient({ client: new Client({ connection }), journal, heartbeatTimeoutMs: 5000 });

const first = startWorker('first');
const { id } = await runs.start(clerk, 'Please refund my last order.');

// Any process can do the rest, at any later time. All it needs is the id.
const run = await runs.attach(id);
const pending = await run.waitForApprovals();
for (const { arguments: args } of pending)
  console.log(`A refund of ${args.amount} for order ${args.orderId} waits for approval.`);

first.kill('SIGKILL');
console.log('Killed the first worker. Approving, and starting a second.');
await run.decide(Object.fromEntries(pending.map(({ approvalId }) => [approvalId, true])));
const second = startWorker('second');

const { text, diagnostics } = await run.result();
console.log(
  `Answer: ${text} (${diagnostics.toolCalls.length} calls, ${diagnostics.totalTokenUsage.totalTokens} tokens)`,
);

second.kill();
await Promise.all([once(second, 'exit'), connection.close()]);
