import { expect, test } from 'vitest';
import { newNode, onNewNode, wranglerDev } from '../package/other-runtimes.js';
import { block } from '../package/runtimes-page.js';
import { EXPECTED, emptyProject } from './starter.js';

const app = emptyProject(onNewNode);

test.skipIf(!newNode)(
  'create-cloudflare: the Worker type-checks, and runs the tools in workerd (needs Node 24, or ONRECORD_TEST_NODE24)',
  async () => {
    const options = '--accept-defaults --no-git --no-deploy --no-open --no-auto-update';
    await app.run(`npx --yes create-cloudflare@2.74.0 app ${options}`, app.scratch);
    await app.addDesk('src', '');
    app.write('src/index.ts', block('// src/index.ts'));
    await app.run('npx --no tsc');

    const url = await wranglerDev(app.root);
    const post = async () => (await fetch(`${url}/desk`, { method: 'POST' })).text();
    expect(await Promise.all([post(), post()])).toEqual([EXPECTED, EXPECTED]);
  },
);
