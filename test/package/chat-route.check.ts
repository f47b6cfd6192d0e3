// Follows docs/chat-route.md in an empty project, with the packed tarball, and uses its page in Chromium:
// first under Hono, then under Next.js.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { blocksIn } from '../support/doc-blocks.js';
import { startModelServer } from '../support/model-server.js';
import { repository } from '../support/user-project.js';
import { browserPath, launchBrowser } from '../viewer/support.js';
import { modelEnv, Terminal } from './follow-page.js';

const QUIET = { NEXT_TELEMETRY_DISABLED: '1' };
const PATIENCE = { timeout: 60_000 };
const manual = join(repository, 'docs/chat-route.md');
const refund = (args: string) => ({ calls: [{ name: 'refund', args }] });

/** What the page's prose gives as code, between these words and the next backtick. */
const quotedAfter = (words: string) => readFileSync(manual, 'utf8').split(`${words} \``)[1].split('`')[0];

const terminal = new Terminal(mkdtempSync(join(tmpdir(), 'onrecord-')));
afterAll(() => rmSync(terminal.folder, { recursive: true }));

test('the page’s files build with the packages that it installs, and pass strict tsc', async () => {
  await terminal.run(`npm init -y\nnpm pkg set type=module\nnpm install "${inject('tarball')}"`);
  await terminal.follow(blocksIn(manual));
  const checked = await terminal.run('npx tsc --strict --noUncheckedIndexedAccess --skipLibCheck false --listFiles');
  expect(checked).toContain('/page.tsx\n');
});

/** Starts a server with `command`, and loads, sends, approves and denies on its page. */
async function chatUnder(command: string, env = {}) {
  const model = await startModelServer([
    refund('{"orderId":1042,"amount":25.50}'),
    { text: 'It is on its way.' },
    refund('{"orderId":"the lamp","amount":1}'),
    refund('{"orderId":9007199254740993,"amount":0.125}'),
    { text: 'I will leave it.' },
    refund('{"orderId":7,"amount":7}'),
    { text: 'All right.' },
  ]);
  onTestFinished(model.close);
  const server = terminal.start(command, { ...modelEnv(model), ...env, PORT: '0' });
  await expect.poll(server.printed, PATIENCE).toMatch(/http:\S+\n/);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE.timeout);
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));

  const click = (name: string) => page.getByRole('button', { name }).click();
  const lines = async () => (await page.locator('main > p').allInnerTexts()).filter(Boolean);
  const shows = (...expected: string[]) => expect.poll(lines, PATIENCE).toEqual(expected);
  async function say(text: string) {
    await page.getByLabel('Message').fill(text);
    await click('Send');
  }

  await page.goto(/http:\S+/.exec(server.printed())[0]);
  const wish = 'Refund $25.50 of order 1042';
  const question = `${quotedAfter('The page shows')} Approve Deny`;
  await say(wish);
  await shows(wish, question);
  await page.reload();
  await shows(wish, question);
  await click('Approve');
  const approved = [wish, 'refund: done', 'It is on its way.'];
  await shows(...approved);
  expect(model.requests[1].toolResults[0].text).toBe('Refunded 25.5 on order 1042.');

  await say('And the lamp');
  const refused = [...approved, 'And the lamp', 'refund: not confirmed'];
  await shows(...refused, 'Refund $0.125 on order 9007199254740993? Approve Deny');
  await click('Deny');
  const denied = [...refused, 'refund: denied', 'I will leave it.'];
  await shows(...denied);
  expect(model.requests[4].toolResults.at(-1).text).toMatch(/denied/);

  await say('And order 7');
  await shows(...denied, 'And order 7', 'Refund $7.00 on order 7? Approve Deny');
  await say('Never mind');
  await shows(...denied, 'And order 7', 'refund: not run', 'Never mind', 'All right.');
  await page.reload();
  await shows(...denied, 'And order 7', 'refund: not confirmed', 'Never mind', 'All right.');

  await page.route('**/api/chat?*', (route) => route.fulfill({ status: 401, body: 'Sign in to chat.' }));
  await page.reload();
  await shows("The chat can't be loaded.");
  expect(errors).toEqual([]);
}

describe.skipIf(!browserPath)('in Chromium (skipped where there is none)', () => {
  test('the chat works under Hono', () => chatUnder(quotedAfter('Run')));

  test('the same two files work under Next.js', async () => {
    const path = (file: string) => join(terminal.folder, file);
    cpSync(path('route.ts'), path('app/api/chat/route.ts'));
    cpSync(path('page.tsx'), path('app/page.tsx'));
    // What a Next.js project has already, with the version and the caching of the example application.
    const { next } = JSON.parse(readFileSync(join(repository, 'examples/next-refund-desk/package.json'))).dependencies;
    writeFileSync(path('next.config.js'), 'export default { cacheComponents: true };');
    writeFileSync(path('app/layout.js'), 'export default ({ children }) => <html><body>{children}</body></html>;');
    await terminal.run(`rm -rf .onrecord *.ts *.tsx tsconfig.json\nnpm install next@${next}\nnpx next build`, {
      env: QUIET,
    });
    await chatUnder('npx next start --hostname 127.0.0.1', QUIET);
  });
});
