// Runs the README's commands and examples as they are written. Only the model is replaced.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { blocksIn } from '../support/doc-blocks.js';
import { startModelServer } from '../support/model-server.js';
import { repository } from '../support/user-project.js';
import { modelEnv, Terminal } from './follow-page.js';
import { shell } from './support.js';

const SECTIONS = {
  install: 'Install',
  demo: 'Run the demo and the tests',
  audit: 'Audit the logs you have',
  wrap: 'Wrap the framework you have',
  agent: 'Start with `Agent`',
};

const blocks = blocksIn(join(repository, 'README.md'));
const under = (title: string) => blocks.filter(({ heading }) => heading === title);
const [fromClone, fromGit, ...otherInstalls] = under(SECTIONS.install);

const scratch = mkdtempSync(join(tmpdir(), 'onrecord-'));
const clone = join(scratch, 'clone');
const terminal = new Terminal(clone);

// Packing rebuilds dist, which other test files are reading. So the commands get a repository of their own.
beforeAll(async () => {
  const { stdout } = await shell('git ls-files -z --cached --others --exclude-standard', repository);
  const files = stdout.split('\0').filter((file) => file && existsSync(join(repository, file)));
  for (const file of files) cpSync(join(repository, file), join(clone, file));
  const settings = '-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false';
  await shell(`git init -q && git add -A && git ${settings} commit -qm Copy`, clone);
});

afterAll(() => rmSync(scratch, { recursive: true }));

async function scripted(turns) {
  const server = await startModelServer(turns);
  onTestFinished(server.close);
  return server;
}

test('every block of the README is in a section that is run here', () => {
  expect([...new Set(blocks.map(({ heading }) => heading))]).toEqual(Object.values(SECTIONS));
  expect(otherInstalls).toEqual([]);
});

test('the package installs from a clone’s tarball, and from a git URL', async () => {
  const existing = new Terminal(join(scratch, 'existing'));
  mkdirSync(existing.folder);
  await existing.run('npm init -y');
  await Promise.all([
    terminal.follow([fromClone]),
    existing.follow([fromGit], { env: { REPO_URL: pathToFileURL(clone).href } }),
  ]);
  expect(terminal.folder).toMatch(/\/my-agent$/);
  for (const project of [terminal, existing]) expect(await project.run('npx onrecord --help')).toContain('generate');
});

test('the demo catches a false claim', async () => {
  const [demo, ...others] = under(SECTIONS.demo);
  expect(others).toEqual([]);
  // `npm test` is the whole suite, so it is the one command that is left to CI.
  expect(demo.code).toMatch(/^npm test$/m);
  expect(readFileSync(join(repository, '.ci/run'), 'utf8')).toMatch(/^npm test$/m);
  const printed = await new Terminal(clone).run(demo.code.replace(/^npm test$/m, ''));
  expect(printed).toMatch(/corrected +applied → rejected/);
});

test('the audit prints the findings that the README shows', async () => {
  expect(under(SECTIONS.audit).at(-1).language).toBe('text');
  await terminal.follow(under(SECTIONS.audit), { exitCode: 1 });
});

test('the wrapped AI SDK refuses a made-up id and a false claim, and keeps every digit', async () => {
  const server = await scripted([
    { calls: [{ name: 'refund', args: '{"id":4417}' }] },
    { text: 'I have refunded your lamp.' },
    { calls: [{ name: 'findOrder', args: { item: 'lamp' } }] },
    { calls: [{ name: 'refund', args: '{"id":9007199254740993}' }] },
    { text: 'Now I have refunded it.' },
  ]);
  const printed = await terminal.follow(under(SECTIONS.wrap), { env: modelEnv(server) });
  expect(printed).toMatch(/\nNow I have refunded it\.\n$/);
  expect(printed).not.toContain('your lamp');
  expect(server.requests.at(-1).toolResults.map(({ text }) => text)).toEqual([
    expect.stringMatching(/4417.* came from neither the user/),
    expect.stringContaining('9007199254740993'),
    'Refunded 9007199254740993.',
  ]);
});

test('the Agent’s tool rejects a claimed edit until one has succeeded', async () => {
  const edit = (find: string) => ({ name: 'findReplace', args: { find, replacement: 'nine' } });
  const claim = { name: 'recordDecision', args: { issueId: 7, action: 'applied' } };
  const server = await scripted([
    { calls: [edit('nein'), claim] },
    { calls: [edit('nien'), claim] },
    { text: 'Done.' },
  ]);
  const printed = await terminal.follow(under(SECTIONS.agent), { env: modelEnv(server) });
  expect(printed).not.toContain('warning:');
  expect(printed.trimEnd().split('\n').slice(-4)).toEqual([
    "findReplace { find: 'nein', replacement: 'nine' } No such text.",
    "recordDecision { issueId: 7n, action: 'applied' } You say applied, but no edit succeeded.",
    "findReplace { find: 'nien', replacement: 'nine' } We open at nine.",
    `recordDecision { issueId: 7n, action: 'applied' } {"issueId":"7","action":"applied"}`,
  ]);
});
