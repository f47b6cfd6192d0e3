// Times redaction in the store: `npm run build && node bench/redaction.mjs`. It prints the table in docs/redaction.md.
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { recordRun, tool } from 'onrecord';
import { storeRuns } from 'onrecord/store';

const folder = mkdtempSync(join(tmpdir(), 'onrecord-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

const row = () => ({ token: randomUUID(), next: 'https://example.com/?q=a%20b', text: 'x'.repeat(200) });
const rows = (length) => () => Array.from({ length }, row);
const bytes = (length) => () => randomBytes(length);

/** The processor time of a stored run, in milliseconds: the median of 3. */
async function timeOf(calls, execute, redact) {
  const { invoke } = tool({ name: 'read', execute });
  const times = [];
  for (let round = 0; round < 3; round++) {
    const store = storeRuns({ path: join(folder, `${randomUUID()}.db`), redact });
    const before = process.cpuUsage();
    await recordRun({ agentName: 'clerk' }, async () => {
      for (let call = 0; call < calls; call++) await invoke({});
    });
    const { user, system } = process.cpuUsage(before);
    times.push((user + system) / 1000);
    store.close();
  }
  return `${Math.round(times.sort((a, b) => a - b)[1]).toLocaleString('en-US')} ms`;
}

console.log("| Run | No rule | `{ field: 'token' }` |\n|---|---|---|");
for (const [name, calls, execute] of [
  ['200 calls, each with a new token', 200, row],
  ['2,000 such calls', 2000, row],
  ['One result with 1,000 tokens', 1, rows(1000)],
  ['One result with 10,000 tokens', 1, rows(10_000)],
  ['One result of 1 MB of bytes', 1, bytes(1_000_000)],
]) {
  console.log(`| ${name} | ${await timeOf(calls, execute)} | ${await timeOf(calls, execute, { field: 'token' })} |`);
}
