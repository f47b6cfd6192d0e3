import { Client, Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { createWorker, DurableClient, sqliteJournal } from 'onrecord/temporal';
import { onrecordRun } from 'onrecord/temporal/workflow';
import { callsIn, clerk, PROMPT, type Setting } from './clerk.js';

export async function work({ id, temporalAddress: address }: Setting) {
  const agent = clerk();
  const journal = sqliteJournal(`${id}.db`);
  const native = await NativeConnection.connect({ address });
  const connection = await Connection.connect({ address });
  const client = new Client({ connection });
  const worker = await createWorker({ agents: [agent], journal, connection: native, taskQueue: id });
  const run = await new DurableClient({ client, journal, taskQueue: id }).start(agent, PROMPT, { id });
  const { diagnostics } = await worker.runUntil(run.result());
  const { type } = await client.workflow.getHandle(id).describe();
  await Promise.all([connection.close(), native.close(), journal.close()]);
  return { calls: callsIn(diagnostics), ranTheExportedWorkflow: type === onrecordRun.name };
}
