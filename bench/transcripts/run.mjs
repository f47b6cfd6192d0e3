// Prints the checks' figures: node bench/transcripts/run.mjs <folder with the sets> [tuning | held-out | all]
import { audit } from '../../dist/audit/index.js';
import { episodesOf, halfOf, SETS } from './episodes.mjs';
import { figuresOf, shareOf, TARGETS } from './figures.mjs';

const [folder, half = 'held-out'] = process.argv.slice(2);
if (!folder || !['tuning', 'held-out', 'all'].includes(half))
  throw new TypeError('Give the folder with the episodes, and then tuning, held-out or all.');

const percent = (share) => `${Number((share * 100).toFixed(1))}%`;
const cell = (cases) =>
  cases.length === 0
    ? 'not taken'
    : `${percent(shareOf(cases))} (${cases.filter(({ found }) => found).length} of ${cases.length})`;

const columns = [];
for (const set of SETS) {
  const episodes = episodesOf(folder, set).filter((episode) => half === 'all' || halfOf(episode) === half);
  columns.push(await figuresOf(audit, set, episodes));
}
console.log(`| Figure | Target | ${SETS.join(' | ')} |\n|---|---|${SETS.map(() => '---|').join('')}`);
for (const [name, { atMost, atLeast }] of Object.entries(TARGETS)) {
  const target = atMost ? `at most ${percent(atMost)}` : `at least ${percent(atLeast)}`;
  console.log(`| ${name} | ${target} | ${columns.map((figures) => cell(figures[name])).join(' | ')} |`);
}
