import { FRAMEWORKS, figure, nameOf, shareOfBest, table } from '../harness/report.mjs';
import { medianOf } from '../harness/sampling.mjs';
import { inTurns } from '../harness/worker.mjs';

const STEPS = 5;

/** Many runs at once: time and peak memory. */
export function concurrent({ choose, quick }) {
  const runs = quick ? 10 : 1000;
  const subjects = choose(['onrecord', ...FRAMEWORKS, 'floor']);
  // The targets are set against the AI SDK. The other two take long, and get one process each.
  const isSlow = (subject) => subject === 'openai-agents' || subject === 'langchain';
  const results = {
    ...inTurns(
      'concurrent',
      subjects.filter((subject) => !isSlow(subject)),
      quick ? 1 : 3,
      runs,
      STEPS,
    ),
    ...inTurns('concurrent', subjects.filter(isSlow), 1, runs, STEPS),
  };
  const time = (each) => medianOf(each, 'milliseconds');
  const memory = (each) => medianOf(each, 'peakMiB');
  const title = `${figure(runs)} concurrent ${STEPS}-step runs`;
  return {
    title,
    body: table(
      ['Framework', 'Time, ms', 'Peak RSS, MiB', 'Processes'],
      subjects.map((each) => [nameOf(each), time(results[each]), memory(results[each]), results[each].length]),
    ),
    targets: [
      { name: `${title}: time ÷ the AI SDK's`, value: shareOfBest(results, ['ai'], time), atMost: 0.15 },
      { name: `${title}: peak memory ÷ the AI SDK's`, value: shareOfBest(results, ['ai'], memory), atMost: 2 / 3 },
    ],
  };
}
