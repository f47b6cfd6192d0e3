import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openStore } from 'onrecord/store';
import { replay } from 'onrecord/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Project } from '../examples/reviewer/project.js';
import { bindReview } from '../examples/reviewer/review.gen.js';
import { Review } from '../examples/reviewer/review.js';
import { startModelServer } from './support/model-server.js';

const root = join(import.meta.dirname, '..');
const folder = mkdtempSync(join(tmpdir(), 'onrecord-example-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs a command in the checkout, with a store of its own and no model but the one given. */
function run(command, store, variables = {}) {
  const none = { OPENAI_API_KEY: '', OPENAI_BASE_URL: '', OPENAI_MODEL: '' };
  const env = { ...process.env, ...none, ONRECORD_STORE: join(folder, store), ...variables };
  return new Promise((resolve) => {
    exec(command, { cwd: root, env }, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }));
  });
}

// `prestart` is the set-up that `pretest` has just done, and it would rewrite dist/ under the other tests.
const start = (store, variables) => run('npm start --ignore-scripts --silent', store, variables);
const folderIn = (stdout) => stdout.match(/Working in (.*)/)[1];

describe('with no model', () => {
  let result;
  beforeAll(async () => {
    result = await start('scripted.db');
  });

  test('it says that the model is scripted, and catches the false claim in both deliveries', () => {
    expect(result).toMatchObject({ code: 0, stderr: '' });
    const [intro, literal, stringified] = result.stdout.split(/^Run \d/m);
    expect(intro).toContain('The model is scripted');
    for (const timeline of [literal, stringified]) {
      expect(timeline).toMatch(/✗ findReplace.*failed +That text occurs 0 times.*corrected +applied → rejected/s);
      expect(timeline).toContain('Issue 7: applied. On disk, cart.js is changed.');
      expect(timeline).toContain('Issue 8: rejected. On disk, shipping.js is unchanged.');
      expect(timeline).toMatch(/total [1-9]\d+ tokens in, [1-9]\d+ out/);
      expect(existsSync(folderIn(timeline))).toBe(false);
    }
    expect(literal).not.toContain('unwrapped');
    expect(stringified).toMatch(/recordDecision \{"issueId":"8",.*\n +unwrapped +issueId to 8\n/);
    expect(stringified).toContain('Both runs came to the same result');
  });

  test('the command that it prints serves those runs', async () => {
    const [, program, command] = result.stdout.match(/^ {2}node (\S+) (view)\b/m);
    const path = join(folder, 'scripted.db');
    const viewer = spawn(process.execPath, [program, command, '--port', '0'], {
      cwd: root,
      env: { ...process.env, ONRECORD_STORE: path },
    });
    onTestFinished(() => viewer.kill());
    const said = String(await Promise.race([once(viewer.stdout, 'data'), once(viewer.stderr, 'data')]));
    expect(result.stdout).toContain(path);
    expect(said).toContain(`${path}:`);
    expect((await fetch(said.match(/http:\S+/)[0])).status).toBe(200);
  });

  test('its runs are stored, and replay against fresh files', async () => {
    const store = openStore(join(folder, 'scripted.db'));
    const project = new Project();
    onTestFinished(() => {
      store.close();
      project.remove();
    });
    const runs = store.list();
    expect(runs).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
    expect((await replay(store.get(runs[0].runId), bindReview(new Review(project)))).difference).toBeNull();
    expect(readFileSync(join(project.folder, 'cart.js'), 'utf8')).toContain('let i = 0;');
  });
});

test('with a model named, it runs once against that model, which reaches only the files of the project', async () => {
  const edit = (issueId, path, find, replace) => ({ name: 'findReplace', args: { issueId, path, find, replace } });
  const decide = (issueId) => ({ name: 'recordDecision', args: { issueId, action: 'applied' } });
  const server = await startModelServer([
    { calls: [edit(7, '../cart.js', 'i = 1', 'i = 0'), edit(8, 'shipping.js', '> 50', '>= 50'), decide(7), decide(8)] },
    { calls: [{ name: 'readFiles', args: { paths: ['shipping.js'] } }, decide('seven')] },
    { text: 'All \u001b[2Jdone.' },
  ]);
  onTestFinished(server.close);
  const { code, stdout } = await start('real.db', {
    OPENAI_BASE_URL: server.url,
    OPENAI_API_KEY: 'test-key',
    OPENAI_MODEL: 'my-model',
  });

  expect(code).toBe(0);
  expect(server.requests.map(({ model, headers }) => `${model} ${headers.authorization}`)).toEqual(
    Array(3).fill('my-model Bearer test-key'),
  );
  expect(server.requests[1].toolResults[0].text).toBe('There is no file ../cart.js.');
  expect(server.requests[2].toolResults.at(-2).text).toContain('subtotal >= 50');
  expect(stdout).toMatch(/refused +issueId: expected/);
  expect(stdout).toContain('Issue 7: rejected. On disk, cart.js is unchanged.');
  expect(stdout).toContain('Issue 8: applied. On disk, shipping.js is changed.');
  for (const absent of ['scripted', 'test-key', '\u001b']) expect(stdout).not.toContain(absent);
});

test('a model that is turned down, or has no address, is a plain error and no scripted run', async () => {
  const server = await startModelServer([{ status: 401, text: 'Bad key.' }]);
  onTestFinished(server.close);
  const [refused, nowhere] = await Promise.all([
    start('refused.db', { OPENAI_BASE_URL: server.url, OPENAI_MODEL: 'my-model' }),
    start('nowhere.db', { OPENAI_MODEL: 'my-model' }),
  ]);
  expect(refused).toMatchObject({ code: 1, stderr: '\nThe model call failed with HTTP 401: Bad key.\n' });
  expect(existsSync(folderIn(refused.stdout))).toBe(false);
  expect(nowhere).toEqual({
    code: 1,
    stdout: '',
    stderr: '\nTo use my-model, set OPENAI_API_KEY or OPENAI_BASE_URL as well.\n',
  });
});

test('its generated tools are up to date', async () => {
  expect(await run('node dist/cli/main.js generate --check examples/reviewer', 'none.db')).toMatchObject({ code: 0 });
});
