// The slow columns of "Which entries run where" in docs/runtimes.md. test/package/runtimes.check.ts has the others.
import { describe, expect, test } from 'vitest';
import { ROWS, testColumn } from '../package/entry-table.js';
import { newNode, WRANGLER } from '../package/other-runtimes.js';
import { programsProject } from '../package/programs-project.js';
import { block } from '../package/runtimes-page.js';
import { JEST } from './starter.js';

const project = programsProject([JEST, WRANGLER]);

testColumn('Jest', async (program) => {
  const code = `import { work } from './${program}.js';
test('works', async () => {
  // The stdio program starts a copy of its main file as the server.
  process.argv[1] = 'esm/${program}.main.js';
  process.stdout.write('Result: ' + JSON.stringify(await work(${project.setting()})) + '\\n');
}, 150_000);`;
  project.write(`esm/${program}.test.js`, code);
  const jest = ['--experimental-vm-modules', 'node_modules/jest/bin/jest.js', `esm/${program}.test.js`];
  const { stdout } = await project.exec(process.execPath, jest);
  return JSON.parse(/^Result: (.*)/m.exec(stdout)[1]);
});

describe.skipIf(!newNode)('Wrangler (needs Node 24, or its path in ONRECORD_TEST_NODE24)', () => {
  const { gives } = ROWS['`onrecord`, `onrecord/runtime`'];
  const flagged = JSON.parse(block('{\n  "compatibility_date"'));

  testColumn('workerd', project.runWorker);

  test('with an older date, the core needs the flag that the page shows', async () => {
    expect(await project.runWorker('core', flagged)).toEqual(gives);
  });

  test('the core needs no flag from 2026-08-04', async () => {
    expect(await project.runWorker('core', { compatibility_date: '2026-08-04' })).toEqual(gives);
  });

  test('a day earlier it fails without the flag, and Wrangler names the flag', async () => {
    await expect(project.runWorker('core', { compatibility_date: '2026-08-03' })).rejects.toThrow('nodejs_compat');
  });

  test('a dropped connection in a tool of the OpenAI Agents SDK is recorded as failed', async () => {
    expect(await project.runWorker('openai-agents-reset')).toBe('failed');
  });
});
