import { figure, table } from '../harness/report.mjs';
import { inWorker } from '../harness/worker.mjs';

/** How our time and memory grow with the length of a run. */
export function growth({ quick }) {
  const results = inWorker('growth', ...(quick ? [10, 100, 300] : [100, 1000, 10_000]));
  const [short, long, longest] = results;
  const against = (result) => `a run of ${figure(result.steps)} ÷ in a run of ${figure(short.steps)}`;
  return {
    title: 'Growth',
    body: table(
      ['Steps in the run', 'µs a step', '÷ the shortest', 'Bytes held a step'],
      results.map(({ steps, microseconds, bytes }) => [steps, microseconds, microseconds / short.microseconds, bytes]),
    ),
    targets: [
      { name: `A step in ${against(long)}`, value: long.microseconds / short.microseconds, atMost: 1.5 },
      { name: `Linear memory: bytes a step in ${against(longest)}`, value: longest.bytes / short.bytes, atMost: 1.1 },
    ],
  };
}
