import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { browserPath, launchBrowser, startView } from './support.js';

export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 25 });
export const texts = (page, selector) => eventually(() => page.locator(selector).allTextContents());
export const textIn = (page, selector) => eventually(() => page.locator(selector).innerText());
export const panelText = (page) => textIn(page, '.panel');

/** Types with pauses that go from 100 to 260 ms and back, as a person's do. */
export async function typeAsPerson(page, text) {
  for (const [index, key] of [...text].entries()) {
    if (index > 0) await page.waitForTimeout(100 + Math.abs(((index * 50) % 320) - 160));
    await page.keyboard.type(key);
  }
}

/**
 * A suite with a browser. It is given a function that opens the viewer of a store. Any error, breach of the page's
 * policy, or request to elsewhere then fails the test.
 */
export function inChromium(name, suite) {
  describe.skipIf(!browserPath)(`${name}, in Chromium (skipped where there is none)`, () => {
    let browser;
    beforeAll(async () => {
      browser = await launchBrowser();
    });
    afterAll(() => browser.close());

    suite(async (path, hash = '', options = {}) => {
      const view = await startView(path);
      const page = await browser.newPage({ viewport: { width: 1400, height: 800 }, ...options });
      const faults = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (message) => /Failed to load resource/.test(message.text()) || faults.push(message.text()));
      page.on('request', (request) => request.url().startsWith(view.url) || faults.push(request.url()));
      onTestFinished(async () => {
        await page.close();
        view.stop();
        expect(faults).toEqual([]);
      });
      await page.goto(view.url + hash);
      return { page, view, go: (to) => page.goto(view.url + to) };
    });
  });
}
