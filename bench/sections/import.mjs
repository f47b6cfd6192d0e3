import { FRAMEWORKS, nameOf, shareOfBest, table } from '../harness/report.mjs';
import { medianOf } from '../harness/sampling.mjs';
import { inTurns } from '../harness/worker.mjs';

/** The import of each framework in a new process, from files that the system has cached. */
export function coldImport({ choose, quick }) {
  const subjects = choose(['onrecord', 'onrecord-zod', ...FRAMEWORKS]);
  const results = inTurns('import', subjects, quick ? 2 : 8);
  // The first round fills the file cache.
  const time = (each) => medianOf(each.slice(1), 'milliseconds');
  return {
    title: 'Cold import',
    body: table(
      ['Import', 'ms'],
      subjects.map((each) => [`${nameOf(each)}${FRAMEWORKS.includes(each) ? ' with Zod' : ''}`, time(results[each])]),
    ),
    targets: [{ name: 'Cold import ÷ the AI SDK with Zod', value: shareOfBest(results, ['ai'], time), atMost: 0.36 }],
  };
}
