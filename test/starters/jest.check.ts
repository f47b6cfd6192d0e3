import { beforeAll, describe, expect, test } from 'vitest';
import { newNode, onNewNode } from '../package/other-runtimes.js';
import { block } from '../package/runtimes-page.js';
import { shell } from '../package/support.js';
import { deskTest, emptyProject, JEST } from './starter.js';

const PASSED = /Tests: +1 passed/;

describe('create-jest, with Babel as Jest’s guide sets it up for TypeScript', () => {
  const app = emptyProject();
  let defaults: string;

  beforeAll(async () => {
    const babel = '@babel/core@7.29.21 @babel/preset-env@7.29.20 @babel/preset-typescript@7.29.17';
    await app.run(`npm init --yes && npm install --save-dev ${JEST} create-${JEST} babel-${JEST} ${babel}`);
    // It has no flag for its defaults, so Enter is pressed until it has written its file.
    await app.run('until [ -f jest.config.js ]; do echo; sleep 0.3; done | npx --no create-jest');
    defaults = app.read('jest.config.js');
    const presets = [['@babel/preset-env', { targets: { node: 'current' } }], '@babel/preset-typescript'];
    app.write('babel.config.js', `module.exports = ${JSON.stringify({ presets })};`);
    await app.addDesk('.', '');
    app.write('desk.test.ts', deskTest('@jest/globals'));
    app.useJestScript();
  });

  test('with its defaults, fails with the error that the page quotes', async () => {
    app.write('jest.config.js', defaults);
    await expect(app.run('npx --no jest')).rejects.toThrow('Must use import to load ES Module');
  });

  test('runs the tools with the page’s script and configuration', async () => {
    app.write('jest.config.js', block('// jest.config.js, with Babel\n'));
    expect(await app.run('npm test desk')).toMatch(PASSED);
  });

  test.skipIf(!newNode)('on Node 24, runs the tools with the script alone', async () => {
    app.write('jest.config.js', defaults);
    expect((await shell('npm test desk', app.root, onNewNode)).stderr).toMatch(PASSED);
  });

  test('without the flag, runs the tools if Babel compiles packages, but can’t load the store', async () => {
    app.write('jest.config.js', block('// jest.config.js, with Babel and no flag'));
    expect(await app.run('npx --no jest desk')).toMatch(PASSED);
    app.write('store.test.ts', "import 'onrecord/store';\ntest('loads', () => {});");
    await expect(app.run('npx --no jest store')).rejects.toThrow('Must use import');
  });
});

describe('ts-jest config:init', () => {
  const app = emptyProject();

  beforeAll(async () => {
    // ts-jest does not support TypeScript 7.
    await app.run(`npm init --yes && npm install --save-dev ${JEST} ts-jest@29.4.15 typescript@6.0.3`);
    await app.run('npx --no ts-jest config:init');
    await app.addDesk('.', '');
    app.write('desk.test.ts', deskTest('@jest/globals'));
    app.write('jest.config.js', block('// jest.config.js, with ts-jest'));
    app.useJestScript();
  });

  test('runs the tools with the page’s script and configuration', async () => {
    expect(await app.run('npm test desk')).toMatch(PASSED);
  });

  test('does so too with the tsconfig.json of tsc --init', async () => {
    await app.run('npx --no -- tsc --init && npx --no onrecord generate --check');
    expect(await app.run('npm test desk')).toMatch(PASSED);
  });
});
