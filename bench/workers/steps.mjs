// The cost of a step, in runs of each given length. --sample sets the steps in a sample: raise it for a profile.
// --anew builds the agent, or its tools too, for each run, and makes the warm-up short.
// Usage: node [--cpu-prof] bench/workers/steps.mjs <subject> <length ...> [--streamed] [--anew agent|tools] [--sample 1000]
import { parseArgs } from 'node:util';
import { createTrial, measureSteps, SHORT, warmUp } from '../subjects/trial.mjs';

const { values, positionals } = parseArgs({
  options: { streamed: { type: 'boolean' }, anew: { type: 'string' }, sample: { type: 'string', default: '1000' } },
  allowPositionals: true,
});
const [subject, ...lengths] = positionals;
const options = { streamed: values.streamed, anew: values.anew };

await warmUp(subject, options, values.anew && SHORT);
const results = [];
for (const length of lengths) {
  results.push(await measureSteps(await createTrial(subject, Number(length), options), Number(values.sample)));
}
console.log(JSON.stringify(results));
