// Times the store and the viewer: `npm run build && node bench/store.mjs [runs]`. It prints the tables in
// docs/store.md and docs/viewer.md, and exits with 1 if the list or a filtered query takes over 200 ms.
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, recordRun, shape, tool } from 'onrecord';
import { openConversations } from 'onrecord/conversations';
import { openStore, storeRuns } from 'onrecord/store';
import { scriptedModel } from 'onrecord/testing';
import { chromium } from 'playwright-core';
import { Reader } from '../dist/viewer/reader.js';
import { startViewer } from '../dist/viewer/server.js';

const RUNS = Number(process.argv[2] ?? 100_000);
const LONG_RUN = 2000;
const LONG_CHAT = 500;
const QUERY_LIMIT_MS = 200;

const folder = mkdtempSync(join(tmpdir(), 'onrecord-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const whole = (value) => Math.round(value).toLocaleString('en-US');
const ms = (value) => `${value < 10 ? value.toFixed(1) : whole(value)} ms`;

function printTable(title, head, rows) {
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`\n${title}\n\n${lines.join('\n')}`);
}

async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

async function medianOf(count, measure) {
  const times = [];
  for (let round = 0; round < count; round++) times.push(await measure(round));
  return median(times);
}

const parameters = shape.object({ id: shape.int32() });
const tools = Array.from({ length: 20 }, (_, index) =>
  tool({
    name: `tool${index}`,
    description: 'Reads.',
    parameters,
    execute: ({ id }) => ({ id, text: 'x'.repeat(200) }),
  }),
);

/** A run in which each step is a completion and the call that it asks for. One call in 7 is unwrapped, one in 50 refused. */
async function runOf(steps, seed = 0, prices = undefined) {
  const request = [
    { role: 'user', content: `Please look into ticket ${seed}, and tell the customer what became of it.` },
  ];
  const builder = await recordRun({ agentName: `agent${seed % 10}`, inputMessages: request, prices }, async (run) => {
    for (let step = 0; step < steps; step++) {
      const count = seed * steps + step;
      const { name, invoke } = tools[(seed + step) % tools.length];
      const input = count % 50 === 49 ? {} : { id: count % 7 === 0 ? String(step) : step };
      const ids = { toolCallId: `call_${2 * step + 1}`, toolName: name };
      const response = { role: 'assistant', content: [{ type: 'tool-call', ...ids, input }] };
      // Only the last turn is sent: the cost of recording a growing request is not the store's.
      const completion = run.startCompletion({ model: `model${seed % 3}`, requestMessages: request.slice(-2) });
      completion.succeed({ response, tokens: { inputTokens: 900, outputTokens: 40 } });
      const value = JSON.stringify(await invoke(JSON.stringify(input)).catch(String));
      request.push(response, {
        role: 'tool',
        content: [{ type: 'tool-result', ...ids, output: { type: 'text', value } }],
      });
    }
    run.recordOutput(`Ticket ${seed} was settled, and the customer has been told.`);
    if (seed % 1000 === 999) run.recordFailure(new Error('The budget ran out.'));
    return run;
  });
  return builder.diagnostics;
}

async function costPerStep() {
  let files = 0;
  async function measure(steps, options) {
    const store = options && storeRuns({ path: join(folder, `steps-${files++}.db`), ...options });
    const time = await timed(() => runOf(steps));
    store?.close();
    return { time, size: store ? statSync(store.path).size : 0 };
  }
  const rows = [];
  const redacting = { redact: ['a-secret-of-some-length', /sk-\w+/, { field: 'password' }] };
  for (const [steps, options] of [
    [200, {}],
    [LONG_RUN, {}],
    [LONG_RUN, redacting],
  ]) {
    const added = await medianOf(5, async () => (await measure(steps, options)).time - (await measure(steps)).time);
    const { size } = await measure(steps, options);
    rows.push([
      `${whole(steps)} steps${options.redact ? ', three redaction rules' : ''}`,
      `${(added / steps).toFixed(2)} ms`,
      `${whole(size / 1000)} kB`,
    ]);
  }
  printTable('Recording (median of 5)', ['Run', 'Added to each step', 'File'], rows);
}

async function queries(path) {
  const filling = openStore(path);
  let oldest;
  for (let seed = 0; seed < RUNS; seed++) {
    const record = await runOf(3, seed, { [`model${seed % 3}`]: { input: `1.${seed % 997}`, output: '10' } });
    oldest ??= record;
    const conversation = { ownerId: `owner${Math.floor(seed / 50)}`, chatId: `chat${Math.floor(seed / 10)}` };
    const metadata = { ticket: seed, release: Math.floor((20 * seed) / RUNS) };
    filling.save({ ...record.toJSON(), metadata, conversation });
    // The driver frees its native memory only when the event loop turns.
    if (seed % 100 === 0) await new Promise(setImmediate);
  }
  filling.close();

  const store = openStore(path, { readOnly: true });
  const filters = [
    ['The list', {}],
    ['By agent', { agent: 'agent3' }],
    ['By tool', { tool: 'tool7' }],
    ['By outcome, which nearly every run has', { outcome: 'succeeded' }],
    ['By tool and outcome', { tool: 'tool3', outcome: 'refused' }],
    ['By status, 1 run in 1,000', { status: 'failed' }],
    ['By time, the oldest runs', { until: oldest.startedAt + 100 }],
    ['By agent, tool, outcome and time, no match', { agent: 'agent1', tool: 'tool7', outcome: 'unknown', since: 0 }],
    ['By metadata, 1 run', { metadata: { ticket: 7 } }],
    ['By metadata, the oldest 5% of runs', { metadata: { release: 0 } }],
    ['By conversation', { conversation: { ownerId: 'owner0', chatId: 'chat1' } }],
    ['By `waiting`, no match', { waiting: true }],
    ['By text, no match', { search: 'nowhere' }],
  ];
  const rows = [];
  for (const [name, query] of filters) {
    const time = await medianOf(7, () => timed(() => store.list(query)));
    if (time > QUERY_LIMIT_MS) process.exitCode = 1;
    rows.push([name, ms(time), store.list(query).length]);
  }
  const others = [
    ['One run, with `get`', () => [store.get(oldest.runId)]],
    ['`toolStats`', () => store.toolStats()],
    ['By text with `deep`, no match', () => store.list({ search: 'nowhere', deep: true })],
  ];
  for (const [name, work] of others) rows.push([name, ms(await medianOf(7, () => timed(work))), work().length]);
  store.close();
  const title = `${whole(RUNS)} runs of 3 steps, ${whole(statSync(path).size / 1e6)} MB (median of 7)`;
  const writable = openStore(path);
  rows.push(['`delete` of one run, timed once', ms(await timed(() => writable.delete(oldest.runId))), 1]);
  writable.close();
  printTable(title, ['Query', 'Time', 'Rows'], rows);
}

/** A real conversation, with a call and 2.5 kB of messages in each turn. Gives its last run's id. */
async function longChat(path) {
  const store = storeRuns({ path });
  const chats = openConversations({ path: join(folder, 'chats.db') });
  let requests = 0;
  const model = scriptedModel(() =>
    requests++ % 2 ? 'That is settled. '.repeat(70) : { calls: [{ name: 'tool0', args: { id: 48_213 } }] },
  );
  const agent = new Agent({ name: 'desk', model, tools: tools.slice(0, 1) });
  let last;
  for (let turn = 0; turn < LONG_CHAT; turn++)
    last = await chats.get('ann', 'long').run(agent, `Turn ${turn} is about ticket 48213. `.repeat(30));
  await chats.close();
  store.close();
  return last.diagnostics.runId;
}

async function viewer(path) {
  const executablePath = process.env.CHROMIUM_PATH ?? '/usr/bin/chromium';
  if (!existsSync(executablePath)) return console.log('\nThe page was not timed. Set CHROMIUM_PATH to a browser.');
  const store = openStore(path);
  const record = await runOf(LONG_RUN);
  store.save(record);
  store.close();
  const chat = await longChat(path);

  const listed = '.list:has(.items[aria-busy=false] .item)';
  const totalled = `${listed} .totals[aria-busy=false] .bars`;
  const screens = [
    [`The list of ${whole(RUNS)} runs, with its totals and chart`, 'runs', totalled],
    ['The same, sorted by cost', 'runs?sort=cost', totalled],
    ['The same, filtered by metadata to 5% of the runs', 'runs?meta.release=0', totalled],
    ['The same, searched for a word that every run has', 'runs?search=customer', totalled],
    [`The list of ${whole(RUNS / 10)} chats`, 'chats', listed],
    ['The tools page', 'tools', listed],
    [`A chat of ${LONG_CHAT} turns, at its last 21`, `chats/${chat}`, '.turn.anchor'],
    ['That chat, with all its turns', `chats/${chat}?before=${LONG_CHAT}`, '.turn.anchor'],
    ['The source of an argument in its last turn', `runs/${chat}/1?arg=id`, '.sources a'],
    [`A run of ${whole(LONG_RUN)} steps (${whole(2 * LONG_RUN + 1)} rows)`, `runs/${record.runId}`, '.agents'],
    ['Its last call', `runs/${record.runId}/${2 * LONG_RUN - 1}`, '.sent'],
  ];
  const browser = await chromium.launch({ executablePath });
  /** From an empty tab and a server that has read nothing, until the page has what `selector` names. */
  async function load(address, selector) {
    const server = await startViewer(new Reader(path), 0);
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    const time = await timed(async () => {
      await page.goto(`${server.url}#/${address}`);
      await page.waitForFunction((css) => document.querySelector(css), selector);
    });
    await page.close();
    await server.close();
    return time;
  }
  const rows = [];
  for (const [name, address, selector] of screens)
    rows.push([name, ms(await medianOf(5, () => load(address, selector)))]);
  printTable(`Loading the page in Chromium ${browser.version()} (median of 5)`, ['What', 'Time'], rows);
  await browser.close();
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
await costPerStep();
const path = join(folder, 'many.db');
await queries(path);
await viewer(path);
