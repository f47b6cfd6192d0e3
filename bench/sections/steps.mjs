import { FRAMEWORKS, figure, nameOf, shareOfBest, table } from '../harness/report.mjs';
import { inWorker } from '../harness/worker.mjs';

/** A figure that rests on fewer than three samples says so. */
const cell = ({ microseconds, samples }) => `${figure(microseconds)}${samples < 3 ? ` (n = ${samples})` : ''}`;

/** @param measure Gives a subject's results, one for each length. */
function section(title, subjects, measure, { choose, quick }) {
  const lengths = quick ? [2, 5, 10] : [10, 100, 1000];
  const results = Object.fromEntries(choose(subjects).map((each) => [each, measure(each, lengths)]));
  const shares = lengths.map((_, at) => shareOfBest(results, FRAMEWORKS, (result) => result[at].microseconds));
  const rows = Object.entries(results).map(([subject, each]) => [nameOf(subject), ...each.map(cell)]);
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

const WITH_FEATURES = ['onrecord', 'onrecord-checks', 'onrecord-conversation', ...FRAMEWORKS, 'floor'];

/** One model call and one tool call, beside the other frameworks. */
export const steps = (options) =>
  section('One step', WITH_FEATURES, (subject, lengths) => inWorker('steps', subject, ...lengths), options);

/** The same, with the model's reply streamed and the run's events read. */
export const streamed = (options) =>
  section(
    'One streamed step',
    ['onrecord', ...FRAMEWORKS, 'floor'],
    (subject, lengths) => inWorker('steps', subject, ...lengths, '--streamed'),
    options,
  );

/** A step where each run builds its agent, as a serverless handler does. Each length has a new process. */
export function serverless(options) {
  const measure = (name, lengths) => {
    const [subject, anew] = name === 'onrecord-tools' ? ['onrecord', 'tools'] : [name, 'agent'];
    return lengths.flatMap((length) => inWorker('steps', subject, length, '--anew', anew));
  };
  return section('One step of a new agent', ['onrecord', 'onrecord-tools', ...FRAMEWORKS, 'floor'], measure, options);
}
