// Runs the decoder's properties at length against dist/, with a fresh seed.
// Usage: npm run build && node scripts/fuzz.mjs [seconds for each property] [seed]
import fc from 'fast-check';
import { createDecoder } from '../dist/arguments/decoder.js';
import { parseNatively } from '../dist/arguments/json/native-parse.js';
import { replayableInput } from '../dist/arguments/replayable-input.js';
import * as onrecord from '../dist/index.js';
import { properties } from '../src/arguments/fixtures/properties.mjs';

const seconds = Number(process.argv[2] ?? 30);
const seed = Number(process.argv[3] ?? Date.now() % 2 ** 31);
console.log(`Seed ${seed}, ${seconds} s for each property.`);

for (const [name, property] of Object.entries(
  properties({ ...onrecord, createDecoder, parseNatively, replayableInput }),
)) {
  const run = fc.check(property, { seed, numRuns: 1e9, interruptAfterTimeLimit: seconds * 1000 });
  console.log(`${run.failed ? 'FAILED' : 'ok'}  ${run.numRuns} runs  ${name}`);
  if (!run.failed) continue;
  console.log(fc.defaultReportMessage(run), run.errorInstance);
  process.exitCode = 1;
}
