// What the viewer and `onrecord show` say of a call on either side of a pause.

import { execFileSync } from 'node:child_process';
import { requireSource, shape, tool } from 'onrecord';
import { expect, it } from 'vitest';
import { sqlitePlace } from '../conversations/support.js';
import { serve } from '../hosts/serve.js';
import { routes, temporal } from '../scenarios/routes.js';
import { recording } from '../store/support.js';
import { agentWith, calling, doing } from '../support/agents.js';
import { useFleet } from '../temporal/fleet.js';
import { inChromium, panelText, textIn, texts } from './browser.js';
import { cli } from './support.js';

const fleet = useFleet();

const SENT = '{ "lotId": 9007199254740993, "amount": 25.50 }';
const OTHER = '{"amount":"7.10","lotId":9007199254740993}';
const listLots = doing('listLots', () => [{ id: 9007199254740993n }], { readOnly: true });
const parameters = shape.object({ lotId: shape.int64(), amount: shape.decimal() });
const bid = tool({ name: 'bid', needsApproval: true, parameters, execute: () => 'placed' });
const bidding = (...sent) => ({ calls: sent.map((args) => ({ name: 'bid', args })) });
const deciding = ({ pendingApprovals }, ...decisions) => ({
  approvals: Object.fromEntries(decisions.map((decision, index) => [pendingApprovals[index].approvalId, decision])),
});
const idOf = ({ diagnostics }) => diagnostics.runId;
const show = ({ path }, ...args) =>
  execFileSync(process.execPath, [cli, 'show', ...args, '--store', path], { encoding: 'utf8' });

inChromium('a call that waited', (open) => {
  it('is listed with its owner and what became of it', async () => {
    const store = recording();
    const chats = sqlitePlace().open();
    async function pause(owner, sent, next) {
      const [chat, agent] = [chats.get(owner, 'main'), agentWith([bidding(...sent), 'Done.'], [bid])];
      const paused = await chat.run(agent, 'Bid.');
      return next && chat.run(agent, next(paused));
    }
    await pause('ann', [SENT], (paused) => deciding(paused, true));
    await pause('bob', [SENT], (paused) => deciding(paused, false));
    await pause('cy', [SENT], () => 'Never mind.');
    await pause('di', [SENT, OTHER], (paused) => deciding(paused, true, false));
    store.delete([idOf(await pause('ed', [SENT], (paused) => deciding(paused, true)))]);
    await pause('flo', [SENT], undefined);

    const { page } = await open(store.path, '#/runs?status=paused');
    await texts(page, '.runs .owner').toEqual(['flo', 'ed', 'di', 'cy', 'bob', 'ann'].map((id) => `owner: ${id}`));
    await texts(page, '.standing .faint').toEqual([
      'waits for approval',
      'no longer waits',
      '1 approved, 1 denied',
      'later cancelled',
      'later denied',
      'later approved',
    ]);
    await page.getByRole('row').filter({ hasText: 'owner: ed' }).getByRole('link').click();
    await panelText(page).toContain('the store does not show whether the call ran');
  });

  it('was not run if a new message cancelled it', async () => {
    const store = recording();
    const [chat, agent] = [sqlitePlace().open().get('ann', 'main'), agentWith([bidding(SENT), 'Fine.'], [bid])];
    const paused = idOf(await chat.run(agent, 'Bid.'));
    const later = idOf(await chat.run(agent, 'Never mind.'));
    const title = 'Not run: a new message cancelled it';
    const { page, go } = await open(store.path, `#/runs/${paused}`);
    await panelText(page).toContain(title);
    await texts(page, '[role=treeitem] .tag').toEqual(['paused', 'cancelled', 'paused', 'cancelled']);
    await go(`#/chats/${paused}`);
    await textIn(page, '.thread').toContain(title);
    await go(`#/runs/${paused}/1`);
    await page.locator('.panel .notice.tone-cancelled a').click();
    await panelText(page).toContain('Never mind.');
    expect(page.url()).toContain(later);
    expect(show(store, paused, '1')).toContain(`${title}\n  │ The model was told: The call was not run.`);
  });

  it('inside a sub-agent is named, since the call that started the sub-agent did run', async () => {
    const store = recording();
    const bidder = agentWith([bidding(SENT)], [bid], { name: 'bidder' }).asTool({ description: 'Bids.' });
    const agent = agentWith([{ calls: [{ name: 'bidder', args: { input: 'Bid.' } }] }, 'Fine.'], [bidder]);
    const chat = sqlitePlace().open().get('ann', 'main');
    const paused = idOf(await chat.run(agent, 'Bid.'));
    await chat.run(agent, 'Never mind.');
    const { page } = await open(store.path, `#/runs/${paused}/1`);
    await panelText(page).toMatch(/bid was not run: a new message cancelled it\s+.*stopped part-way/);
  });

  it('leads to its entry in the later run if a check refused it there, before any decision', async () => {
    const store = recording();
    const paused = await agentWith([bidding(SENT)], [bid]).run('Bid.');
    const checks = { bid: () => ({ refuse: 'Bidding has closed.' }) };
    await agentWith(['Sorry.'], [bid], { checks }).run(paused.messages);
    const { page } = await open(store.path, `#/runs/${idOf(paused)}/1`);
    await panelText(page).toContain('The later run has this call, with no decision on it.');
    await page.getByRole('link', { name: /^The call in run/ }).click();
    await panelText(page).toContain('Bidding has closed.');
  });

  it('is not called cancelled if the later run does not show that', async () => {
    const store = recording();
    const paused = await agentWith([bidding(SENT)], [bid]).run('Bid.');
    const { toolCallId } = paused.pendingApprovals[0];
    const byHand = { type: 'tool-result', toolCallId, toolName: 'bid', output: { type: 'text', value: 'placed' } };
    const messages = [...paused.messages, { role: 'tool', content: [byHand] }, { role: 'user', content: 'Thanks.' }];
    await agentWith(['Welcome.'], [bid]).run(messages);
    const { page } = await open(store.path, `#/runs/${idOf(paused)}/1`);
    await panelText(page).toMatch(/No longer waits\s+The later run has no decision on this call, and no record of/);
  });
});

