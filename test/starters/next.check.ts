import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { block } from '../package/runtimes-page.js';
import { ownEnv } from '../package/support.js';
import { launch } from '../temporal/servers.mjs';
import { deskTest, EXPECTED, emptyProject, JEST } from './starter.js';

const app = emptyProject();

beforeAll(async () => {
  await app.run('npx --yes create-next-app@16.4.3 app --yes --disable-git --no-agent-feedback', app.scratch);
  // The one change to the starter's files: its layout makes the build download two fonts from Google.
  const fonts = /^import .* from "next\/font\/google";$|^const geist\w+ = [^;]*;$|\$\{geist\w+\.variable\} /gm;
  app.write('app/layout.tsx', app.read('app/layout.tsx').replace(fonts, ''));
  expect(app.read('app/layout.tsx')).not.toMatch(/geist|google/i);
  await app.addDesk('lib', '');
});

test('create-next-app: the app builds, and a route runs the tools', async () => {
  app.write('app/desk/route.ts', block('// app/desk/route.ts'));
  await app.run('npm run build && npx --no onrecord generate --check');

  const args = ['node_modules/next/dist/bin/next', 'start', '--hostname', '127.0.0.1', '--port', '0'];
  const server = launch(process.execPath, args, { cwd: app.root, env: { ...ownEnv, ...app.env } });
  onTestFinished(() => server.stop());
  let printed = '';
  server.child.stdout.on('data', (text) => (printed += text));
  await vi.waitFor(() => expect(printed).toContain('Ready'), { timeout: 60_000 });
  const post = async () => (await fetch(`${/http:\S+/.exec(printed)[0]}/desk`, { method: 'POST' })).text();
  expect(await Promise.all([post(), post()])).toEqual([EXPECTED, EXPECTED]);
});

test('create-next-app: next/jest runs the tools with the page’s configuration', async () => {
  await app.run(`npm install --save-dev ${JEST}`);
  app.write('jest.config.js', block('// jest.config.js, with next/jest'));
  app.write('lib/desk.test.ts', deskTest('@jest/globals'));
  app.useJestScript();
  expect(await app.run('npm test')).toMatch(/Tests: +1 passed/);
});
