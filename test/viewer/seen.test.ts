// "What the tool could see" is worked out from the store. Here it is held against what the checks were really given.
import { callsTo, shape, tool } from 'onrecord';
import { expect, it, onTestFinished } from 'vitest';
import { api } from '../../src/viewer/api.js';
import { Reader } from '../../src/viewer/reader.js';
import { recording } from '../store/support.js';
import { agentWith, calling, doing } from '../support/agents.js';
import { inChromium, panelText, texts } from './browser.js';

const NAMES = ['look', 'nested', 'helper', 'inner'];
const placeOf = ({ runId, sequence }) => `${runId} ${sequence}`;

/** Two runs, the second with the first as its history. `look` is called at each depth, by models and by a tool. */
async function nestedRuns() {
  const given = [];
  const look = tool({ name: 'look', parameters: shape.object({}), execute: () => given.length }).withCheck((_, run) => {
    const { toolCalls, chatCompletions, subRuns, pendingCompletion, aggregateTokenUsage, totalTokenUsage } = run;
    given.push({
      runId: run.runId,
      toolCalls: toolCalls.length,
      chatCompletions: chatCompletions.length,
      subRuns: subRuns.length,
      pendingCompletion: pendingCompletion?.sequence ?? null,
      aggregateTokenUsage,
      totalTokenUsage,
      calls: NAMES.flatMap((name) => callsTo(run, name, { subRuns: true, parentRuns: true })).map(placeOf),
    });
  });
  const nested = doing('nested', async () => [await look.invoke({}), await look.invoke({})]);
  const asking = (name) => ({ calls: [{ name, args: { input: 'Help.' } }] });
  const agent = (name, turns, tools) =>
    agentWith(({ step }) => ({ usage: { input: 10, output: 1 }, ...(turns[step] ?? { text: 'Done.' }) }), tools, {
      name,
    });
  const inner = agent('inner', [calling('look')], [look]).asTool({ description: 'Helps.' });
  const helper = agent('helper', [calling('nested'), asking('inner'), calling('look')], [look, nested, inner]);
  const turns = [calling('look', 'look'), asking('helper'), calling('nested', 'look'), asking('helper')];
  const top = agent('top', turns, [look, nested, helper.asTool({ description: 'Helps.' })]);
  const { diagnostics: first } = await top.run('Go.');
  const { diagnostics: second } = await top.run('Again.', { history: [first] });
  return { given, first, second };
}

it('gives for each call what its check was given', async () => {
  const reader = new Reader(recording().path);
  onTestFinished(() => reader.close());
  const { given, first, second } = await nestedRuns();
  const looks = [first, second].flatMap(({ runId }) =>
    api.outline(reader, { run: runId }).rows.filter(({ name }) => name === 'look'),
  );
  const shown = looks.map(({ runId, sequence }) => {
    const { parts, earlierRuns, gap, ...counts } = api.seen(reader, { run: runId, step: String(sequence) });
    return { runId, ...counts, calls: parts.flatMap(({ calls }) => calls.map(placeOf)).sort() };
  });
  expect(shown).toHaveLength(26);
  expect(shown).toEqual(given.map((each) => ({ ...each, calls: each.calls.sort() })));
});

inChromium('what a tool could see', (open) => {
  it('has its history, the runs above and sub-agents, and a call made by a tool is under its caller', async () => {
    const store = recording();
    const { first, second } = await nestedRuns();
    const helper = second.subRuns[0];
    const { page, go } = await open(store.path, `#/runs/${helper.runId}/${helper.toolCalls.at(-1).sequence}`);
    await texts(page, '.seen h4').toEqual([
      'This run',
      'Its sub-agents',
      'The runs above, and their other sub-agents',
      'Earlier runs',
    ]);

    const nested = second.toolCalls.find(({ toolName }) => toolName === 'nested');
    await go(`#/runs/${second.runId}/${nested.sequence + 2}`);
    await panelText(page).toContain(`the tool of step ${nested.sequence}`);
    expect(await page.locator('[aria-selected=true]').getAttribute('aria-level')).toBe('3');

    store.delete(first.runId);
    await panelText(page).toContain('It was also given 1 earlier run that the store does not have.');
  });
});
