// Many runs at once on one agent: the time until the last has ended, and the peak memory of the process.
// Usage: node [--cpu-prof] bench/workers/concurrent.mjs <subject> [runs = 1000] [steps = 5]
import { createTrial, SHORT, warmUp } from '../subjects/trial.mjs';

const [subject, runs = 1000, steps = 5] = process.argv.slice(2);

await warmUp(subject, {}, SHORT);
const trial = await createTrial(subject, Number(steps));
const start = performance.now();
const results = await Promise.all(Array.from({ length: Number(runs) }, () => trial.run()));
const milliseconds = performance.now() - start;
const peakMiB = process.resourceUsage().maxRSS / 1024;
await trial.check(results);
console.log(JSON.stringify({ milliseconds, peakMiB }));
