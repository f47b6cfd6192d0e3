import { join } from 'node:path';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { openStore } from 'onrecord/store';
import { createWorker } from 'onrecord/temporal';
import { clerk } from './clerk.js';
import { address, folder, journal } from './setup.js';

Runtime.install({ logger: new DefaultLogger('ERROR') });

const connection = await NativeConnection.connect({ address });
const worker = await createWorker({
  agents: [clerk],
  journal,
  connection,
  store: openStore(join(folder, 'runs.db')),
  // How long Temporal waits for the worker that had the run before. Its default is 10 seconds.
  stickyQueueScheduleToStartTimeout: '1 second',
});
await worker.run();
await connection.close();
