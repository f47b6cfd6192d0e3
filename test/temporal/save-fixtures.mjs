// Saves workflow histories and a journal as this release writes them: `node test/temporal/save-fixtures.mjs v2`, after
// `npm run build`. It never overwrites a file, since the point of the old ones is that later releases still take them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { NativeConnection } from '@temporalio/worker';
import { Agent } from 'onrecord';
import { createWorker, DurableClient, sqliteJournal } from 'onrecord/temporal';
import { scriptedModel } from 'onrecord/testing';
import { quietTemporal } from './bundle.mjs';
import { savedAgent, savedInput } from './saved-run.mjs';
import { continueAfter, historiesOf, startTemporal } from './servers.mjs';

const [version] = process.argv.slice(2);
if (!version) throw new Error('Name the version, such as v2.');

// Stack traces hold this machine's paths, and nothing reads them.
const withoutStacks = (key, value) => (key === 'stack' || key === 'stackTrace' ? '' : value);
const save = (name, json) =>
  writeFileSync(
    join(import.meta.dirname, 'fixtures', `${name}-${version}.json`),
    `${JSON.stringify(json, withoutStacks)}\n`,
    { flag: 'wx' },
  );

quietTemporal();
const folder = mkdtempSync(join(tmpdir(), 'onrecord-fixtures-'));
const journal = sqliteJournal(join(folder, 'journal.db'));
const { address, client, stop } = await startTemporal(continueAfter(150));
const connection = await NativeConnection.connect({ address });
const agents = [
  savedAgent([]),
  new Agent({ name: 'long', model: scriptedModel(() => ({ calls: Array(30).fill({ name: 'none' }) })), maxSteps: 1 }),
];
const worker = await createWorker({ connection, journal, agents, identity: 'worker' });
const runs = new DurableClient({ client, journal });

async function saveHistory(name, id, index = 0) {
  await client.workflow
    .getHandle(id)
    .result()
    .catch(() => {});
  const history = (await historiesOf(client, id)).at(index);
  save(`history-${name}`, { workflowId: id, history: JSON.parse(historyToJSON(history)) });
}

async function untilItWaits(id) {
  const run = await runs.start('clerk', savedInput.text, { id, ...savedInput.options });
  const [{ approvalId }] = await run.waitForApprovals();
  await sleep(2000);
  return { run, approvalId };
}

await worker.runUntil(async () => {
  const { run, approvalId } = await untilItWaits('saved');
  save(
    'journal',
    (await journal.read('saved', 0)).map((entry) => JSON.parse(entry)),
  );
  await run.decide({ [approvalId]: true });
  const { diagnostics } = await run.result();
  await saveHistory('answered', 'saved');
  await saveHistory('sub-agent', `saved/${diagnostics.subRuns[0].runId}`);

  await (await untilItWaits('cancelled')).run.cancel();
  await saveHistory('cancelled', 'cancelled');

  await runs.start('long', 'Go.', { id: 'continued' });
  await saveHistory('full', 'continued');
  await saveHistory('continued', 'continued', -1);
});
await connection.close();
await stop();
journal.close();
rmSync(folder, { recursive: true });
