// Prints the findings that were read for docs/checks.md: node bench/transcripts/sample.mjs <folder with the sets>
// Of failed and of successful episodes it takes 30 each, one to an episode, and up to half of them claims.
import { createHash } from 'node:crypto';
import { audit } from '../../dist/audit/index.js';
import { episodesOf, SETS } from './episodes.mjs';

const SIZE = 30;

const found = [];
for (const set of SETS) {
  for (const { id, success, messages, readOnly } of episodesOf(process.argv[2], set)) {
    const findings = await audit(messages, { readOnly });
    const finding = findings.find(({ kind }) => kind === 'unsupported_claim') ?? findings[0];
    if (finding) found.push({ set, id, success, ...finding, rank: createHash('sha256').update(id).digest('hex') });
  }
}
found.sort((a, b) => (a.rank < b.rank ? -1 : 1));

/** Takes from each set in turn, since one set has most of the findings. */
function take(findings, count) {
  const placeInSet = (finding) => findings.filter(({ set }) => set === finding.set).indexOf(finding);
  return findings.toSorted((a, b) => placeInSet(a) - placeInSet(b)).slice(0, count);
}

for (const success of [false, true]) {
  const of = (kind) => found.filter((finding) => finding.success === success && finding.kind === kind);
  const claims = take(of('unsupported_claim'), SIZE / 2);
  for (const { set, id, kind, toolName, message } of [...claims, ...take(of('invented_value'), SIZE - claims.length)])
    console.log(JSON.stringify({ success, set, id, kind, toolName, message }));
}
