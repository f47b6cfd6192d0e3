import { spawnSync } from 'node:child_process';
import { fail, recordRun, shape, tool } from 'onrecord';
import { expect, it, vi } from 'vitest';
import { copyOf, fixture, recording, runReturning, scratchPath, started } from '../store/support.js';
import { agentWith, calling, callingWith, doing } from '../support/agents.js';
import { repository } from '../support/user-project.js';
import { eventually, inChromium, textIn, texts, typeAsPerson } from './browser.js';
import { deskChats } from './desk.js';
import { refundRun } from './refund-run.js';
import { startView } from './support.js';

const asked = (agentName, content) =>
  recordRun({ agentName, inputMessages: [{ role: 'user', content }] }, (run) => run);
const focused = (page) => eventually(() => page.evaluate('document.activeElement.textContent'));

/** Follows each link of the tools page, and gives the figure on it with the length of the list that it opens. */
async function figuresAndLists({ page, go }, address) {
  await go(address);
  await page.locator('.items[aria-busy=false] .tools').waitFor();
  const links = await page.$$eval('.tools a:not(.item)', (all) =>
    all.map(({ hash, textContent }) => [hash, textContent]),
  );
  const [figures, lists] = [{}, {}];
  for (const [hash, text] of links) {
    figures[hash] = Number(/\((\d+)\)|^(\d+)( ×|$)/.exec(text).slice(1, 3).find(Boolean));
    await go(hash);
    await page.waitForFunction(() => document.querySelector('.items[aria-busy=false] .calls'));
    lists[hash] = await page.locator('.calls .item').count();
    await go('#/chats');
  }
  return { figures, lists };
}

inChromium('the list of runs', (open) => {
  it('has totals for its filter, a chart that narrows it, and columns that sort it', async () => {
    const store = recording();
    await deskChats();
    vi.setSystemTime(Date.now() - 86_400_000);
    await recordRun({ agentName: 'old' }, (run) => run.recordFailure(new Error('No.'))).finally(vi.useRealTimers);
    const { page } = await open(store.path);
    const totals = () => eventually(async () => (await page.locator('.figures strong').allTextContents()).slice(0, 4));
    await totals().toEqual(['6', '1', '11,000', '0.0405']);
    await page.locator('.bars a').first().click();
    await texts(page, '.runs .item').toEqual(['old']);
    await totals().toEqual(['1', '1', '0', '0']);
    await page.goBack();

    await page.getByLabel('Metadata, as key=value').fill('ticket=T-1');
    await page.keyboard.press('Enter');
    await totals().toEqual(['3', '0', '6,600', '0.0225']);
    await page.locator('thead').getByRole('button', { name: 'Cost' }).click();
    await texts(page, '.runs td.cost').toEqual(['0.009', '0.009', '0.0045']);
    await page.locator('thead').getByRole('button', { name: 'Tokens' }).click();
    await texts(page, '.runs td[data-label=Tokens]').toEqual(['3,300', '2,200', '1,100']);
    await page.locator('thead').getByRole('button', { name: 'Tokens' }).click();
    await texts(page, '.runs td[data-label=Tokens]').toEqual(['1,100', '2,200', '3,300']);
    await texts(page, '[aria-sort=ascending]').toEqual(['Tokens']);
  });

  it('keeps each letter and space that a person types, and takes Enter at once', async () => {
    const store = recording();
    const sentence = 'the quick brown fox jumps over the lazy dog and then it takes a long ';
    await asked('spaced', `${sentence}nap`);
    await asked('joined', `${sentence.trim()}er nap`);
    const { page } = await open(store.path);
    await texts(page, '.runs .item').toHaveLength(2);
    await page.keyboard.press('/');
    await typeAsPerson(page, sentence);
    await texts(page, '.runs .item').toEqual(['spaced']);
    expect(await page.getByLabel('Search runs').inputValue()).toBe(sentence);

    await page.keyboard.press('Backspace');
    await typeAsPerson(page, 'er');
    await page.keyboard.press('Enter');
    await focused(page).toBe('joined');
  });

  it('finds text in any letter case, and at the end of a long input or answer', async () => {
    const store = recording();
    await asked('german', 'Grüße aus der Ölstraße');
    await asked('greek', 'ΟΔΟΣ ΜΕΓΑΛΗ');
    await asked('russian', 'Вернуть заказ');
    await asked('long input', `${'Lorem ipsum. '.repeat(3000)}Übermorgen`);
    await agentWith([`${'Lorem ipsum. '.repeat(3000)}Éclair`], [], { name: 'long answer' }).run('Go.');
    const { page } = await open(store.path);
    const wanted = { ölstraße: 'german', οδος: 'greek', ЗАКАЗ: 'russian', über: 'long input', éCLAIR: 'long answer' };
    for (const [search, agent] of Object.entries(wanted)) {
      await page.getByLabel('Search runs').fill(search);
      await texts(page, '.runs .item').toEqual([agent]);
    }
  });

  it('is at the same place, with the same focus, after a look at a run', async () => {
    const store = recording();
    for (let count = 0; count < 50; count++) await runReturning(1, `agent-${count}`);
    const { page } = await open(store.path);
    const link = page.getByRole('link', { name: 'agent-15', exact: true });
    await link.scrollIntoViewIfNeeded();
    const { y } = await link.boundingBox();
    for (const leave of [() => page.goBack(), () => page.keyboard.press('Escape')]) {
      await link.click();
      await texts(page, '.panel h2').toEqual(['agent-15']);
      await runReturning(1, 'newer');
      await leave();
      await focused(page).toBe('agent-15');
      await eventually(async () => (await link.boundingBox()).y).toBeCloseTo(y, -0.5);
    }
  });

  it('is marked as out of date while the server is gone, and is current again once it is back', async () => {
    const store = recording();
    const { runId } = await runReturning(1, 'before');
    const { page, view } = await open(store.path, `#/runs/${runId}`);
    await texts(page, '.panel h2').toEqual(['before']);
    view.stop();
    await textIn(page, '.banner').toMatch(/What is below is out of date: it is from \d{4}-/);
    // Another step must not be shown with the details of the last.
    await page.keyboard.press('ArrowDown');
    await texts(page, '.panel h2').toEqual(["This can't be shown"]);
    await page.keyboard.press('Escape');
    await texts(page, '.empty h2').toEqual(["This can't be shown"]);

    await runReturning(1, 'after');
    const again = await startView(store.path, '--port', new URL(view.url).port);
    await texts(page, '.runs .item').toEqual(['after', 'before']).finally(again.stop);
    await texts(page, '.banner').toEqual([]);
  });

  it('names the path that has no store, with a snippet that writes to it', async () => {
    const path = `${scratchPath()} of "Zoë".db`;
    const { page } = await open(path);
    await textIn(page, '.empty').toContain(`There is no store at ${path}`);
    const run = "await (await import('onrecord')).recordRun({ agentName: 'first' }, () => 1);";
    const program = `${await page.locator('.empty .box').innerText()}\n${run}`;
    spawnSync(process.execPath, ['--input-type=module', '-e', program], { cwd: repository, stdio: 'inherit' });
    await texts(page, '.runs .item').toEqual(['first']);
  });
});

