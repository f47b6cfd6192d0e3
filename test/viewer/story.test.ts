// What connects runs: chats, approvals, sources and findings.

import { spawnSync } from 'node:child_process';
import { anthropic } from '@ai-sdk/anthropic';
import { Agent, shape, tool } from 'onrecord';
import { expect, it } from 'vitest';
import { sqlitePlace } from '../conversations/support.js';
import { serve } from '../hosts/serve.js';
import { dataPath, hasPublicData } from '../providers/public-data.js';
import { routes } from '../scenarios/routes.js';
import { copyOf, recording, scratchPath } from '../store/support.js';
import { agentWith, calling, doing } from '../support/agents.js';
import { anthropicSearch } from '../support/provider-calls.js';
import { useFleet } from '../temporal/fleet.js';
import { eventually, inChromium, panelText, textIn, texts } from './browser.js';
import { deskChats, ORDER } from './desk.js';
import { cli } from './support.js';

const fleet = useFleet();

const refund = tool({
  name: 'refund',
  needsApproval: true,
  parameters: shape.object({ orderId: shape.string() }),
  execute: () => 'refunded',
});
const findOrder = doing('findOrder', () => ({ order: { id: 'A-48213' } }), { readOnly: true });
const refunding = (...ids) => ({ calls: ids.map((orderId) => ({ name: 'refund', args: { orderId } })) });
const step = (page, text) => page.getByRole('treeitem').filter({ hasText: text }).last();

inChromium('a chat', (open) => {
  it('reads as one thread across its runs, and is found by its metadata', async () => {
    const store = recording();
    await deskChats();
    const { page } = await open(store.path, '#/chats');
    await texts(page, '.chats .item').toEqual(['chat-T-3', 'chat-T-2', 'chat-T-1']);
    await page.getByLabel('Metadata, as key=value').fill('ticket=T-1');
    await page.keyboard.press('Enter');
    await texts(page, '.chats .item').toEqual(['chat-T-1']);
    await page.locator('.chats .item').click();

    await texts(page, '.turn .state').toEqual(['succeeded', 'paused', 'succeeded']);
    await texts(page, '.bubble').toEqual([
      'UserHello, this is ann@example.com. What did I order?',
      'deskLet me look.',
      'deskYou have one order: a desk lamp for 149.90.',
      'UserIt arrived cracked. Please refund it.',
      'billingI have refunded the lamp.',
    ]);
    await texts(page, '.call .strong').toEqual(['listOrders', 'transfer_to_billing', 'readPolicy', 'refund', 'refund']);
    await texts(page, '.turn:nth-of-type(2) .notice > strong').toEqual([
      'desk handed the conversation to billing',
      'A request to claude-sonnet-4-5 failed',
      'Fell back to gpt-5',
      'The request had 1 result shortened',
      'Approved by maria',
    ]);
    await textIn(page, '.run-header .facts').toMatch(/Runs\s+3\s+Tokens\s+6,600\s+Cost\s+0\.0225/);
    await page.keyboard.press('Escape');
    await texts(page, '.chats .item').toEqual(['chat-T-1']);
  });

  it('says what a request left out, and shows earlier runs on request', async () => {
    const store = recording();
    const chat = sqlitePlace().open().get('ann', 'long');
    const agent = agentWith(() => 'Noted. '.repeat(60), [], { contextWindow: { tokens: 2000 } });
    for (let turn = 1; turn <= 30; turn++) await chat.run(agent, `Turn ${turn}.`);
    const { page } = await open(store.path, `#/chats/${store.list()[0].runId}`);
    await texts(page, '.turn').toHaveLength(21);
    await textIn(page, '.turn.anchor').toMatch(/Turn 30\.\s+The request had \d+ messages left out/);
    await page.getByRole('button', { name: 'Show more (9 earlier runs)' }).click();
    await texts(page, '.bubble.user').toEqual(Array.from({ length: 30 }, (_, turn) => `UserTurn ${turn + 1}.`));
  });
});

