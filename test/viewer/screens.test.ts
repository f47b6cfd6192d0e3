// Every screen, narrow and wide, light and dark. With ONRECORD_SCREENSHOTS set to a folder, each is saved there.
import { join } from 'node:path';
import axe from 'axe-core';
import { expect, it } from 'vitest';
import { recording, scratchPath } from '../store/support.js';
import { caughtRun } from '../support/objected-runs.js';
import { inChromium } from './browser.js';
import { deskChats } from './desk.js';
import { refundRun } from './refund-run.js';

/** What is wrong with the page as it stands, in both colour schemes. */
async function faultsOf(page, name) {
  const faults = [];
  await page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
  if (await page.evaluate('typeof axe === "undefined"')) await page.evaluate(axe.source);
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate('axe.run({ preload: false, resultTypes: ["violations"] })');
    for (const { id, impact, nodes } of violations)
      if (impact === 'serious' || impact === 'critical')
        faults.push(`${name}, ${colorScheme}: ${id} at ${nodes.map(({ target }) => target).join(' | ')}`);
    const folder = process.env.ONRECORD_SCREENSHOTS;
    if (folder)
      await page.screenshot({ path: join(folder, `${page.viewportSize().width}-${colorScheme}-${name}.png`) });
  }
  const overflows = await page.$$eval('html, main, .panel, .thread', (boxes) =>
    boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className || box.tagName),
  );
  return [...faults, ...overflows.map((box) => `${name}: ${box} scrolls sideways`)];
}

inChromium('the screens', (open) => {
  it.each([380, 1280])('have no serious axe finding, and fit %i px', { timeout: 240_000 }, async (width) => {
    const store = recording();
    const [{ run: refunds }, { run: caught }] = [await refundRun(), await caughtRun()];
    const { paused, resumed } = await deskChats();
    const viewport = { width, height: 900 };
    const { page, view, go } = await open(store.path, '', { viewport });
    const screens = {
      runs: ['runs', '.bars'],
      filtered: ['runs?meta.ticket=T-1&approval=decided&sort=cost', '.chip'],
      chats: ['chats', '.chats'],
      findings: ['findings', '.found'],
      tools: ['tools', '.tools'],
      calls: ['calls?tool=refund', '.calls'],
      chat: [`chats/${paused.runId}`, '.thread'],
      paused: [`runs/${paused.runId}`, '.agents'],
      completion: [`runs/${paused.runId}/5`, '.messages .role:text("tool")'],
      source: [`runs/${resumed.runId}/0?arg=orderId`, '.sources a'],
      corrected: [`runs/${refunds.runId}/3`, '.sent mark'],
      refused: [`runs/${refunds.runId}/2`, '.issues'],
      caught: [`runs/${caught.runId}`, '.findings'],
      unknown: ['runs/none', '[role=alert]'],
      none: ['runs?search=nowhere', '.empty a'],
    };
    const faults = [];
    for (const [name, [address, ready]] of Object.entries(screens)) {
      await go(`#/${address}`);
      await page.locator(ready).first().waitFor();
      faults.push(...(await faultsOf(page, name)));
    }
    await go('#/runs');
    await page.locator('.bars').waitFor();
    view.stop();
    await page.locator('.banner').waitFor();
    faults.push(...(await faultsOf(page, 'offline')));
    const { page: first } = await open(scratchPath(), '', { viewport });
    await first.locator('.empty .box').waitFor();
    expect([...faults, ...(await faultsOf(first, 'missing'))]).toEqual([]);
  });
});
