import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { repository, userProject } from '../support/user-project.js';

test.each([
  ['6.0.99', /needs ai 6\.0\.274 or later, and found 6\.0\.99\. Run: npm install ai@6/],
  ['6.0.274', /^$/],
  ['7.0.9', /needs ai 7\.1\.0 or later, and found 7\.0\.9/],
  ['7.10.0', /^$/],
])('withRecord holds the installed host, %s, against the oldest that it works with', (version, message) => {
  const exports = { '.': './index.js', './package.json': './package.json' };
  const project = userProject({
    'node_modules/ai/package.json': { name: 'ai', version, type: 'module', exports },
    'node_modules/ai/index.js': `export * from ${JSON.stringify(import.meta.resolve(version.startsWith('6') ? 'ai-v6' : 'ai'))};`,
    'main.js': "import { withRecord } from 'onrecord/ai-sdk'; withRecord({ prompt: 'Hello.' });",
  });
  onTestFinished(() => rmSync(project.root, { recursive: true }));
  // A copy in place of the link, so that the package looks for its host in this project.
  rmSync(project.path('node_modules/onrecord'));
  for (const part of ['dist', 'package.json']) {
    cpSync(join(repository, part), project.path(`node_modules/onrecord/${part}`), { recursive: true });
  }
  for (const name of ['decimal.js', 'temporal-polyfill', '@cfworker']) {
    symlinkSync(join(repository, 'node_modules', name), project.path(`node_modules/${name}`), 'junction');
  }
  expect(project.node(['main.js']).stderr).toMatch(message);
});
