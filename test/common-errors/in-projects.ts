// Mistakes in how a project is set up, by the message that each gives. These use the built package.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { expect, onTestFinished } from 'vitest';
import { cli, repository, userProject } from '../support/user-project.js';
import type { Attempt } from './desk.js';

const installed = (name: string) => join(repository, 'node_modules', name);
const require = createRequire(import.meta.url);

/** The source of a file with one tool. */
export const orders = (parameters = 'orderId: string', tag = '@agentFunction') =>
  `/** Refund an order. ${tag} */\nexport function refund(${parameters}) {}\n`;

/** A project that is removed after the test. `run` returns all that Node printed, and throws it if Node failed. */
export function projectWith(files) {
  const project = userProject({ 'tsconfig.json': null, ...files });
  onTestFinished(() => project.remove());
  function run(...args: string[]) {
    const { status, stdout, stderr } = project.node(args);
    if (status !== 0) throw new Error(stdout + stderr);
    return stdout + stderr;
  }
  function link(name: string, target = installed(name)) {
    mkdirSync(dirname(project.path(`node_modules/${name}`)), { recursive: true });
    symlinkSync(target, project.path(`node_modules/${name}`));
  }
  return { ...project, run, link, tsx: (file: string) => run(installed('tsx/dist/cli.mjs'), file) };
}

/** Calls `withRecord` in a project whose `ai` is ai 6, labelled as `version`. */
function withAi6(version: string, options: string) {
  const project = projectWith({
    'main.js': `import { withRecord } from 'onrecord/ai-sdk'; withRecord({ prompt: 'Go.', ${options} });`,
    'node_modules/ai/package.json': { ...require('ai-v6/package.json'), version },
  });
  project.link('ai/dist', installed('ai-v6/dist'));
  // A linked onrecord would find this repository's ai 7.
  unlinkSync(project.path('node_modules/onrecord'));
  for (const part of ['package.json', 'dist']) {
    cpSync(join(repository, part), project.path(`node_modules/onrecord/${part}`), { recursive: true });
  }
  for (const name of Object.keys(require('../../package.json').dependencies)) project.link(name);
  return project.run('main.js');
}

const STORE_RUNS = "import { storeRuns } from 'onrecord/store'; storeRuns();";

export const inProjects: Record<string, Attempt> = {
  '404 Not Found': async (fixed) => {
    const registry = createServer((_request, response) => response.writeHead(404).end('{}')).listen(0, '127.0.0.1');
    await once(registry, 'listening');
    onTestFinished(() => void registry.close());
    const project = projectWith({ 'package.json': {} });
    if (fixed) {
      project.write('node_modules/.bin/onrecord', `#!/bin/sh\nexec node '${cli}' "$@"\n`);
      chmodSync(project.path('node_modules/.bin/onrecord'), 0o755);
    } else unlinkSync(project.path('node_modules/onrecord'));
    const env = {
      PATH: process.env.PATH,
      HOME: project.root,
      npm_config_registry: `http://127.0.0.1:${registry.address().port}`,
      npm_config_update_notifier: 'false',
    };
    return promisify(execFile)('npx', ['--no', 'onrecord', 'help'], { cwd: project.root, env });
  },

  'Top-level await is currently not supported': (fixed) =>
    projectWith({ 'package.json': fixed ? { type: 'module' } : {}, 'main.ts': "await import('onrecord');" }).tsx(
      'main.ts',
    ),

  "Cannot find module '….gen.js'": (fixed) => {
    const project = projectWith({ 'orders.ts': orders(), 'main.ts': "import './orders.gen.js';" });
    if (fixed) project.generate();
    return project.tsx('main.ts');
  },

  // Next.js is not installed here. With its own TypeScript support off, webpack fails with the same words.
  "Can't resolve '….gen.js'": async (fixed) => {
    const project = projectWith({
      'orders.gen.ts': '',
      'main.js': `import './orders.gen${fixed ? '' : '.js'}';`,
      'package.json': {},
    });
    const webpack = createRequire(require.resolve('@temporalio/worker'))('webpack');
    const config = { mode: 'none', context: project.root, entry: './main.js', resolve: { extensions: ['.ts', '.js'] } };
    const stats = await promisify(webpack)({
      ...config,
      experiments: { typescript: false },
      output: { path: project.path('out') },
    });
    if (stats.hasErrors()) throw new Error(stats.toString('errors-only'));
  },

  "Could not find a declaration file for module 'json-schema'": (fixed) => {
    const project = projectWith({
      'main.ts': "export type { LanguageModelV4 } from '@ai-sdk/provider';",
      'tsconfig.json': { compilerOptions: { strict: true, module: 'nodenext', noEmit: true } },
    });
    // Linked packages would find this repository's types.
    unlinkSync(project.path('node_modules/@types'));
    for (const name of ['@ai-sdk/provider', 'json-schema']) {
      cpSync(installed(name), project.path(`node_modules/${name}`), { recursive: true });
    }
    if (fixed) {
      expect(project.tsc('--skipLibCheck')).toMatchObject({ stdout: '', status: 0 });
      project.link('@types/json-schema');
    }
    return project.run(installed('typescript/bin/tsc'));
  },

  'No tools found': (fixed) =>
    projectWith({ 'orders.ts': orders('', fixed ? '@agentFunction' : '') }).run(cli, 'generate'),

  "… has methods, so a model can't send it as JSON": (fixed) => {
    const source = orders(`notes: ${fixed ? 'Record' : 'Map'}<string, string>`);
    const { errors } = projectWith({ 'orders.ts': source }).generate();
    expect(errors).toHaveLength(fixed ? 0 : 1);
    return errors;
  },

  'This file is missing or out of date': (fixed) => {
    const project = projectWith({ 'orders.ts': orders() });
    project.generate();
    project.write('orders.ts', orders('orderId: string, amount: number'));
    if (fixed) project.generate();
    return project.run(cli, 'generate', '--check');
  },

  'withRecord needs ai 6.0.274 or later': (fixed) => withAi6(fixed ? '6.0.274' : '6.0.273', ''),

  '… is an option of ai 7': (fixed) => withAi6('6.0.274', fixed ? 'onFinish() {}' : 'onEnd() {}'),

  'There is no run store at …': (fixed) => {
    const project = projectWith({ 'main.js': STORE_RUNS });
    if (fixed) project.run('main.js');
    return project.run(cli, 'runs');
  },

  'the package … did not load': (fixed) => {
    const project = projectWith({ 'main.js': STORE_RUNS });
    const [main, outfile] = [project.path('main.js'), project.path('bundle.js')];
    buildSync({ entryPoints: [main], outfile, bundle: true, platform: 'node', format: 'esm', logLevel: 'error' });
    if (fixed) for (const name of ['@photostructure/sqlite', 'koffi']) project.link(name);
    return project.run('bundle.js');
  },
};
