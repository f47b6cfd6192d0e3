import { nameOf, table } from '../harness/report.mjs';
import { inWorker } from '../harness/worker.mjs';

const NAMES = {
  zod: '`JSON.parse` and Zod',
  ajv: '`JSON.parse` and Ajv, `coerceTypes: true`',
  'ajv-array': "`JSON.parse` and Ajv, `coerceTypes: 'array'`",
};

/** What each decoder makes of the cases that all of them can express. */
export function accuracy({ choose }) {
  const subjects = choose(['onrecord', 'onrecord-zod', 'zod', 'ajv', 'ajv-array', 'typia']);
  const results = subjects.map((subject) => inWorker('accuracy', subject));
  const [{ all, counted, toRefuse }] = results;
  const verdicts = table(
    ['Decoder', 'Right', 'Refused though readable', 'Wrong value passed on', 'of which the case expects a refusal'],
    results.map(({ right, refused, altered, accepted }, at) => [
      NAMES[subjects[at]] ?? nameOf(subjects[at]),
      right,
      refused,
      altered + accepted,
      accepted,
    ]),
  );
  const note = `${counted} of ${all} cases: ${counted - toRefuse} to read and ${toRefuse} to refuse. The cases are our own and model-labelled, and onrecord was built to pass them.`;
  return { title: 'Accuracy', body: `${verdicts}\n\n${note}` };
}
