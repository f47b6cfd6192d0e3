import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { blocksIn, codeIn, examplesFolder, examplesIn } from './support/doc-blocks.js';
import { cli, repository } from './support/user-project.js';

/** A folder with a page's examples in it, and the page's first block in any language. */
function projectOf(name) {
  const page = join(repository, 'docs', name);
  const { folder: cwd, remove } = examplesFolder();
  onTestFinished(remove);
  for (const [file, code] of examplesIn(page)) writeFileSync(join(cwd, file), code);
  return {
    cwd,
    block: (language) => codeIn(page, language)[0],
    node: (...args) => spawnSync(process.execPath, args, { cwd, encoding: 'utf8' }),
  };
}

test.for([
  ['checks.md', 'support.ts'],
  ['ready-made-checks.md', 'pay.ts'],
  ['conversations.md', 'chat.ts'],
  ['messages.md', 'chat.ts'],
])('the opening example of %s prints what the page shows', { timeout: 60_000 }, ([page, file]) => {
  const { block, node } = projectOf(page);
  expect(node('--import', 'tsx', file)).toMatchObject({ stdout: block('text'), stderr: '', status: 0 });
});

test('the chat in testing.md prints what the page shows', { timeout: 60_000 }, () => {
  const blocks = blocksIn(join(repository, 'docs/testing.md'));
  const shown = blocks[blocks.findIndex(({ file }) => file === 'chat.ts') + 1].code;
  const { node } = projectOf('testing.md');
  expect(node('--import', 'tsx', 'chat.ts')).toMatchObject({ stdout: shown, stderr: '', status: 0 });
});

test('the server functions in conversations.md pay the owner once', { timeout: 60_000 }, () => {
  const { cwd, node } = projectOf('conversations.md');
  const requests = `
    import { openConversations } from 'onrecord/conversations';
    import { decide, send } from './server.js';
    await send('ann', 'c1', 'What did I order?');
    const [{ approvalId }] = (await send('ann', 'c1', 'Please refund it.')).pendingApprovals;
    const click = () => decide('ann', 'c1', approvalId, true, 'bob');
    const answers = [await click(), await click()];
    const runs = await openConversations().get('ann', 'c1').history();
    console.log(JSON.stringify([...answers, runs.at(-1).toolCalls.map((call) => call.result)]));`;
  writeFileSync(join(cwd, 'requests.ts'), requests);
  const { stdout, stderr } = node('--import', 'tsx', 'requests.ts');
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual([
    { text: 'I have refunded the kettle.', pendingApprovals: [] },
    { error: expect.stringContaining('approved already, by bob') },
    [{ orderId: 'A-1042', paidTo: 'ann' }],
  ]);
});

test('a resume with no context uses up the approval, as conversations.md warns', { timeout: 60_000 }, () => {
  const { cwd, node } = projectOf('conversations.md');
  // The run then fails, since the script has no turn left after its false claim is withdrawn.
  const requests = `
    import { openConversations } from 'onrecord/conversations';
    import { agent } from './desk.js';
    import { send } from './server.js';
    await send('ann', 'c1', 'What did I order?');
    const [{ approvalId }] = (await send('ann', 'c1', 'Please refund it.')).pendingApprovals;
    const chat = openConversations().get('ann', 'c1');
    const { diagnostics } = await chat.run(agent, { approvals: { [approvalId]: true } }).catch((error) => error);
    console.log(JSON.stringify([diagnostics.toolCalls[0].resultText, await chat.pendingApprovals()]));`;
  writeFileSync(join(cwd, 'requests.ts'), requests);
  const { stdout } = node('--import', 'tsx', 'requests.ts');
  expect(JSON.parse(stdout)).toEqual([expect.stringContaining('failed with an unexpected TypeError'), []]);
});

test('the opening command of audit.md prints what the page shows', { timeout: 60_000 }, () => {
  const { cwd, block, node } = projectOf('audit.md');
  writeFileSync(join(cwd, 'chat.json'), block('json'));
  const args = block('sh').trim().split(' ').slice('npx onrecord'.split(' ').length);
  expect(node(cli, ...args)).toMatchObject({ stdout: block('text'), stderr: '', status: 1 });
});
