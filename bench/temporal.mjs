// Durable runs at size, on Temporal's development server and PostgreSQL: one long run, and many at once with a worker
// killed midway. It fails if a run is lost or a side effect is repeated. Needs `npm run build` and `.ci/temporal.sh`.
// With --brisk, the server is set to hand out tasks sooner than by default.
import assert from 'node:assert/strict';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { NativeConnection } from '@temporalio/worker';
import { Agent, shape, tool } from 'onrecord';
import { createWorker, DurableClient, postgresJournal } from 'onrecord/temporal';
import { scriptedModel } from 'onrecord/testing';
import pg from 'pg';
import { quietTemporal } from '../test/temporal/bundle.mjs';
import { BRISK, historiesOf, launchWorker, startPostgres, startTemporal } from '../test/temporal/servers.mjs';

const LONG_STEPS = 500;
const RUNS = 200;
const CALLS_PER_RUN = 3;
const TOKENS_PER_REPLY = 15;

async function serve({ ADDRESS, POSTGRES, LOG }) {
  const work = tool({
    name: 'work',
    parameters: shape.object({ step: shape.int() }),
    async execute({ step }, { context }) {
      appendFileSync(LOG, `${context.id} ${step} ${process.pid}\n`);
      if (context.workMs) await sleep(context.workMs);
      return `${step} `.padEnd(4096, crypto.randomUUID());
    },
  });
  const agentFor = (name, steps) => {
    const model = scriptedModel(({ step }) => {
      model.requests.length = 0;
      return step < steps ? { calls: [{ name: 'work', args: { step } }] } : 'Done.';
    });
    return new Agent({ name, model, tools: [work], maxSteps: steps + 1 });
  };
  quietTemporal();
  const worker = await createWorker({
    agents: [agentFor('long', LONG_STEPS), agentFor('short', CALLS_PER_RUN)],
    journal: postgresJournal(new pg.Pool({ connectionString: POSTGRES })),
    connection: await NativeConnection.connect({ address: ADDRESS }),
  });
  console.log('ready');
  await worker.run();
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;
const secondsSince = (start) => `${((performance.now() - start) / 1000).toFixed(1)} s`;

async function longRun({ runs, client, journal, effects }) {
  const start = performance.now();
  const { diagnostics } = await (await runs.start('long', 'Go.', { id: 'long', context: { id: 'long' } })).result();
  const time = secondsSince(start);
  const { toolCalls, totalTokenUsage } = diagnostics;
  assert.equal(toolCalls.filter((call) => call.succeeded).length, LONG_STEPS);
  assert.equal(effects().length, LONG_STEPS);
  assert.equal(totalTokenUsage.totalTokens, (LONG_STEPS + 1) * TOKENS_PER_REPLY);

  await client.workflow.getHandle('long').result();
  const histories = await historiesOf(client, 'long');
  const events = histories.map((history) => history.events.length);
  const firstEvents = histories.map((history) => history.events[0].workflowExecutionStartedEventAttributes);
  const described = firstEvents.map((event) =>
    client.workflow.getHandle('long', event.originalExecutionRunId).describe(),
  );
  const sizes = (await Promise.all(described)).map(({ historySize }) => historySize);
  const entries = await journal.read('long', 0);
  const stepMs = (from) => ((toolCalls[from + 99].startedAt - toolCalls[from].startedAt) / 99).toFixed(0);
  console.log(`One run of ${LONG_STEPS} steps with 4 KB results: ${time}`);
  console.log(`  a step: ${stepMs(0)} ms in the first hundred, ${stepMs(LONG_STEPS - 100)} ms in the last`);
  console.log(
    `  ${histories.length} histories, the largest ${Math.max(...events)} events and ${megabytes(Math.max(...sizes))}`,
  );
  console.log(`  in all ${sum(events)} events and ${megabytes(sum(sizes))}`);
  console.log(`  journal: ${entries.length} entries, ${megabytes(sum(entries.map((entry) => entry.length)))}`);
}

async function manyRuns({ runs, effects }, doomed) {
  const start = performance.now();
  const ids = Array.from({ length: RUNS }, (_, index) => `run-${index}`);
  const started = await Promise.all(ids.map((id) => runs.start('short', 'Go.', { id, context: { id, workMs: 500 } })));
  while (effects().length < (RUNS * CALLS_PER_RUN) / 2) await sleep(20);
  await doomed.stop('SIGKILL');
  const killedAt = secondsSince(start);
  const results = await Promise.all(started.map((run) => run.result()));
  const time = secondsSince(start);

  const done = effects().map(([id, step]) => `${id} ${step}`);
  assert.equal(new Set(done).size, done.length, 'A side effect was repeated.');
  const calls = results.flatMap(({ diagnostics }, index) =>
    diagnostics.toolCalls.map((call) => ({ ...call, id: ids[index] })),
  );
  assert.equal(calls.length, RUNS * CALLS_PER_RUN);
  for (const call of calls)
    assert(call.succeeded ? done.includes(`${call.id} ${call.arguments.step}`) : call.outcome === 'unknown');
  const tokens = results.map(({ diagnostics }) => diagnostics.totalTokenUsage);
  assert(tokens.every(({ totalTokens }) => totalTokens === (CALLS_PER_RUN + 1) * TOKENS_PER_REPLY));
  const onDoomed = effects().filter(([, , pid]) => Number(pid) === doomed.child.pid).length;
  console.log(
    `${RUNS} runs at once, each of ${CALLS_PER_RUN} calls, one of two workers killed after ${killedAt}: ${time}`,
  );
  console.log(
    `  ${results.filter(({ text }) => text === 'Done.').length} answered; ${done.length} side effects, none twice, ${onDoomed} on the killed worker`,
  );
  console.log(
    `  ${calls.filter((call) => !call.succeeded).length} calls unknown; ${tokens.filter((usage) => usage.incomplete).length} requests lost`,
  );
}

async function measure() {
  console.log(
    `Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`,
  );
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-bench-'));
  const stops = [() => rmSync(folder, { recursive: true })];
  const started = async (starting) => {
    const server = await starting;
    stops.unshift(() => server.stop());
    return server;
  };
  try {
    const { address, client } = await started(startTemporal(process.argv.includes('--brisk') ? BRISK : {}));
    const { url, pool } = await started(startPostgres());
    const env = { ADDRESS: address, POSTGRES: url, LOG: join(folder, 'effects'), ONRECORD_BENCH_WORKER: '1' };
    const [doomed] = await Promise.all([1, 2].map(() => started(launchWorker(import.meta.filename, env))));
    const journal = postgresJournal(pool);
    const effects = () =>
      readFileSync(env.LOG, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => line.split(' '));
    const setting = { runs: new DurableClient({ client, journal }), client, journal, effects };
    await longRun(setting);
    writeFileSync(env.LOG, '');
    await manyRuns(setting, doomed);
  } finally {
    for (const stop of stops) await stop();
  }
}

await (process.env.ONRECORD_BENCH_WORKER ? serve(process.env) : measure());
