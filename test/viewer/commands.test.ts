import { execFile } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { requireSource, reviveDiagnostics, shape, toMarkdown, tool } from 'onrecord';
import { describe, expect, it, onTestFinished } from 'vitest';
import { agentsIn, runOf } from '../store/chats.js';
import { jsonOf, recording, runReturning, scratchPath } from '../store/support.js';
import { agentWith, calling, callingWith, doing } from '../support/agents.js';
import { caughtRun, pausedRun, sourcedRun } from '../support/objected-runs.js';
import { hostileRuns, placesMissingFrom } from './hostile-runs.js';
import { refundRun } from './refund-run.js';
import { cli, startView } from './support.js';

function onrecord(store: string, ...args: string[]): Promise<{ code: unknown; stdout: string; stderr: string }> {
  const env = { ...process.env, ONRECORD_STORE: store };
  return new Promise((resolve) => {
    execFile(process.execPath, [cli, ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

const output = async (...args: Parameters<typeof onrecord>) => (await onrecord(...args)).stdout;

describe('onrecord runs', () => {
  it('lists and filters runs, as a table or as JSON', async () => {
    const store = recording();
    const { run } = await refundRun();
    await runReturning(1, 'other');
    expect(await output(store.path, 'runs', '--tool', 'refund', '--since', '1h', 'my', 'orders')).toMatch(
      new RegExp(`^RUN .*\\n${run.runId.slice(0, 8)} .* clerk +succeeded +6 +2 +1,294 .* Refund my orders\\.\\n$`),
    );
    expect(JSON.parse(await output(store.path, 'runs', '--json'))).toEqual(store.list());
    expect(await output(store.path, 'runs', '--until', '2000-01-01')).toBe('No runs match.\n');
    expect(await output(store.path, 'runs', '--tools')).toMatch(
      /refund +scripted-model +3 +33% +33% +33% .*1 unwrapped: quoted number at lines\[\]/s,
    );
  });
});

describe('onrecord show', () => {
  it('cuts a long name in a table, and does not pad the other rows to it', async () => {
    const store = recording();
    const name = 'x'.repeat(200_000);
    const { diagnostics } = await agentWith([calling(name, ...Array(20).fill('look')), 'Done.'], [doing('look')]).run(
      'Go.',
    );
    const shown = await output(store.path, 'show', diagnostics.runId);
    expect(shown).toMatch(/tool x{95}… +refused/);
    expect(shown.length).toBeLessThan(6000);
  });

  it('shows a run with its sub-agents, one call, or the record itself', async () => {
    const { path } = recording();
    const { run } = await refundRun();
    const id = run.runId.slice(0, 6);
    const shown = await output(path, 'show', id);
    expect(shown).toMatch(/5 {2}tool auditor .*\n {8}agent auditor .*\n {3}6 {6}model scripted-model .* In order\./);
    expect(shown).toMatch(/Tokens by agent\n.*\nclerk .* 60\nauditor .* 1,234\n$/);
    expect(await output(path, 'show', id, '3')).toMatch(
      /As sent\n {2}│ \{"orderId":0,.*Decoded\n {2}orderId: 1 \(bigint\).*Check: corrected.*2 calls, 0 completions, with step 0 pending/s,
    );
    expect(jsonOf(reviveDiagnostics(await output(path, 'show', id, '--json')))).toEqual(jsonOf(run));
    expect(JSON.parse(await output(path, 'show', id, '4', '--json')).requestMessages).toEqual(
      run.chatCompletions[1]?.requestMessages,
    );
  });
});

describe('with chats and approvals in the store', () => {
  async function filled() {
    const store = recording();
    const tools = [doing('pay', () => 'paid', { needsApproval: true })];
    const pause = (name) => agentWith([calling('pay')], tools, { name }).run('Pay.');
    await pause('waits');
    const paused = await pause('paused');
    const { diagnostics } = await agentWith(['Done.'], tools, { name: 'resumer' }).run(paused.messages, {
      approvals: { [paused.pendingApprovals[0].approvalId]: { approved: true, by: 'bob\u001b[2J' } },
      history: [paused.diagnostics],
      metadata: { ticket: 12, query: 'a=b' },
    });
    const [chat] = ['1', '2'].map((chatId) => runOf({ agentName: chatId, conversation: { ownerId: 'ann', chatId } }));
    return { store, resumer: diagnostics, chat };
  }

  it('runs filters by them, and show gives them with who decided', async () => {
    const { store, resumer, chat } = await filled();
    const found = async (...flags) =>
      JSON.parse(await output(store.path, 'runs', '--json', ...flags)).map(({ agentName }) => agentName);
    expect(await found('--metadata', 'ticket=12', '--metadata', 'query=a=b')).toEqual(['resumer']);
    expect(await found('--owner', 'ann', '--chat', '2')).toEqual(['2']);
    expect(await output(store.path, 'runs', '--owner', 'ann')).toMatch(/^RUN .* OWNER +INPUT\n.* ann\b/);
    expect(await found('--waiting')).toEqual(['waits']);
    const shown = await output(store.path, 'show', resumer.runId);
    expect(shown).toContain(`resumes: ${resumer.resumedRunId}\n\nMetadata\n  ticket: 12\n  query: a=b\n`);
    expect(shown).toContain('Decisions\n  step 0, pay: Approved by bob');
    expect(shown).not.toContain('\u001b');
    expect(await output(store.path, 'show', resumer.resumedRunId)).toMatch(/pay waited for approval.*Approved by bob/s);
    expect(await output(store.path, 'show', chat.runId)).toContain('owner: ann\nchat: 1\n');
  });

  it('delete and prune remove what they are told to', async () => {
    const { store, resumer } = await filled();
    expect(await output(store.path, 'delete', resumer.runId.slice(0, 8))).toBe('Deleted 1 run.\n');
    await output(store.path, 'delete', '--owner', 'ann', '--chat', '1');
    expect(await output(store.path, 'prune', '--older-than', '1d')).toBe('Deleted 0 runs.\n');
    expect(agentsIn(store)).toEqual(['2', 'paused', 'waits']);
    await output(store.path, 'prune', '--older-than', '0');
    expect(agentsIn(store)).toEqual(['waits']);
    await output(store.path, 'prune', '--older-than', '0', '--include-waiting');
    expect(agentsIn(store)).toEqual([]);
  });
});

it('marks and filters the runs that checks objected to, and shows why', async () => {
  const { path } = recording();
  const [{ run }, { run: paused }] = [await caughtRun(), await pausedRun()];
  const [list, tools, steps, text, call, waiting] = await Promise.all(
    [
      ['runs', '--objection', 'refuse'],
      ['runs', '--tools'],
      ['show', run.runId],
      ['show', run.runId, '0'],
      ['show', run.runId, '2'],
      ['show', paused.runId],
    ].map((args) => output(path, ...args)),
  );
  expect(list).toMatch(/^RUN .*\n.* caught +succeeded \(3 refusals, 1 ask, 4 notes\) .*\n$/);
  expect(tools).toMatch(/1 refused: failed a check\n +1 sent to approval by a check\n +2 noted by a check/);
  expect(steps).toMatch(/\[text withdrawn\].*\[asked\] \[approved\].*\[noted\].*\[answer refused\]/s);
  expect(text).toContain('The text beside its calls was withdrawn\n  │ Untrue');
  expect(call).toMatch(/A check noted\n {2}│ To note 0.*\n {2}│ To note 1/);
  expect(waiting).toMatch(/pay waits for approval.*A check asked for approval\n {2}│ To ask 0.*\[asked\]/s);
  expect(toMarkdown(run)).toMatch(
    /was withdrawn:\s+`+\nUntrue.*asked for approval:\s+`+\nTo ask.*A check noted:.*about the answer:\s+`+\nStrange/s,
  );
  expect(toMarkdown(paused)).toMatch(/waits for approval.*A check asked for approval:\s+`+\nTo ask 0/s);
});

it("shows where a call's identifiers came from", async () => {
  const { path } = recording();
  const { run } = await sourcedRun();
  const source = /Sources.*\.id: the result of list \(step 1\), at .*\[0\]\.id\n/s;
  expect(await output(path, 'show', run.runId, '3')).toMatch(source);
  expect(toMarkdown(run)).toMatch(source);
});

it('names the earlier run that an identifier came from, in Markdown too', async () => {
  const refund = tool({ name: 'refund', parameters: shape.object({ id: shape.string() }), execute() {} });
  const script = [calling('list'), 'One order.', callingWith('refund', { id: 'A-1042' }), 'Done.'];
  const agent = agentWith(script, [doing('list', () => ({ id: 'A-1042' })), refund], {
    checks: { '*': requireSource() },
  });
  const first = await agent.run('My orders?');
  const second = await agent.run([...first.messages, { role: 'user', content: 'Refund it.' }], {
    history: [first.diagnostics],
  });
  expect(toMarkdown(second.diagnostics)).toContain(`, in the earlier run ${first.diagnostics.runId}`);
});

it('prints no control character from a record, and yet its JSON holds them all', async () => {
  const { path } = recording();
  const runs = await hostileRuns();
  const commands = [['runs'], ['runs', '--json'], ['runs', '--tools'], ['show', '\u001b[2J']];
  for (const { runId, toolCalls, chatCompletions } of runs) {
    const steps = [...toolCalls, ...chatCompletions].map(({ sequence }) => [String(sequence)]);
    commands.push(...[[], ['--markdown'], ['--json'], ...steps].map((more) => ['show', runId, ...more]));
  }
  let printed = '';
  let plain = '';
  for (const command of commands) {
    const { stdout, stderr } = await onrecord(path, ...command);
    printed += stdout + stderr;
    if (!command.includes('--json')) plain += stdout;
    if (command[2] === '--json') expect(runs.map(jsonOf)).toContainEqual(JSON.parse(stdout));
  }
  expect(printed.match(/[^\P{Cc}\n]|\u202e/gu)).toBeNull();
  expect(plain).toContain('\\u001b[2J\\u009b31m\\u202e');
  expect(placesMissingFrom(plain)).toEqual([]);
});

describe('a mistake', () => {
  it.each([
    [['runs', '--since', '2026-02-30'], 2, /--since must be an age/],
    [['runs', '-n', 'many'], 2, /--limit must be a whole number/],
    [['runs', '--until', 'soon'], 2, /--until must be an age/],
    [['runs', '--status', 'ok'], 2, /--status must be one of: running/],
    [['runs', '--metadata', 'ticket'], 2, /a key and a value/],
    [['runs', '--chat', '1'], 2, /--chat needs --owner/],
    [['delete', '--owner', 'ann', '--chat', ''], 2, /--chat is empty/],
    [['delete', ''], 2, /Give either the ids of runs, or --owner/],
    [['prune', '--older-than', '30m'], 2, /an age in days/],
    [['runs', '--tools', 'refund'], 2, /--tools filters only by --agent/],
    [['show'], 2, /Give a run's id/],
    [['show', 'nothing'], 1, /There is no run nothing in /],
    [['view', '--port', '70000'], 2, /--port must be a number/],
  ])('in %j is explained', async (args, code, message) => {
    expect(await onrecord(recording().path, ...args)).toEqual({
      code,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });

  it.each(['--owner', '--chat', '--metadata'])('of an empty %s is refused', async (name) => {
    const { path } = recording();
    await runReturning(1);
    expect(await onrecord(path, 'runs', name, '')).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(`${name} is empty. Give it a value.`),
    });
  });

  it('of an id that fits two runs is explained', async () => {
    const store = recording();
    const record = jsonOf(await runReturning(1)) as object;
    for (const runId of ['run-1', 'run-10', 'run-2']) store.save({ ...record, runId });
    expect((await onrecord(store.path, 'show', 'run-')).stderr).toMatch(/Several runs begin with run-/);
    expect(await output(store.path, 'show', 'run-1')).toContain('run run-1 ·');
  });

  it('of a missing or damaged store is explained, and no file is made', async () => {
    const path = scratchPath();
    expect(await onrecord(path, 'runs')).toMatchObject({ code: 1, stderr: expect.stringMatching(/storeRuns\(\)/) });
    expect(await onrecord(path, 'prune', '--older-than', '1')).toMatchObject({ code: 1 });
    expect(existsSync(path)).toBe(false);
    writeFileSync(path, 'Not a database. '.repeat(100));
    expect(await onrecord(path, 'view')).toMatchObject({ code: 1, stderr: expect.stringMatching(/is damaged/) });
  });

  it('of a port that is taken is explained', async () => {
    const { path } = recording();
    const { runId } = await runReturning(1);
    const view = await startView(path, runId.slice(0, 4));
    onTestFinished(view.stop);
    const { port, hash } = new URL(view.url);
    expect(hash).toBe(`#/runs/${runId}`);
    expect((await onrecord(path, 'view', '-p', port)).stderr).toMatch(/is taken/);
  });
});
