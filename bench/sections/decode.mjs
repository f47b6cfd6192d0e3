import { figure, nameOf, shareOfBest, table } from '../harness/report.mjs';
import { median } from '../harness/sampling.mjs';
import { inTurns } from '../harness/worker.mjs';

const NOTE =
  'In brackets, the time ÷ that of `JSON.parse`. † Not the values meant: quotes are left on, or digits lost.';

/** From the text of a call to its arguments, beside parsers and validators. */
export function decode({ choose, quick }) {
  const subjects = choose(['onrecord', 'onrecord-zod', 'json', 'ajv', 'zod', 'zod-compiled', 'lossless-json']);
  const results = inTurns('decode', subjects, quick ? 1 : 3);
  const calls = results[subjects[0]][0];
  const time = (rounds, at) => median(rounds.map((round) => round[at].microseconds));
  function cell(rounds, at) {
    const { outcome } = rounds[0][at];
    if (outcome === 'refused') return 'refuses';
    const ratio = results.json ? ` (${figure(time(rounds, at) / time(results.json, at))})` : '';
    return `${figure(time(rounds, at))}${ratio}${outcome === 'wrong' ? ' †' : ''}`;
  }
  const times = table(
    ['µs a call', ...calls.map(({ name, bytes }) => `${name}, ${figure(bytes)} bytes`)],
    subjects.map((subject) => [nameOf(subject), ...calls.map((_, at) => cell(results[subject], at))]),
  );
  const typical = shareOfBest(results, ['json'], (rounds) => time(rounds, 0));
  return {
    title: 'Decoding a call',
    body: `${times}\n\n${NOTE}`,
    targets: [{ name: 'Decoding a typical call ÷ `JSON.parse`', value: typical, atMost: 2 }],
  };
}
