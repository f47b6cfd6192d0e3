// How a step's time and memory grow with the run, when the tool reads the record at every step.
// Usage: node [--cpu-prof] bench/workers/growth.mjs <length ...>
import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { inFlightDiagnostics } from 'onrecord';
import { createTrial, measureSteps, warmUp } from '../subjects/trial.mjs';
import { INPUT_TOKENS, OUTPUT_TOKENS } from '../subjects/workload.mjs';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');
const TOKENS = INPUT_TOKENS + OUTPUT_TOKENS;

function onCall({ page: step }) {
  const { aggregateTokenUsage, totalTokenUsage } = inFlightDiagnostics.current;
  const isRight =
    aggregateTokenUsage.totalTokens === step * TOKENS && totalTokenUsage.totalTokens === (step + 1) * TOKENS;
  assert(isRight, 'The tool read the wrong token totals.');
}

async function liveBytes() {
  await setImmediate();
  collect();
  return process.memoryUsage().heapUsed;
}

/** The heap that finished runs hold, messages and record, for each of their steps. */
async function bytesPerStep(trial, total) {
  const before = await liveBytes();
  const results = [];
  while (results.length * trial.steps < total) results.push(await trial.run());
  const held = (await liveBytes()) - before;
  await trial.check(results);
  return held / (results.length * trial.steps);
}

const lengths = process.argv.slice(2).map(Number);
// Every sample does as many steps as the longest run, so that each length is timed over the same work.
const total = Math.max(...lengths);
await warmUp('onrecord', { onCall });
const results = [];
for (const length of lengths) {
  const trial = await createTrial('onrecord', length, { onCall });
  results.push({ ...(await measureSteps(trial, total)), bytes: await bytesPerStep(trial, total) });
}
console.log(JSON.stringify(results));