inChromium('a resumed call', (open) => {
  it('names the earlier run that its source is in', async () => {
    const store = recording();
    const agent = agentWith([calling('listLots'), bidding(SENT), 'Done.'], [listLots, bid], {
      checks: { bid: requireSource() },
    });
    const chat = sqlitePlace().open().get('ann', 'main');
    const paused = await chat.run(agent, 'Bid 25.50.');
    const resumed = idOf(await chat.run(agent, deciding(paused, true)));
    const source = `lotId: the result of listLots (step 1), at [0].id, in the earlier run ${idOf(paused).slice(0, 8)}`;
    const { page } = await open(store.path, `#/runs/${resumed}/0`);
    await panelText(page).toContain(source);
    expect(show(store, resumed, '0')).toContain(source);
  });

  it.each([...Object.keys(routes), 'Temporal'])('has the very text that the model sent, under %s', async (name) => {
    const store = recording();
    const server = await serve([bidding(SENT), { text: 'Done.' }]);
    const route = routes[name] ?? temporal({ serve: (agent) => fleet.serve(agent, { store }) });
    const records = await route({ server, tools: [bid], decide: () => true, signal: new AbortController().signal });
    const { runId, sequence } = records.at(-1).toolCalls.at(-1);
    const { page } = await open(store.path, `#/runs/${runId}/${sequence}`);
    await texts(page, '.section:has(.sent) :is(h3, .sent)').toEqual(['As sent', SENT]);
    expect(show(store, runId, String(sequence))).toContain(`As sent\n  │ ${SENT}\n`);
  });

  it('has that text after two pauses, and says so once the text is deleted', async () => {
    const store = recording();
    const [chat, agent] = [sqlitePlace().open().get('ann', 'main'), agentWith([bidding(SENT, OTHER), 'Done.'], [bid])];
    const first = await chat.run(agent, 'Bid.');
    const second = await chat.run(agent, deciding(first, true));
    const third = idOf(await chat.run(agent, deciding(second, true)));
    const { page } = await open(store.path, `#/runs/${third}/0`);
    const shown = () => texts(page, '.section:has(.sent) :is(h3, .sent, .sent-note)');
    await shown().toEqual(['As sent', OTHER, `Sent in run ${idOf(first).slice(0, 8)}, before the pause.`]);
    store.delete([idOf(first)]);
    await shown().toEqual(['As saved', expect.stringContaining('"7.1"'), expect.stringContaining('may differ')]);
  });

  it('has that text inside a sub-agent', async () => {
    const store = recording();
    const bidder = agentWith([bidding(SENT), 'Placed.'], [bid], { name: 'bidder' }).asTool({ description: 'Bids.' });
    const agent = agentWith([{ calls: [{ name: 'bidder', args: '{ "input": "Bid." }' }] }, 'Done.'], [bidder]);
    const chat = sqlitePlace().open().get('ann', 'main');
    const { diagnostics } = await chat.run(agent, deciding(await chat.run(agent, 'Bid.'), true));
    const { page, go } = await open(store.path, `#/runs/${diagnostics.runId}/0`);
    await texts(page, '.sent').toEqual(['{ "input": "Bid." }']);
    const { runId, sequence } = diagnostics.subRuns[0].toolCalls[0];
    await go(`#/runs/${runId}/${sequence}`);
    await texts(page, '.sent').toEqual([SENT]);
  });
});
