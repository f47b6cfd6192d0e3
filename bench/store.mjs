// Times the store and the viewer: `npm run build && node bench/store.mjs [runs]`. It prints the tables in
// docs/store.md and docs/viewer.md, and exits with 1 if the list or a filtered query takes over 200 ms.
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { recordRun, shape, tool } from 'onrecord';
import { openStore, storeRuns } from 'onrecord/store';
import { chromium } from 'playwright-core';
import { Reader } from '../dist/viewer/reader.js';
import { startViewer } from '../dist/viewer/server.js';

const RUNS = Number(process.argv[2] ?? 100_000);
const LONG_RUN = 2000;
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
async function runOf(steps, seed = 0) {
  const request = [
    { role: 'user', content: `Please look into ticket ${seed}, and tell the customer what became of it.` },
  ];
  const builder = await recordRun({ agentName: `agent${seed % 10}`, inputMessages: request }, async (run) => {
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
    const record = await runOf(3, seed);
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

async function viewer(path) {
  const executablePath = process.env.CHROMIUM_PATH ?? '/usr/bin/chromium';
  if (!existsSync(executablePath)) return console.log('\nThe page was not timed. Set CHROMIUM_PATH to a browser.');
  const store = openStore(path);
  const record = await runOf(LONG_RUN);
  store.save(record);
  store.close();

  const browser = await chromium.launch({ executablePath });
  const results = [];
  for (let round = 0; round < 5; round++) {
    const server = await startViewer(new Reader(path), 0);
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    await page.addInitScript(`window.longest = 0;
      new PerformanceObserver((list) => { for (const task of list.getEntries()) longest = Math.max(longest, task.duration); })
        .observe({ type: 'longtask' });`);
    const until = (selector, act) =>
      timed(() => Promise.all([act(), page.waitForFunction((css) => document.querySelector(css), selector)]));
    const list = await until('.runs tbody a', () => page.goto(server.url));
    const open = await until('.agents', () => page.evaluate((id) => location.assign(`#/runs/${id}`), record.runId));
    const last = await until('.sent', () => page.keyboard.press('End'));
    await page.evaluate(async () => {
      const box = document.querySelector('.waterfall');
      for (let frame = 60; frame >= 0; frame--) {
        box.scrollTop = (box.scrollHeight * frame) / 60;
        await new Promise(requestAnimationFrame);
      }
    });
    results.push([list, open, last, await page.evaluate('longest')]);
    await page.close();
    await server.close();
  }
  const [list, open, last, longest] = [0, 1, 2, 3].map((column) => median(results.map((result) => result[column])));
  printTable(
    `The page in Chromium ${browser.version()} (median of 5)`,
    ['What', 'Time'],
    [
      [`Loading the page with its list, of ${whole(RUNS)} runs`, ms(list)],
      [`Opening a run of ${whole(LONG_RUN)} steps (${whole(2 * LONG_RUN + 1)} rows)`, ms(open)],
      ['Showing its last call', ms(last)],
      [
        "The page's longest task, through all that and a scroll from end to end",
        longest > 0 ? ms(longest) : 'under 50 ms',
      ],
    ],
  );
  await browser.close();
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
await costPerStep();
const path = join(folder, 'many.db');
await queries(path);
await viewer(path);
