// The quick part of "Which entries run where" in docs/runtimes.md. test/starters/entries.check.ts has the slow columns.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { repository } from '../support/user-project.js';
import { launch } from '../temporal/servers.mjs';
import { calls, ROWS, refunded, testColumn } from './entry-table.js';
import { BUN, newNode, WRANGLER } from './other-runtimes.js';
import { programsProject } from './programs-project.js';
import { table } from './runtimes-page.js';

const project = programsProject([BUN, WRANGLER]);
const node = process.execPath;
const bun = join(project.root, 'node_modules/.bin/bun');

test('the table has a row for every entry of the package, and no column that is not tested', () => {
  const rows = table('Entry');
  const { exports } = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));
  const entries = Object.keys(exports).filter((key) => key !== './package.json');
  const listed = rows.flatMap(({ Entry }) => [...Entry.matchAll(/`onrecord([^`]*)`/g)].map(([, path]) => `.${path}`));
  expect(new Set(listed)).toEqual(new Set(entries));
  expect(rows.map(({ Entry }) => Entry)).toEqual(Object.keys(ROWS));
  expect(Object.keys(rows[0])).toEqual(['Entry', 'Node', '`require()`', 'Jest', 'Bun', 'workerd']);
});

testColumn('Node', (program) => project.runScript(node, `esm/${program}.main.js`));
testColumn('`require()`', (program) => project.runScript(node, `cjs/${program}.main.js`));
testColumn('Bun', (program) => project.runScript(bun, `src/${program}.main.ts`));

test.skipIf(!newNode)('the core runs in workerd (Wrangler needs Node 24, or ONRECORD_TEST_NODE24)', async () => {
  expect(await project.runWorker('core')).toEqual(ROWS['`onrecord`, `onrecord/runtime`'].gives);
});

test('CommonJS can use onrecord/openai-agents if it loads the SDK with import()', async () => {
  expect(await project.runScript(node, 'cjs/openai-agents-imported.main.js')).toEqual(calls);
});

test('a dropped connection in a tool of the OpenAI Agents SDK is unknown in Node, and failed in Bun', async () => {
  expect(await project.runScript(node, 'esm/openai-agents-reset.main.js')).toBe('unknown');
  expect(await project.runScript(bun, 'src/openai-agents-reset.main.ts')).toBe('failed');
});

describe.each([
  ['Node', node],
  ['Bun', bun],
])('the command in %s', (name, binary) => {
  const main = 'node_modules/onrecord/dist/cli/main.js';
  const command = async (...args: string[]) => (await project.exec(binary, [main, ...args])).stdout;

  test(name === 'Node' ? 'generates' : 'says that generating needs Node', async () => {
    const generated = command('generate', '--check', 'src');
    if (name === 'Node') expect(await generated).toContain('2 tools in 1 file');
    else await expect(generated).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining('needs Node.js') });
  });

  test('lists, shows, views, audits, prunes and deletes a stored run', async () => {
    await project.exec(node, ['esm/store.main.js', JSON.stringify({ id: name })]);
    const store = ['--store', `${name}.db`];
    const [{ runId }] = JSON.parse(await command('runs', '--json', ...store));
    expect(await command('show', runId, ...store)).toContain('findOrder');
    expect(JSON.parse(await command('audit', '--json', `${name}.db`)).summary.episodes).toBe(1);

    const viewer = launch(binary, [main, 'view', '--port', '0', ...store], { cwd: project.root });
    onTestFinished(() => viewer.stop());
    let printed = '';
    viewer.child.stdout.on('data', (text) => (printed += text));
    await vi.waitFor(() => expect(printed).toContain('Ctrl+C'), { timeout: 60_000 });
    expect(await (await fetch(new URL('/api/runs', /http\S+/.exec(printed)[0]))).text()).toContain(runId);

    await command('prune', '--older-than', '1', ...store);
    expect(await command('runs', '--json', ...store)).toContain(runId);
    await command('delete', runId, ...store);
    expect(await command('runs', '--json', ...store)).not.toContain(runId);
  });

  test('serves tools, and proxies a server', async () => {
    const args = [main, 'proxy', '--', binary, main, 'serve', 'esm/orders.gen.js'];
    const { stdout } = await project.exec(node, ['esm/mcp-command.main.js', JSON.stringify({ command: binary, args })]);
    expect(stdout).toContain(refunded);
  });
});
