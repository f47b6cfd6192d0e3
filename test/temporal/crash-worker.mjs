// A worker process for crash.test.ts. The one named `doomed` stops at a chosen point of each run, and waits to be killed.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { NativeConnection } from '@temporalio/worker';
import { Agent, callsTo, fail, inFlightDiagnostics, requireSuccess, shape, tool } from 'onrecord';
import { createWorker, postgresJournal } from 'onrecord/temporal';
import pg from 'pg';
import { quietTemporal } from './bundle.mjs';

const { NAME, ADDRESS, POSTGRES, MODEL, LOG, GO, BUNDLE } = process.env;
const log = (run, what, key) => appendFileSync(LOG, `${JSON.stringify({ worker: NAME, run, what, key })}\n`);

function stopHere(run) {
  if (NAME !== 'doomed') return undefined;
  log(run, 'stopped');
  return new Promise(() => {});
}

const effect = (name, execute, options) =>
  tool({
    name,
    ...options,
    execute(args, call) {
      log(call.context, name, call.idempotencyKey);
      return execute(args, call.context);
    },
  });

const money = { parameters: shape.object({ id: shape.int64(), amount: shape.decimal() }) };
const edit = effect('edit', () => fail('The text was not found.'), money);
const claim = effect('claim', () => 'Noted.')
  .withCheck((_, __, { context }) => stopHere(context))
  .withCheck(requireSuccess(edit));
const recall = effect('recall', () => {
  const [{ arguments: args, outcome }] = callsTo(inFlightDiagnostics.current, edit);
  return `${outcome} ${args.id + 1n} ${args.amount.plus('0.01')}`;
});
const payment = async ({ amount }, run) => (await stopHere(run)) ?? `paid ${amount.toFixed(2)}`;
const tools = [
  edit,
  claim,
  recall,
  effect('pay', payment, money),
  effect('payOnce', payment, { ...money, idempotent: true }).withCheck((args, _, { context }) => {
    log(context, 'check');
    return { correct: { ...args, amount: args.amount.minus(1) }, reason: 'Less the fee.' };
  }),
  effect('quick', () => 'done'),
];

const model = createOpenAICompatible({ name: 'scripted', baseURL: MODEL, includeUsage: true })('scripted-model');
const helper = new Agent({ name: 'helper', model, tools });
const agent = new Agent({
  name: 'main',
  model,
  maxRetries: 0,
  tools: [...tools, helper.asTool({ description: 'Helps.' })],
});

const postgres = postgresJournal(new pg.Pool({ connectionString: POSTGRES }));
const journal = {
  ...postgres,
  async append(id, position, entry) {
    const written = await postgres.append(id, position, entry);
    if (id === 'unreported' && entry.includes('"resultText":"done"')) await stopHere(id);
    return written;
  },
};

quietTemporal();
const worker = await createWorker({
  agents: [agent],
  journal,
  connection: await NativeConnection.connect({ address: ADDRESS }),
  workflowBundle: { codePath: BUNDLE },
  stickyQueueScheduleToStartTimeout: 500,
});
console.log('ready');
// It starts up beside the other, and takes no task until it is told to.
while (NAME === 'survivor' && !existsSync(GO)) await sleep(25);
await worker.run();
