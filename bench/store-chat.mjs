// Stores one long chat, and prints the table in docs/store.md: `npm run build && node bench/store-chat.mjs [turns]`.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { recordRun } from 'onrecord';
import { storeRuns } from 'onrecord/store';

const TURNS = Number(process.argv[2] ?? 5000);
const SAMPLES = 11;

const folder = mkdtempSync(join(tmpdir(), 'onrecord-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const path = join(folder, 'runs.db');

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const textOf = (length) => randomBytes(length / 2).toString('hex');
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

/** Records a turn of 2.5 kB that has the whole chat as its input, and gives the time that it took. */
async function turn(messages) {
  const response = { role: 'assistant', content: textOf(2000) };
  messages.push({ role: 'user', content: textOf(500) });
  const startedAt = performance.now();
  await recordRun({ agentName: 'chat', inputMessages: messages }, (run) => {
    run.startCompletion({ model: 'model', requestMessages: run.diagnostics.inputMessages }).succeed({ response });
    run.recordOutput(response.content);
  });
  const time = performance.now() - startedAt;
  messages.push(response);
  // The driver frees its native memory only when the event loop turns.
  await new Promise(setImmediate);
  return time;
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}\n`);
console.log('| Turns | Messages | File | Added to the last turn | `get` of it |\n|---|---|---|---|---|');
const messages = [];
for (const turns of [TURNS / 100, TURNS / 10, TURNS]) {
  const store = storeRuns({ path });
  const times = [];
  while (messages.length < 2 * turns) times.push(await turn(messages));
  const [{ runId }] = store.list({ limit: 1 });
  const startedAt = performance.now();
  store.get(runId);
  const reading = performance.now() - startedAt;
  store.close();

  const unstored = [];
  while (unstored.length < SAMPLES) unstored.push(await turn(messages.slice(0, -2)));
  const added = median(times.slice(-SAMPLES)) - median(unstored);
  const sizes = [JSON.stringify(messages).length, statSync(path).size].map(megabytes);
  console.log(
    `| ${[turns.toLocaleString('en-US'), ...sizes, `${added.toFixed(1)} ms`, `${reading.toFixed(0)} ms`].join(' | ')} |`,
  );
}
