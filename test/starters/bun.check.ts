import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { BUN } from '../package/other-runtimes.js';
import { deskTest, EXPECTED, emptyProject } from './starter.js';

const app = emptyProject();

test('bun init: the project type-checks, and bun run and bun test run the tools', async () => {
  await app.run(`npm install --prefix bun ${BUN}`, app.scratch);
  Object.assign(app.env, { PATH: [join(app.scratch, 'bun/node_modules/.bin'), process.env.PATH].join(delimiter) });
  await app.run('bun init --yes');
  await app.addDesk('.', '.ts', ['bun add', 'bun run']);
  app.write('index.ts', "import { runDesk } from './desk';\nconsole.log(await runDesk());");
  app.write('desk.test.ts', deskTest('bun:test'));

  await app.run('bun run typecheck');
  expect(await app.run('bun run index.ts')).toBe(`${EXPECTED}\n`);
  expect(await app.run('bun test')).toMatch(/ 1 pass\s+0 fail/);
});
