import { readFileSync } from 'node:fs';
import { recordRun, reviveDiagnostics } from 'onrecord';
import { expect, it } from 'vitest';
import { recording, runReturning, scratchPath } from '../store/support.js';
import { agentWith, calling, doing } from '../support/agents.js';
import { caughtRun } from '../support/objected-runs.js';
import { eventually, inChromium, panelText, texts } from './browser.js';
import { hostileRuns, placesMissingFrom } from './hostile-runs.js';
import { refundRun } from './refund-run.js';

inChromium('the page', (open) => {
  it('marks a run that checks objected to, filters by that, and gives the reasons', async () => {
    const store = recording();
    const { run } = await caughtRun();
    await runReturning(1);
    const { page, view } = await open(store.path);
    await texts(page, '.runs tbody a').toEqual(['clerk', 'caught']);
    await page.getByLabel('Check result').selectOption('note');
    await texts(page, '.runs tbody tr').toEqual([expect.stringContaining('3 refusals, 1 ask, 4 notes')]);
    await page.goto(`${view.url}#/runs/${run.runId}/0`);
    await panelText(page).toMatch(/The text beside its calls was withdrawn\s+Untrue/);
    await page.goto(`${view.url}#/runs/${run.runId}/1`);
    await panelText(page).toMatch(/A check asked for approval\s+To ask 0/);
  });

  it('shows hostile HTML as text, in every field of every view', async () => {
    const store = recording();
    const runs = await hostileRuns();
    const { page, view } = await open(store.path);
    let shown = '';
    const look = async () => {
      shown += await page.locator('body').textContent();
      expect(await page.locator('[data-evil], body script, a[href^="javascript"]').count()).toBe(0);
    };

    await texts(page, '.runs tbody a').toHaveLength(2);
    await look();
    await page.getByRole('link', { name: 'Tools' }).click();
    await page.locator('.reason').first().waitFor();
    await look();
    for (const { runId, agentName } of runs) {
      await page.goto(`${view.url}#/runs/${runId}`);
      await texts(page, '.panel h2').toEqual([expect.stringContaining(agentName.slice(0, 42))]);
      await look();
      for (const row of (await page.getByRole('treeitem').all()).slice(1)) {
        const before = await page.locator('.details').elementHandle();
        await row.locator('.track').click();
        await before?.waitForElementState('hidden');
        await look();
      }
    }
    await page.goto(`${view.url}#/runs/${encodeURIComponent('<img data-evil src=x onerror=pwned=1>')}`);
    await texts(page, '[role=alert]').toEqual([expect.stringContaining('There is no run <img')]);
    await look();

    expect(placesMissingFrom(shown)).toEqual([]);
    expect(await page.evaluate('window.pwned')).toBeUndefined();
    // Should the page ever try, the browser itself refuses.
    const attempt = 'try { document.body.innerHTML = "<b>"; "parsed" } catch (error) { error.name }';
    page.removeAllListeners('console');
    expect(await page.evaluate(attempt)).toBe('TypeError');
  });

  it('shows a call as sent beside its decoded arguments, with its marks and what it could see', async () => {
    const store = recording();
    const { run } = await refundRun();
    const { page, view } = await open(store.path, `#/runs/${run.runId.slice(0, 8)}/1`);
    await texts(page, '.sent').toEqual(['{"orderId":"9007199254740993","lines":[1,"2"]}']);
    await texts(page, '.sent mark').toEqual(['"2"']);
    await panelText(page).toMatch(/orderId: 9007199254740993 bigint.*1: 2\s+quoted number/s);

    await page.keyboard.press('ArrowDown');
    await texts(page, '.sent mark').toEqual(['"order"']);
    await texts(page, '.issues .tag').toContain('unknown key');

    await page.keyboard.press('j');
    await panelText(page).toMatch(
      /Already refunded.*A check corrected this call\s+Orders start at 1.*bigint corrected/s,
    );
    await texts(page, '.seen-call .number').toEqual(['2', '1']);
    await page.getByLabel('Dim the rest').check();
    await texts(page, '.row[role]:not(.dimmed) > :first-child').toEqual(['', '0', '1', '2', '3']);
    expect(page.url()).toBe(`${view.url}#/runs/${run.runId}/3`);

    await page.goto(`${view.url}#/runs/${run.runId}`);
    await texts(page, '.agents td:is(:first-child, :last-child)').toEqual(['clerk', '60', 'auditor', '1,234']);
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'JSON' }).click(),
    ]);
    expect(reviveDiagnostics(readFileSync(await download.path(), 'utf8')).toolCalls).toHaveLength(6);
  });

  it('is usable by keyboard alone, from a search to a sub-agent and back', async () => {
    const store = recording();
    const { run } = await refundRun();
    await runReturning(1, 'other');
    const { page } = await open(store.path);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await texts(page, '.runs tbody a').toEqual(['other', 'clerk']);
    await press('/', ...'my ord');
    await texts(page, '.runs tbody a').toEqual(['clerk']);
    await press('ArrowDown', 'Enter');
    await texts(page, '.panel h2').toEqual(['clerk']);

    await press('End', ...Array(4).fill('ArrowUp'));
    await panelText(page).toContain('In order.');
    expect(page.url()).toContain(`${run.subRuns[0]?.runId}/6`);
    await press('ArrowLeft');
    await texts(page, '.panel h2').toEqual(['auditor']);
    await press('ArrowLeft');
    await texts(page, '[role=treeitem]').toHaveLength(12);
    await press('ArrowRight');
    await texts(page, '[role=treeitem]').toHaveLength(13);
    await press('Shift+Tab', 'Space');
    await texts(page, '[role=treeitem] > :first-child').toEqual(['2', '3']);

    await press('Escape');
    await texts(page, '.runs tbody a').toEqual(['clerk']);
    expect(await page.getByLabel('Search runs').inputValue()).toBe('my ord');
  });

  it('filters and pages the list, and leads from a reason to a call that had it', async () => {
    const store = recording();
    await refundRun();
    for (let count = 0; count < 50; count++) await runReturning(1, 'other');
    const { page } = await open(store.path);
    await page.getByRole('link', { name: 'Older' }).click();
    await texts(page, '.runs tbody a').toEqual(['clerk']);
    await page.getByLabel('Tool', { exact: true }).selectOption('lookUp');
    await texts(page, '.runs tbody a').toHaveLength(50);
    await page.getByLabel('Call outcome').selectOption('refused');
    await texts(page, '.empty h2').toEqual(['No runs match']);

    await page.getByRole('link', { name: 'Tools' }).click();
    const row = page.getByRole('row', { name: /^refund scripted/ });
    await eventually(() => row.locator('.share').allTextContents()).toEqual(['33% (1)', '33% (1)', '33% (1)', '–']);
    await row.getByRole('link', { name: /quoted number/ }).click();
    await page.locator('.calls .item').click();
    await texts(page, '.sent mark').toEqual(['"2"']);
  });

  it('follows a store from before it exists, and a run as it goes on and is interrupted', async () => {
    const path = scratchPath();
    const { page, view } = await open(path);
    await texts(page, '.empty h2').toEqual(['No runs yet']);
    const store = recording({ path });
    await recordRun({ agentName: 'live' }, async (run) => {
      const first = run.startToolCall({ toolName: 'first' });
      await page.getByRole('link', { name: 'live' }).click();
      await texts(page, '.waterfall .tag').toEqual(['running', 'running']);
      first.fail(new Error('No.'));
      run.startToolCall({ toolName: 'second' });
      await texts(page, '.waterfall .tag').toEqual(['running', 'failed', 'running']);
      store.close();
      await texts(page, '.waterfall .tag').toEqual(['interrupted', 'failed', 'unknown']);
    });
    view.stop();
    await texts(page, '.banner[role=alert]').toEqual([expect.stringContaining('The viewer has stopped')]);
    await texts(page, '[role=treeitem]').toHaveLength(3);
  });

  it("shows a running call's latest progress, redacted", async () => {
    const store = recording({ redact: ['sk-hunter2'] });
    const { page } = await open(store.path);
    const slow = doing('slow', async ({ progress }) => {
      for (let done = 1; done <= 5000; done++) progress({ done, total: 9000, message: 'Copying with sk-hunter2' });
      await page.getByRole('link', { name: 'agent' }).click();
      await texts(page, '.waterfall .note').toContain('5000 of 9000: Copying with [redacted]');
    });
    expect(
      (await agentWith([calling('slow'), 'Done.'], [slow]).run('Go.')).diagnostics.toolCalls[0].error,
    ).toBeUndefined();
  });

  it('draws only the rows in sight of a long run, and only the start of a long text', async () => {
    const store = recording();
    const { runId } = await recordRun({ agentName: 'long' }, (run) => {
      for (let step = 0; step < 2000; step++)
        run.startToolCall({ toolName: 'read' }).succeed(step < 1999 ? 1 : 'x'.repeat(1e6));
      return run;
    });
    const { page } = await open(store.path, `#/runs/${runId}/1999`);
    await panelText(page).toContain('997,000 characters left');
    await eventually(() => page.locator('[aria-selected=true]').boundingBox()).toSatisfy((box) => box?.y < 800);
    expect(await page.getByRole('treeitem').count()).toBeLessThan(100);
  });

  it('is light or dark as the system is, and remembers another choice', async () => {
    const { page } = await open(recording().path);
    const background = () => eventually(() => page.evaluate('getComputedStyle(document.body).backgroundColor'));
    await background().toBe('rgb(255, 255, 255)');
    await page.emulateMedia({ colorScheme: 'dark' });
    await background().toBe('rgb(17, 18, 22)');
    await page.getByRole('button', { name: 'Switch light and dark' }).click();
    await page.reload();
    await background().toBe('rgb(255, 255, 255)');
  });
});
