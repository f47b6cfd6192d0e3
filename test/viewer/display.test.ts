// Runs that are hard to show right: stuck, live, narrow, long or strange.
import { fail, recordRun, shape, tool, toolContent } from 'onrecord';
import { expect, it } from 'vitest';
import { fixture, recording, scratchPath, started } from '../store/support.js';
import { agentWith, calling, callingWith, doing } from '../support/agents.js';
import { eventually, inChromium, panelText, textIn, texts } from './browser.js';

const ran = async (script, tools, input = 'Go.', options = {}) =>
  (await agentWith([...script, 'Done.'], tools, options).run(input)).diagnostics.runId;

/** Whether all of an element's text lies inside each box around it that could cut it off. */
const isReadable = (locator) =>
  locator.evaluate((element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const text = range.getBoundingClientRect();
    for (let box = element; box; box = box.parentElement) {
      const { right, bottom } = box.getBoundingClientRect();
      const { overflowX, overflowY } = getComputedStyle(box);
      if (overflowX !== 'visible' && text.right > right + 1) return false;
      if (overflowY === 'hidden' && text.bottom > bottom + 1) return false;
    }
    return text.width > 0;
  });

inChromium('a run', (open) => {
  it('that is stuck has a growing duration, and its call is cut off once its process dies', async () => {
    const path = scratchPath();
    const kill = await started(fixture('hang.mjs'), path);
    const { page } = await open(path);
    async function grows(selector) {
      const before = await page.locator(selector).innerText();
      await textIn(page, selector).not.toBe(before);
    }
    await grows('.runs td[data-label=Time]');
    await page.locator('.runs .item').click();
    await grows('.run-header .facts');
    await kill();
    await texts(page, '[role=treeitem]:has(.tone-unknown) > :last-child').toEqual(['cut off', 'cut off']);
    await textIn(page, '.run-header .facts').toMatch(/Duration\s+≥ /);
  });

  it('shows an empty result as empty, and none of our own keys', async () => {
    const store = recording();
    const results = {
      blank: '',
      list: [],
      failure: fail('Out of stock.'),
      content: toolContent([{ type: 'text', text: 'A chart.' }]),
      nested: { inner: [fail('Deep down.')] },
    };
    const tools = Object.entries(results).map(([name, result]) => doing(name, () => result));
    const { page } = await open(store.path, `#/runs/${await ran([calling(...Object.keys(results))], tools)}`);
    const shown = [/model was told\s+empty/i, /model was told\s+\[\]/i, /Out of stock/, /A chart/, /Deep down/];
    for (const [index, name] of Object.keys(results).entries()) {
      await page.locator(`.name[title=${name}]`).click();
      await texts(page, '.panel h2').toEqual([name]);
      await panelText(page).toMatch(shown[index]);
      expect(await page.locator('.tree').allInnerTexts()).not.toContainEqual(expect.stringContaining('__onrecord'));
    }
  });

  it('marks a field that a check removed, and a value past 20,000 characters', async () => {
    const store = recording();
    const parameters = shape.object({
      text: shape.string(),
      cc: shape.optional(shape.string()),
      copies: shape.int32(),
    });
    const send = tool({ name: 'send', parameters, execute: () => 'sent' }).withCheck(({ cc, ...args }) => ({
      correct: args,
      reason: 'No copies to others.',
    }));
    const runId = await ran([callingWith('send', { text: 'word '.repeat(9000), cc: 'bob', copies: '2' })], [send]);
    const { page } = await open(store.path, `#/runs/${runId}/1`);
    await texts(page, '.sent mark').toEqual(['"cc"', '"2"']);
    await texts(page, '.other-marks p').toEqual(['removed by a check cc']);
  });

  it('that is live keeps the rows where the reader has scrolled them', async () => {
    const store = recording();
    await recordRun({ agentName: 'live' }, async (run) => {
      const early = run.startToolCall({ toolName: 'early' });
      for (let step = 0; step < 200; step++) run.startToolCall({ toolName: `tool-${step}` }).succeed(1);
      const { page } = await open(store.path, `#/runs/${run.runId}/3`);
      await texts(page, '.panel h2').toEqual(['tool-2']);
      await page.locator('.waterfall').evaluate((box) => box.scrollTo(0, 3000));
      const row = page.locator('.name[title=tool-110]');
      const { y } = await row.boundingBox();

      run.startToolCall({ toolName: 'below' }).succeed(1);
      await early.within(() =>
        recordRun({ agentName: 'above' }, (sub) => sub.startToolCall({ toolName: 'x' }).succeed(1)),
      );
      await textIn(page, '.run-header .facts').toMatch(/Tool calls\s+203/);
      expect((await row.boundingBox()).y).toBe(y);
    });
  });

  it.each([380, 960])('has its input and its names in sight at %i px, and long names whole', async (width) => {
    const store = recording();
    const [name, toolName] = ['customer-care-'.repeat(6), 'look_up_the_customer_s_latest_order_by_their_email_address'];
    await ran([calling('refund', toolName)], [doing('refund'), doing(toolName)], 'Refund my lamp.', { name });
    const { page } = await open(store.path, '', { viewport: { width, height: 1400 } });
    expect(await isReadable(page.getByText('Refund my lamp.'))).toBe(true);
    expect(await isReadable(page.locator('.runs .item'))).toBe(true);
    await page.locator('.runs .item').click();
    expect(await isReadable(page.locator('.name[title=refund]'))).toBe(true);
    await page.locator(`.name[title=${toolName}]`).click();
    await texts(page, '.panel h2').toEqual([toolName]);
    expect(await isReadable(page.locator('.panel h2'))).toBe(true);
  });

  it('spells out a character that would reverse its text, in each view', async () => {
    const store = recording();
    const runId = await ran([calling('echo')], [doing('echo', () => 'a\u202eb')], 'Pay \u202e001 euros.');
    const { page, go } = await open(store.path);
    for (const address of ['runs', 'calls', `runs/${runId}`, `runs/${runId}/1`, `chats/${runId}`]) {
      await go(`#/${address}`);
      await textIn(page, 'main').toContain('\\u202e');
      expect(await page.content()).not.toContain('\u202e');
    }
  });

  it('with 1.2 MB of emoji has only their start laid out, in each view', async () => {
    const store = recording();
    const emoji = '👩‍👩‍👧🙂'.repeat(55_000);
    const echo = tool({ name: 'echo', parameters: shape.object({ text: shape.string() }), execute: (args) => args });
    const runId = await ran([{ ...callingWith('echo', { text: emoji }), text: emoji }], [echo], emoji);
    const { page, go } = await open(store.path);
    const views = {
      runs: '.runs',
      [`chats/${runId}`]: '.thread',
      [`runs/${runId}/1`]: '.sent',
      [`runs/${runId}/2`]: '.messages',
    };
    for (const [address, ready] of Object.entries(views)) {
      await go(`#/${address}`);
      await textIn(page, `${ready} >> nth=-1`).toContain('🙂');
      await eventually(() => page.evaluate('document.body.textContent.length')).toBeLessThan(30_000);
    }
  });
});
