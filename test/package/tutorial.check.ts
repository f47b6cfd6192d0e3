// Follows docs/tutorial.md from an empty folder, with the packed tarball. Only the last step's model is replaced.
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, expect, inject, onTestFinished, test } from 'vitest';
import { blocksIn } from '../support/doc-blocks.js';
import { startModelServer } from '../support/model-server.js';
import { repository } from '../support/user-project.js';
import { browserPath, launchBrowser } from '../viewer/support.js';
import { modelEnv, Terminal } from './follow-page.js';

const PATIENCE = { timeout: 60_000 };
const tutorial = join(repository, 'docs/tutorial.md');
const blocks = blocksIn(tutorial);
const under = (title: string) => blocks.filter(({ heading }) => heading === title);
const headings = [...new Set(blocks.map(({ heading }) => heading))];
const [viewerStep, liveStep] = headings.slice(-2);

const terminal = new Terminal(mkdtempSync(join(tmpdir(), 'onrecord-')));
afterAll(() => rmSync(terminal.folder, { recursive: true }));

test('the README’s commands make the project', async () => {
  // The commands up to `cd` leave the tarball in an empty folder. readme.check.ts runs those.
  const { code } = blocksIn(join(repository, 'README.md')).find(({ heading }) => heading === 'Install');
  cpSync(inject('tarball'), join(terminal.folder, basename(inject('tarball'))));
  expect(await terminal.run(code.split(/^cd .*\n/m)[1])).toMatch(/added \d+ packages/);
});

test.each(headings.slice(0, -2))('step %s prints what the page shows', async (step) => {
  const last = under(step).at(-1);
  if (!last.code.startsWith('npm install')) expect(last.language, 'The step must show its output.').toBe('text');
  await terminal.follow(under(step));
});

test.skipIf(!browserPath)(
  'the viewer shows what the page says, in Chromium (skipped where there is none)',
  async () => {
    const [command, ...others] = under(viewerStep);
    expect(others).toEqual([]);
    const viewer = terminal.start(command.code);
    await expect.poll(viewer.printed, PATIENCE).toMatch(/http:\S+\n/);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE.timeout);
    await page.goto(/http:\S+/.exec(viewer.printed())[0]);

    const prose = readFileSync(tutorial, 'utf8');
    const runs = page.locator('tbody').getByRole('row');
    await expect.poll(() => runs.count(), PATIENCE).toBe(Number(/there are (\d+)/.exec(prose)[1]));

    const table = prose.split(/^\| Open the run with.*\n.*\n/m)[1].split('\n\n')[0];
    for (const row of table.split('\n')) {
      const [run, line, seen] = [...row.matchAll(/`(.+?)`/g)].map(([, words]) => words);
      await runs.filter({ hasText: run }).getByRole('link').click();
      const entry = page.getByRole('treeitem').filter({ hasText: line });
      await entry.click();
      await entry.and(page.getByRole('treeitem', { selected: true })).waitFor();
      await expect
        .poll(() => page.getByRole('complementary', { name: 'Details' }).innerText(), PATIENCE)
        .toContain(seen);
      await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: 'Runs' }).click();
    }
  },
);

test('the desk works with a real provider package, and that run is stored too', async () => {
  const server = await startModelServer([
    { calls: [{ name: 'listOrders' }] },
    { calls: [{ name: 'refund', args: '{"orderId":"A-1057","amount":34.50}' }] },
    { text: 'I have refunded the lamp.' },
  ]);
  onTestFinished(server.close);
  const printed = await terminal.follow(under(liveStep), { env: modelEnv(server) });
  expect(printed).toMatch(/ {2}Refunded \$34\.50 for the desk lamp\.\nAnswer: I have refunded the lamp\.\n$/);
  expect(server.requests[0].rawBody).toContain('My lamp arrived broken.');
  expect(await terminal.run('npx onrecord runs --deep "refunded the lamp"')).toContain('succeeded');
});
