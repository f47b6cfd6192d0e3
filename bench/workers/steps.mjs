// The cost of a step, in runs of each given length. --sample sets the steps in a sample: raise it for a profile.
// Usage: node [--cpu-prof] bench/workers/steps.mjs <subject> <length ...> [--streamed] [--sample 1000]
import { parseArgs } from 'node:util';
import { createTrial, measureSteps, warmUp } from '../subjects/trial.mjs';

const { values, positionals } = parseArgs({
  options: { streamed: { type: 'boolean' }, sample: { type: 'string', default: '1000' } },
  allowPositionals: true,
});
const [subject, ...lengths] = positionals;
const options = { streamed: values.streamed };

await warmUp(subject, options);
const results = [];
for (const length of lengths) {
  results.push(await measureSteps(await createTrial(subject, Number(length), options), Number(values.sample)));
}
console.log(JSON.stringify(results));