inChromium('an approval', (open) => {
  it('links the pause and the run that resumed it, with who decided and why', async () => {
    const store = recording();
    const { paused, resumed, waits } = await deskChats();
    const { page, view } = await open(store.path);
    const listed = () => eventually(() => page.$$eval('.runs .item', (links) => links.map(({ hash }) => hash)));
    await page.getByLabel('Approval').selectOption('waiting');
    await listed().toEqual([`#/runs/${waits.runId}`]);
    await page.getByLabel('Approval').selectOption('decided');
    await listed().toEqual([`#/runs/${paused.runId}`]);

    await page.locator('.runs .item').click();
    await panelText(page).toMatch(/Waited for approval: refund\s+Approved by maria\s+The photo shows the crack\./i);
    await textIn(page, '.run-header .facts').toContain('2, and 1 paused');
    await page.getByRole('link', { name: /^The call in run/ }).click();
    await panelText(page).toMatch(/Approved by maria.*refunded/s);
    expect(page.url()).toBe(`${view.url}#/runs/${resumed.runId}/0`);
    await page.getByRole('link', { name: /^Asked for in run/ }).click();
    await texts(page, '.run-header .state').toEqual(['paused']);
    expect(page.url()).toBe(`${view.url}#/runs/${paused.runId}`);
  });

  it.each(Object.keys(routes))('is shown with its decision, and the call with its source, under %s', async (name) => {
    const store = recording();
    const server = await serve([calling('findOrder'), refunding('A-48213', 'B-7'), { text: 'Done.' }]);
    const decide = ({ orderId }) => orderId === 'A-48213';
    const [paused, resumed] = await routes[name]({ server, tools: [findOrder, refund], decide });
    const { page } = await open(store.path, '#/runs?approval=waiting');
    await texts(page, '.empty h2').toEqual(['No runs match']);
    await page.getByLabel('Approval').selectOption('decided');
    await page.locator('.runs .item').click();
    await texts(page, '.panel .section .notice > strong').toEqual(['Approved', 'Denied']);
    expect(page.url()).toContain(paused.runId);

    await page.locator('.notice.tone-approved a').click();
    await page.getByRole('button', { name: 'orderId: "A-48213"' }).click();
    expect(page.url()).toContain(resumed.runId);
    await texts(page, '.notice.tone-approved a').toEqual([`Asked for in run ${paused.runId.slice(0, 8)}`]);
    await page.getByRole('link', { name: /^From the result of findOrder.*in the earlier run/ }).click();
    await textIn(page, '.node.selected').toContain('id: "A-48213"');

    await page.getByRole('link', { name: 'Tools' }).click();
    await texts(page, '.tools .who').toEqual(['refundscripted-model', 'findOrderscripted-model']);
  });

  it('is shown while a durable run waits, and with its decision afterwards', async () => {
    const store = recording();
    const server = await serve([calling('findOrder'), refunding('A-48213'), { text: 'Done.' }]);
    const { page } = await open(store.path, '#/runs?approval=waiting');
    const agent = new Agent({ name: 'clerk', model: server.model(), tools: [findOrder, refund] });
    const { runs, stop } = await fleet.serve(agent, { store });
    const run = await runs.start('clerk', 'Go.');
    const [{ approvalId }] = await run.waitForApprovals();
    await page.locator('.runs .item').click();
    await panelText(page).toMatch(/Waits for approval: refund/i);

    await run.decide({ [approvalId]: { approved: true, by: 'maria', reason: 'Known customer.' } });
    await texts(page, '.run-header .state').toEqual(['succeeded']);
    await step(page, 'approved').click();
    await panelText(page).toMatch(/Approved by maria\s+Known customer\./);
    await page.getByRole('button', { name: /^orderId/ }).click();
    await texts(page, '.sources a').toEqual(['From the result of findOrder (step 1), at order.id']);
    await page.keyboard.press('Escape');
    await page.keyboard.press('Escape');
    await texts(page, '.empty h2').toEqual(['No runs match']);
    await stop();
  });

  it('is linked in a store that release 0eba3e1 wrote', async () => {
    const { page, go } = await open(copyOf('version-1-chats.db'), '#/runs?approval=waiting');
    await texts(page, '.runs .item').toEqual(['waits']);
    await page.getByLabel('Approval').selectOption('decided');
    await texts(page, '.runs .item').toEqual(['left', 'resumed']);
    await page.getByRole('link', { name: 'resumed' }).click();
    await page.getByRole('link', { name: /^The call in run/ }).click();
    await texts(page, '.run-header h1').toEqual(['resumer']);
    await panelText(page).toMatch(/Approved\s+No author is on record.*Asked for in run/s);
    await page.getByRole('link', { name: 'Chat', exact: true }).click();
    await texts(page, '.bubble').toEqual(['UserPay.', 'resumerPaid.']);
    await go('#/runs?search=pay');
    await page.getByRole('link', { name: 'left' }).click();
    await panelText(page).toMatch(/Waited for approval: pay/i);
  });
});

