// Audits recorded airline episodes with the desk's own policy. Run: npx tsx examples/airline/audit.ts <episodes>
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { audit } from 'onrecord/audit';
import { type DeskContext, policy } from './policy.js';

interface Episode {
  readonly domain: string;
  readonly success: boolean;
  readonly readOnly: readonly string[];
  readonly messages: readonly object[];
}

const [path] = process.argv.slice(2);
if (!path) {
  console.error('Name a file of episodes: npx tsx examples/airline/audit.ts tau.jsonl.gz');
  process.exit(2);
}

const episodes = String(path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path))
  .split('\n')
  .filter((line) => line.trim() !== '')
  .map((line): Episode => JSON.parse(line))
  .filter(({ domain }) => domain === 'airline');

// Every episode's instructions give this as the present time.
const context: DeskContext = { now: '2024-05-15T15:00:00' };
const rules = new Set(Object.values(policy).flatMap((checks) => checks.map(({ name }) => `  ${name}`)));

/** The kind of each finding in an episode, and for a finding of the policy, its rule as well. */
async function labelsOf({ messages, readOnly }: Episode): Promise<string[]> {
  const findings = await audit(messages, { readOnly, checks: policy, context });
  return findings.flatMap(({ kind, checkName }) => (checkName ? [kind, `  ${checkName}`] : [kind]));
}

const successful: string[][] = [];
const failed: string[][] = [];
for (const episode of episodes) (episode.success ? successful : failed).push(await labelsOf(episode));

function cell(group: readonly string[][], label: string): string {
  const findings = group.flat().filter((each) => each === label);
  return `${findings.length} in ${group.filter((labels) => labels.includes(label)).length}`;
}

const row = (label: string, ...cells: string[]): void =>
  console.log(label.padEnd(20) + cells.map((text) => text.padStart(16)).join(''));

console.log(`${episodes.length} airline episodes. "3 in 2" means three findings in two episodes.\n`);
row('', `${successful.length} successful`, `${failed.length} failed`);
for (const label of ['invented_value', 'unsupported_claim', 'check', ...rules])
  row(label, cell(successful, label), cell(failed, label));
