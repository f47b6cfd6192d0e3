// Measures onrecord beside its peers and prints Markdown. docs/benchmarks.md gives the method.
import { parseArgs } from 'node:util';
import { hardware, installPeers, peerVersions } from './harness/environment.mjs';
import { targetsTable } from './harness/report.mjs';
import { accuracy } from './sections/accuracy.mjs';
import { concurrent } from './sections/concurrent.mjs';
import { decode } from './sections/decode.mjs';
import { growth } from './sections/growth.mjs';
import { coldImport } from './sections/import.mjs';
import { generate, script } from './sections/scripts.mjs';
import { serverless, steps, streamed } from './sections/steps.mjs';

const SECTIONS = {
  steps,
  serverless,
  streamed,
  growth,
  concurrent,
  decode,
  import: coldImport,
  accuracy,
  generate,
  checks: script('checks', '--expose-gc'),
  context: script('context', '--expose-gc'),
  store: script('store'),
  conversations: script('conversations'),
  limits: script('limits', '--expose-gc', '--min-semi-space-size=128', '--max-semi-space-size=128'),
  temporal: script('temporal'),
};
const BY_DEFAULT = Object.keys(SECTIONS).filter((name) => name !== 'temporal' && name !== 'conversations');

const USAGE = `Usage: npm run bench -- [section ...] [--only subject[,subject]] [--quick]
Sections: ${Object.keys(SECTIONS).join(', ')}. By default, all but conversations and temporal.
--only   measures these subjects alone, such as onrecord, or onrecord,ai
--quick  checks that everything works, with counts too small to give figures`;

function readCommandLine() {
  try {
    const options = { only: { type: 'string' }, quick: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(SECTIONS, name));
    if (unknown) throw new Error(`There is no section "${unknown}".`);
    return {
      names: positionals.length > 0 ? positionals : BY_DEFAULT,
      only: values.only?.split(','),
      quick: values.quick,
    };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { names, only, quick = false } = readCommandLine();
if (quick) process.env.BENCH_QUICK = '1';
installPeers();

/** Those of a section's subjects that were asked for. */
function choose(subjects) {
  const chosen = subjects.filter((subject) => only?.includes(subject) ?? true);
  if (chosen.length === 0) throw new Error(`--only names none of its subjects: ${subjects.join(', ')}.`);
  return chosen;
}

console.log(`${hardware()}\n${peerVersions()}\n`);
if (quick) console.log('**A quick run: its times mean nothing.**\n');
const targets = [];
for (const name of names) {
  const start = performance.now();
  try {
    const section = SECTIONS[name]({ choose, quick });
    console.log(`### ${section.title}\n\n${section.body}\n`);
    targets.push(...(section.targets ?? []));
    console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)\n`);
  } catch (error) {
    console.error(`The section "${name}" failed. ${error.message}\n`);
    process.exitCode = 1;
  }
}
if (targets.length > 0) console.log(`### Targets\n\n${targetsTable(targets)}`);