inChromium('evidence', (open) => {
  it('leads from an argument to its place in an earlier run', async () => {
    const store = recording();
    const { lookUp, resumed } = await deskChats();
    const { page } = await open(store.path, `#/runs/${resumed.runId}/0`);
    await page.getByRole('button', { name: /^reason/ }).click();
    await texts(page, '.sources blockquote').toEqual(['It arrived cracked. Please refund it.']);
    await page.getByRole('button', { name: /^orderId/ }).click();
    await page.getByRole('link', { name: /^From the result of listOrders \(step 1\), at orders\[0\]\.id/ }).click();
    await textIn(page, '.node.selected').toContain(`id: ${ORDER}`);
    expect(page.url()).toContain(`${lookUp.runId}/1`);
  });

  it('says that a value has no source, though the model wrote it before', async () => {
    const store = recording();
    const script = [{ ...calling('findOrder'), text: 'It must be Z-99999.' }, refunding('Z-99999')];
    const { diagnostics } = await agentWith(script, [findOrder, refund]).run('Go.');
    const { page } = await open(store.path, `#/runs/${diagnostics.runId}/3?arg=orderId`);
    await textIn(page, '.sources').toContain('No source on record');
    await texts(page, '.sources a').toEqual([]);
  });

  it('marks what a check only noted, in the list of findings, the run and the thread', async () => {
    const store = recording();
    await deskChats();
    const { page } = await open(store.path, '#/findings');
    await texts(page, '.finding .tag').toEqual(['noted', 'refused']);
    await page.getByLabel('Kind').selectOption('note');
    await texts(page, '.finding').toEqual([expect.stringContaining('I have cancelled your order.')]);
    await page.locator('.finding').click();
    await texts(page, '[aria-selected=true] .tag').toContain('noted');
    await page.getByRole('link', { name: 'Chat', exact: true }).click();
    await textIn(page, '.entry:has(.bubble) .notice.tone-noted').toContain('cancelled');
  });

  it.skipIf(!hasPublicData)('lists each finding of an audit of public transcripts, and marks it in place', async () => {
    const path = scratchPath();
    const args = [cli, 'audit', dataPath('transcripts/tau.jsonl.gz'), '--save', '--store', path, '--json'];
    const { findings } = JSON.parse(spawnSync(process.execPath, args, { encoding: 'utf8' }).stdout);
    const { page, go } = await open(path, '#/findings');
    const listed = [];
    for (let more = true; more; ) {
      await page.locator('.items[aria-busy=false] .finding').first().waitFor();
      listed.push(...(await page.$$eval('.finding', (links) => links.map(({ hash }) => hash))));
      const older = page.getByRole('link', { name: 'Older' });
      more = await older.isVisible();
      if (more) await older.click();
      if (more) await page.locator(`.finding[href="${listed.at(-1)}"]`).waitFor({ state: 'detached' });
    }
    expect(findings.length).toBeGreaterThan(20);
    expect(new Set(listed)).toEqual(new Set(findings.map(({ runId, sequence }) => `#/runs/${runId}/${sequence}`)));

    for (const { runId, sequence, message } of new Map(findings.map((each) => [each.kind, each])).values()) {
      await go(`#/runs/${runId}/${sequence}`);
      await panelText(page).toContain(message);
      await go(`#/chats/${runId}`);
      await textIn(page, '.thread').toContain(message);
    }
  });

  it('says that the provider ran a call, and that a stop condition ended the run', async () => {
    const store = recording();
    const server = await serve([{ native: anthropicSearch('Order 48213'), ...calling('findOrder') }]);
    const tools = { search: anthropic.tools.webSearch_20250305(), findOrder };
    await new Agent({ name: 'clerk', model: server.model('anthropic'), tools, stopWhen: () => true }).run('Go.');
    const { page } = await open(store.path, `#/runs/${store.list()[0].runId}`);
    await panelText(page).toContain('Its stopWhen ended it');
    await step(page, 'by the provider').click();
    await panelText(page).toContain('No check or approval saw it.');
  });
});