inChromium('the filter inside a run', (open) => {
  it('finds results and the end of long arguments', async () => {
    const store = recording();
    const save = tool({ name: 'save', parameters: shape.object({ text: shape.string() }), execute: () => 'saved' });
    const read = doing('read', () => `${'x '.repeat(20_000)}Zürich`);
    const script = [callingWith('save', { text: `${'y '.repeat(20_000)}Århus` }), calling('read'), 'Done.'];
    const { diagnostics } = await agentWith(script, [save, read]).run('Go.');
    const { page } = await open(store.path, `#/runs/${diagnostics.runId}`);
    for (const [search, name] of Object.entries({ ZÜRICH: 'read', århus: 'save' })) {
      await page.getByLabel('Filter steps').selectText();
      await typeAsPerson(page, search);
      await texts(page, '[role=treeitem] .name').toEqual([name]);
    }
  });
});

inChromium('each figure of the tools page', (open) => {
  it('equals the list that it opens, by model and by agent, with approved calls and those cut by a crash', async () => {
    const store = recording();
    await deskChats();
    await refundRun();
    await agentWith([calling('refund'), 'Sorry.'], [doing('refund', () => fail('No.'))]).run('Go.');
    await (await started(fixture('hang.mjs'), store.path))();
    const opened = await open(store.path);
    const { figures, lists } = await figuresAndLists(opened, '#/tools');
    expect(lists).toEqual(figures);
    expect(figures).toMatchObject({
      '#/calls?tool=refund&model=gpt-5': 1,
      '#/calls?tool=refund&model=claude-sonnet-4-5': 1,
      '#/calls?tool=refund&model=scripted-model': 3,
      '#/calls?tool=refund&modelless=1': 1,
      '#/calls?tool=pay&modelless=1&outcome=unknown': 1,
    });

    for (const agent of ['payer', 'cashier']) {
      const own = await figuresAndLists(opened, `#/tools?agent=${agent}`);
      expect(own.lists).toEqual(own.figures);
      expect(own.figures[`#/calls?agent=${agent}&tool=pay&modelless=1`]).toBe(1);
    }
    await opened.go('#/tools?agent=billing');
    await texts(opened.page, '.tools .item').toEqual(['readPolicy', 'refund', 'refund']);
  });

  it('does so in a store that release 0eba3e1 wrote', async () => {
    const { figures, lists } = await figuresAndLists(await open(copyOf('version-1.db')), '#/tools');
    expect(lists).toEqual(figures);
    expect(figures['#/calls?tool=crash&model=scripted-model&outcome=unknown']).toBe(1);
  });
});
