import { execFile } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { Agent, requireEvidence, requireSource, shape, tool } from 'onrecord';
import { openStore } from 'onrecord/store';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { agentWith } from '../support/agents.js';
import { cli, userProject } from '../support/user-project.js';
import { CLAIM, cancelling, says, step, user } from './support.js';

const lines = (...values) =>
  values.map((value) => `${typeof value === 'string' ? value : JSON.stringify(value)}\n`).join('');
const GOOD = { id: 'good', model: 'small', messages: cancelling('A-1001') };
const BAD = { id: 'bad', model: 'large', messages: cancelling('Z-9999', { is_error: true }) };

/** A folder with these files, and a way to run `onrecord audit` in it. */
function folderWith(files) {
  const project = userProject({ 'tsconfig.json': null, ...files });
  onTestFinished(() => project.remove());
  const audit = (...args) =>
    new Promise((resolve) => {
      const options = { cwd: project.root, env: { ...process.env, ONRECORD_STORE: '' } };
      execFile(process.execPath, [cli, 'audit', ...args], options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  const store = (path = '.onrecord/runs.db') => {
    const opened = openStore(project.path(path));
    onTestFinished(() => opened.close());
    return opened;
  };
  return { audit, store };
}

const placesIn = ({ stdout }) =>
  JSON.parse(stdout).findings.map(({ file, line }) => `${file}:${line}`.replace('\\', '/'));

describe('onrecord audit', () => {
  it('prints a summary with examples and their places, and exits with 1 for findings and 0 for none', async () => {
    const looked = [...step('c0', 'get_user', {}), ...cancelling('A-1001')];
    const { audit } = folderWith({ 'log.jsonl': lines(GOOD, '', BAD, looked), 'good.json': GOOD });
    const { code, stdout, stderr } = await audit('log.jsonl');
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
    expect(stdout).toContain(
      'Audited 3 episodes with 4 calls. Found in 1 of them: 1 invented value, 1 unsupported claim.',
    );
    expect(stdout).toMatch(/^cancel_order +3 +33% +3 +1 +1$/m);
    expect(stdout).toMatch(/^large +1 +100% +1 +1 +1$/m);
    expect(stdout).toMatch(
      /log\.jsonl:3 {2}episode bad {2}messages\[1\] {2}cancel_order {2}large\n {2}│ "Z-9999" \(order_id\)/,
    );
    expect(stdout).toContain("Reads were guessed from the tools' names: get_user. Counted as writes: cancel_order.");
    expect(await audit('good.json', '--read-only', 'get_user, get_ordr')).toEqual({
      code: 0,
      stdout:
        'Audited 1 episode with 1 call. Found nothing.\n\nThe options name tools that no episode calls: get_user, get_ordr. Check their spelling.\n',
      stderr: '',
    });
  });

  it('guesses reads by any word of a name, and lists the tools that count as writes', async () => {
    const reads = ['github_get_issue', 'order_status', 'room_availability', 'rooms_list'];
    const writes = [
      'add_to_list',
      'deposit_check',
      'mailing_list_subscribe',
      'mark_read',
      'rooms',
      'toggle_status',
      'wipe_history',
    ];
    const episodes = [...reads, ...writes].map((name) => [
      user('Book a room.'),
      ...step('c1', name),
      says("I've booked it."),
    ]);
    const { audit } = folderWith({ 'log.jsonl': lines(...episodes) });
    const { summary, findings } = JSON.parse((await audit('log.jsonl', '--json')).stdout);
    expect(summary).toMatchObject({ guessedReads: reads, guessedWrites: writes });
    expect(findings.map(({ line }) => line)).toEqual([1, 2, 3, 4]);
  });

  it('marks what a check caught during the run, and shows what got through', async () => {
    const { audit, store } = folderWith({});
    const runs = store();
    const tools = [tool({ name: 'cancel', parameters: shape.object({ id: shape.string() }), execute: () => 'ok' })];
    const script = [{ calls: [{ name: 'cancel', args: { id: 'Z-9999' } }] }, CLAIM, CLAIM, CLAIM, 'I could not.'];
    const checks = { checks: { '*': requireSource() }, checkAnswer: requireEvidence(), maxAnswerRetries: 3 };
    runs.save((await agentWith(['I have sent it.']).run('Send it.')).diagnostics);
    runs.save((await agentWith(script, tools, checks).run('Cancel it.')).diagnostics);
    const { findings, summary } = JSON.parse((await audit('--json')).stdout);
    expect(findings.filter(({ caught }) => !caught).map(({ quote }) => quote)).toEqual(['I have sent it.']);
    expect(summary.caught).toBe(4);
    const { stdout } = await audit();
    expect(stdout).toContain('Checks caught 4 findings at the time');
    expect(stdout).toMatch(/caught at the time\n.*Z-9999/);
    expect(stdout).toContain('I have sent it.');
  });

  it("counts a resumed run's first calls under the model that asked for them", async () => {
    const { audit, store } = folderWith({});
    const runs = store();
    const tools = [
      tool({
        name: 'cancel',
        parameters: shape.object({ id: shape.string() }),
        needsApproval: true,
        execute: () => 'ok',
      }),
    ];
    const agentOn = (modelId, script) =>
      new Agent({ name: 'desk', tools, model: { ...scriptedModel(script), modelId } });
    const paused = await agentOn('asker', [{ calls: [{ name: 'cancel', args: { id: 'Z-9999' } }] }]).run('Cancel it.');
    const approvals = { [paused.pendingApprovals[0].approvalId]: true };
    const resumed = await agentOn('finisher', [CLAIM]).run(paused.messages, {
      approvals,
      history: [paused.diagnostics],
    });
    const modelsWithCalls = async () => {
      const { findings, summary } = JSON.parse((await audit('--json')).stdout);
      return [...summary.models.filter(({ calls }) => calls > 0), ...findings].map(({ model }) => model);
    };
    runs.save(resumed.diagnostics);
    expect(await modelsWithCalls()).toEqual(['finisher', 'finisher']);
    runs.save(paused.diagnostics);
    expect(await modelsWithCalls()).toEqual(['asker', 'asker']);
  });

  it('reads each layout of file in a folder, and says which line each finding is on', async () => {
    const { diagnostics } = await agentWith([CLAIM]).run('Cancel it.');
    const invented = cancelling('Z-9999');
    const { audit } = folderWith({
      'logs/a-list.json': `[\n${JSON.stringify(GOOD)},\n${JSON.stringify(invented, null, 2)}\n]`,
      'logs/b-messages.json': `[\n${invented.map((message) => JSON.stringify(message)).join(',\n')}\n]`,
      'logs/c-one.json': JSON.stringify({ messages: invented }, null, 2),
      'logs/d-messages.jsonl': lines(...invented),
      'logs/e-windows.jsonl': Buffer.from(`\ufeff${lines(GOOD, invented).replaceAll('\n', '\r\n')}`, 'utf16le'),
      'logs/f/zipped.jsonl.gz': gzipSync(lines(GOOD, diagnostics, [GOOD, invented])),
      'logs/notes.txt': 'Not a log.',
    });
    const printed = await audit('logs', '--json');
    expect(placesIn(printed).join(' ').replaceAll('logs/', '')).toBe(
      'a-list.json:3 b-messages.json:3 c-one.json:1 d-messages.jsonl:2 e-windows.jsonl:2 f/zipped.jsonl.gz:2 f/zipped.jsonl.gz:3',
    );
    expect(JSON.parse(printed.stdout).summary).toMatchObject({ episodes: 11, flagged: 7, problems: [] });
  });

  it('reports what it can not read, reads the rest, and exits with 3', async () => {
    const [first, ...rest] = cancelling('Z-9999');
    const { audit } = folderWith({
      'a.log': lines('{"messages": [{"role": "us', { messages: [user('Hi.'), { role: 'robot' }] }, { turns: [] }, BAD),
      'b.jsonl': lines(first, { role: 'robot' }, ...rest),
      'c.json': `[${JSON.stringify(BAD)},\n{"messages": [`,
      'd.jsonl.gz': gzipSync(lines(GOOD)).subarray(0, 40),
      'e.json': '',
      'f.json': Buffer.from(lines(GOOD), 'utf16le'),
    });
    const printed = await audit('a.log', 'b.jsonl', 'c.json', 'd.jsonl.gz', 'e.json', 'f.json', 'g.json', '--json');
    const problems = [
      'a.log:1: This is not valid JSON',
      'a.log:2: The message at index 1 has the unknown role "robot".',
      'a.log:3: Expected a list of messages',
      'b.jsonl:2: This message has the unknown role "robot".',
      'c.json:2: This is not valid JSON',
      'd.jsonl.gz: Its gzip data is cut off',
      'e.json: It holds no episodes.',
      'f.json: This is not text in UTF-8',
      'g.json: There is no such file.',
    ];
    expect(printed.stderr.trim().split('\n')).toEqual(problems.map((problem) => expect.stringContaining(problem)));
    expect(placesIn(printed)).toEqual(['a.log:4', 'a.log:4', 'b.jsonl:3', 'c.json:1', 'c.json:1']);
    expect([printed.code, JSON.parse(printed.stdout).summary.problems.length]).toEqual([3, problems.length]);
  });

  it("runs a module's options, keeps its prints out of the JSON, and names the line where a check throws", async () => {
    const { audit } = folderWith({
      'log.jsonl': lines(BAD, GOOD),
      'options.mjs': `console.log('Loaded.');
        export const auditOptions = { checks: { cancel_order({ order_id }) {
          if (order_id === 'Z-9999') throw new Error('Oops.');
          return { refuse: 'Ask first.' };
        } } };`,
      'typo.mjs': 'export const auditOptions = { readonly: [] };',
    });
    const { code, stdout, stderr } = await audit('log.jsonl', '--options', 'options.mjs', '--json');
    expect({ code, stderr }).toEqual({
      code: 3,
      stderr: 'Loaded.\nlog.jsonl:1: A check of this episode threw: Oops.\n',
    });
    expect(JSON.parse(stdout).findings).toMatchObject([
      { kind: 'check', message: 'Ask first.', episode: 'good', line: 2 },
    ]);
    expect(await audit('log.jsonl', '--options', 'typo.mjs')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"readOnly"?'),
    });
  });

  it('saves each episode once, with its latest findings as notes, and audits a store', async () => {
    const { audit, store } = folderWith({
      'log.jsonl': lines(GOOD, BAD),
      'off.mjs': 'export const auditOptions = { sources: false };',
    });
    expect(await audit()).toMatchObject({ code: 3, stderr: expect.stringContaining('There is no run store') });
    expect((await audit('log.jsonl', '--save', '--options', 'off.mjs')).stdout).toContain(
      'To see them, run: onrecord view\n',
    );
    const { findings } = JSON.parse((await audit('log.jsonl', '--save', '--json')).stdout);
    expect(store().list()).toHaveLength(2);
    expect(store().get(findings[0].runId)).toMatchObject({
      agentName: 'log.jsonl',
      toolCalls: [{ check: { notes: [findings[0].message] } }],
      notedAnswers: [{ text: CLAIM, reason: findings[1].message }],
    });

    const stored = findings.map(({ message, runId, sequence }) => ({ message, runId, sequence, line: null }));
    expect(JSON.parse((await audit('--json')).stdout).findings).toMatchObject(stored);
    const copying = ['.onrecord/runs.db', '--save', '--store', 'copy.db'];
    expect((await audit(...copying)).stdout).toContain(
      'Saved 2 episodes. To see them, run: onrecord view --store copy.db',
    );
    expect((await audit(...copying)).stdout).toContain('The store had 2 runs already');
    expect(await audit('--save')).toMatchObject({ code: 2, stderr: expect.stringContaining('into itself') });
  });

  it('prints no control character from a log', async () => {
    const odd = '\x1b[2J\x9b\u202e\r';
    const messages = [user('Go.'), ...step('c1', `get_${odd}`, { order_id: `Z-9999${odd}` }), says(`${CLAIM}${odd}`)];
    const { audit } = folderWith({ 'log.jsonl': lines({ id: odd, model: odd, messages }, `x${odd}`, [{ role: odd }]) });
    for (const { stdout, stderr } of await Promise.all([audit('log.jsonl'), audit('log.jsonl', '--json')])) {
      expect(stdout).toContain('Z-9999');
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    }
  });
});
