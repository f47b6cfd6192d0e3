import { FRAMEWORKS, figure, nameOf, shareOfBest, table } from '../harness/report.mjs';
import { inWorker } from '../harness/worker.mjs';

/** A figure that rests on fewer than three samples says so. */
const cell = ({ microseconds, samples }) => `${figure(microseconds)}${samples < 3 ? ` (n = ${samples})` : ''}`;

function section(title, flags, { choose, quick }) {
  const lengths = quick ? [2, 5, 10] : [10, 100, 1000];
  const subjects = choose(['onrecord', ...FRAMEWORKS, 'floor']);
  const results = Object.fromEntries(subjects.map((each) => [each, inWorker('steps', each, ...lengths, ...flags)]));
  const shares = lengths.map((_, at) => shareOfBest(results, FRAMEWORKS, (result) => result[at].microseconds));
  const rows = subjects.map((subject) => [nameOf(subject), ...results[subject].map(cell)]);
  if (shares[0] !== undefined)
    rows.push(['fastest peer ÷ onrecord', ...shares.map((share) => `${figure(1 / share)}×`)]);
  return {
    title,
    body: table(['µs a step, in a run of', ...lengths.map((length) => `${figure(length)} steps`)], rows),
    targets: lengths.map((length, at) => ({
      name: `${title} in a run of ${figure(length)} ÷ the fastest peer's`,
      value: shares[at],
      atMost: 0.1,
    })),
  };
}

/** One model call and one tool call, beside the other frameworks. */
export const steps = (options) => section('One step', [], options);

/** The same, with the model's reply streamed and the run's events read. */
export const streamed = (options) => section('One streamed step', ['--streamed'], options);
